"""Grades the stored submissions that are due, on threads here or on workers.

Each gets one result, even if a step runs twice or is cut off.
"""

import time
from concurrent.futures import Future
from functools import partial
from typing import Protocol

import msgspec
import sqlalchemy as sa

from grader.grading.grade import UNCOMPILED
from grader.report import Report
from grader.sandbox.budget import NeedsMoreTime
from grader.server.catalogue import Catalogue
from grader.server.errors import DatabaseOutage
from grader.server.logs import log
from grader.server.scheduler import Job, LaneName, QueueFull, Scheduler, time_allowed
from grader.server.store import breakdown, enrolments, failure_names, outbox, versions
from grader.server.store.breakdown import Breakdown
from grader.server.store.database import Database, Row
from grader.server.store.schema import URGENT, results, submissions

_MOST_TRIES = 5
_BACKLOG = 500  # the rest wait in their rows, so that absent workers cannot flood the queue
_PATIENT_BACKLOG = 32  # regrades and retries join only a short queue: new ones wait behind them
_POLL_SECONDS = 0.25
_BUSY_POLL_SECONDS = 0.05
_LEAST_GRADE_SECONDS = 0.002
_OTHER_VERSION = (
    "Left for another worker: this one's GRADER_SEED or course files differ from those of the "
    "server that started or regraded last."
)
_GONE = "Neither this course nor that of a running server has the exercise."
_row = submissions.c

# Each attempt runs these, and building one takes longer than running it.
_DUE = (
    sa.select(_row.number)
    .where(_row.due_at <= sa.bindparam("by"))
    .order_by(_row.due_at, _row.number)
    .limit(sa.bindparam("most"))
    .with_for_update(skip_locked=True)
)
_TAKE = (
    submissions.update().where(_row.number.in_(_DUE)).returning(*_row["number", "id", "learner"])
)
_QUEUED = submissions.update().where(_row.id == sa.bindparam("of"), _row.state == "queued")
_CLAIM = (
    _QUEUED.where(_row.claimed_until <= sa.bindparam("now"))
    .values(tries=_row.tries + 1)
    .returning(submissions)
)
_STILL_QUEUED = _QUEUED.where(_row.revision == sa.bindparam("at"))
_ADD_RESULT = results.insert()


class GradingJobs:
    """Finds the submissions that are due, grades them, and retries those that get no result."""

    def __init__(self, database: Database, catalogue: Catalogue, retry_seconds: float) -> None:
        self._database = database
        self._catalogue = catalogue
        self._retry_seconds = retry_seconds

    def take_due(self, backlog: int) -> list[Row]:
        """What a queue of this length has room for. Those that get no result come due again."""
        now, taken = time.time(), list[Row]()
        with self._database.transaction(durable=False) as db:
            for due_by, longest in ((URGENT, _BACKLOG), (now, _PATIENT_BACKLOG)):
                if (room := longest - backlog - len(taken)) > 0:
                    values = {"by": due_by, "most": room, "due_at": now + self._retry_seconds}
                    taken += sorted(db.execute(_TAKE, values))
        return taken

    def release_all(self) -> None:
        """After a restart, what this process held need not wait for its claim to run out."""
        held = submissions.update().where(_row.due_at > time.time())
        with self._database.transaction() as db:
            db.execute(held.values(due_at=URGENT, claimed_until=0))

    def run(self, submission_id: str, is_quick: bool = False) -> None:
        """Grades one submission and stores the result, unless another worker has claimed it."""
        if not (claimed := self._claim(submission_id)):
            return
        claim, active = claimed
        if claim.tries > _MOST_TRIES:  # each earlier try took its process down
            self._record(claim, None)
            return
        try:
            if not (exercise := self._catalogue.matching(claim.exercise, active.fingerprints)):
                self._decline(claim, active)
                return
            source = claim.source.decode(errors="surrogatepass")
            with time_allowed(exercise, is_quick):
                report = self._catalogue.engine.grade(
                    exercise, source, claim.lang, must_compile=claim.limited
                )
            self._record(claim, report)
        except (NeedsMoreTime, DatabaseOutage):
            self._release(claim, self._retry_seconds, counted=False)
            raise
        except Exception:
            log.exception("grading failed", submission=claim.id, tries=claim.tries)
            if claim.tries < _MOST_TRIES:
                pause = self._retry_seconds * 2 ** (claim.tries - _MOST_TRIES)
                self._release(claim, pause, counted=True)
            else:
                self._record(claim, None)

    def learner_of(self, submission_id: str) -> str:
        """Whose submission it is, or "" if it has been deleted."""
        with self._database.transaction() as db:
            return db.scalar(sa.select(_row.learner).where(_row.id == submission_id)) or ""

    def _claim(self, submission_id: str) -> tuple[Row, versions.ActiveVersion] | None:
        """The try is counted first, so that one which kills the process counts too."""
        now = time.time()
        until = now + self._retry_seconds
        values = {"of": submission_id, "now": now, "claimed_until": until, "due_at": until}
        with self._database.transaction(durable=False) as db:
            claim = db.execute(_CLAIM, values).first()
            return (claim, versions.current(db, claim.exercise)) if claim else None

    def _decline(self, claim: Row, active: versions.ActiveVersion) -> None:
        """Leaves it for another worker. If the exercise is gone for good, the tries run out."""
        gone = not active.held and not self._catalogue.offers(claim.exercise)
        log.error(_GONE if gone else _OTHER_VERSION, submission=claim.id, exercise=claim.exercise)
        since = claim.declined_at or time.time()
        self._release(claim, self._retry_seconds / 4, counted=gone, declined_at=since)

    def _release(self, claim: Row, pause: float, counted: bool, **columns: object) -> None:
        """A try is not counted if it says nothing about whether this submission can be graded."""
        update = _STILL_QUEUED if counted else _STILL_QUEUED.values(tries=_row.tries - 1)
        columns |= {"claimed_until": 0, "due_at": time.time() + pause}
        with self._database.transaction(durable=False) as db:
            db.execute(update, columns | {"of": claim.id, "at": claim.revision})

    def _record(self, claim: Row, report: Report | None) -> None:
        state, now = "graded" if report else "errored", time.time()
        columns: dict[str, object] = {"state": state, "due_at": None, "declined_at": None}
        if report:
            columns |= {
                "status": report.status,
                "score": report.score,
                "max_score": report.max_score,
                "failure": failure_names.stored(report),
                "answers": breakdown.answer_digests(report, claim.source),
                "exercise_version": report.fingerprints.exercise,
            }
        if _uses_no_attempt(claim, report):
            columns["counted"] = False
        result = {
            "submission": claim.id,
            "revision": claim.revision,
            "recorded_at": now,
            "report": report and msgspec.json.encode(report),
        }
        with self._database.transaction() as db:
            enrolment = enrolments.lock(db, claim.enrolment)
            ours = {"of": claim.id, "at": claim.revision}
            if not (enrolment and db.execute(_STILL_QUEUED, columns | ours).rowcount):
                return  # another worker was first, or it was regraded or deleted meanwhile
            db.execute(_ADD_RESULT, result)
            new = enrolments.NewReport(claim.id, report) if report else None
            enrolments.recount(db, enrolment, bool(report) and claim.revision > 1, new)
            if claim.announce and not claim.learner.startswith(enrolments.PREVIEW):
                outbox.announce_result(db, claim.id, claim.revision, claim.enrolment)
                if report and _is_by_hand(enrolment, report):
                    outbox.announce_grade(db, claim.enrolment)
        log.info(state, submission=claim.id, exercise=claim.exercise, revision=claim.revision)


