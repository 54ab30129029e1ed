"""The staff pages about one learner: their work, and what a teacher says of it or grants."""

import time
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Annotated, Any, cast

import sqlalchemy as sa
from fastapi import APIRouter, HTTPException, Query, Response
from fastapi.concurrency import run_in_threadpool

from grader.i18n import _
from grader.model.corrections import Correction, checked_text, read_points
from grader.model.exercise import full_points
from grader.render.guidance import repair_diff
from grader.server.errors import NotFound
from grader.server.staff.access import HIGHEST_NUMBER, RowNumber, Staff, StaffForm
from grader.server.staff.class_pages import attempts_used
from grader.server.store import corrections, enrolments, schema, submissions, versions
from grader.server.store.breakdown import Breakdown
from grader.server.store.enrolments import MOST_ATTEMPTS, Enrolment
from grader.server.web import site_of
from grader.submission.layout import blocks_of, plain_text

_ATTEMPTS_ON_A_PAGE = 50
_attempt = schema.submissions.c
_ATTEMPTS = versions.select_with_versions(
    *_attempt["number", "id", "enrolment", "submitted_at", "late", "counted"],
    *_attempt["state", "status", "score", "max_score"],
    versions.IS_OUTDATED.label("outdated"),
)
router = APIRouter(prefix="/staff", include_in_schema=False)


@router.get("/enrolments/{number}")
def attempts(
    staff: Staff,
    number: RowNumber,
    before: Annotated[int | None, Query(ge=1, le=HIGHEST_NUMBER)] = None,
) -> Response:
    """A page of one learner's attempts at one placement."""
    return _attempts_page(staff, _enrolment(staff, number), before)


@router.post("/enrolments/{number}")
def change(staff: Staff, number: RowNumber, typed: StaffForm) -> Response:
    """Undoes a correction, sets the score, or sets what the learner is allowed beyond the rules."""
    enrolment = _enrolment(staff, number)
    if "undo" in typed:
        return _undo(staff, enrolment, typed["undo"])
    try:
        with staff.language():
            if "score" in typed:
                corrections.add(staff.store, number, _grade(staff, enrolment, typed), staff.author)
            else:
                granted = _allowance(enrolment, typed)
                with staff.store.database.transaction() as db:
                    enrolments.change(db, number, granted)
    except ValueError as error:
        return _attempts_page(staff, enrolment, None, HTTPException(422, str(error)), typed)
    return staff.done()


def _grade(staff: Staff, enrolment: Enrolment, typed: dict[str, str]) -> Correction:
    if (most := _most_points(staff, enrolment)) is None:
        raise ValueError(_("The course no longer has this exercise, so its maximum is not known."))
    score = read_points(typed["score"], most)
    if not (reason := checked_text(typed.get("reason", ""))):
        raise ValueError(_("Give a reason. The learner will see it."))
    return Correction(kind="grade", text=reason, score=score, max_score=most)


def _undo(staff: Staff, enrolment: Enrolment, number: str) -> Response:
    """The form names the very row, so sending it twice does not undo the one before it too."""
    which = sa.cast(schema.corrections.c.number, sa.Text) == number
    if number.isdecimal():
        corrections.undo(staff.store, enrolment.number, which, staff.author)
    return staff.done()


def _most_points(staff: Staff, enrolment: Enrolment) -> float | None:
    exercise = staff.assignment_of(enrolment)
    return full_points(exercise) if exercise else enrolment.max_score


def _enrolment(staff: Staff, number: int) -> Enrolment:
    """With the `exercise` and `title` of its placement."""
    query = staff.select(schema.enrolments, *schema.placements.c["exercise", "title"])
    return staff.one(query.where(schema.enrolments.c.number == number))


def _attempts_page(
    staff: Staff,
    enrolment: Enrolment,
    before: int | None,
    refusal: HTTPException | None = None,
    typed: dict[str, str] | None = None,
) -> Response:
    database = staff.store.database
    own = _ATTEMPTS.where(_attempt.enrolment == enrolment.number)
    rows, older = submissions.newest_first(database, own, _ATTEMPTS_ON_A_PAGE, before)
    best = staff.rows(
        own.add_columns(_attempt.source).where(_attempt.number == enrolment.best_attempt)
    )
    is_grade = typed and "score" in typed
    return staff.page(
        "enrolment",
        refusal,
        enrolment=enrolment,
        used=attempts_used,
        attempts=rows,
        before=before,
        older=older,
        best=best[0] if best else None,
        exercise=staff.assignment_of(enrolment),
        most=_most_points(staff, enrolment),
        breakdown=Breakdown.read(enrolment.breakdown),
        notes=corrections.notes(database, enrolment.number),
        typed=None if is_grade else typed,
        typed_grade=typed if is_grade else {},
        **_allowance_context(enrolment),
    )


