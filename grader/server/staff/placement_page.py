"""The staff page about one placement: its common mistakes, its regrade, and a preview of it."""

import time
from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import quote, urlencode

import sqlalchemy as sa
from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import RedirectResponse

from grader.errors import CourseError
from grader.i18n import _
from grader.report import CheckResult
from grader.server.errors import Refusal
from grader.server.staff.access import RowNumber, Staff
from grader.server.store import failure_names, lessons, regrading
from grader.server.store.database import Query, Row
from grader.server.store.enrolments import PREVIEW, Placement, Rules, placements_of
from grader.server.store.schema import enrolments, placements, results, submissions
from grader.server.store.submissions import parse_report

_MOST_MISTAKES = 10  # declared mistakes, and as many others, so that neither crowds out the other
_PREVIEW_SECONDS = 3600
_STAFF_PARAMETERS = ("key", "q", "page", "done")
_attempt = submissions.c
router = APIRouter(prefix="/staff/placements", include_in_schema=False)


class CommonMistake(NamedTuple):
    """How many learners have ever failed in one way, and the newest attempt that does."""

    learners: int
    sample: str  # the attempt's id
    check: CheckResult  # from its report


@router.get("/{number}")
def mistakes(staff: Staff, number: RowNumber) -> Response:
    """The page."""
    return _page(staff, _placement(staff, number))


@router.post("/{number}")
def regrade(staff: Staff, number: RowNumber) -> Response:
    """Regrades this class's attempts, or shows the course's fault."""
    placement = _placement(staff, number)
    try:
        regrading.start(staff.store, placement.exercise, staff.class_id)
    except CourseError as error:
        return _page(staff, placement, staff.store.catalogue.without_paths(error))
    return staff.done()


@router.get("/{number}/preview")
def preview(staff: Staff, number: RowNumber) -> Response:
    """Leads to a lesson outside the class, which its teachers share."""
    exercise = staff.store.catalogue.get(_placement(staff, number).exercise).id
    stand_in, until = PREVIEW + staff.class_id, int(time.time()) + _PREVIEW_SECONDS
    with staff.language():
        name = _("Teacher's preview")
    # An LTI class's id keeps its beginning, which lets the platform show the page in a frame.
    aside = Placement(exercise, staff.class_id + PREVIEW)
    lesson = lessons.admit(staff.store, stand_in, aside, Rules(), until, name)
    kept = {k: v for k, v in staff.request.query_params.items() if k not in _STAFF_PARAMETERS}
    query = urlencode(kept | {"lesson": lesson})
    return RedirectResponse(f"../../../exercises/{quote(exercise)}?{query}", 303)


def _placement(staff: Staff, number: int) -> Row:
    return staff.one(placements_of(staff.class_id).where(placements.c.number == number))


def _page(staff: Staff, placement: Row, fault: str | None = None) -> Response:
    wordings = {}
    with suppress(Refusal):  # if the exercise is gone, the samples' own wording serves
        declared = staff.store.catalogue.get(placement.exercise).mistakes
        wordings = {each.id: each.message for each in declared}
    return staff.page(
        "placement",
        None if fault is None else HTTPException(409, ""),
        placement=placement,
        mistakes=_common_mistakes(staff, placement),
        wordings=wordings,
        regrade=regrading.progress(staff.store, placement.exercise, staff.class_id),
        fault=fault,
    )


def _common_mistakes(staff: Staff, placement: Row) -> list[CommonMistake]:
    """The commonest first."""
    learners: defaultdict[str, set[str]] = defaultdict(set)
    newest: dict[str, int] = {}
    for stored, who, number in staff.rows(_by_failure(placement)):
        for name in stored.split(failure_names.SEPARATOR):
            learners[name].update(who.split())
            newest[name] = number
    ranked = sorted(learners, key=lambda name: (-len(learners[name]), name))
    shown = {
        name
        for declared in (True, False)
        for name in [n for n in ranked if failure_names.is_declared(n) == declared][:_MOST_MISTAKES]
    }
    samples = _samples(staff, {newest[name] for name in shown})
    common = []
    for name in filter(shown.__contains__, ranked):
        sample, checks = samples.get(newest[name], ("", {}))
        if name in checks:  # or else it was regraded or deleted this instant
            common.append(CommonMistake(len(learners[name]), sample, checks[name]))
    return common


def _by_failure(placement: Row) -> Query:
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


def _samples(staff: Staff, numbers: set[int]) -> dict[int, tuple[str, dict[str, CheckResult]]]:
    """The id of each of these submissions, and the failures in its latest report."""
    query = sa.select(_attempt.number, _attempt.id, results.c.report).join(results)
    query = query.where(_attempt.number.in_(numbers), results.c.report.is_not(None))
    latest = {row.number: row for row in staff.rows(query.order_by(results.c.revision))}
    return {
        number: (row.id, failure_names.in_report(parse_report(row.report)))
        for number, row in latest.items()
    }
