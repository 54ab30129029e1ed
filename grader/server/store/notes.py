"""Reads an enrolment's corrections for a page, each with the work that it is about."""

from typing import NamedTuple

import sqlalchemy as sa

from grader.server.store import corrections
from grader.server.store.database import Database, Row
from grader.server.store.schema import submissions
from grader.submission.layout import Place, locate, plain_text


class Note(NamedTuple):
    """A teacher's grade, mark or comment."""

    row: Row
    is_in_force: bool
    sent_at: float | None = None  # of its attempt
    place: Place | None = None  # of its line
    code: str = ""  # on that line


def of(database: Database, enrolment: int) -> list[Note]:
    """The whole history, the oldest first."""
    if not (rows := corrections.history(database, enrolment)):
        return []
    in_force = {row.number for row in corrections.in_force(rows)}
    query = sa.select(*submissions.c["id", "submitted_at", "source"])
    query = query.where(submissions.c.id.in_({row.attempt for row in rows if row.attempt}))
    attempts = {each.id: each for each in database.rows(query)}
    return [_note(row, row.number in in_force, attempts.get(row.attempt)) for row in rows]


def _note(row: Row, is_in_force: bool, attempt: Row | None) -> Note:
    if not (attempt and row.line):
        return Note(row, is_in_force, attempt.submitted_at if attempt else None)
    source = plain_text(attempt.source.decode(errors="replace"))
    code = source.split("\n")[row.line - 1].strip()
    return Note(row, is_in_force, attempt.submitted_at, locate(source, row.line), code)
