"""The files and seed that each exercise is graded by. Servers say which, and workers keep to it."""

from collections.abc import Iterable

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from grader.course.exercise import Exercise
from grader.report import Fingerprints
from grader.service.platform.tables import editions


def publish(db: sa.Connection, exercises: Iterable[Exercise]) -> None:
    insert = sqlite.insert if db.dialect.name == "sqlite" else postgresql.insert
    for exercise in exercises:
        edition = {"version": exercise.fingerprints.exercise, "seed": exercise.fingerprints.seed}
        new = insert(editions).values(exercise=exercise.id, **edition)
        db.execute(new.on_conflict_do_update(index_elements=["exercise"], set_=edition))


def current(db: sa.Connection, exercise_id: str) -> Fingerprints:
    query = sa.select(editions.c.version, editions.c.seed).where(editions.c.exercise == exercise_id)
    return Fingerprints(*db.execute(query).one())
