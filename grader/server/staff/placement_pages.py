"""The staff pages about one placement: its common mistakes, similar work, regrade and preview."""

import json
import time
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

import sqlalchemy as sa
from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import RedirectResponse

from grader.errors import CourseError
from grader.i18n import _
from grader.server.errors import NotFound
from grader.server.lti import scores
from grader.server.staff.access import RowNumber, Staff, StaffForm
from grader.server.staff.class_pages import View, stuck_on
from grader.server.store import comparisons, enrolments, failure_names, lessons, schema, versions
from grader.server.store.breakdown import Breakdown
from grader.server.store.database import Row
from grader.server.store.enrolments import PREVIEW, Placement, Rules, placements_of
from grader.server.store.failure_names import Evidence
from grader.server.store.schema import parse_report, results, submissions
from grader.server.store.submissions import code_of
from grader.server.web import rendering
from grader.similarity import side_by_side

_PREVIEW_SECONDS = 3600
_STAFF_PARAMETERS = ("key", "done", *View.model_fields)
_row = schema.enrolments.c
router = APIRouter(prefix="/staff/placements", include_in_schema=False)
_MOST_SHOWN = 25  # declared mistakes, and as many others, so that neither crowds out the other
_CANDIDATES = 20  # for a mistake's sample
_attempt = submissions.c


@router.get("/{number}")
def mistakes(staff: Staff, number: RowNumber) -> Response:
    """The page."""
    return _page(staff, _with_totals(staff, number))


@router.post("/{number}")
def regrade(staff: Staff, number: RowNumber) -> Response:
    """Regrades this class's attempts, or shows the course's fault."""
    placement = _with_totals(staff, number)
    try:
        versions.regrade(staff.store, placement.exercise, staff.class_id)
    except CourseError as error:
        return _page(staff, placement, staff.store.catalogue.without_paths(error))
    return staff.done()


@router.get("/{number}/preview")
def preview(staff: Staff, number: RowNumber) -> Response:
    """Leads to a lesson outside the class, which its teachers share."""
    exercise = staff.store.catalogue.get(staff.placement(number).exercise).id
    stand_in, until = PREVIEW + staff.class_id, int(time.time()) + _PREVIEW_SECONDS
    with staff.language():
        name = _("Teacher's preview")
    # An LTI class's id keeps its beginning, which lets the platform show the page in a frame.
    aside = Placement(exercise, staff.class_id + PREVIEW)
    lesson = lessons.admit(staff.store, stand_in, aside, Rules(), until, name)
    kept = {k: v for k, v in staff.request.query_params.items() if k not in _STAFF_PARAMETERS}
    query = urlencode(kept | {"lesson": lesson})
    return RedirectResponse(f"../../../exercises/{quote(exercise)}?{query}", 303)


@router.post("/{number}/enrolments")
def expect(staff: Staff, number: RowNumber, form: StaffForm) -> Response:
    """Leads to the page of one of the class's learners, who may not have opened this link."""
    placement = staff.placement(number)
    if not (person := staff.people.get(form.get("learner", ""))):
        raise NotFound("This class has no such learner.")
    with staff.store.database.transaction() as db:
        known = {"name": person.name, "email": person.email}
        known |= scores.recipient_for(db, person.learner, placement)
        enrolment = enrolments.expect(db, person.learner, placement, **known)
    query = urlencode(staff.request.query_params)
    return RedirectResponse(f"../../enrolments/{enrolment.number}?{query}", 303)


def _with_totals(staff: Staff, number: int) -> Row:
    return staff.one(placements_of(staff.class_id).where(schema.placements.c.number == number))


def _page(staff: Staff, placement: Row, fault: str | None = None) -> Response:
    assignment = staff.assignment_of(placement)  # if it is gone, the samples' own wording serves
    query = staff.select(*_row["breakdown", "failure"]).where(_row.placement == placement.number)
    enrolled = staff.rows(query)
    breakdowns = [Breakdown.read(each.breakdown) for each in enrolled]
    common, left_out = _commonest(staff, placement.number)
    return staff.page(
        "placement",
        None if fault is None else HTTPException(409, ""),
        placement=placement,
        assignment=assignment,
        mistakes=common,
        left_out=left_out,
        stuck=sum(bool(each.failure) for each in enrolled),
        wordings={each.id: each.message for each in assignment.mistakes} if assignment else {},
        titles={each.id: each.title for each in assignment.checks} if assignment else {},
        scored=sum(each.score is not None for each in breakdowns),
        passed=Counter(check for each in breakdowns for check in each.passed),
        graded=sum(each.max_score is not None for each in breakdowns),
        marked=Counter(id for each in breakdowns for id in each.marks if id not in each.changed),
        regrade=versions.regrade_progress(staff.store, placement.exercise, staff.class_id),
        fault=fault,
    )


class CommonMistake(NamedTuple):
    """One way to fail."""

    name: str
    now: list[Row]  # the enrolments whose newest attempt has it, until they solve the exercise
    ever: int
    sample: str  # the id of an attempt that has it
    evidence: Evidence


