"""Keeps each learner's rules and standing at each placed exercise.

A placement is one exercise as it is placed in one class, and an enrolment is one learner at one
placement. A transaction that changes a learner's submissions first locks their enrolment, by
`enrol` or `lock`, and ends with `recount`. That is why parallel requests cannot pass a limit.
"""

import re
import time
from datetime import datetime
from typing import Annotated, Any, NamedTuple

import sqlalchemy as sa
from pydantic import AfterValidator, AwareDatetime, BeforeValidator

from grader.server.store import outbox
from grader.server.store.database import Database, insert_into
from grader.server.store.schema import enrolments, lti_platforms, placements, submissions

# MERGED: The course rules: a limit on attempts, and a deadline.

MOST_ATTEMPTS = 1_000_000  # the highest limit that can be set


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


# A preview has this in its class's id, and at the start of its learner's.
# The API refuses both, for the control character.
PREVIEW = "\x01preview "
Enrolment = sa.Row[*tuple[Any, ...]]  # a row of the table
_row = enrolments.c
_attempt = submissions.c


class Placement(NamedTuple):
    """An exercise in a class. `link` tells apart the places where a platform has put it."""

    exercise: str
    class_id: str = ""
    link: str = ""
    title: str | None = None
    class_title: str | None = None


class Recipient(NamedTuple):
    """Who gets the best score: a destination of the outbox, and what its courier needs to know."""

    destination: str
    address: str


class BestScore(NamedTuple):
    """A score that is about to be sent. Each `timestamp` is later than the one before it."""

    learner: str
    score: float | None  # None takes back what was sent before
    max_score: float
    submitted_at: float
    address: str
    timestamp: float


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
    key = {name: getattr(placement, name) for name in ("class_id", "link", "exercise")}
    row = db.execute(placements.select().filter_by(**key)).one()
    given = {"title": placement.title, "class_title": placement.class_title}
    if changed := {
        name: text for name, text in given.items() if text and text != row._mapping[name]
    }:
        db.execute(placements.update().filter_by(number=row.number), changed)
    return int(row.number)


def sharing(placement: Placement) -> sa.Select[int]:
    """The numbers of all that a platform's link has opened. Its teacher may change the exercise."""
    return sa.select(placements.c.number).filter_by(
        class_id=placement.class_id, link=placement.link
    )


def is_cut_off(db: sa.Connection, class_id: str) -> bool:
    """Whether this is a class of an LTI platform that is no longer registered."""
    named = re.match("lti:([0-9a-f]{16}):", class_id)
    return bool(named and not db.execute(lti_platforms.select().filter_by(id=named[1])).first())


def enrol(
    db: sa.Connection, learner: str, placement: Placement, rules: Rules | None = None
) -> Enrolment:
    """Locks the learner's enrolment, which is made if it is new."""
    key = {"learner": learner, "placement": place(db, placement, rules)}
    new = insert_into(db, enrolments).values(key)
    either = new.on_conflict_do_update(index_elements=[*key], set_={"used": _row.used})
    return db.execute(either.returning(enrolments)).one()


def lock(db: sa.Connection, number: int, **changes: object) -> Enrolment | None:
    """Locks an enrolment and makes the changes. Gives None if its learner was deleted."""
    update = enrolments.update().where(_row.number == number).returning(enrolments)
    return db.execute(update.values(changes or {"used": _row.used})).first()


def admit(
    db: sa.Connection,
    learner: str,
    placement: Placement,
    rules: Rules,
    name: str | None,
    recipient: Recipient | None,
) -> None:
    """Enrols a learner, on the terms of their newest link or launch."""
    before = enrol(db, learner, placement, rules)
    terms = rules._asdict() | {"name": name or before.name}
    terms |= recipient._asdict() if recipient else {}
    is_new_recipient = recipient not in (None, (before.destination, before.address))
    change_terms(db, before.number, terms, send_score=is_new_recipient)


def grant(db: sa.Connection, number: int, extra_attempts: int, extended_due: float | None) -> None:
    """Sets what staff allow one learner beyond the rules. Later links leave it in place."""
    change_terms(db, number, {"extra_attempts": extra_attempts, "extended_due": extended_due})


def change_terms(
    db: sa.Connection, number: int, terms: dict[str, Any], send_score: bool = False
) -> None:
    """A later deadline forgives the work that it covers. Work that was on time stays so."""
    if not (enrolment := lock(db, number, **terms)):
        return
    if (due := rules_of(enrolment).due or enrolment.extended_due) and enrolment.late:
        covered = (_attempt.enrolment == number) & _attempt.late & (_attempt.submitted_at <= due)
        db.execute(submissions.update().where(covered).values(late=False))
    recount(db, enrolment, send_score)


def share(score: float, max_score: float) -> float:
    """What scores are compared by, since an edit of the exercise may change its maximum."""
    return score / max_score if max_score else score


def recount(db: sa.Connection, enrolment: Enrolment, send_score: bool = False) -> None:
    """Brings a locked enrolment's standing up to date. A changed best score is always sent."""
    facts = _attempt["score", "max_score", "submitted_at", "status", "late", "counted"]
    query = sa.select(*facts).where(_attempt.enrolment == enrolment.number)
    attempts = db.execute(query.order_by(_attempt.number)).all()
    scored = [each for each in attempts if each.score is not None and not each.late]
    best = max(scored, key=lambda each: share(each.score, each.max_score), default=None)
    standing = {
        "attempts": len(attempts),
        "used": sum(each.counted for each in attempts),
        "late": sum(each.late for each in attempts),
        "best_score": best and best.score,
        "max_score": best and best.max_score,
        "best_at": best and best.submitted_at,
        "solved_at": min((e.submitted_at for e in scored if e.status == "passed"), default=None),
    }
    db.execute(enrolments.update().where(_row.number == enrolment.number), standing)
    if best and enrolment.destination and not enrolment.superseded:
        is_changed = (best.score, best.max_score) != (enrolment.best_score, enrolment.max_score)
        if is_changed or send_score:
            outbox.put(db, enrolment.destination, str(enrolment.number), enrolment.number)


def score_to_send(database: Database, number: int) -> BestScore | None:
    """The enrolment's best score as it is now. Platforms order scores by their timestamps."""
    now, following = time.time(), _row.stamped_at + 0.002
    with database.transaction() as db:
        row = lock(db, number, stamped_at=sa.case((following > now, following), else_=now))
        if not row or row.best_score is None or (row.superseded and _has_newer_score(db, row)):
            return None
    score = None if row.superseded else row.best_score
    return BestScore(row.learner, score, row.max_score, row.best_at, row.address, row.stamped_at)


def _has_newer_score(db: sa.Connection, old: Enrolment) -> bool:
    """Whether the exercise that replaced this one has a score for the same gradebook cell."""
    where = placements.c["exercise", "class_id", "link"]
    placement = Placement(*db.execute(sa.select(*where).filter_by(number=old.placement)).one())
    newer = enrolments.select().filter_by(learner=old.learner, superseded=False)
    newer = newer.where(_row.placement.in_(sharing(placement)), _row.best_score.is_not(None))
    return bool(db.execute(newer).first())
