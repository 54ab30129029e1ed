"""Hands due rows to whatever grades them. A carrier may lose or repeat what it is given."""

from concurrent.futures import Future
from functools import partial
from typing import Protocol

from grader.service.logs import log
from grader.service.platform.jobs import Jobs
from grader.service.scheduler import Full, Scheduler

_BACKLOG = 500  # the rest wait in their rows, so that absent workers cannot flood the carrier
_UNHURRIED_BACKLOG = 32  # regrades and retries join only a short queue: new ones wait behind them
_POLL_SECONDS = 0.25
_BUSY_POLL_SECONDS = 0.05


class Carrier(Protocol):
    def backlog(self) -> int: ...
    def send(self, submission_id: str, learner: str) -> None: ...
    def close(self) -> None: ...


def relay(jobs: Jobs, carrier: Carrier) -> float:
    backlog = carrier.backlog()
    due = jobs.take_due(_BACKLOG - backlog, only_urgent=True)
    due += jobs.take_due(_UNHURRIED_BACKLOG - backlog - len(due), only_urgent=False)
    for submission_id, learner in due:
        carrier.send(submission_id, learner)
    return _BUSY_POLL_SECONDS if due or backlog else _POLL_SECONDS


class Embedded:
    """Grades in this process, where learners take turns."""

    def __init__(self, jobs: Jobs, threads: int) -> None:
        self._jobs = jobs
        self._scheduler = Scheduler(threads, _BACKLOG, _BACKLOG)
        self._held: set[str] = set()
        jobs.release_all()

    def backlog(self) -> int:
        """Without the slow lane, or one learner's loops would keep everyone else out."""
        return self._scheduler.unstarted()

    def send(self, submission_id: str, learner: str) -> None:
        if submission_id not in self._held:
            self._held.add(submission_id)
            job = self._scheduler.submit(learner, partial(self._jobs.run, submission_id))
            job.future.add_done_callback(partial(self._finish, submission_id))

    def _finish(self, submission_id: str, future: Future[None]) -> None:
        self._held.discard(submission_id)
        if (error := future.exception()) and not isinstance(error, Full):
            log.error("left for later", submission=submission_id, exc_info=error)

    def close(self) -> None:
        self._scheduler.close()
