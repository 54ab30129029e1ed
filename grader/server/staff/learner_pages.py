"""The staff pages about one learner: attempts, reports, and more attempts or time."""

import time
from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated, Any, cast

from fastapi import APIRouter, Form, HTTPException, Query, Response
from fastapi.concurrency import run_in_threadpool

from grader.engine import Engine
from grader.i18n import _
from grader.render.guidance import repair_diff
from grader.server.errors import NotFound, Refusal
from grader.server.staff.access import HIGHEST_NUMBER, RowNumber, Staff
from grader.server.staff.class_table import attempts_used
from grader.server.store import enrolments, regrading, schema, submissions
from grader.server.store.enrolments import MOST_ATTEMPTS, Enrolment
from grader.server.web import site_of

_ATTEMPTS_ON_A_PAGE = 50
_attempt = schema.submissions.c
_ATTEMPTS = regrading.select_with_versions(
    *_attempt["number", "id", "enrolment", "submitted_at", "late", "counted"],
    *_attempt["state", "status", "score", "max_score"],
    regrading.IS_OUTDATED.label("outdated"),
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
def grant(
    staff: Staff,
    number: RowNumber,
    extra_attempts: Annotated[str, Form()] = "",
    extended_due: Annotated[str, Form()] = "",
) -> Response:
    """Sets what this learner is allowed beyond the rules. Later links leave it in place."""
    enrolment = _enrolment(staff, number)
    try:
        with staff.language():
            granted = {
                "extra_attempts": _extra_attempts(enrolment, extra_attempts),
                "extended_due": _extended_due(enrolment, extended_due),
            }
    except ValueError as error:
        typed = {"extra_attempts": extra_attempts, "extended_due": extended_due}
        return _attempts_page(staff, enrolment, None, HTTPException(422, str(error)), typed)
    with staff.store.database.transaction() as db:
        enrolments.change(db, enrolment.number, granted)
    return staff.done()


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
    own = _ATTEMPTS.where(_attempt.enrolment == enrolment.number)
    rows, older = submissions.newest_first(staff.store.database, own, _ATTEMPTS_ON_A_PAGE, before)
    return staff.page(
        "enrolment",
        refusal,
        enrolment=enrolment,
        used=attempts_used,
        attempts=rows,
        before=before,
        older=older,
        now=time.time(),
        most_extra=MOST_ATTEMPTS,
        can_extend=_can_extend(enrolment),
        typed=typed,
    )


def _extra_attempts(enrolment: Enrolment, text: str) -> int:
    """Raises `ValueError`, with a text for the teacher, as `_extended_due` does."""
    if enrolment.max_attempts is None:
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


def _can_extend(enrolment: Enrolment) -> bool:
    """Work that was late for a deadline which is now gone can still be forgiven."""
    return enrolment.due is not None or enrolment.late > 0


@router.get("/attempts/{id}")
async def attempt(staff: Staff, id: str, repair: bool = False) -> Response:
    """An attempt's code and report, and on request the repair behind its hint."""
    context = await run_in_threadpool(_about_attempt, staff, id)
    if repair and context["can_repair"]:
        runner = site_of(staff.request).runner
        sent, owner = context["submission"], f"staff of {staff.class_id}"
        hint = await runner.run(
            staff.request, owner, Engine.hint, sent.exercise, sent.source, sent.lang
        )
        context["repair"] = repair_diff(sent.source, hint.repaired) if hint else []
    return await run_in_threadpool(staff.page, "attempt", None, **context)


def _about_attempt(staff: Staff, submission_id: str) -> dict[str, Any]:
    is_ours = schema.placements.c.class_id == staff.class_id
    attempt = staff.one(_ATTEMPTS.where(submissions.has_id(submission_id), is_ours))
    enrolment = _enrolment(staff, attempt.enrolment)
    if not (submission := submissions.get(staff.store.database, attempt.id)):
        raise NotFound("The attempt was deleted.")
    can_repair = False
    with suppress(Refusal):  # the course may no longer have the exercise
        exercise = staff.store.catalogue.get(submission.exercise)
        can_repair = attempt.status == "failed" and exercise.hints
    return {
        "attempt": attempt,
        "enrolment": enrolment,
        "submission": submission,
        # While a regrade waits, the score is that of the report before it.
        "report": submission.report or next(reversed(submission.earlier_reports), None),
        "can_repair": can_repair,
    }
