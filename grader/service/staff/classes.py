"""Finds what belongs to one class. Whatever belongs to another class is not found."""

from typing import Any, NamedTuple

import sqlalchemy as sa

from grader.service.errors import NotFound
from grader.service.platform.database import Database
from grader.service.platform.regrading import HAS_EDITION, IS_OUTDATED
from grader.service.platform.schema import editions, enrolments, placements, submissions

Row = sa.Row[*tuple[Any, ...]]
_ATTEMPTS_ON_A_PAGE = 50
_OUTCOME = submissions.c[
    "number", "id", "enrolment", "submitted_at", "state", "status", "score", "max_score"
]
_MARKS = *submissions.c["late", "counted"], IS_OUTDATED.label("outdated")


class SchoolClass(NamedTuple):
    """One class in the database."""

    database: Database
    id: str

    def select(self, *columns: Any) -> sa.Select[*tuple[Any, ...]]:
        """A query for the class's enrolments, with their placements."""
        joined = enrolments.join(placements)
        return sa.select(*columns).select_from(joined).where(placements.c.class_id == self.id)

    def rows(self, query: sa.Select[*tuple[Any, ...]]) -> list[Row]:
        """Runs a query."""
        with self.database.transaction() as db:
            return [*db.execute(query).all()]

    def _one(self, query: sa.Select[*tuple[Any, ...]]) -> Row:
        if not (rows := self.rows(query)):
            raise NotFound("This class has no such page.")
        return rows[0]

    def _placements(self) -> sa.Select[*tuple[Any, ...]]:
        learners = sa.func.count(enrolments.c.number).label("learners")
        solved = sa.func.count(enrolments.c.solved_at).label("solved")
        query = sa.select(placements, learners, solved).outerjoin_from(placements, enrolments)
        return query.where(placements.c.class_id == self.id).group_by(placements.c.number)

    def placements(self) -> list[Row]:
        """The oldest first, each with the counts `learners` and `solved`."""
        return self.rows(self._placements().order_by(placements.c.number))

    def placement(self, number: int) -> Row:
        """One of `placements`."""
        return self._one(self._placements().where(placements.c.number == number))

    def enrolment(self, number: int) -> Row:
        """One learner's rules and standing at one placement."""
        return self._one(self.select(enrolments).where(enrolments.c.number == number))

    def _attempts(self) -> sa.Select[*tuple[Any, ...]]:
        return self.select(*_OUTCOME, *_MARKS).join(submissions).outerjoin(editions, HAS_EDITION)

    def attempt(self, submission_id: str) -> Row:
        """A submission, without its source or report."""
        is_wanted = submissions.c.id == submission_id if submission_id.isprintable() else sa.false()
        return self._one(self._attempts().where(is_wanted))

    def attempts(self, enrolment: Row, before: int | None) -> tuple[list[Row], int | None]:
        """A page of attempts, the newest first, and the `before` of the next page if it exists."""
        number = submissions.c.number
        query = self._attempts().where(enrolments.c.number == enrolment.number)
        if before is not None:
            query = query.where(number < before)
        rows = self.rows(query.order_by(number.desc()).limit(_ATTEMPTS_ON_A_PAGE + 1))
        page = rows[:_ATTEMPTS_ON_A_PAGE]
        return page, page[-1].number if len(rows) > len(page) else None
