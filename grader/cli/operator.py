"""An operator's commands: `serve`, `worker`, `lti` and `doctor`."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from grader.cli.common import Commands, job_count, open_engine
from grader.errors import UsageError
from grader.i18n import _, current_language

if TYPE_CHECKING:
    from grader.engine import Engine
    from grader.server.settings import Settings


_M_ARENA_MAX = -8  # see mallopt(3)
_PUBLIC_SEED = "No private seed: any install can draw these hidden cases. Set GRADER_SEED."
_PRACTICE = "This is a practice course: the stored scores come from no hidden case."
_PLATFORM_DETAILS = {
    "--issuer": ("URL", "the platform's issuer, also called its platform id"),
    "--client-id": ("ID", "the id that the platform gave to the grader"),
    "--deployment-id": ("ID", "one installation on the platform, or * for all. Run again for more"),
    "--auth-url": ("URL", "where the platform takes a login (its OpenID Connect endpoint)"),
    "--token-url": ("URL", "where the platform gives access tokens"),
    "--jwks-url": ("URL", "where the platform publishes its keys"),
}


def add_commands(commands: Commands) -> None:
    """Declares them."""
    shared = "--course --seed --isolation --jobs"
    summary = _("serve the exercise pages and the API")
    parser = commands.add("serve", _serve, summary, f"{shared} --data")
    parser.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
    parser.add_argument("--port", type=port, default=8000, help="default: %(default)s")
    parser.epilog = "Its other settings are environment variables: see docs/deployment.md."
    commands.add("worker", _worker, _("grade a platform's submissions from a queue"), shared)
    _add_lti_commands(commands.group("lti", _("connect course platforms by LTI 1.3")))
    commands.add("doctor", _doctor, _("say which protections work on this host"))


def _add_lti_commands(lti: Commands) -> None:
    """Each works on the server's database, whether or not the server is running."""
    summary = "print a one-time address for Dynamic Registration"
    add = lti.add("invite", _lti, summary, "--data").add_argument
    add("--url", help="the grader's public address (default: GRADER_PUBLIC_URL)")

    summary = "register a platform by hand, or add a deployment to one"
    parser = lti.add("add", _lti, summary, "--data")
    parser.epilog = "Addresses must be https. Plain http is accepted for loopback only."
    for name, (metavar, meaning) in _PLATFORM_DETAILS.items():
        parser.add_argument(name, required=True, metavar=metavar, help=meaning)

    lti.add("list", _lti, "list the registered platforms", "--data")

    summary = "end a platform's launches and scores; attempts are kept"
    add = lti.add("remove", _lti, summary, "--data").add_argument
    add("id", metavar="ID", help="the platform's id, from `grader lti list`")

    summary = "sign with a new key; the old one stays published a week"
    add = lti.add("rotate", _lti, summary, "--data").add_argument
    add("--revoke", action="store_true", help="withdraw the old keys at once, as after a leak")


def port(text: str) -> int:
    """A TCP port. A refusal quotes this function's name."""
    if int(text) not in range(2**16):
        raise ValueError(text)
    return int(text)


def _lti(options: Namespace) -> int:
    from grader.cli.lti import add, invite, list_platforms, remove, rotate

    runs = {
        "invite": invite,
        "add": add,
        "list": list_platforms,
        "remove": remove,
        "rotate": rotate,
    }
    return runs[options.command](options)


def _doctor(options: Namespace) -> int:
    from grader.cli.doctor import examine

    return 0 if examine() else 3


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
    import tempfile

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


def _warn_of_known_cases(engine: "Engine") -> None:
    from grader.course.format.sources import is_practice
    from grader.server.logs import log

    if is_practice(engine.course.root):
        log.warning(_PRACTICE)
    elif not engine.has_private_seed:
        log.warning(_PUBLIC_SEED)


@needing("server")
@_own_temporary_folder()
def _serve(options: Namespace) -> int:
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
def _worker(options: Namespace) -> int:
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