@router.get("/attempts/{id}")
async def attempt(staff: Staff, id: str, repair: bool = False) -> Response:
    """An attempt's code and report, and on request the repair behind its hint."""
    context = await run_in_threadpool(_about_attempt, staff, id)
    if repair and context["can_repair"]:
        runner = site_of(staff.request).runner
        sent, owner = context["submission"], f"staff of {staff.class_id}"
        # A repair shows borrowed code, and a teacher may read only that of their own class.
        hint = await runner.hint(
            staff.request,
            owner,
            sent.exercise,
            sent.source,
            sent.lang,
            staff.class_id,
            only_class=True,
        )
        context["repair"] = repair_diff(plain_text(sent.source), hint.repaired) if hint else []
    return await run_in_threadpool(staff.page, "attempt", None, **context)


@router.post("/attempts/{id}")
def comment(staff: Staff, id: str, typed: StaffForm) -> Response:
    """Adds a comment, or undoes one."""
    context = _about_attempt(staff, id)
    enrolment = context["enrolment"]
    if "undo" in typed:
        return _undo(staff, enrolment, typed["undo"])
    try:
        with staff.language():
            new = _comment(context["submission"].source, typed)
    except ValueError as error:
        return staff.page("attempt", HTTPException(422, str(error)), **context | {"typed": typed})
    corrections.add(staff.store, enrolment.number, new, staff.author, id)
    response = staff.done()
    response.headers["Location"] += f"#line-{new.line or 0}"  # the teacher reads on from there
    return response


def _comment(source: str, typed: dict[str, str]) -> Correction:
    if not (text := checked_text(typed.get("comment", ""))):
        raise ValueError(_("Write the comment first."))
    lines = {str(number): number for block in blocks_of(source) for number in block.lines}
    if (line := typed.get("line", "")) and line not in lines:
        raise ValueError(_("This attempt has no such line."))
    return Correction(kind="comment", text=text, line=lines.get(line))


def _about_attempt(staff: Staff, submission_id: str) -> dict[str, Any]:
    if not (submission := submissions.get(staff.store.database, submission_id)):
        raise NotFound("This class has no such page.")
    is_ours = schema.placements.c.class_id == staff.class_id
    attempt = staff.one(_ATTEMPTS.where(_attempt.id == submission.id, is_ours))
    enrolment = _enrolment(staff, attempt.enrolment)
    exercise = staff.assignment_of(enrolment)
    return {
        "attempt": attempt,
        "enrolment": enrolment,
        "submission": submission,
        # While a regrade waits, the score is that of the report before it.
        "report": submission.report or next(reversed(submission.earlier_reports), None),
        "can_repair": attempt.status == "failed" and exercise and exercise.hints,
        "notes": corrections.notes(staff.store.database, enrolment.number),
        "typed": {},
    }


def _allowance_context(enrolment: Enrolment) -> dict[str, object]:
    """What `staff_allowance.html` needs, beside `enrolment` and the refused form, `typed`."""
    return {
        "now": time.time(),
        "most_extra": MOST_ATTEMPTS,
        "can_add": _can_add(enrolment),
        "can_extend": _can_extend(enrolment),
    }


def _allowance(enrolment: Enrolment, form: Mapping[str, str]) -> dict[str, object]:
    """The enrolment's new columns. Raises `ValueError`, with a text for the teacher."""
    return {
        "extra_attempts": _extra_attempts(enrolment, form.get("extra_attempts", "")),
        "extended_due": _extended_due(enrolment, form.get("extended_due", "")),
    }


def _extra_attempts(enrolment: Enrolment, text: str) -> int:
    if not _can_add(enrolment):
        if text not in ("", "0"):
            raise ValueError(_("Attempts are not limited here, so none can be added."))
        return int(enrolment.extra_attempts)
    if not (text.isdecimal() and len(text) < 10 and int(text) <= MOST_ATTEMPTS):
        message = _("Extra attempts must be a whole number from 0 to {most}.")
        raise ValueError(message.format(most=MOST_ATTEMPTS))
    return int(text)


def _extended_due(enrolment: Enrolment, text: str) -> float | None:
    if not _can_extend(enrolment):
        if text:
            raise ValueError(_("There is no deadline here, so none can be extended."))
        return cast("float | None", enrolment.extended_due)
    if not text:
        return None
    try:
        due = datetime.strptime(text, "%Y-%m-%dT%H:%M").replace(tzinfo=UTC).timestamp()
    except ValueError:
        raise ValueError(_("Write the deadline like 2030-09-01T23:59.")) from None
    if due != enrolment.extended_due and due < (enrolment.due or 0):
        raise ValueError(_("A learner's deadline cannot be earlier than the class's."))
    return due


def _can_add(enrolment: Enrolment) -> bool:
    """A learner's own rules are not known until they open the link."""
    return enrolment.unopened or enrolment.max_attempts is not None


def _can_extend(enrolment: Enrolment) -> bool:
    """Work that was late for a deadline which is now gone can still be forgiven."""
    return enrolment.unopened or enrolment.due is not None or enrolment.late > 0
