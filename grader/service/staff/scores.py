"""A class's scores, with a row for each learner: as pages of a table, and as CSV."""

import io
import math
from typing import NamedTuple

import sqlalchemy as sa

from grader.formats.spreadsheet import Cell, sheet_writer
from grader.report import total
from grader.service.platform.schema import enrolments
from grader.service.staff.classes import Row, SchoolClass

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