def _commonest(staff: Staff, placement: int) -> tuple[list[CommonMistake], int]:
    """Those that most learners have now come first. Also gives how many are left out."""
    now = stuck_on(staff, placement)
    ever: defaultdict[str, list[int]] = defaultdict(list)  # each learner's last attempt with it
    query = staff.select(_row.past_failures).where(_row.placement == placement)
    for (stored,) in staff.rows(query):
        for name, number in json.loads(stored).items():
            ever[name].append(number)

    def rank(name: str) -> tuple[bool, bool, int, int, str]:
        is_no_mistake = name == failure_names.UNFINISHED
        return not now[name], is_no_mistake, -len(now[name]), -len(ever[name]), name

    ranked = sorted(ever, key=rank)
    declared = [name for name in ranked if failure_names.is_declared(name)]
    others = [name for name in ranked if not failure_names.is_declared(name)]
    shown = sorted(declared[:_MOST_SHOWN] + others[:_MOST_SHOWN], key=rank)
    chosen = _most_readable(staff, {name: sorted(ever[name])[-_CANDIDATES:] for name in shown})
    samples = _samples(staff, set(chosen.values()))
    common = []
    for name in shown:
        sample, found = samples.get(chosen[name], ("", {}))
        if name in found:  # or else it was regraded or deleted this instant
            common.append(CommonMistake(name, now[name], len(ever[name]), sample, found[name]))
    return common, len(ranked) - len(common)


def _most_readable(staff: Staff, candidates: dict[str, list[int]]) -> dict[str, int]:
    """A report is in its learner's language, so the newest in the teacher's is preferred."""
    query = sa.select(_attempt.number).filter_by(lang=rendering.language_of(staff.request))
    query = query.where(_attempt.number.in_(set().union(*candidates.values())))
    readable = {each.number for each in staff.rows(query)}
    return {name: max(readable.intersection(own) or own) for name, own in candidates.items()}


def _samples(staff: Staff, numbers: set[int]) -> dict[int, tuple[str, dict[str, Evidence]]]:
    """The id of each of these submissions, and the failures in its latest report."""
    query = sa.select(_attempt.number, _attempt.id, results.c.report).join(results)
    query = query.where(_attempt.number.in_(numbers), results.c.report.is_not(None))
    latest = {row.number: row for row in staff.rows(query.order_by(results.c.revision))}
    return {
        number: (row.id, failure_names.in_report(parse_report(row.report)))
        for number, row in latest.items()
    }


@router.get("/{number}/similar")
def similar_pairs(staff: Staff, number: RowNumber) -> Response:
    """Opening it starts a comparison, if the work has changed since the last.

    A reader who has just waited for one comes with `done`, and sees it even if it is outdated.
    """
    placement, database = staff.placement(number), staff.store.database
    outcome, is_running = comparisons.latest(database, number)
    is_outdated = False
    if (assignment := staff.assignment_of(placement)) and not is_running:
        work = comparisons.work_at(database, number, assignment)
        is_outdated = not outcome or outcome.work != work
        if is_outdated and not (outcome and "done" in staff.request.query_params):
            _start_comparison(staff, number)
            is_running = True
    named = [*outcome.unread, *(id for e in outcome.pairs for id in e.attempts)] if outcome else []
    return staff.page(
        "similar",
        placement=placement,
        outcome=outcome,
        attempts=_attempts(staff, named),
        is_offered=bool(assignment),
        is_running=is_running,
        is_outdated=is_outdated,
        words=side_by_side,
    )


@router.post("/{number}/similar")
def compare_again(staff: Staff, number: RowNumber) -> Response:
    """Starts a comparison, whatever came of the last."""
    _start_comparison(staff, staff.placement(number).number)
    return staff.done()


@router.get("/{number}/similar/{first}/{second}")
def similar_pair(staff: Staff, number: RowNumber, first: str, second: str) -> Response:
    """Two attempts that the last comparison paired."""
    placement = staff.placement(number)
    outcome, _ = comparisons.latest(staff.store.database, number)
    found = outcome and next((e for e in outcome.pairs if e.attempts == (first, second)), None)
    if not found or len(attempts := _attempts(staff, found.attempts, submissions.c.source)) < 2:
        raise NotFound("The last comparison has no such pair.")
    sides = [
        (attempts[id], code_of(attempts[id].source) or "", lines)
        for id, lines in zip(found.attempts, found.lines, strict=True)
    ]
    return staff.page("pair", placement=placement, pair=found, sides=sides, words=side_by_side)


def _start_comparison(staff: Staff, number: int) -> None:
    comparisons.request(staff.store.database, number)
    staff.store.on_comparison_due()


def _attempts(staff: Staff, ids: Iterable[str], *columns: Any) -> dict[str, Row]:
    """Those that still exist, by id. The ids come from a comparison at the class's placement."""
    query = sa.select(_row.learner, *submissions.c["id", "submitted_at"], *columns)
    query = query.join_from(submissions, schema.enrolments)
    return {each.id: each for each in staff.rows(query.where(submissions.c.id.in_({*ids})))}
