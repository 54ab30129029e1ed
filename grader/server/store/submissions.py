"""Stores submissions, and reads them back as attempts and progress."""

import time
import uuid
from datetime import datetime
from itertools import groupby
from typing import Annotated, Literal

import sqlalchemy as sa
from pydantic import AfterValidator, BaseModel

from grader.assistance import MOST_SOLVED
from grader.model.environment import MIB
from grader.model.exercise import Assignment
from grader.report import Report, Status
from grader.server.errors import KeyReused
from grader.server.store import Store, enrolments, links, schema
from grader.server.store.breakdown import Breakdown
from grader.server.store.database import Database, Query, Row
from grader.server.store.enrolments import Enrolment, Placement, share
from grader.server.store.schema import URGENT, may_hold, parse_report, results, submissions
from grader.submission.layout import files_of
from grader.submission.source import read_source

State = Literal["queued", "graded", "errored"]
Score = Annotated[int | float, AfterValidator(lambda n: int(n) if n == int(n) else n)]  # not 14.0
CURSOR = "^[0-9]{1,18}$"  # a row's number
_MOST_CANDIDATES = 10 * MOST_SOLVED  # attempts that are looked at for one hint
_LARGEST_SOLVED = 16_000  # compressed bytes of one of them
_MOST_SOLVED_BYTES = 2 * MIB  # of all their code
_row = submissions.c
_WITH_REPORTS = (
    sa.select(submissions, results.c.report, results.c.revision.label("of_revision"))
    .outerjoin_from(submissions, results)
    .where(_row.id == sa.bindparam("id"))
    .order_by(results.c.revision)
)
_INSERT = submissions.insert()
_WITH_KEY = submissions.select().filter_by(idempotency_key=sa.bindparam("key"))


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
    files: dict[str, str] | None  # those that `source` holds, if it is more than one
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
    has_own_grade: bool  # whether `best_score` is a teacher's own grade


def add(
    store: Store, learner: str, placement: Placement, source: str, lang: str, key: str | None = None
) -> Receipt:
    """Stores a submission, whatever the rules say.

    A repeated idempotency `key` gives the first receipt, or raises `KeyReused`.
    """
    exercise, now = store.catalogue.get(placement.exercise), time.time()

    def add_unless_repeated() -> Receipt:
        with store.database.transaction() as db:
            enrolment = enrolments.enrol(db, learner, placement)
            if not (key and (first := db.execute(_WITH_KEY, {"key": key}).first())):
                return insert(
                    store, db, enrolment, exercise, source, lang, now, idempotency_key=key
                )
        if (first.enrolment, first.source, first.lang) != (enrolment.number, _stored(source), lang):
            raise KeyReused("This Idempotency-Key was used with another body.")
        return Receipt(id=first.id, state=first.state)

    try:
        receipt = add_unless_repeated()
    except sa.exc.IntegrityError:  # another learner's request took the key this instant
        receipt = add_unless_repeated()
    store.on_queued()
    return receipt


def insert(
    store: Store,
    db: sa.Connection,
    enrolment: Enrolment,
    exercise: Assignment,
    source: str,
    lang: str,
    submitted_at: float,
    late: bool = False,
    counted: bool = True,
    **columns: object,
) -> Receipt:
    """Adds a submission to an enrolment that is locked. Until it is graded, only counts change."""
    receipt = Receipt(id=str(uuid.uuid4()), state="queued")
    row = as_queued(store, exercise) | {"id": receipt.id, "revision": 1, "due_at": URGENT}
    row |= {"enrolment": enrolment.number, "learner": enrolment.learner, "exercise": exercise.id}
    row |= {"source": _stored(source), "lang": lang, "submitted_at": submitted_at}
    db.execute(_INSERT, row | {"late": late, "counted": counted} | columns)
    enrolments.count_attempt(db, enrolment, late, counted)
    return receipt


def as_queued(store: Store, exercise: Assignment) -> dict[str, object]:
    """The columns of a submission that now begins to wait for this version of its exercise."""
    return {
        "state": "queued",
        "queued_at": time.time(),
        "tries": 0,
        "claimed_until": 0,
        "declined_at": None,
        "exercise_version": exercise.fingerprints.exercise,
        "announce": bool(store.settings.webhook_url),
    }


def _stored(source: str) -> bytes:
    return source.encode(errors="surrogatepass")


def code_of(stored: bytes) -> str | None:
    """An attempt's source, as the engine reads it, or None if it cannot."""
    code = read_source(stored.decode(errors="replace"))
    return code if isinstance(code, str) else None


def delete_learner(store: Store, learner: str) -> int:
    """Ends the learner's links, and deletes all that is theirs. Returns how many submissions."""
    with store.database.transaction() as db:  # first, so that no attempt arrives in between
        links.record_deletion(db, store.signer, learner)
    table = schema.enrolments
    lock = table.update().filter_by(learner=learner).values(used=0).returning(table.c.number)
    with store.database.transaction() as db:
        own = db.scalars(lock).all()
        count = db.execute(submissions.delete().where(_row.enrolment.in_(own))).rowcount
        db.execute(table.delete().where(table.c.number.in_(own)))
    store.database.wipe_log()
    return count


