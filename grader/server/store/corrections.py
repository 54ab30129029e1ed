"""Keeps teachers' own grades, marks and comments, which are also their history.

A row is never replaced, only undone. So undoing a grade or a mark brings back the one before it.
"""

import time
from dataclasses import asdict
from typing import NamedTuple

import sqlalchemy as sa

from grader.model.corrections import Correction
from grader.server.errors import NotFound
from grader.server.store import Store, enrolments, outbox
from grader.server.store.breakdown import in_force
from grader.server.store.database import Database, Row
from grader.server.store.enrolments import Enrolment
from grader.server.store.schema import corrections, submissions
from grader.submission.layout import Place, locate, plain_text

_row = corrections.c


def add(
    store: Store, number: int, correction: Correction, author: str, attempt: str | None = None
) -> None:
    """To the enrolment of this number. One that only repeats the last changes nothing."""
    new = asdict(correction) | {"enrolment": number, "author": author, "attempt": attempt}
    with store.database.transaction() as db:
        enrolment = _locked(db, number)
        standing = corrections.select().filter_by(enrolment=number, undone_at=None)
        alike = standing.filter_by(kind=correction.kind, question=correction.question)
        last = db.execute(alike.order_by(_row.number.desc()).limit(1)).first()
        if not (last and new.items() <= last._asdict().items()):
            db.execute(corrections.insert(), new | {"made_at": time.time()})
            _publish(store, db, enrolment)


def undo(store: Store, number: int, which: sa.ColumnElement[bool], author: str) -> int:
    """Undoes those of an enrolment's corrections that `which` picks, and counts them."""
    update = corrections.update().filter_by(enrolment=number, undone_at=None).where(which)
    with store.database.transaction() as db:
        enrolment = _locked(db, number)
        if count := db.execute(update.values(undone_at=time.time(), undone_by=author)).rowcount:
            _publish(store, db, enrolment)
    return count


def _locked(db: sa.Connection, number: int) -> Enrolment:
    if enrolment := enrolments.lock(db, number):
        return enrolment
    raise NotFound("The learner was deleted.")


def _publish(store: Store, db: sa.Connection, enrolment: Enrolment) -> None:
    enrolments.recount(db, enrolment, send_score=True)
    if store.settings.webhook_url:
        outbox.announce_grade(db, enrolment.number)


class Note(NamedTuple):
    """A teacher's grade, mark or comment."""

    row: Row
    is_in_force: bool
    sent_at: float | None = None  # of its attempt
    place: Place | None = None  # of its line
    code: str = ""  # on that line


def notes(database: Database, enrolment: int) -> list[Note]:
    """The whole history for a page, the oldest first, each with the work that it is about."""
    history = corrections.select().filter_by(enrolment=enrolment).order_by(_row.number)
    with database.transaction() as db:
        if not (rows := db.execute(history).all()):
            return []
        standing = {row.number for row in in_force(db, enrolment)}
    query = sa.select(*submissions.c["id", "submitted_at", "source"])
    query = query.where(submissions.c.id.in_({row.attempt for row in rows if row.attempt}))
    attempts = {each.id: each for each in database.rows(query)}
    return [_note(row, row.number in standing, attempts.get(row.attempt)) for row in rows]


def _note(row: Row, is_in_force: bool, attempt: Row | None) -> Note:
    if not (attempt and row.line):
        return Note(row, is_in_force, attempt.submitted_at if attempt else None)
    source = plain_text(attempt.source.decode(errors="replace"))
    code = source.split("\n")[row.line - 1].strip()
    return Note(row, is_in_force, attempt.submitted_at, locate(source, row.line), code)
