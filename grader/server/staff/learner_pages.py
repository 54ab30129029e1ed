"""The staff pages about one learner: attempts, reports, and more attempts or time."""

import time
from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated, Any, cast

from fastapi import APIRouter, Depends, Form, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from grader import i18n
from grader.engine import Engine
from grader.i18n import _
from grader.render.guidance import repair_diff
from grader.server.catalogue import Catalogue
from grader.server.errors import NotFound, Refusal
from grader.server.staff.access import HIGHEST_NUMBER, Number, Visits, done
from grader.server.staff.classes import Row, SchoolClass
from grader.server.store import enrolments
from grader.server.store.enrolments import MOST_ATTEMPTS
from grader.server.store.submissions import SubmissionStore
from grader.server.web import rendering
from grader.server.web.running import RequestRunner


def _extra_attempts(enrolment: Row, text: str) -> int:
    """Raises `ValueError`, with a text for the teacher, as `_extended_due` does."""
    if enrolment.max_attempts is None:
        if text not in ("", "0"):
            raise ValueError(_("Attempts are not limited here, so none can be added."))
        return int(enrolment.extra_attempts)
    if not (text.isdecimal() and len(text) < 10 and int(text) <= MOST_ATTEMPTS):
        message = _("Extra attempts must be a whole number from 0 to {most}.")
        raise ValueError(message.format(most=MOST_ATTEMPTS))
    return int(text)


def _extended_due(enrolment: Row, text: str) -> float | None:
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


def _can_extend(enrolment: Row) -> bool:
    """Work that was late for a deadline which is now gone can still be forgiven."""
    return enrolment.due is not None or enrolment.late > 0


def routes(
    visits: Visits, records: SubmissionStore, catalogue: Catalogue, runner: RequestRunner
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
        typed: dict[str, str] | None = None,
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
            can_extend=_can_extend(enrolment),
            typed=typed,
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
                extra = _extra_attempts(enrolment, extra_attempts)
                due = _extended_due(enrolment, extended_due)
        except ValueError as error:
            refusal = HTTPException(422, str(error))
            typed = {"extra_attempts": extra_attempts, "extended_due": extended_due}
            return show_attempts(request, school_class, enrolment, refusal=refusal, typed=typed)
        with school_class.database.transaction() as db:
            enrolments.grant(db, enrolment.number, extra, due)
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
            hint = await runner.run(
                request, owner, Engine.hint, sent.exercise, sent.source, sent.lang
            )
            context["repair"] = repair_diff(sent.source, hint.repaired) if hint else []
        return await run_in_threadpool(visits.page, request, "attempt", None, **context)

    return router
