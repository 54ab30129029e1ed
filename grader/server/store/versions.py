"""Decides by which version of each exercise, meaning its files and seed, submissions are graded.

A server publishes its versions in the database when it starts, regrades or loads an edit, and
renews them while it runs. Once nobody renews a version, that of another running server replaces it.
A regrade reaches an exercise and every homework that holds it, in one class or in all.
"""

import contextlib
import threading
import time
from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

import sqlalchemy as sa
from pydantic import BaseModel

from grader.model.exercise import Assignment
from grader.report import Fingerprints
from grader.server.catalogue import Catalogue
from grader.server.errors import DatabaseOutage
from grader.server.logs import log
from grader.server.store import Store
from grader.server.store.database import Database, Query, upsert
from grader.server.store.schema import editions, enrolments, placements, submissions
from grader.server.store.submissions import as_queued

_RENEW_SECONDS = 2
_LEASE_SECONDS = 3 * _RENEW_SECONDS
_TAKEN_OVER = "Grading returns to this server's seed and files."
_edition = editions.c
_OF_EXERCISE = editions.select().filter_by(exercise=sa.bindparam("id"))
_row = submissions.c
IS_OUTDATED = (_row.exercise_version != editions.c.version) & (_row.state != "queued")


class ActiveVersion(NamedTuple):
    """The version of an exercise to grade by. `held` says whether a running server has it."""

    fingerprints: Fingerprints
    held: bool


def _lease(exercise: Assignment) -> dict[str, object]:
    version, seed = exercise.fingerprints.exercise, exercise.fingerprints.seed
    return {"version": version, "seed": seed, "held_until": time.time() + _LEASE_SECONDS}


def publish(db: sa.Connection, exercises: Iterable[Assignment]) -> None:
    """Makes these exercises' versions the active ones, even if another server holds others."""
    for exercise in _in_order(exercises):
        upsert(db, editions, exercise=exercise.id, **_lease(exercise))


def current(db: sa.Connection, exercise_id: str) -> ActiveVersion:
    """The version by which this exercise must be graded now."""
    found = db.execute(_OF_EXERCISE, {"id": exercise_id}).one()
    return ActiveVersion(Fingerprints(found.version, found.seed), found.held_until > time.time())


class VersionPublisher:
    """Keeps the database told of this server's versions."""

    def __init__(self, database: Database, catalogue: Catalogue) -> None:
        self._database, self._catalogue = database, catalogue
        self._lock = threading.Lock()
        self._unpublished = {each.id: each for each in catalogue.all()}
        self._flush()
        catalogue.reloader.announce = self._announce

    def _announce(self, versions: list[Assignment]) -> None:
        """Runs before they are served, so that a submission to a new exercise finds its row."""
        with self._lock:
            self._unpublished |= {each.id: each for each in versions}
        with contextlib.suppress(DatabaseOutage):  # the next renewal tries again
            self._flush()

    def _flush(self) -> None:
        with self._lock:
            if self._unpublished:
                with self._database.transaction() as db:
                    publish(db, self._unpublished.values())
                self._unpublished.clear()

    def renew(self) -> float:
        """Renews this server's versions, and replaces lapsed ones. Returns the seconds to wait."""
        self._flush()
        exercises, now = _in_order(self._catalogue.all()), time.time()
        ours = (_edition.version == sa.bindparam("our_version")) & (
            _edition.seed == sa.bindparam("our_seed")
        )
        update = editions.update().where(_edition.exercise == sa.bindparam("id"))
        leases = [
            _lease(each)
            | {
                "id": each.id,
                "our_version": each.fingerprints.exercise,
                "our_seed": each.fingerprints.seed,
            }
            for each in exercises
        ]
        with self._database.transaction() as db:
            lapsed = db.execute(editions.select().where(_edition.held_until <= now)).all()
            if leases:  # one statement for all, since a course may have hundreds
                db.execute(update.where(ours | (_edition.held_until <= now)), leases)
        before = {row.exercise: Fingerprints(row.version, row.seed) for row in lapsed}
        for each in exercises:
            if before.get(each.id, each.fingerprints) != each.fingerprints:
                log.warning(_TAKEN_OVER, exercise=each.id)
        return _RENEW_SECONDS


def _in_order(exercises: Iterable[Assignment]) -> list[Assignment]:
    """Servers that lock the rows in one order cannot deadlock."""
    return sorted(exercises, key=lambda each: each.id)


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


def regrade(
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
        publish(db, [each for each in catalogue.all() if each.id in reloaded])
        for each in versions:
            own = update.where(_row.exercise == each.id)
            queued += db.execute(own.values(as_queued(store, each))).rowcount
    store.on_queued()
    return Regrade(exercise_version=exercise.fingerprints.exercise, queued=queued)


def regrade_progress(
    store: Store, exercise_id: str, class_id: str | None = None
) -> RegradeProgress:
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
