"""What an enrolment's score is made of. It is kept there, so a class's pages read no report."""

import json
from collections.abc import Sequence
from hashlib import sha256

import msgspec
import sqlalchemy as sa

from grader.report import Report
from grader.server.store.database import Row
from grader.server.store.schema import corrections
from grader.submission.answers import answer_to

Points = int | float
_NOT_UNDONE = (
    corrections.select()
    .filter_by(enrolment=sa.bindparam("of"), undone_at=None)
    .order_by(corrections.c.number)
)


class Breakdown(msgspec.Struct, omit_defaults=True):
    """Of the enrolment's `best_attempt`. If that is late, it has only its maximum and questions."""

    score: Points | None = None  # of the checks, before any correction
    max_score: Points | None = None
    tasks: dict[str, tuple[Points, Points]] = {}  # each one's score and maximum, in order
    passed: list[str] = []  # the ids of checks
    questions: dict[str, Points] = {}  # each one's points, in order
    marks: dict[str, Points] = {}  # of the questions that have one
    changed: list[str] = []  # the questions whose answer has changed since its mark

    @classmethod
    def of(cls, report: Report, is_late: bool) -> "Breakdown":
        """Without the marks."""
        questions = {each.id: each.max_score for each in report.questions}
        if is_late:
            return cls(None, report.max_score, questions=questions)
        tasks = {each.id: (each.score, each.max_score) for each in report.tasks}
        passed = [each.id for each in report.checks if each.verdict == "passed"]
        return cls(report.score, report.max_score, tasks, passed, questions)

    @classmethod
    def read(cls, stored: str) -> "Breakdown":
        """From an enrolment's column `breakdown`."""
        return msgspec.json.decode(stored, type=cls)

    def stored(self) -> str:
        """The value of that column."""
        return msgspec.json.encode(self).decode()


def in_force(db: sa.Connection, enrolment: int) -> list[Row]:
    """Of the corrections that are not undone, the comments, and the latest grade and marks."""
    kept = db.execute(_NOT_UNDONE, {"of": enrolment}).all()
    latest = {(each.kind, each.question): each.number for each in kept}
    return [e for e in kept if e.kind == "comment" or latest[e.kind, e.question] == e.number]


def answer_digests(report: Report, source: bytes) -> str | None:
    """A submission's column `answers`, which spares transactions a search of its code."""
    texts = {e.id: answer_to(source.decode(errors="replace"), e.id) for e in report.questions}
    found = {id: sha256(text.encode()).hexdigest()[:16] for id, text in texts.items() if text}
    return json.dumps(found) if found else None


def changed_answers(attempts: Sequence[Row], marked: dict[str, str]) -> list[str]:
    """The questions whose answer, or else whose code, is no longer that of the marked attempt."""
    by_id, found = {each.id: each for each in attempts}, []
    for question, attempt in marked.items():
        then, now = by_id[attempt], attempt_to_mark(attempts, question)
        if (_digest(then, question) or then.id) != (_digest(now, question) or now.id):
            found.append(question)
    return found


def attempt_to_mark(attempts: Sequence[Row], question: str) -> Row:
    """The newest that has an answer, and a late one only if no other has.

    If none has, it is the newest in that order, since a question may be about the code.
    """
    return max(attempts, key=lambda e: (bool(_digest(e, question)), not e.late, e.number))


def _digest(attempt: Row, question: str) -> str:
    return str(json.loads(attempt.answers or "{}").get(question, ""))
