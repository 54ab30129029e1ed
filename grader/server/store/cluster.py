"""Celery, which carries submissions' ids to workers on other machines.

A lost message costs only time, since its row comes due again. So messages are acknowledged on
receipt, and Celery neither retries nor keeps results.
"""

import os
import threading
from collections.abc import Callable
from contextlib import closing
from typing import Any
from urllib.parse import parse_qsl, urlencode

from celery import Celery, signals
from kombu.exceptions import OperationalError

from grader.engine import Engine
from grader.errors import GraderError, UsageError
from grader.sandbox.budget import NeedsMoreTime
from grader.server.catalogue import Catalogue
from grader.server.logs import log
from grader.server.scheduler import Repeater, Scheduler
from grader.server.settings import Settings
from grader.server.store.database import Database
from grader.server.store.jobs import GradingJobs, InProcessQueue

_QUEUE = "grader"
_TASK = "grader.grade"
_WAIT_SECONDS = 5
_BAD_ADDRESS = "GRADER_BROKER_URL: write redis://host:6379/0"


def _verified(url: str) -> str:
    """Unless the address says otherwise, Celery accepts any certificate."""
    if not url.startswith("rediss://"):
        return url
    address, _, query = url.partition("?")
    checks = {"ssl_cert_reqs": "required", "ssl_check_hostname": "true"}
    options = checks | dict(parse_qsl(query))
    if options["ssl_cert_reqs"].lower().removeprefix("cert_") == "none":
        options["ssl_check_hostname"] = "false"
    return f"{address}?{urlencode(options)}"


def _celery(settings: Settings) -> Celery:
    """Takes nothing from another Celery program's variables, celeryconfig.py or Django settings."""
    if not str(settings.broker_url).startswith(("redis://", "rediss://", "redis+socket://")):
        raise UsageError(_BAD_ADDRESS)
    for name in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[name]  # Celery prefers these to its arguments, and reads them at each use
    broker = ";".join(map(_verified, str(settings.broker_url).split(";")))
    app = Celery("grader", broker=broker, loader="app", fixups=[], set_as_current=False)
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
    try:
        app.connection_for_write().release()  # parses the address, and does not connect
    except (KeyError, TypeError, ValueError):
        raise UsageError(_BAD_ADDRESS) from None
    return app


class BrokerQueue:
    """The `WorkQueue` in Redis. Only a background thread uses it, so it never delays a request."""

    def __init__(self, settings: Settings) -> None:
        self._app = _celery(settings)
        self._connection = self._app.connection_for_write()

    def backlog(self) -> int:
        """How many messages no worker has taken yet."""
        try:
            self._connection.ensure_connection(max_retries=0)
        except OperationalError as error:  # so that the log gives the cause
            raise GraderError(f"Redis cannot be used: {error}") from None
        channel: Any = self._connection.default_channel
        return int(channel.queue_declare(_QUEUE).message_count)

    def send(self, submission_id: str, learner: str) -> None:
        """Leaves the submission's id for any worker to take."""
        self._app.send_task(_TASK, (submission_id,), connection=self._connection)

    def close(self) -> None:
        """Closes the connection to Redis."""
        self._connection.release()


def prove_ready(engine: Engine, settings: Settings) -> None:
    """Raises if this worker cannot grade, since it would use up submissions' tries."""
    Catalogue(engine)
    with closing(Database(str(settings.database_url))) as database:
        database.migrate()


def work(open_engine: Callable[[], Engine], settings: Settings, processes: int) -> int:
    """Grades submissions from Redis until it is told to stop. Returns the exit status."""
    app = _celery(settings)

    starting = threading.Lock()
    started: list[tuple[GradingJobs, InProcessQueue]] = []

    def parts() -> tuple[GradingJobs, InProcessQueue]:
        """Each pool process makes its own, since no sandbox or connection survives a fork."""
        with starting:
            if not started:
                database, catalogue = Database(str(settings.database_url)), Catalogue(open_engine())
                Repeater("the reloading of exercises", catalogue.reloader.step)
                jobs = GradingJobs(database, catalogue, settings.retry_seconds)
                started.append((jobs, InProcessQueue(jobs, Scheduler(1, settings.queue_size))))
            return started[0]

    def finish_slow_work(**_: object) -> None:
        for _jobs, slow_lane in started:
            slow_lane.close()

    def start_early() -> float:
        """An idle process must load the course too, to have a good version when an edit breaks."""
        parts()
        return threading.TIMEOUT_MAX  # the thread stays, since its fork servers would end with it

    @app.task(name=_TASK)
    def grade(submission_id: str) -> None:
        try:
            jobs, slow_lane = parts()
            try:
                jobs.run(submission_id, is_quick=True)
            except NeedsMoreTime:  # it goes to a thread, and this process takes the next message
                slow_lane.send(submission_id, jobs.learner_of(submission_id), "slow")
        except Exception:
            log.exception("left for later", submission=submission_id)

    signals.setup_logging.connect(lambda **_: None, weak=False)  # keeps our own set-up
    signals.worker_ready.connect(lambda **_: log.info("working", processes=processes), weak=False)
    signals.worker_process_init.connect(lambda **_: Repeater("the start", start_early), weak=False)
    signals.worker_process_shutdown.connect(finish_slow_work, weak=False)
    alone: dict[str, Any] = {f"without_{chat}": True for chat in ("gossip", "mingle", "heartbeat")}
    worker = app.Worker(pool="prefork", concurrency=processes, quiet=True, **alone)
    worker.start()
    return 3 if worker.exitcode else 0
