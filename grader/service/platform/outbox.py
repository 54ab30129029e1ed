"""The messages that must reach other systems, such as webhooks and scores.

A message is put here by the transaction that causes it, and stays until it is delivered. It names
only its subject: its courier reads what to say when it sends. So a newer message on a subject takes
the place of an older one, and cannot be overtaken by it. `delivery` does the sending.
"""

import time
from typing import NamedTuple

import sqlalchemy as sa

from grader.service.platform.database import Database, insert_into
from grader.service.platform.schema import outbox

_row = outbox.c


class Message(NamedTuple):
    """A message that is being sent. `tries` includes this one."""

    destination: str
    subject: str
    enrolment: int
    queued_at: float
    tries: int


class Failure(NamedTuple):
    """Why a message was not delivered, and when to try again. None means never."""

    cause: str
    retry_at: float | None


def put(db: sa.Connection, destination: str, subject: str, enrolment: int) -> None:
    """Makes a message due now. If an older one is on its way, this one waits for it."""
    fresh = {"queued_at": time.time(), "due_at": time.time(), "tries": 0}
    key = {"destination": destination, "subject": subject}
    new = insert_into(db, outbox).values(key | fresh | {"enrolment": enrolment, "claimed_until": 0})
    db.execute(new.on_conflict_do_update(index_elements=[*key], set_=fresh))


def _is_due(now: float) -> sa.ColumnElement[bool]:
    return (_row.due_at <= now) & (_row.claimed_until <= now)


def due_destinations(database: Database) -> list[str]:
    """The destinations for which a message is due."""
    with database.transaction() as db:
        return [*db.scalars(sa.select(_row.destination).where(_is_due(time.time())).distinct())]


def claim(database: Database, destination: str, most: int, seconds: float) -> list[Message]:
    """Takes the messages that have waited longest. Other servers leave them alone for `seconds`."""
    now, ours = time.time(), _row.destination == destination
    due = sa.select(_row.subject).where(ours, _is_due(now)).order_by(_row.due_at).limit(most)
    update = outbox.update().where(ours, _row.subject.in_(due.with_for_update(skip_locked=True)))
    update = update.values(claimed_until=now + seconds, tries=_row.tries + 1)
    with database.transaction() as db:
        return [Message(*row) for row in db.execute(update.returning(*_row[*Message._fields]))]


def settle(db: sa.Connection, message: Message, failure: Failure | None) -> None:
    """Ends a claim. A newer message that took this one's place meanwhile stays due."""
    slot = (_row.destination == message.destination) & (_row.subject == message.subject)
    same = slot & (_row.queued_at == message.queued_at)
    if failure:
        db.execute(outbox.update().where(same).values(due_at=failure.retry_at))
    elif db.execute(outbox.delete().where(same)).rowcount:
        return
    db.execute(outbox.update().where(slot).values(claimed_until=0, error=failure and failure.cause))
