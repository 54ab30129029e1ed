"""Grades stored submissions again, and counts those that still need it."""

from collections import Counter
from typing import Any, NamedTuple

import sqlalchemy as sa
from pydantic import BaseModel

from grader.server.catalogue import Catalogue
from grader.server.store.database import Database
from grader.server.store.schema import editions, enrolments, placements, submissions
from grader.server.store.submissions import SubmissionStore

_row = submissions.c
HAS_EDITION = editions.c.exercise == placements.c.exercise  # the join that the next one needs
IS_OUTDATED = (_row.exercise_version != editions.c.version) & (_row.state != "queued")


class Regrade(BaseModel):
    """How many submissions were queued, and the version of the exercise that will grade them."""

    exercise_version: str
    queued: int


class RegradeProgress(BaseModel):
    """Counts of the submissions that a regrade reaches."""

    submissions: int
    waiting: int  # for a regrade
    errored: int
    outdated: int  # graded by a version that has been replaced


class Regrader(NamedTuple):
    """A regrade reaches an id and every homework that holds it, in one class or in all."""

    database: Database
    catalogue: Catalogue
    records: SubmissionStore

    def _reached(self, exercise_id: str, class_id: str | None) -> sa.ColumnElement[bool]:
        reached = placements.c.exercise.in_([exercise_id, *self.catalogue.holders(exercise_id)])
        return reached if class_id is None else reached & (placements.c.class_id == class_id)

    def start(
        self, exercise_id: str, class_id: str | None = None, only_errored: bool = False
    ) -> Regrade:
        """Reads the files again, and queues the submissions. A `CourseError` changes nothing."""
        exercise = self.catalogue.reload(exercise_id)
        reached = self._reached(exercise_id, class_id)
        with self.database.transaction() as db:
            placed = db.scalars(sa.select(placements.c.exercise).where(reached).distinct()).all()
        reloaded = self.catalogue.sharing_a_task(exercise)
        queued = self.records.regrade(
            [self.catalogue.sound(each) for each in sorted(placed)],
            [each for each in self.catalogue.all() if each.id in reloaded],
            only_errored,
            among=sa.select(enrolments.c.number).join(placements).where(reached),
        )
        return Regrade(exercise_version=exercise.fingerprints.exercise, queued=queued)

    def progress(self, exercise_id: str, class_id: str | None = None) -> RegradeProgress:
        """How far the regrades have come, and what is left for another."""
        kinds = {
            "waiting": (_row.state == "queued") & (_row.revision > 1),
            "errored": _row.state == "errored",
            "outdated": IS_OUTDATED,
        }
        counts = (sa.func.count().filter(kind).label(name) for name, kind in kinds.items())
        query = _of_submissions(sa.func.count().label("submissions"), *counts)
        with self.database.transaction() as db:
            found = db.execute(query.where(self._reached(exercise_id, class_id))).one()
        return RegradeProgress(**found._asdict())

    def outdated(self, class_id: str) -> Counter[int]:
        """How many outdated submissions each of the class's placements has, by its number."""
        query = _of_submissions(placements.c.number, sa.func.count()).group_by(placements.c.number)
        with self.database.transaction() as db:
            rows = db.execute(query.where(placements.c.class_id == class_id, IS_OUTDATED))
            return Counter(dict(rows.all()))


def _of_submissions(*columns: Any) -> sa.Select[*tuple[Any, ...]]:
    placed = placements.outerjoin(editions, HAS_EDITION)
    return sa.select(*columns).select_from(placed.join(enrolments).join(submissions))
