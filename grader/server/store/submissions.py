"""Stores submissions, and reads them back as attempts and progress."""

import time
import uuid
from collections.abc import Callable, Mapping
from datetime import datetime
from itertools import groupby
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
import sqlalchemy as sa
from pydantic import AfterValidator, BaseModel

from grader.model.homework import Assignment
from grader.report import Report, Status
from grader.server.errors import KeyReused, NoAttemptsLeft
from grader.server.store import active_versions, enrolments, schema
from grader.server.store.database import Database
from grader.server.store.enrolments import Placement, Rules, share
from grader.server.store.schema import URGENT, may_hold, placements, results, submissions

State = Literal["queued", "graded", "errored"]
Score = Annotated[int | float, AfterValidator(lambda n: int(n) if n == int(n) else n)]  # not 14.0
CURSOR = "^[0-9]{1,18}$"  # a row's number
_RulesFor = Callable[[sa.Connection, enrolments.Enrolment], Rules]
_row = submissions.c
_SCOPED = {"learner": schema.enrolments.c.learner, **placements.c}


class NewAttempt(NamedTuple):
    """What a learner sends, and where."""

    learner: str
    placement: Placement
    source: str
    lang: str

    @property
    def stored(self) -> bytes:
        """The source as its column holds it."""
        return self.source.encode(errors="surrogatepass")


class Repeat(NamedTuple):
    """The attempt that already has the code that was sent."""

    id: str
    is_newest: bool


class Scope(NamedTuple):
    """Which of a learner's enrolments to read. None means any."""

    learner: str
    exercise: str | None = None
    class_id: str | None = None
    link: str | None = None

    def select(self, *columns: Any) -> sa.Select[*tuple[Any, ...]]:
        """A query for these enrolments, with their placements."""
        given = {name: value for name, value in self._asdict().items() if value is not None}
        joined = schema.enrolments.join(placements)
        return (
            sa.select(*columns)
            .select_from(joined)
            .where(*(_SCOPED[name] == value for name, value in given.items()))
        )

    def has_submission(self) -> sa.ColumnElement[bool]:
        """The condition that a submission belongs to one of these enrolments."""
        return _row.enrolment.in_(self.select(schema.enrolments.c.number))


class Receipt(BaseModel):
    """The id of a stored submission, and how far its grading has come."""

    id: str
    state: State


class Attempt(Receipt):
    """A submission's outcome, without its source or report. Each regrade adds one to `revision`."""

    learner: str
    exercise: str
    exercise_version: str
    revision: int
    submitted_at: datetime
    late: bool
    counted: bool  # whether it uses one of a limited number of attempts
    status: Status | None
    score: Score | None
    max_score: Score | None


class Submission(Attempt):
    """A submission with its source, its report, and the reports from before any regrade."""

    source: str
    lang: str
    report: Report | None
    earlier_reports: list[Report]


class Attempts(BaseModel):
    """One page of attempts. `next` is the cursor of the following page, or null on the last."""

    attempts: list[Attempt]
    next: str | None


class Progress(BaseModel):
    """How one learner has done at one exercise. Late attempts give no score."""

    exercise: str
    attempts: int
    best_score: Score | None
    max_score: Score | None
    solved: bool
    solved_at: datetime | None


