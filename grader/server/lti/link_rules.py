"""The custom parameters of a placed link: its exercise, its rules, and the platform's date."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa
from pydantic import TypeAdapter

from grader.i18n import _
from grader.model.homework import Assignment
from grader.server.catalogue import Catalogue
from grader.server.errors import NotFound
from grader.server.lti.outgoing import Refused
from grader.server.store import enrolments, outbox, schema
from grader.server.store.enrolments import MOST_ATTEMPTS, Deadline, Enrolment, Placement, Rules
from grader.server.store.schema import placements, submissions

# MERGED: Keeps a platform's link as its launches describe it, since nothing else tells of a change.
#
# Any launch names the link's exercise. A teacher's launch gives the rules of the class, and a
# learner's launch those of that learner.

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


# At each launch, a platform that knows one of these variables puts its user's deadline there.
DATE_VARIABLES = {
    "canvas_due": "$Canvas.assignment.dueAt.iso8601",
    "platform_due": "$ResourceLink.submission.endDateTime",
}
_VARIABLE = re.compile(r"\$[A-Za-z]\w*(\.\w+)+")  # a platform leaves one that has no value as it is
_DEADLINE = TypeAdapter[datetime](Deadline)


def _text(custom: Mapping[str, object], name: str) -> str:
    value = custom.get(name)
    text = "" if value is None else str(value).strip()
    return "" if _VARIABLE.fullmatch(text) else text


def exercise_in(custom: Mapping[str, object], catalogue: Catalogue) -> Assignment:
    """The exercise or homework that the link opens."""
    if not (wanted := _text(custom, "exercise")):
        message = _(
            "This link names no exercise. A teacher must pick one for it, or give it the custom "
            "parameter `exercise`."
        )
        raise Refused(message)
    try:
        return catalogue.get(wanted)
    except NotFound:
        message = _("The grader has no exercise `{wanted}`. A teacher must pick another one.")
        raise Refused(message, 404, wanted=wanted) from None


def rules_in(custom: Mapping[str, object]) -> Rules:
    """The link's rules. One that cannot be read is refused, since ignoring it would lift it."""
    attempts = _text(custom, "max_attempts")
    is_limited = attempts not in ("", "-1")  # which is how Canvas writes that there is no limit
    return Rules(_attempts(attempts) if is_limited else None, _moment(custom, "due"))


def own_date_in(custom: Mapping[str, object]) -> OwnDate | None:
    """The platform's deadline for the launch's user. None if the link does not ask for it."""
    if not custom.keys() & DATE_VARIABLES:
        return None
    dates = (_moment(custom, name) for name in DATE_VARIABLES)
    return OwnDate(next(filter(None, dates), None))


def has_unfilled_due(custom: Mapping[str, object]) -> bool:
    """Whether `due` is a variable that has no value for this user. It may have one for others."""
    return bool(_VARIABLE.fullmatch(str(custom.get("due"))))


def _attempts(text: str) -> int:
    if (whole := re.fullmatch(r"([0-9]{1,9})(\.0+)?", text)) and 0 < int(whole[1]) <= MOST_ATTEMPTS:
        return int(whole[1])
    message = _("`max_attempts` must be a whole number from 1 to {most}, not `{given}`.")
    raise Refused(message, most=MOST_ATTEMPTS, given=text)


def _moment(custom: Mapping[str, object], name: str) -> float | None:
    if not (text := _text(custom, name)):
        return None
    if re.fullmatch(r"[0-9]{10}(\.[0-9]+)?", text):  # Unix seconds
        return float(text)
    with suppress(ValueError):
        # Canvas may put a space before the offset.
        return _DEADLINE.validate_python(re.sub(r" (?=[+-])", "", text)).timestamp()
    message = _("`{name}` must be a time with its zone, such as `{example}`, not `{given}`.")
    raise Refused(message, name=name, example="2030-05-31T23:59:00+03:00", given=text)
