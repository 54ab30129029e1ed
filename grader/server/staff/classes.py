"""A class's scores, with a row for each learner: as pages of a table, and as CSV."""

import io
import math
import time
from collections import defaultdict
from typing import Any, NamedTuple

import msgspec
import sqlalchemy as sa

from grader.render.spreadsheet import Cell, sheet_writer
from grader.report import CheckResult, Report, total
from grader.server.errors import NotFound
from grader.server.store import failures, webhooks
from grader.server.store.database import Database
from grader.server.store.regrading import HAS_EDITION, IS_OUTDATED
from grader.server.store.schema import (
    editions,
    enrolments,
    outbox,
    placements,
    results,
    submissions,
)

# MERGED: Finds what belongs to one class. Whatever belongs to another class is not found.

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


# MERGED: A class's scores and webhooks whose last try failed.

_MOST_DELIVERIES = 100
_HAS_FAILED = outbox.c.error.is_not(None)


def count(school_class: SchoolClass) -> int:
    """How many there are."""
    query = school_class.select(sa.func.count()).join(outbox).where(_HAS_FAILED)
    return int(school_class.rows(query)[0][0])


def oldest(school_class: SchoolClass) -> list[Row]:
    """Those that have waited longest, with whom and what they are about."""
    query = school_class.select(
        *outbox.c["enrolment", "due_at", "error"],
        (outbox.c.destination == webhooks.DESTINATION).label("is_webhook"),
        *enrolments.c["learner", "name"],
        *placements.c["exercise", "title"],
    )
    query = query.join(outbox).where(_HAS_FAILED)
    return school_class.rows(query.order_by(outbox.c.queued_at).limit(_MOST_DELIVERIES))


def retry(school_class: SchoolClass) -> None:
    """Makes all of them due now, with a fresh count of tries."""
    ours = outbox.c.enrolment.in_(school_class.select(enrolments.c.number))
    with school_class.database.transaction() as db:
        db.execute(outbox.update().where(ours, _HAS_FAILED).values(due_at=time.time(), tries=0))


# MERGED: The mistakes that the most learners have made at a placement.

_MOST_MISTAKES = 10  # declared mistakes, and as many others, so that neither crowds out the other
_attempt = submissions.c


class CommonMistake(NamedTuple):
    """How many learners have ever failed in one way, and the newest attempt that does."""

    learners: int
    sample: str  # the attempt's id
    check: CheckResult  # from its report


def common_mistakes(school_class: SchoolClass, placement: Row) -> list[CommonMistake]:
    """The commonest first."""
    learners: defaultdict[str, set[str]] = defaultdict(set)
    newest: dict[str, int] = {}
    for stored, who, number in school_class.rows(_by_failure(placement)):
        for name in stored.split(failures.SEPARATOR):
            learners[name].update(who.split())
            newest[name] = number
    ranked = sorted(learners, key=lambda name: (-len(learners[name]), name))
    shown = {
        name
        for declared in (True, False)
        for name in [n for n in ranked if failures.is_declared(n) == declared][:_MOST_MISTAKES]
    }
    samples = _samples(school_class, {newest[name] for name in shown})
    common = []
    for name in filter(shown.__contains__, ranked):
        sample, checks = samples.get(newest[name], ("", {}))
        if name in checks:  # or else it was regraded or deleted this instant
            common.append(CommonMistake(len(learners[name]), sample, checks[name]))
    return common


def _by_failure(placement: Row) -> sa.Select[*tuple[str, str, int]]:
    """Each value of `failure`, its enrolments, and its newest submission, which gives the order."""
    placed = sa.select(enrolments.c.number).where(enrolments.c.placement == placement.number)
    own = (
        sa.select(
            _attempt.enrolment, _attempt.failure, sa.func.max(_attempt.number).label("number")
        )
        .where(_attempt.enrolment.in_(placed), _attempt.failure.is_not(None))
        .group_by(_attempt.enrolment, _attempt.failure)
        .subquery()
    )
    who = sa.func.aggregate_strings(sa.cast(own.c.enrolment, sa.Text), " ")
    newest = sa.func.max(own.c.number)
    return sa.select(own.c.failure, who, newest).group_by(own.c.failure).order_by(newest)


def _samples(
    school_class: SchoolClass, numbers: set[int]
) -> dict[int, tuple[str, dict[str, CheckResult]]]:
    """The id of each of these submissions, and the failures in its latest report."""
    query = sa.select(_attempt.number, _attempt.id, results.c.report).join_from(
        submissions, results
    )
    query = query.where(_attempt.number.in_(numbers), results.c.report.is_not(None))
    latest = {row.number: row for row in school_class.rows(query.order_by(results.c.revision))}
    return {
        number: (row.id, failures.in_report(msgspec.json.decode(row.report, type=Report)))
        for number, row in latest.items()
    }


_LEARNERS_ON_A_PAGE = 50
_row = enrolments.c


class Person(NamedTuple):
    """A learner's id, and their name if the platform gave one."""

    learner: str
    name: str | None


class Roster(NamedTuple):
    """One page of the learners that a search found."""

    learners: list[Person]
    cells: dict[tuple[str, int], Row]  # their enrolments, by learner and placement
    found: int
    page: int
    pages: int


def _folded(text: str) -> str:
    return text.casefold().replace("ё", "е")


def _people(school_class: SchoolClass) -> list[Person]:
    """Sorted here, and searched here too, because SQLite knows the case of Latin letters only."""
    query = school_class.select(_row.learner, sa.func.max(_row.name)).group_by(_row.learner)
    people = [Person(*row) for row in school_class.rows(query)]
    return sorted(people, key=lambda each: (_folded(each.name or each.learner), each.learner))


def roster(school_class: SchoolClass, search: str, page: int) -> Roster:
    """Finds those whose name, or id if they have none, holds every word of `search`."""
    words = _folded(search).split()
    found = [
        each
        for each in _people(school_class)
        if all(word in _folded(each.name or each.learner) for word in words)
    ]
    pages = max(1, math.ceil(len(found) / _LEARNERS_ON_A_PAGE))
    page = min(page, pages)
    shown = found[(page - 1) * _LEARNERS_ON_A_PAGE : page * _LEARNERS_ON_A_PAGE]
    query = school_class.select(enrolments).where(_row.learner.in_(e.learner for e in shown))
    cells = {(row.learner, row.placement): row for row in school_class.rows(query)}
    return Roster(shown, cells, len(found), page, pages)


def as_csv(school_class: SchoolClass, titles: dict[int, str], delimiter: str) -> str:
    """Four columns for each placement. `titles` has their titles, by their numbers."""
    facts = _row["best_score", "max_score", "used", "late"]
    rows = school_class.rows(school_class.select(_row.learner, _row.placement, *facts))
    standings: dict[tuple[str, int], list[Cell]] = {}
    for learner, placement, best, most, used, late in rows:
        points: list[Cell] = ["", ""] if best is None else [total([best]), total([most])]
        standings[learner, placement] = [*points, used, late]
    columns = ("score", "max_score", "attempts_used", "late_attempts")
    write = sheet_writer(out := io.StringIO(), delimiter)
    write(["name", "learner", *(f"{title}: {c}" for title in titles.values() for c in columns)])
    absent = [""] * len(columns)
    for learner, name in _people(school_class):
        cells = (cell for each in titles for cell in standings.get((learner, each), absent))
        write([name or "", learner, *cells])
    return out.getvalue()
