"""Keeps each learner's rules and standing at each placed exercise.

A placement is one exercise as it is placed in one class, and an enrolment is one learner at one
placement. A transaction that changes a learner's submissions first locks their enrolment, by
`enrol` or `lock`, and ends by counting. That is why parallel requests cannot pass a limit.
"""

import re
from datetime import datetime
from typing import Annotated, Any, NamedTuple

import sqlalchemy as sa
from pydantic import AfterValidator, AwareDatetime, BeforeValidator

from grader.model.corrections import Correction, standing
from grader.report import Report
from grader.server.store import breakdown, failure_names, outbox
from grader.server.store.breakdown import Breakdown
from grader.server.store.database import INSERTS, Database, Query, Row, insert_into
from grader.server.store.schema import (
    enrolments,
    parse_report,
    placements,
    results,
    submissions,
)

MOST_ATTEMPTS = 1_000_000  # the highest limit that can be set
# A preview has this in its class's id, and at the start of its learner's.
# The API refuses both, for the control character.
PREVIEW = "\x01preview "

Enrolment = Row
_row = enrolments.c
_attempt = submissions.c
_PLACEMENT_KEY = ("class_id", "link", "exercise")

# Each graded attempt runs these, and building one takes longer than running it.
_ATTEMPTS = (
    sa.select(*_attempt["number", "id", "submitted_at", "late", "counted", "answers"])
    .add_columns(*_attempt["status", "score", "max_score", "failure", "exercise_version"])
    .filter_by(enrolment=sa.bindparam("of"))
    .order_by(_attempt.number)
)
_LATEST_REPORT = (
    sa.select(results.c.report)
    .where(results.c.submission == sa.bindparam("of"), results.c.report.is_not(None))
    .order_by(results.c.revision.desc())
    .limit(1)
)
_UPDATE = enrolments.update().filter_by(number=sa.bindparam("of"))
_LOCK = _UPDATE.values(used=_row.used).returning(enrolments)
_LEARNER_AT_PLACEMENT = sa.select(sa.bindparam("who", type_=sa.Text), placements.c.number).where(
    *(placements.c[name] == sa.bindparam(name) for name in _PLACEMENT_KEY)
)
_ENROL = {
    dialect: insert(enrolments)
    .from_select(["learner", "placement"], _LEARNER_AT_PLACEMENT)
    .on_conflict_do_update(index_elements=["learner", "placement"], set_={"unopened": False})
    .returning(enrolments)
    for dialect, insert in INSERTS.items()
}


def _written_out(given: object) -> object:
    """Pydantic would take a number, or a text of digits, for seconds since 1970."""
    if not (isinstance(given, str) and re.match(r"\d{4}-", given)):
        raise ValueError("write it like 2026-09-01T23:59:00+03:00")
    return given


def _plausible(moment: datetime) -> datetime:
    if not 1970 < moment.year < 9999:  # the calendar's ends cannot be shown in every time zone
        raise ValueError("the year must be after 1970 and before 9999")
    return moment


Deadline = Annotated[AwareDatetime, BeforeValidator(_written_out), AfterValidator(_plausible)]


class Rules(NamedTuple):
    """How many attempts a learner has, and until when. None means no limit."""

    max_attempts: int | None = None
    due: float | None = None

    def is_late(self, moment: float) -> bool:
        """Whether work that is sent at this moment is late."""
        return self.due is not None and moment > self.due

    def attempts_left(self, used: int) -> int | None:
        """None means that there is no limit."""
        return None if self.max_attempts is None else max(0, self.max_attempts - used)


class Placement(NamedTuple):
    """An exercise in a class. `link` tells apart the places where a platform has put it."""

    exercise: str
    class_id: str = ""
    link: str = ""
    title: str | None = None
    class_title: str | None = None


class NewReport(NamedTuple):
    """A report that the transaction has just stored, and the id of its submission."""

    submission: str
    report: Report


