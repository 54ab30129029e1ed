"""Decides which version of each exercise, meaning its files and seed, all workers grade by.

A server publishes its versions in the database when it starts, regrades or loads an edit, and
renews them while it runs. Once nobody renews a version, that of another running server replaces it.
"""

import contextlib
import threading
import time
from collections.abc import Iterable
from typing import NamedTuple

import sqlalchemy as sa

from grader.model.homework import Assignment
from grader.report import Fingerprints
from grader.server.catalogue import Catalogue
from grader.server.errors import DatabaseOutage
from grader.server.logs import log
from grader.server.store.database import Database, upsert
from grader.server.store.schema import editions

_RENEW_SECONDS = 2
_LEASE_SECONDS = 3 * _RENEW_SECONDS
_TAKEN_OVER = "Grading returns to this server's seed and files."
_row = editions.c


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
    found = db.execute(editions.select().where(_row.exercise == exercise_id)).one()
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
        ours = (_row.version == sa.bindparam("our_version")) & (
            _row.seed == sa.bindparam("our_seed")
        )
        update = editions.update().where(_row.exercise == sa.bindparam("id"))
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
            lapsed = db.execute(editions.select().where(_row.held_until <= now)).all()
            if leases:  # one statement for all, since a course may have hundreds
                db.execute(update.where(ours | (_row.held_until <= now)), leases)
        before = {row.exercise: Fingerprints(row.version, row.seed) for row in lapsed}
        for each in exercises:
            if before.get(each.id, each.fingerprints) != each.fingerprints:
                log.warning(_TAKEN_OVER, exercise=each.id)
        return _RENEW_SECONDS


def _in_order(exercises: Iterable[Assignment]) -> list[Assignment]:
    """Servers that lock the rows in one order cannot deadlock."""
    return sorted(exercises, key=lambda each: each.id)
