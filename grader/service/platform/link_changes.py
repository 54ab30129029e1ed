"""Keeps a platform's link as its launches describe it, since nothing else tells of a change.

Any launch names the link's exercise. A teacher's launch gives the rules of the class, and a
learner's launch those of that learner.
"""

import time
from typing import Any, NamedTuple

import sqlalchemy as sa

from grader.service.platform import enrolments, outbox, schema
from grader.service.platform.enrolments import Enrolment, Placement
from grader.service.platform.rules import Rules
from grader.service.platform.schema import placements, submissions

_row = schema.enrolments.c


class OwnDate(NamedTuple):
    """The answer to a link that asks the platform for its user's own deadline."""

    due: float | None


def follow_teacher(
    db: sa.Connection, placement: Placement, rules: Rules, own: OwnDate | None, share_due: bool
) -> None:
    """Makes these the link's rules. A learner who has a rule of their own keeps it."""
    before = _make_current(db, placement, rules)
    link = rules._asdict() | {"platform_due": own and own.due}
    db.execute(placements.update().filter_by(number=before.number), link)
    for each in _enrolled_at(db, before.number):
        terms: dict[str, Any] = {}
        if each.max_attempts == before.max_attempts != rules.max_attempts:
            terms["max_attempts"] = rules.max_attempts
        if share_due and not each.has_own_due and each.due != rules.due:
            terms["due"] = rules.due
        if terms:
            _change(db, each, terms)
    _note_deadlines(db, before.number)


def follow_learner(
    db: sa.Connection, learner: str, placement: Placement, rules: Rules, own: OwnDate | None
) -> Rules:
    """The learner's rules. Once the platform has given them a date, no date means no deadline."""
    link = _make_current(db, placement, rules)
    before = enrolments.enrol(db, learner, placement)
    has_own_due = bool(own and (own.due is not None or before.has_own_due))
    if own and has_own_due:
        rules = rules._replace(due=own.due)
    terms = {"due": rules.due, "has_own_due": has_own_due, "superseded": False}
    if any(before._mapping[name] != new for name, new in terms.items()):
        _change(db, before, terms)
    if rules.due != before.due or (rules.due and not link.earliest_due):
        _note_deadlines(db, link.number)
    return rules


def _make_current(
    db: sa.Connection, placement: Placement, rules: Rules
) -> sa.Row[*tuple[Any, ...]]:
    """Locks the link, makes this its exercise, and gives the placement as it was."""
    number = enrolments.place(db, placement, rules)
    query = enrolments.sharing(placement).with_only_columns(placements)
    rows = db.execute(query.order_by(placements.c.number).with_for_update(key_share=True)).all()
    for row in rows:
        if (is_replaced := row.number != number) != (row.replaced_at is not None):
            _set_replaced(db, row.number, is_replaced)
    return next(row for row in rows if row.number == number)


def _set_replaced(db: sa.Connection, placement: int, is_replaced: bool) -> None:
    """Takes the placement's scores out of the gradebook, or puts them back."""
    since = time.time() if is_replaced else None
    db.execute(placements.update().filter_by(number=placement), {"replaced_at": since})
    for each in _enrolled_at(db, placement):
        locked = enrolments.lock(db, each.number, superseded=is_replaced)
        if locked and locked.destination and locked.best_score is not None:
            outbox.put(db, locked.destination, str(locked.number), locked.number)


def _enrolled_at(db: sa.Connection, placement: int) -> list[Enrolment]:
    query = schema.enrolments.select().filter_by(placement=placement)
    return [*db.execute(query.order_by(_row.number).with_for_update(key_share=True))]


def _change(db: sa.Connection, enrolment: Enrolment, terms: dict[str, Any]) -> None:
    """Only a teacher can remove a link's deadline, so that forgives all late work."""
    if "due" in terms and terms["due"] is None:
        late = submissions.update().filter_by(enrolment=enrolment.number, late=True)
        db.execute(late.values(late=False))
    enrolments.change_terms(db, enrolment.number, terms)


def _note_deadlines(db: sa.Connection, placement: int) -> None:
    span = sa.select(sa.func.min(_row.due), sa.func.max(_row.due)).filter_by(placement=placement)
    earliest, latest = db.execute(span).one()
    update = placements.update().filter_by(number=placement)
    db.execute(update, {"earliest_due": earliest, "latest_due": latest})
