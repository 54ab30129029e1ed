"""Celery, which carries submissions' ids to workers on other machines.

A lost message costs only time, since its row comes due again. So messages are acknowledged on
receipt, and Celery neither retries nor keeps results.
"""

from collections.abc import Callable
from contextlib import closing
from functools import cache
from typing import Any

from celery import Celery, signals

from grader.engine import Engine
from grader.errors import UsageError
from grader.service.catalogue import Catalogue
from grader.service.logs import log
from grader.service.platform.database import Database
from grader.service.platform.jobs import Jobs
from grader.service.settings import Settings

_QUEUE = "grader"
_TASK = "grader.grade"
_WAIT_SECONDS = 5


def _celery(settings: Settings) -> Celery:
    if not str(settings.broker_url).startswith(("redis://", "rediss://", "redis+socket://")):
        raise UsageError("GRADER_BROKER_URL: write redis://host:6379/0")
    app = Celery("grader", broker=settings.broker_url, set_as_current=False)
    app.conf.update(
        task_default_queue=_QUEUE,
        task_ignore_result=True,
        task_publish_retry=False,
        # A worker takes a message for each free process. Counting unacknowledged ones instead
        # would stall it for good when Redis dies before it has heard the acknowledgements.
        worker_disable_prefetch=True,
        worker_prefetch_multiplier=0,
        worker_enable_prefetch_count_reduction=False,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        worker_enable_remote_control=False,
        worker_redirect_stdouts=False,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_channel_error_retry=True,
        broker_transport_options={
            "socket_timeout": _WAIT_SECONDS,
            "socket_connect_timeout": _WAIT_SECONDS,
        },
    )
    return app


class Broker:
    """The server's side. Only the relay's thread uses it, so Redis can never delay a request."""

    def __init__(self, settings: Settings) -> None:
        self._app = _celery(settings)
        self._connection = self._app.connection_for_write()

    def backlog(self) -> int:
        self._connection.ensure_connection(max_retries=0)
        channel: Any = self._connection.default_channel
        return int(channel.queue_declare(_QUEUE).message_count)

    def send(self, submission_id: str, learner: str) -> None:
        self._app.send_task(_TASK, (submission_id,), connection=self._connection)

    def close(self) -> None:
        self._connection.release()


def prove_ready(engine: Engine, settings: Settings) -> None:
    """A worker that cannot grade must not start, or it would spend submissions' tries."""
    Catalogue(engine)
    with closing(Database(str(settings.database_url))) as database:
        database.migrate()


def work(open_engine: Callable[[], Engine], settings: Settings, processes: int) -> int:
    app = _celery(settings)

    @cache
    def jobs() -> Jobs:
        """Made in each pool process, because neither a sandbox nor a connection survives a fork."""
        database = Database(str(settings.database_url))
        return Jobs(database, Catalogue(open_engine()), settings.retry_seconds)

    @app.task(name=_TASK)
    def grade(submission_id: str) -> None:
        try:
            jobs().run(submission_id)
        except Exception:
            log.exception("left for later", submission=submission_id)

    signals.setup_logging.connect(lambda **_: None, weak=False)  # keeps our own set-up
    signals.worker_ready.connect(lambda **_: log.info("working", processes=processes), weak=False)
    alone: dict[str, Any] = {f"without_{chat}": True for chat in ("gossip", "mingle", "heartbeat")}
    worker = app.Worker(pool="prefork", concurrency=processes, quiet=True, **alone)
    worker.start()
    return 3 if worker.exitcode else 0
