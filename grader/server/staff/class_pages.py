"""The staff pages about a whole class: its scores, as a table or CSV, and those not delivered."""

import io
import math
import time
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Annotated, Literal, NamedTuple

import sqlalchemy as sa
from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from grader.i18n import _
from grader.model.exercise import Homework, Text
from grader.render.spreadsheet import Cell, sheet_writer
from grader.report import out_of, total
from grader.server.errors import NotFound
from grader.server.staff import access
from grader.server.staff.access import Staff
from grader.server.store import enrolments, failure_names, schema, versions
from grader.server.store.breakdown import Breakdown, Points
from grader.server.store.database import Row
from grader.server.store.enrolments import Enrolment
from grader.server.store.outbox import WEBHOOK

_LEARNERS_ON_A_PAGE = 50
_row = schema.enrolments.c
_IS_SPENT = (_row.used >= _row.max_attempts + _row.extra_attempts) & _row.solved_at.is_(None)
_IN_CSV = {
    "score": _row.best_score,
    "max_score": _row.max_score,
    "attempts_used": _row.used,
    "late_attempts": _row.late,
}
router = APIRouter(prefix="/staff", include_in_schema=False)
_MOST_UNDELIVERED = 100
_HAS_FAILED = schema.outbox.c.error.is_not(None)


class View(BaseModel):
    """Which learners the table shows, and in what order."""

    q: str = Field("", max_length=255)  # words of a name, an id or an email
    at: str = ""  # the number of the only placement to look at
    show: Literal["", "not_started", "stuck", "no_attempts", "late"] = ""
    mistake: str = ""  # the name of a failure, at that placement
    sort: str = "name"  # or a placement's number. A minus before it reverses the order
    page: int = Field(1, ge=1)


class PartColumn(NamedTuple):
    """A task or a question of a homework, which has a column of its own."""

    kind: Literal["task", "question"]
    id: str
    title: Text

    def score_in(self, breakdown: Breakdown) -> tuple[Points | None, Points | None]:
        """With the maximum that it had then. A question that waits for its mark has only that."""
        if self.kind == "task":
            return breakdown.tasks.get(self.id, (None, None))
        return breakdown.marks.get(self.id), breakdown.questions.get(self.id)


def attempts_used(enrolment: Enrolment) -> str:
    """With the learner's own limit, if there is one."""
    if (most := enrolments.rules_of(enrolment).max_attempts) is None:
        return _("Used: {count}").format(count=enrolment.used)
    return _("Used: {count} of {most}").format(count=enrolment.used, most=most)


@router.get("")
def table(staff: Staff, view: Annotated[View, Query()]) -> Response:
    """One page of the learners that the view selects."""
    placements = staff.rows(enrolments.placements_of(staff.class_id))
    columns = [each for each in placements if view.at in ("", str(each.number))]
    if view.at and not columns:
        raise NotFound("This class has no such page.")
    found = _found(staff, view, columns)
    # A link that opens another exercise now is no longer anyone's work.
    states = _in_each_state(staff, [e.number for e in columns if view.at or not e.replaced_at])
    selected = [each for each in found if not view.show or each in states[view.show]]
    order = _sort(staff, selected, view.sort, columns)
    pages = max(1, math.ceil(len(selected) / _LEARNERS_ON_A_PAGE))
    page = min(view.page, pages)
    shown = selected[(page - 1) * _LEARNERS_ON_A_PAGE : page * _LEARNERS_ON_A_PAGE]
    theirs = staff.rows(staff.select(schema.enrolments).where(_row.learner.in_(shown)))
    return staff.page(
        "class",
        class_title=next((each.class_title for each in placements[::-1] if each.class_title), None),
        undelivered=_undelivered_count(staff),
        outdated=versions.outdated(staff.store.database, staff.class_id),
        placements=placements,
        columns=[(each, _parts(staff, each)) for each in columns],
        learners=[staff.people[each] for each in shown],
        cells={(e.learner, e.placement): (e, Breakdown.read(e.breakdown)) for e in theirs},
        counts={"": len(found)} | {name: len(who & set(found)) for name, who in states.items()},
        used=attempts_used,
        points=cache(out_of),  # a page of homeworks has thousands, and few that differ
        chosen=view,
        order=order,
        page=page,
        pages=pages,
        query=staff.request.query_params,
    )


def _found(staff: Staff, view: View, columns: list[Row]) -> list[str]:
    """The ids of those who fit the search and have the mistake, in the order of their names."""
    words = access.folded(view.q).split()
    found = [id for id, each in staff.people.items() if not words or each.is_found_by(words)]
    if not (view.mistake and view.at):
        return found
    having = {e.learner for e in stuck_on(staff, columns[0].number)[view.mistake]}
    return [each for each in found if each in having]


def stuck_on(staff: Staff, placement: int) -> defaultdict[str, list[Row]]:
    """The enrolments that have each failure now, by its name."""
    query = staff.select(*_row["number", "learner", "failure"])
    query = query.where(_row.placement == placement, _row.failure.is_not(None))
    stuck = defaultdict(list)
    for enrolment in staff.rows(query.order_by(_row.number)):
        for name in enrolment.failure.split(failure_names.SEPARATOR):
            stuck[name].append(enrolment)
    return stuck


