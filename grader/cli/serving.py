"""`grader serve` and `grader worker`."""

import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from grader.cli.common import job_count, open_engine
from grader.engine import Engine
from grader.errors import UsageError
from grader.i18n import current_language

if TYPE_CHECKING:
    from grader.server.settings import Settings

_M_ARENA_MAX = -8  # see mallopt(3)
_PUBLIC_SEED = "No private seed: any install can draw these hidden cases. Set GRADER_SEED."
_PRACTICE = "This is a practice course: the stored scores come from no hidden case."


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """Turns a missing package into advice on which extra to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        if error.name in ("celery", "kombu", "redis", "psycopg"):
            extra = "cluster"
        advice = f"In the grader's folder, run: pip install '.[{extra}]'"
        raise UsageError(f"{error.name} is not installed. {advice}") from None


def _share_one_heap() -> None:
    """glibc gives each thread a heap of its own, and each would grow to the largest job's size."""
    if sys.platform == "linux":
        import ctypes

        with suppress(AttributeError):  # musl has one heap, and no such function
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


@contextmanager
def _own_temporary_folder() -> Iterator[None]:
    """Takes the copies of the course, which a worker's processes end without deleting."""
    usual = tempfile.tempdir
    with tempfile.TemporaryDirectory(prefix="grader-", ignore_cleanup_errors=True) as folder:
        tempfile.tempdir = folder
        try:
            yield
        finally:
            tempfile.tempdir = usual


def _settle_seed(options: Namespace, settings: "Settings") -> None:
    """Whatever stores grades takes the database's seed, unless it is given one."""
    from grader.server.store.database import Database, sqlite_url, stored_seed

    with closing(Database(settings.database_url or sqlite_url(Path(options.data)))) as database:
        stored = stored_seed(database)
    options.seed = options.seed or stored


def _warn_of_known_cases(engine: Engine) -> None:
    from grader.course.format.sources import is_practice
    from grader.server.logs import log

    if is_practice(engine.course.root):
        log.warning(_PRACTICE)
    elif not engine.has_private_seed:
        log.warning(_PUBLIC_SEED)


@needing("server")
@_own_temporary_folder()
def serve(options: Namespace) -> int:
    """Runs the server until it is told to stop. Returns the exit status."""
    from grader.server import app, logs
    from grader.server.settings import Settings

    _share_one_heap()
    settings = Settings.read()
    logs.configure()
    with app.listen(options.host, options.port) as listener:
        proxied = settings.trusted_proxies or settings.allowed_hosts or settings.public_url
        public = bool(proxied) or not app.is_loopback(listener)
        chosen = app.Options(
            options.host, public, job_count(options), Path(options.data), current_language()
        )
        if settings.api_token:
            _settle_seed(options, settings)
        with open_engine(options, own_code=not public and not settings.api_token) as engine:
            if settings.api_token:
                _warn_of_known_cases(engine)
            if engine.isolation == "process":
                logs.log.warning("No kernel isolation: a submission can do all that this user can.")
            if settings.database_url and not settings.api_token:
                logs.log.warning("GRADER_API_TOKEN is not set, so nothing will be stored.")
            with app.running(engine, settings, chosen) as application:
                app.run(application, listener, settings)
    return 0


@needing("cluster")
@_own_temporary_folder()
def worker(options: Namespace) -> int:
    """Grades a cluster's submissions until it is told to stop. Returns the exit status."""
    from grader.server import logs
    from grader.server.settings import Settings
    from grader.server.store import cluster

    _share_one_heap()
    settings = Settings.read()
    if not settings.broker_url:
        raise UsageError("a worker needs GRADER_BROKER_URL and GRADER_DATABASE_URL")
    logs.configure()
    _settle_seed(options, settings)
    with open_engine(options) as engine:
        _warn_of_known_cases(engine)
        cluster.prove_ready(engine, settings)
    return cluster.work(lambda: open_engine(options), settings, job_count(options))