class SubmissionStore:
    """The submissions in the database. `announce` says whether results go to the webhook."""

    def __init__(self, database: Database, announce: bool, on_queued: Callable[[], None]) -> None:
        self._database = database
        self._announce = announce
        self._on_queued = on_queued

    def _queued(self, exercise: Assignment) -> dict[str, object]:
        version = exercise.fingerprints.exercise
        fresh = {"state": "queued", "tries": 0, "claimed_until": 0, "declined_at": None}
        return fresh | {
            "queued_at": time.time(),
            "exercise_version": version,
            "announce": self._announce,
        }

    def add(self, exercise: Assignment, new: NewAttempt, key: str | None) -> Receipt:
        """Stores a submission. A repeated `key` gives the first receipt, or raises `KeyReused`."""
        try:
            receipt = self._add_once(exercise, new, key)
        except sa.exc.IntegrityError:  # another learner's request took the key this instant
            receipt = self._add_once(exercise, new, key)
        self._on_queued()
        return receipt

    def _add_once(self, exercise: Assignment, new: NewAttempt, key: str | None) -> Receipt:
        now = time.time()
        with self._database.transaction() as db:
            enrolment = enrolments.enrol(db, new.learner, new.placement)
            repeated = submissions.select().where(_row.idempotency_key == key)
            if not (key and (first := db.execute(repeated).first())):
                return self._insert(db, exercise, new, enrolment, now, {"idempotency_key": key})
        if (first.enrolment, first.source, first.lang) != (enrolment.number, new.stored, new.lang):
            raise KeyReused("This Idempotency-Key was used with another body.")
        return Receipt(id=first.id, state=first.state)

    def add_by_rules(
        self, exercise: Assignment, new: NewAttempt, rules_for: _RulesFor
    ) -> Repeat | None:
        """Stores an attempt, which may be late, or refuses it with `NoAttemptsLeft`.

        The same code uses one attempt at most. It is graded again only if the result may be better:
        the grader had failed, the exercise has changed, or it is no longer late. Otherwise the
        earlier attempt is returned, so that code which relies on chance gets no free tries.
        """
        now, version = time.time(), exercise.fingerprints.exercise
        with self._database.transaction() as db:
            enrolment = enrolments.enrol(db, new.learner, new.placement)
            rules, same = rules_for(db, enrolment), _with_source(db, enrolment, new.stored)
            late, counted = rules.is_late(now), not any(each.counted for each in same)
            for each in same:
                is_current = each.state != "errored" and each.exercise_version == version
                if is_current and (late or not each.late):
                    return Repeat(each.id, each.is_newest)
            if counted and rules.attempts_left(enrolment.used) == 0:
                raise NoAttemptsLeft("There are no attempts left.")
            marks = {"late": late, "counted": counted, "limited": rules.max_attempts is not None}
            self._insert(db, exercise, new, enrolment, now, marks)
        self._on_queued()
        return None

    def _insert(
        self,
        db: sa.Connection,
        exercise: Assignment,
        new: NewAttempt,
        enrolment: enrolments.Enrolment,
        submitted_at: float,
        more: Mapping[str, object],
    ) -> Receipt:
        receipt = Receipt(id=str(uuid.uuid4()), state="queued")
        row = self._queued(exercise) | {"id": receipt.id, "revision": 1, "due_at": URGENT}
        row |= {"enrolment": enrolment.number, "learner": new.learner, "exercise": exercise.id}
        row |= {"source": new.stored, "lang": new.lang, "submitted_at": submitted_at}
        db.execute(submissions.insert(), {**row, **more})
        enrolments.recount(db, enrolment)
        return receipt

    def get(self, submission_id: str, scope: Scope | None = None) -> Submission | None:
        """The submission with this id, if there is one. With a `scope`, it must be within it."""
        if not submission_id.isprintable():
            return None
        joined = submissions.outerjoin(results)
        query = sa.select(submissions, results.c.report, results.c.revision.label("of_revision"))
        query = query.select_from(joined).where(_row.id == submission_id)
        if scope:
            query = query.where(scope.has_submission())
        with self._database.transaction() as db:
            rows = db.execute(query.order_by(results.c.revision)).all()
        if not rows:
            return None
        reports = {row.of_revision: _parse_report(row.report) for row in rows if row.report}
        return Submission.model_validate(
            rows[0]._asdict()
            | {"source": rows[0].source.decode(errors="replace")}
            | {
                "report": reports.pop(rows[0].revision, None),
                "earlier_reports": [*reports.values()],
            }
        )

    def attempts(self, scope: Scope, limit: int, before: int | None) -> Attempts:
        """The newest first. New submissions do not shift the later pages."""
        query = sa.select(_row.number, *(_row[name] for name in Attempt.model_fields))
        query = query.where(scope.has_submission())
        query = query.order_by(_row.number.desc()).limit(limit + 1)
        if before is not None:
            query = query.where(_row.number < before)
        with self._database.transaction() as db:
            rows = db.execute(query).all()
        return Attempts(
            attempts=[Attempt(**row._asdict()) for row in rows[:limit]],
            next=str(rows[limit - 1].number) if len(rows) > limit else None,
        )

    def progress(self, scope: Scope) -> list[Progress]:
        """For each exercise, the best of its placements."""
        query = scope.select(schema.enrolments, placements.c.exercise)
        query = query.where(schema.enrolments.c.attempts > 0).order_by(placements.c.exercise)
        with self._database.transaction() as db:
            rows = db.execute(query).all()
        return [_progress([*own]) for _, own in groupby(rows, lambda row: row.exercise)]

    def regrade(
        self,
        exercises: list[Assignment],
        reloaded: list[Assignment],
        only_errored: bool,
        among: sa.Select[int],
    ) -> int:
        """Queues what was sent to these exercises by the enrolments `among`. Returns how much."""
        update = submissions.update().where(_row.enrolment.in_(among))
        if only_errored:
            update = update.where(_row.state == "errored")
        again, count = {"revision": _row.revision + 1, "due_at": time.time()}, 0
        with self._database.transaction() as db:
            active_versions.publish(db, reloaded)
            for each in exercises:
                own = update.where(_row.exercise == each.id)
                count += db.execute(own.values(self._queued(each) | again)).rowcount
        self._on_queued()
        return count

    def forget(self, learner: str) -> int:
        """Deletes all that is kept of the learner. Returns how many submissions they had."""
        table = schema.enrolments
        lock = table.update().filter_by(learner=learner).values(used=0).returning(table.c.number)
        with self._database.transaction() as db:
            own = db.scalars(lock).all()
            count = db.execute(submissions.delete().where(_row.enrolment.in_(own))).rowcount
            db.execute(table.delete().where(table.c.number.in_(own)))
        self._database.wipe_log()
        return count


def _with_source(
    db: sa.Connection, enrolment: enrolments.Enrolment, source: bytes
) -> list[sa.Row[*tuple[Any, ...]]]:
    """The enrolment's attempts that have this source, the newest first."""
    own = _row.enrolment == enrolment.number
    newest = sa.select(sa.func.max(_row.number)).where(own).correlate(None).scalar_subquery()
    facts = _row["id", "source", "state", "exercise_version", "late", "counted"]
    query = sa.select(*facts, (_row.number == newest).label("is_newest"))
    query = query.where(own, may_hold(_row.source, source)).order_by(_row.number.desc())
    return [each for each in db.execute(query) if each.source == source]


def _progress(rows: list[enrolments.Enrolment]) -> Progress:
    scored = (row for row in rows if row.best_score is not None)
    best = max(scored, key=lambda row: share(row.best_score, row.max_score), default=rows[0])
    solved_at = min((row.solved_at for row in rows if row.solved_at is not None), default=None)
    return Progress(
        exercise=best.exercise,
        attempts=sum(row.attempts for row in rows),
        best_score=best.best_score,
        max_score=best.max_score,
        solved=solved_at is not None,
        solved_at=solved_at,
    )


def _parse_report(stored: bytes) -> Report:
    return msgspec.json.decode(stored, type=Report)
