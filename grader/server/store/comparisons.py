"""The search for similar work at a placement, which runs in the background.

A row that is not finished waits for a server. The one that claims it keeps renewing `started_at`,
so if that server dies, another takes the row up. Each server does one comparison at a time.
"""

import hashlib
import threading
import time
from collections.abc import Sequence

import msgspec
import sqlalchemy as sa

from grader.model.exercise import Assignment
from grader.server.catalogue import Catalogue
from grader.server.logs import log
from grader.server.scheduler import Repeater
from grader.server.store.database import Database, Query, Row, insert_into
from grader.server.store.schema import comparisons, enrolments, placements, submissions
from grader.server.store.submissions import code_of
from grader.similarity.comparing import compare
from grader.similarity.side_by_side import MOST_SHOWN

_LEASE_SECONDS = 30.0
_POLL_SECONDS = 10.0
_MOST_RANGES = 500
_row = comparisons.c


class Pair(msgspec.Struct):
    """Two attempts by their ids, and the ranges of lines that each shares with the other."""

    attempts: tuple[str, str]
    similarity: float
    lines: tuple[Sequence[Sequence[int]], Sequence[Sequence[int]]]


class Findings(msgspec.Struct):
    """It holds no name and no code, so nothing of a deleted learner stays in it."""

    work: str  # see `work_at`
    has_failed: bool = False
    compared: int = 0
    found: int = 0  # pairs, of which only the most alike are kept
    pairs: list[Pair] = []
    unread: list[str] = []


def request(database: Database, placement: int) -> None:
    """Puts it last in the queue, unless a comparison there is already on its way."""
    waiting = {"started_at": time.time() - _LEASE_SECONDS, "finished_at": None}
    is_over = _row.finished_at.is_not(None)
    with database.transaction() as db:
        new = insert_into(db, comparisons).values(placement=placement, **waiting)
        db.execute(
            new.on_conflict_do_update(index_elements=["placement"], set_=waiting, where=is_over)
        )


def latest(database: Database, placement: int) -> tuple[Findings | None, bool]:
    """The last outcome, and whether another is on its way."""
    for row in database.rows(comparisons.select().filter_by(placement=placement)):
        outcome = msgspec.json.decode(row.result, type=Findings) if row.result else None
        return outcome, row.finished_at is None
    return None, False


def work_at(database: Database, placement: int, assignment: Assignment) -> str:
    """A digest of all that a comparison there depends on."""
    return _digest(database.rows(_best_attempts(placement)), assignment)


def _best_attempts(placement: int) -> Query:
    best = submissions.c.number == enrolments.c.best_attempt
    query = sa.select(submissions.c.id).join_from(enrolments, submissions, best)
    return query.where(enrolments.c.placement == placement).order_by(submissions.c.number)


def _digest(attempts: list[Row], assignment: Assignment) -> str:
    parts = [assignment.fingerprints.exercise, *(each.id for each in attempts)]
    return hashlib.sha256(" ".join(parts).encode()).hexdigest()


class _Interrupted(Exception):
    """The server is stopping, or another has taken the row."""


class Comparer:
    """Works through the waiting rows on a thread of its own, until it is closed."""

    def __init__(self, database: Database, catalogue: Catalogue) -> None:
        self._database, self._catalogue = database, catalogue
        self._closed = threading.Event()
        self._placement, self._renewed_at = 0, 0.0  # of the claimed row
        self._repeater = Repeater("the search for similar work", self._step)
        self.wake = self._repeater.wake

    def close(self) -> None:
        """Ends any comparison at once, and leaves it for the next server."""
        self._closed.set()
        self._repeater.close()

    def _step(self) -> float:
        is_free = _row.started_at <= time.time() - _LEASE_SECONDS
        query = sa.select(*_row["placement", "started_at"], placements.c.exercise).join(placements)
        query = query.where(_row.finished_at.is_(None), is_free).order_by(_row.started_at)
        if not (waiting := self._database.rows(query.limit(1))):
            return _POLL_SECONDS
        self._placement, self._renewed_at, exercise = waiting[0]
        if self._update(time.time()):
            try:
                result = msgspec.json.encode(self._outcome(exercise)).decode()
                self._update(self._renewed_at, finished_at=time.time(), result=result)
            except _Interrupted:
                self._update(0)
        return 0

    def _update(self, started_at: float, **columns: object) -> bool:
        """Changes the row, unless another server has done so since this one saw it."""
        ours = {"placement": self._placement, "started_at": self._renewed_at, "finished_at": None}
        change = comparisons.update().filter_by(**ours).values(started_at=started_at, **columns)
        is_ours = bool(self._database.rows(change.returning(_row.placement)))
        self._renewed_at = started_at if is_ours else self._renewed_at
        return is_ours

    def _hold_on(self) -> None:
        is_due = time.time() > self._renewed_at + _LEASE_SECONDS / 3
        if self._closed.is_set() or (is_due and not self._update(time.time())):
            raise _Interrupted

    def _outcome(self, exercise: str) -> Findings:
        query = _best_attempts(self._placement).add_columns(submissions.c.source)
        work = ""
        try:
            assignment = self._catalogue.get(exercise)
            attempts = self._database.rows(query)
            work, ids = _digest(attempts, assignment), [each.id for each in attempts]
            codes = [code_of(each.source) or "" for each in attempts]
            matches, unread = compare(assignment, codes, self._hold_on)
        except _Interrupted:
            raise
        except Exception:
            log.exception("a search for similar work failed", placement=self._placement)
            return Findings(work, has_failed=True)
        pairs = [
            Pair((ids[a], ids[b]), similarity, (first[:_MOST_RANGES], second[:_MOST_RANGES]))
            for a, b, similarity, first, second in matches[:MOST_SHOWN]
        ]
        left_out = [ids[place] for place in unread[:MOST_SHOWN]]
        return Findings(work, False, len(ids) - len(unread), len(matches), pairs, left_out)