def _in_each_state(staff: Staff, placements: list[int]) -> dict[str, set[str]]:
    """The learners who are so at any of these placements, for each value of `View.show`."""
    count = sa.func.count()
    query = staff.select(
        _row.learner,
        count.filter(_row.attempts > 0).label("started"),
        count.filter(_row.failure.is_not(None)).label("stuck"),
        count.filter(_IS_SPENT).label("spent"),
        count.filter(_row.late > 0).label("late"),
    )
    rows = staff.rows(query.where(_row.placement.in_(placements)).group_by(_row.learner))
    started_all = {each.learner for each in rows if each.started == len(placements)}
    return {
        "not_started": staff.people.keys() - started_all,
        "stuck": {each.learner for each in rows if each.stuck},
        "no_attempts": {each.learner for each in rows if each.spent},
        "late": {each.learner for each in rows if each.late},
    }


def _sort(staff: Staff, learners: list[str], order: str, columns: list[Row]) -> str:
    """They come in the order of their names, which equal scores keep. Gives the order it used."""
    for placement in columns:
        if order.removeprefix("-") == str(placement.number):
            query = staff.select(*_row["learner", "best_score", "max_score"])
            query = query.where(_row.placement == placement.number, _row.best_score.is_not(None))
            shares = {who: enrolments.share(*score) for who, *score in staff.rows(query)}
            learners.sort(key=lambda each: shares.get(each, -1), reverse=order[0] == "-")
            return order
    if order != "-name":
        return "name"
    learners.reverse()
    return order


def _parts(staff: Staff, placement: Row) -> list[PartColumn]:
    if not isinstance(homework := staff.assignment_of(placement), Homework):
        return []
    tasks = [PartColumn("task", each.alone.id, each.alone.title) for each in homework.tasks]
    return tasks + [PartColumn("question", e.id, e.title) for e in homework.questions]


@router.get("/scores.csv")
def download(staff: Staff, separator: Literal["comma", "semicolon"] = "comma") -> Response:
    """The whole class."""
    write = sheet_writer(out := io.StringIO(), "," if separator == "comma" else ";")
    for row in _sheet(staff):
        write(map(_cell, row))
    headers = {"Content-Disposition": 'attachment; filename="scores.csv"'}
    return Response(out.getvalue(), headers=headers, media_type="text/csv")


def _sheet(staff: Staff) -> Iterator[list[Cell | None]]:
    """Emails come last, and only if there are any, so that other columns keep their places."""
    has_emails = any(each.email for each in staff.people.values())
    headings: list[Cell | None] = ["name", "learner"]
    parts = {}
    for placement in staff.rows(enrolments.placements_of(staff.class_id)):
        own = parts[placement.number] = _parts(staff, placement)
        facts = [*_IN_CSV, *(f"{each.kind} {each.id}" for each in own)]
        headings += [f"{staff.title_of(placement)}: {fact}" for fact in facts]
    yield [*headings, "email"] if has_emails else headings
    query = staff.select(*_row["learner", "placement", "breakdown"], *_IN_CSV.values())
    standings = {(learner, placement): rest for learner, placement, *rest in staff.rows(query)}
    absent = ["{}", *[None] * len(_IN_CSV)]
    for person in staff.people.values():
        row: list[Cell | None] = [person.name, person.learner]
        for number, own in parts.items():
            stored, *standing = standings.get((person.learner, number), absent)
            breakdown = Breakdown.read(stored)
            row += [*standing, *(each.score_in(breakdown)[0] for each in own)]
        yield [*row, person.email] if has_emails else row


def _cell(value: Cell | None) -> Cell:
    if isinstance(value, float):
        return total([value])  # 14, and not 14.0
    return "" if value is None else value


def _undelivered_count(staff: Staff) -> int:
    return int(staff.one(staff.select(sa.func.count()).join(schema.outbox).where(_HAS_FAILED))[0])


@router.get("/deliveries")
def undelivered(staff: Staff) -> Response:
    """The scores and webhooks whose last try failed, with those that have waited longest first."""
    query = staff.select(
        *schema.outbox.c["enrolment", "due_at", "error"],
        (schema.outbox.c.destination == WEBHOOK).label("is_webhook"),
        *_row["learner", "placement"],
    )
    query = (
        query.join(schema.outbox)
        .where(_HAS_FAILED)
        .order_by(schema.outbox.c.queued_at)
        .limit(_MOST_UNDELIVERED)
    )
    return staff.page("deliveries", messages=staff.rows(query), count=_undelivered_count(staff))


@router.post("/deliveries")
def deliver_again(staff: Staff) -> Response:
    """Makes all of them due now, with a fresh count of tries."""
    ours = schema.outbox.c.enrolment.in_(staff.select(_row.number))
    with staff.store.database.transaction() as db:
        db.execute(
            schema.outbox.update().where(ours, _HAS_FAILED).values(due_at=time.time(), tries=0)
        )
    return staff.done()