def _is_by_hand(before: enrolments.Enrolment, report: Report) -> bool:
    """Whether the learner's score is not simply an attempt's, or was not until this result."""
    had_questions = Breakdown.read(before.breakdown).questions
    return bool(before.has_own_grade or had_questions or report.questions)


def _uses_no_attempt(claim: Row, report: Report | None) -> bool:
    """An attempt that was given back stays so after a regrade, as the learner may have used it."""
    if report is None:
        return claim.score is None
    return report.problem is not None and report.problem.kind in UNCOMPILED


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
    for each in (due := jobs.take_due(backlog)):
        work_queue.send(each.id, each.learner)
    # Each arrival ends the pause. While the workers have enough, arrivals are taken together.
    time.sleep(min(backlog * _LEAST_GRADE_SECONDS, _BUSY_POLL_SECONDS))
    return _BUSY_POLL_SECONDS if due or backlog else _POLL_SECONDS


class InProcessQueue:
    """Grades through the scheduler, where learners take turns.

    It is the `WorkQueue` of a server with no broker, and the slow lane of a worker's process.
    """

    def __init__(self, jobs: GradingJobs, scheduler: Scheduler) -> None:
        self._jobs = jobs
        self._scheduler = scheduler
        self._waiting: set[str] = set()

    def backlog(self) -> int:
        """Leaves out the slow lane, or one learner's endless loops would keep everyone else out."""
        return self._scheduler.waiting("quick", is_stored=True)

    def send(self, submission_id: str, learner: str, lane: LaneName = "quick") -> None:
        """Queues the submission, unless it waits here already."""
        if submission_id not in self._waiting:
            self._waiting.add(submission_id)
            job = Job(learner, partial(self._run, submission_id), is_stored=True)
            job.future.add_done_callback(partial(self._finish, submission_id))
            self._scheduler.submit(job, lane)

    def _run(self, submission_id: str, is_quick: bool) -> None:
        self._waiting.discard(submission_id)  # a regrade that comes from now on needs another job
        try:
            self._jobs.run(submission_id, is_quick)
        except NeedsMoreTime:
            self._waiting.add(submission_id)
            raise

    def _finish(self, submission_id: str, future: Future[None]) -> None:
        if (error := future.exception()) and not isinstance(error, QueueFull):
            log.error("left for later", submission=submission_id, exc_info=error)

    def close(self) -> None:
        """Finishes the grading that has started. The rest waits in the database."""
        self._scheduler.close()
