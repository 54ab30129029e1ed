"""The staff pages about one learner: attempts, reports, and more attempts or time."""

import time
from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Form, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from grader import i18n
from grader.formats.guidance import repair_diff
from grader.i18n import _
from grader.service import rendering
from grader.service.catalogue import Catalogue
from grader.service.errors import NotFound, Refusal
from grader.service.guest_checks import GuestChecker
from grader.service.platform import enrolments
from grader.service.platform.records import SubmissionStore
from grader.service.platform.rules import MOST_ATTEMPTS
from grader.service.staff.classes import Row, SchoolClass
from grader.service.staff.visits import HIGHEST_NUMBER, Number, Visits, done


def _granted(enrolment: Row, extra: str, deadline: str) -> tuple[int, float | None]:
    """The form's two values. Raises `ValueError`, with a text for the teacher."""
    if not (extra.isdecimal() and len(extra) < 10 and int(extra) <= MOST_ATTEMPTS):
        text = _("Extra attempts must be a whole number from 0 to {most}.")
        raise ValueError(text.format(most=MOST_ATTEMPTS))
    if not deadline:
        return int(extra), None
    try:
        due = datetime.strptime(deadline, "%Y-%m-%dT%H:%M").replace(tzinfo=UTC).timestamp()
    except ValueError:
        raise ValueError(_("Write the deadline like 2030-09-01T23:59.")) from None
    if due != enrolment.extended_due and due < (enrolment.due or 0):
        raise ValueError(_("A learner's deadline cannot be earlier than the class's."))
    return int(extra), due


def routes(
    visits: Visits, records: SubmissionStore, catalogue: Catalogue, guests: GuestChecker
) -> APIRouter:
    """The routes of these pages."""
    router = APIRouter(prefix="/staff", include_in_schema=False)
    opened = Depends(visits.school_class)

    def show_attempts(
        request: Request,
        school_class: SchoolClass,
        enrolment: Row,
        before: int | None = None,
        refusal: HTTPException | None = None,
    ) -> Response:
        attempts, older = school_class.attempts(enrolment, before)
        return visits.page(
            request,
            "enrolment",
            refusal,
            enrolment=enrolment,
            placement=school_class.placement(enrolment.placement),
            attempts=attempts,
            before=before,
            older=older,
            now=time.time(),
            most_extra=MOST_ATTEMPTS,
        )

    @router.get("/enrolments/{number}")
    def attempts(
        request: Request,
        school_class: Annotated[SchoolClass, opened],
        number: Number,
        before: Annotated[int | None, Query(ge=1, le=HIGHEST_NUMBER)] = None,
    ) -> Response:
        return show_attempts(request, school_class, school_class.enrolment(number), before)

    @router.post("/enrolments/{number}")
    def grant(
        request: Request,
        school_class: Annotated[SchoolClass, opened],
        number: Number,
        extra_attempts: Annotated[str, Form()] = "",
        extended_due: Annotated[str, Form()] = "",
    ) -> Response:
        enrolment = school_class.enrolment(number)
        try:
            with i18n.language(rendering.language_of(request)):
                granted = _granted(enrolment, extra_attempts, extended_due)
        except ValueError as error:
            refusal = HTTPException(422, str(error))
            return show_attempts(request, school_class, enrolment, refusal=refusal)
        with school_class.database.transaction() as db:
            enrolments.grant(db, enrolment.number, *granted)
        return done(request)

    def about_attempt(school_class: SchoolClass, submission_id: str) -> dict[str, Any]:
        attempt = school_class.attempt(submission_id)
        enrolment = school_class.enrolment(attempt.enrolment)
        if not (submission := records.get(attempt.id)):
            raise NotFound("The attempt was deleted.")
        can_repair = False
        with suppress(Refusal):  # the course may no longer have the exercise
            can_repair = attempt.status == "failed" and catalogue.get(submission.exercise).hints
        return {
            "attempt": attempt,
            "enrolment": enrolment,
            "placement": school_class.placement(enrolment.placement),
            "submission": submission,
            # While a regrade waits, the score is that of the report before it.
            "report": submission.report or next(reversed(submission.earlier_reports), None),
            "can_repair": can_repair,
        }

    @router.get("/attempts/{id}")
    async def attempt(
        request: Request,
        school_class: Annotated[SchoolClass, opened],
        id: str,
        repair: bool = False,
    ) -> Response:
        context = await run_in_threadpool(about_attempt, school_class, id)
        if repair and context["can_repair"]:
            sent, owner = context["submission"], f"staff of {school_class.id}"
            hint = await guests.hint(request, sent.exercise, sent.source, sent.lang, owner)
            context["repair"] = repair_diff(sent.source, hint.repaired) if hint else []
        return await run_in_threadpool(visits.page, request, "attempt", None, **context)

    return router