def numbers(**wanted: str | None) -> sa.Select[int]:
    """A query for the enrolments with this `learner`, `exercise`, `class_id` or `link`.

    None means any.
    """
    columns = {"learner": _row.learner, **placements.c}
    matches = (columns[name] == value for name, value in wanted.items() if value is not None)
    return sa.select(_row.number).select_from(enrolments.join(placements)).where(*matches)


def read(database: Database, among: sa.Select[int]) -> list[Enrolment]:
    """The enrolments that `numbers` names, each with its `exercise`, and in the order of those."""
    query = among.with_only_columns(enrolments, placements.c.exercise)
    return database.rows(query.order_by(placements.c.exercise))


def placements_of(class_id: str) -> Query:
    """A query for a class's placements, the oldest first, with what their enrolments add up to."""
    query = sa.select(
        placements,
        sa.func.count(_row.number).label("learners"),
        sa.func.count(_row.solved_at).label("solved"),
        sa.func.min(_row.due).label("earliest_due"),
        sa.func.max(_row.due).label("latest_due"),
    )
    query = query.outerjoin_from(placements, enrolments).where(placements.c.class_id == class_id)
    return query.group_by(placements.c.number).order_by(placements.c.number)


def rules_of(enrolment: Enrolment) -> Rules:
    """The rules that hold for this learner, with what staff have granted."""
    most, due = enrolment.max_attempts, enrolment.due
    return Rules(
        None if most is None else most + enrolment.extra_attempts,
        None if due is None else max(due, enrolment.extended_due or due),
    )


def place(db: sa.Connection, placement: Placement, rules: Rules | None = None) -> int:
    """The placement's number. It is stored if it is new, and takes the titles that are given."""
    new = placement._asdict() | (rules or Rules())._asdict()
    db.execute(insert_into(db, placements).on_conflict_do_nothing(), new)
    key = {name: getattr(placement, name) for name in _PLACEMENT_KEY}
    row = db.execute(placements.select().filter_by(**key)).one()
    given = {"title": placement.title, "class_title": placement.class_title}
    if changed := {
        name: text for name, text in given.items() if text and text != row._mapping[name]
    }:
        db.execute(placements.update().filter_by(number=row.number), changed)
    return int(row.number)


def enrol(
    db: sa.Connection, learner: str, placement: Placement, rules: Rules | None = None
) -> Enrolment:
    """Locks the learner's enrolment. It is made if it is new, and so is its placement."""
    key = {"who": learner} | {name: getattr(placement, name) for name in _PLACEMENT_KEY}
    if enrolment := db.execute(_ENROL[db.dialect.name], key).first():
        return enrolment
    place(db, placement, rules)
    return db.execute(_ENROL[db.dialect.name], key).one()


def expect(db: sa.Connection, learner: str, placement: Row, **columns: object) -> Enrolment:
    """Locks an enrolment. A new one is `unopened`, with the placement's rules and these columns."""
    key = {"learner": learner, "placement": placement.number}
    rules = {"max_attempts": placement.max_attempts, "due": placement.due}
    marks = {"unopened": True, "superseded": placement.replaced_at is not None}
    new = insert_into(db, enrolments).values(key | rules | marks | columns)
    either = new.on_conflict_do_update(index_elements=[*key], set_={"used": _row.used})
    return db.execute(either.returning(enrolments)).one()


def lock(db: sa.Connection, number: int, **changes: object) -> Enrolment | None:
    """Locks an enrolment and makes the changes. Gives None if its learner was deleted."""
    return db.execute(_LOCK.values(changes) if changes else _LOCK, {"of": number}).first()


def change(
    db: sa.Connection, number: int, columns: dict[str, Any], send_score: bool = False
) -> None:
    """A later deadline forgives the work that it covers. Work that was on time stays so."""
    if not (enrolment := lock(db, number, **columns)):
        return
    if (due := rules_of(enrolment).due or enrolment.extended_due) and enrolment.late:
        covered = (_attempt.enrolment == number) & _attempt.late & (_attempt.submitted_at <= due)
        db.execute(submissions.update().where(covered).values(late=False))
    recount(db, enrolment, send_score)


