"""`grader serve` and `grader worker`."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from grader.cli.common import job_count, open_engine
from grader.errors import UsageError
from grader.i18n import current_language

_PUBLIC_SEED = "No private seed: any install can draw these hidden cases. Set GRADER_SEED."


@contextmanager
def _needing(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        if error.name in ("celery", "kombu", "redis", "psycopg"):
            extra = "cluster"
        advice = f"In the grader's folder, run: pip install '.[{extra}]'"
        raise UsageError(f"{error.name} is not installed. {advice}") from None


@_needing("server")
def serve(options: Namespace) -> int:
    from grader.service import app, logs, rendering, server
    from grader.service.settings import Settings

    settings = Settings.read()
    logs.configure()
    with server.listen(options.host, options.port) as listener:
        proxied = settings.trusted_proxies or settings.allowed_hosts or settings.public_url
        public = bool(proxied) or not server.is_loopback(listener)
        chosen = app.Options(
            options.host, public, job_count(options), Path(options.data), current_language()
        )
        with open_engine(options, own_code=not public and not settings.api_token) as engine:
            if settings.api_token and not engine.has_private_seed:
                logs.log.warning(_PUBLIC_SEED)
            if engine.isolation == "process":
                logs.log.warning("No kernel isolation: a submission can do all that this user can.")
            if settings.database_url and not settings.api_token:
                logs.log.warning("GRADER_API_TOKEN is not set, so nothing will be stored.")
            if not (rendering.STATIC / "editor.js").is_file():
                logs.log.info("The page has a plain text box. `make editor` builds the editor.")
            with app.running(engine, settings, chosen) as service:
                server.run(service, listener, settings)
    return 0


@_needing("cluster")
def worker(options: Namespace) -> int:
    from grader.service import logs
    from grader.service.platform import cluster
    from grader.service.settings import Settings

    settings = Settings.read()
    if not settings.broker_url:
        raise UsageError("a worker needs GRADER_BROKER_URL and GRADER_DATABASE_URL")
    logs.configure()
    with open_engine(options) as engine:
        if not engine.has_private_seed:
            logs.log.warning(_PUBLIC_SEED)
        cluster.prove_ready(engine, settings)
    return cluster.work(lambda: open_engine(options), settings, job_count(options))
