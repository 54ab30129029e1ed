"""Grades stored submissions again, and counts those that still need it.

A regrade reaches an exercise and every homework that holds it, in one class or in all.
"""

import time
from collections import Counter
from typing import Any

import sqlalchemy as sa
from pydantic import BaseModel

from grader.server.store import Store, active_versions
from grader.server.store.database import Database, Query
from grader.server.store.schema import editions, enrolments, placements, submissions
from grader.server.store.submissions import as_queued

_row = submissions.c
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


def start(
    store: Store, exercise_id: str, class_id: str | None = None, only_errored: bool = False
) -> Regrade:
    """Reads the files again, and queues the submissions. A `CourseError` changes nothing."""
    catalogue = store.catalogue
    exercise = catalogue.reload(exercise_id)
    reached = _reached(store, exercise_id, class_id)
    placed = store.database.rows(sa.select(placements.c.exercise).where(reached).distinct())
    versions = [catalogue.sound(each.exercise) for each in sorted(placed)]
    reloaded = catalogue.sharing_a_task(exercise)
    among = sa.select(enrolments.c.number).join(placements).where(reached)
    update = submissions.update().where(_row.enrolment.in_(among))
    update = update.values(revision=_row.revision + 1, due_at=time.time())
    if only_errored:
        update = update.where(_row.state == "errored")
    queued = 0
    with store.database.transaction() as db:
        active_versions.publish(db, [each for each in catalogue.all() if each.id in reloaded])
        for each in versions:
            own = update.where(_row.exercise == each.id)
            queued += db.execute(own.values(as_queued(store, each))).rowcount
    store.on_queued()
    return Regrade(exercise_version=exercise.fingerprints.exercise, queued=queued)


def progress(store: Store, exercise_id: str, class_id: str | None = None) -> RegradeProgress:
    """How far the regrades have come, and what is left for another."""
    count = sa.func.count()
    query = select_with_versions(
        count.label("submissions"),
        count.filter((_row.state == "queued") & (_row.revision > 1)).label("waiting"),
        count.filter(_row.state == "errored").label("errored"),
        count.filter(IS_OUTDATED).label("outdated"),
    )
    (found,) = store.database.rows(query.where(_reached(store, exercise_id, class_id)))
    return RegradeProgress(**found._asdict())


def outdated(database: Database, class_id: str) -> Counter[int]:
    """How many outdated submissions each of the class's placements has, by its number."""
    query = select_with_versions(placements.c.number, sa.func.count())
    query = query.where(placements.c.class_id == class_id, IS_OUTDATED)
    return Counter(dict(database.rows(query.group_by(placements.c.number))))


def select_with_versions(*columns: Any) -> Query:
    """A query for submissions with their enrolments and placements, as `IS_OUTDATED` needs it."""
    placed = placements.outerjoin(editions, editions.c.exercise == placements.c.exercise)
    return sa.select(*columns).select_from(placed.join(enrolments).join(submissions))


def _reached(store: Store, exercise_id: str, class_id: str | None) -> sa.ColumnElement[bool]:
    reached = placements.c.exercise.in_([exercise_id, *store.catalogue.holders(exercise_id)])
    return reached if class_id is None else reached & (placements.c.class_id == class_id)