def share(score: float, max_score: float) -> float:
    """What scores are compared by, since an edit of the exercise may change its maximum."""
    return score / max_score if max_score else score


def count_attempt(db: sa.Connection, enrolment: Enrolment, late: bool, counted: bool) -> None:
    """All that `recount` would change for one more submission that has no score yet."""
    more = {"attempts": 1, "late": late, "used": counted}
    counts = {name: getattr(enrolment, name) + each for name, each in more.items()}
    db.execute(_UPDATE, counts | {"of": enrolment.number})


def recount(
    db: sa.Connection, enrolment: Enrolment, send_score: bool = False, new: NewReport | None = None
) -> None:
    """Brings a locked enrolment's standing up to date. A changed best score is always sent."""
    own = {"of": enrolment.number}
    attempts = db.execute(_ATTEMPTS, own).all()
    graded = [each for each in attempts if each.score is not None]

    def rank(each: Row) -> tuple[bool, float, bool, bool]:
        """Equal scores may differ in a check without points, or in the homework's questions."""
        is_current = each.exercise_version == graded[-1].exercise_version
        return not each.late, share(each.score, each.max_score), is_current, each.status == "passed"

    best = max(graded, key=rank, default=None)
    solved_at = min(
        (e.submitted_at for e in graded if e.status == "passed" and not e.late), default=None
    )
    parts = _breakdown_of(db, enrolment, best, new) if best else Breakdown()
    given = breakdown.in_force(db, enrolment.number)
    by_hand = (
        Correction(kind=e.kind, score=e.score, max_score=e.max_score, question=e.question)
        for e in given
    )
    final = standing(parts.score, parts.max_score, parts.questions, by_hand)
    parts.marks = final.marks
    marked = {e.question: e.attempt for e in given if e.attempt and e.question in final.marks}
    parts.changed = breakdown.changed_answers(attempts, marked)
    columns = {
        "attempts": len(attempts),
        "used": sum(each.counted for each in attempts),
        "late": sum(each.late for each in attempts),
        "best_score": final.score,
        "max_score": final.max_score,
        "best_at": best.submitted_at if best and final.score is not None else None,
        "solved_at": solved_at,
        "has_own_grade": bool(final.grade),
        "best_attempt": best and best.number,
        "breakdown": parts.stored(),
        "failure": graded[-1].failure if graded and not solved_at else None,
        "past_failures": failure_names.past(graded),
    }
    db.execute(_UPDATE, own | columns)
    is_changed = (final.score, final.max_score) != (enrolment.best_score, enrolment.max_score)
    is_due = is_changed or (send_score and final.score is not None)
    if is_due and enrolment.destination and not enrolment.superseded:
        queue_score(db, enrolment)


def _breakdown_of(
    db: sa.Connection, enrolment: Enrolment, best: Row, new: NewReport | None
) -> Breakdown:
    """The best attempt's. Its report is read only if neither the caller nor the row has it."""
    if new and new.submission == best.id:
        return Breakdown.of(new.report, best.late)
    kept = Breakdown.read(enrolment.breakdown)
    if best.number == enrolment.best_attempt and best.late == (kept.score is None):
        return kept
    return Breakdown.of(latest_report(db, best.id), best.late)


def latest_report(db: sa.Connection, submission_id: str) -> Report:
    """Of a submission that has a score. While a regrade waits, it is the one before it."""
    return parse_report(db.execute(_LATEST_REPORT, {"of": submission_id}).scalar_one())


def queue_score(db: sa.Connection, enrolment: Enrolment) -> None:
    """Puts the enrolment's score into the outbox, in place of any earlier one."""
    outbox.put(db, enrolment.destination, str(enrolment.number), enrolment.number)