def get(
    database: Database, submission_id: str, among: sa.Select[int] | None = None
) -> Submission | None:
    """The submission with this id, if there is one. `among` limits it to these enrolments."""
    query = _WITH_REPORTS if among is None else _WITH_REPORTS.where(_row.enrolment.in_(among))
    if not submission_id.isprintable():  # PostgreSQL would refuse it
        return None
    with database.transaction() as db:
        if not (rows := db.execute(query, {"id": submission_id}).all()):
            return None
    reports = {row.of_revision: parse_report(row.report) for row in rows if row.report}
    fields = rows[0]._asdict()
    fields["source"] = rows[0].source.decode(errors="replace")
    fields["files"] = {each.path: each.text for each in files_of(fields["source"])} or None
    fields["report"] = reports.pop(rows[0].revision, None)
    return Submission(**fields, earlier_reports=[*reports.values()])


def with_source(db: sa.Connection, enrolment: Enrolment, source: str) -> list[Row]:
    """The enrolment's attempts that have this source, the newest first."""
    own, wanted = _row.enrolment == enrolment.number, _stored(source)
    newest = sa.select(sa.func.max(_row.number)).where(own).correlate(None).scalar_subquery()
    facts = _row["id", "source", "state", "exercise_version", "late", "counted"]
    query = sa.select(*facts, (_row.number == newest).label("is_newest"))
    query = query.where(own, may_hold(_row.source, wanted)).order_by(_row.number.desc())
    return [each for each in db.execute(query) if each.source == wanted]


def solved(
    store: Store, assignment: Assignment, class_id: str | None = None, only_class: bool = False
) -> list[str]:
    """Right code for a hint to learn from: each learner's best attempt, if it passes a task of it.

    What passed an earlier version may be wrong now, so it comes last. Otherwise the class's own
    come first, and then the oldest, so that new ones shift few others.
    """
    enrolled, placed = schema.enrolments.c, schema.placements.c
    query = enrolments.numbers(class_id=class_id if only_class else None)
    query = query.join(submissions, _row.number == enrolled.best_attempt).where(
        placed.exercise.in_(store.catalogue.sharing_a_task(assignment)),
        (_row.status == "passed") | (enrolled.breakdown.contains('"tasks":') & (_row.score > 0)),
        sa.func.length(_row.source) <= _LARGEST_SOLVED,
    )
    query = query.with_only_columns(*_row["number", "learner", "status"], enrolled.breakdown)
    active = sa.select(schema.editions.c.version).filter_by(exercise=placed.exercise)
    is_outdated = _row.exercise_version != active.scalar_subquery()
    order = is_outdated, placed.class_id != class_id, _row.status != "passed", _row.number
    best: dict[str, int] = {}
    for each in store.database.rows(query.order_by(*order).limit(_MOST_CANDIDATES)):
        if len(best) < MOST_SOLVED and _passes_a_task(each, assignment):
            best.setdefault(each.learner, each.number)
    return _sources(store.database, [*best.values()])


def _passes_a_task(attempt: Row, assignment: Assignment) -> bool:
    tasks = Breakdown.read(attempt.breakdown).tasks
    points = (tasks[each.id] for each in assignment.exercises if each.id in tasks)
    return attempt.status == "passed" or any(0 < score == most for score, most in points)


def _sources(database: Database, numbers: list[int]) -> list[str]:
    """In this order, as many as there is room for."""
    packed = sa.type_coerce(_row.source, sa.LargeBinary)  # what has no room is never unpacked
    query = sa.select(_row.number, packed).where(_row.number.in_(numbers))
    stored: dict[int, bytes] = dict(database.rows(query))
    codes, room = [], _MOST_SOLVED_BYTES
    for source in map(schema.decompressed, filter(None, map(stored.get, numbers))):
        if (room := room - len(source)) < 0:
            break
        if code := code_of(source):
            codes.append(code)
    return codes


def attempts(database: Database, among: sa.Select[int], limit: int, before: int | None) -> Attempts:
    """A page of these enrolments' attempts."""
    query = sa.select(*_row["number", *Attempt.model_fields]).where(_row.enrolment.in_(among))
    rows, older = newest_first(database, query, limit, before)
    return Attempts(
        attempts=[Attempt(**row._asdict()) for row in rows], next=str(older) if older else None
    )


def newest_first(
    database: Database, query: Query, limit: int, before: int | None
) -> tuple[list[Row], int | None]:
    """A page of submissions, and the `before` of the next page. New ones shift no later page."""
    if before is not None:
        query = query.where(_row.number < before)
    rows = database.rows(query.order_by(_row.number.desc()).limit(limit + 1))
    return rows[:limit], rows[limit - 1].number if len(rows) > limit else None


def progress(database: Database, among: sa.Select[int]) -> list[Progress]:
    """For each exercise that these enrolments have tried, or have a grade for."""
    tried = (e for e in enrolments.read(database, among) if e.attempts or e.has_own_grade)
    return [progress_of([*own]) for _, own in groupby(tried, lambda each: each.exercise)]


def progress_of(rows: list[Enrolment]) -> Progress:
    """The best of one learner's enrolments at one exercise. A teacher's own grade comes first."""

    def rank(row: Enrolment) -> tuple[bool, float]:
        return row.has_own_grade, share(row.best_score, row.max_score)

    best = max((row for row in rows if row.best_score is not None), key=rank, default=rows[0])
    solved_at = min((row.solved_at for row in rows if row.solved_at is not None), default=None)
    return Progress(
        exercise=best.exercise,
        attempts=sum(row.attempts for row in rows),
        best_score=best.best_score,
        max_score=best.max_score,
        solved=solved_at is not None,
        solved_at=solved_at,
        has_own_grade=best.has_own_grade,
    )
