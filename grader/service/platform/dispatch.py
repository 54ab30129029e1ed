"""Hands stored submissions that are due to whatever grades them: threads here, or workers."""

from concurrent.futures import Future
from functools import partial
from typing import Protocol

from grader.service.logs import log
from grader.service.platform.jobs import GradingJobs
from grader.service.scheduler import QueueFull, Scheduler

_BACKLOG = 500  # the rest wait in their rows, so that absent workers cannot flood the queue
_UNHURRIED_BACKLOG = 32  # regrades and retries join only a short queue: new ones wait behind them
_POLL_SECONDS = 0.25
_BUSY_POLL_SECONDS = 0.05


class WorkQueue(Protocol):
    """Takes ids to be graded. It may lose or repeat one, since the database knows what is due."""

    def backlog(self) -> int:
        """How many submissions are waiting to be started."""

    def send(self, submission_id: str, learner: str) -> None:
        """Asks for this submission to be graded."""

    def close(self) -> None:
        """Stops, and frees what the queue holds."""


def dispatch(jobs: GradingJobs, work_queue: WorkQueue) -> float:
    """Tops up the queue, with new submissions first. Returns the seconds until the next time."""
    backlog = work_queue.backlog()
    due = jobs.take_due(_BACKLOG - backlog, only_urgent=True)
    due += jobs.take_due(_UNHURRIED_BACKLOG - backlog - len(due), only_urgent=False)
    for submission_id, learner in due:
        work_queue.send(submission_id, learner)
    return _BUSY_POLL_SECONDS if due or backlog else _POLL_SECONDS


class InProcessQueue:
    """Grades on threads, and learners take turns.

    It is the `WorkQueue` of a server with no broker, and the slow lane of a worker's process.
    """

    def __init__(self, jobs: GradingJobs, threads: int) -> None:
        self._jobs = jobs
        self._scheduler = Scheduler(threads, _BACKLOG, _BACKLOG)
        self._held: set[str] = set()

    def backlog(self) -> int:
        """Leaves out the slow lane, or one learner's endless loops would keep everyone else out."""
        return self._scheduler.unstarted()

    def send(self, submission_id: str, learner: str, is_slow: bool = False) -> None:
        """Queues the submission, unless it is here already. A slow one gets no quick try."""
        if submission_id not in self._held:
            self._held.add(submission_id)
            submit = self._scheduler.submit_aside if is_slow else self._scheduler.submit
            job = submit(learner, partial(self._jobs.run, submission_id))
            job.future.add_done_callback(partial(self._finish, submission_id))

    def _finish(self, submission_id: str, future: Future[None]) -> None:
        self._held.discard(submission_id)
        if (error := future.exception()) and not isinstance(error, QueueFull):
            log.error("left for later", submission=submission_id, exc_info=error)

    def close(self) -> None:
        """Finishes the grading that has started. The rest waits in the database."""
        self._scheduler.close()
