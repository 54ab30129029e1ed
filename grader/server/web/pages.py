"""The pages. A plain form does everything; the scripts only spare the reloads."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

import msgspec
from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse, RedirectResponse
from starlette.datastructures import ImmutableMultiDict

from grader.course.statement import IMAGE_TYPES, image_files
from grader.engine import Engine
from grader.errors import GraderError
from grader.grading.grade import UNCOMPILED
from grader.report import Report
from grader.server.catalogue import Catalogue
from grader.server.errors import InvalidLink, NoAttemptsLeft, NotFound, Refusal
from grader.server.settings import Settings
from grader.server.web import error_responses, rendering, uploads
from grader.server.web.access import GuestAccess
from grader.server.web.guidance import ChosenExample, StudentHint
from grader.server.web.running import RequestRunner

if TYPE_CHECKING:
    from grader.server.store.lessons import Lessons

Context = dict[str, Any]
_MOST_REPLACED = 5
# An SVG file that is opened by itself is a document, and could otherwise run scripts.
_IMAGE_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox"


def _grade_of(report: Report) -> object:
    return report.fingerprints, [(check.id, check.verdict, check.score) for check in report.checks]


async def _reworded(
    saved: Report, source: str, lang: str, runner: RequestRunner, request: Request
) -> Report | None:
    """Grades a saved attempt again in `lang`. Returns None unless the grade is the same."""
    if any(check.verdict == "timeout" for check in saved.checks):
        return None  # the page would wait for the whole time limit
    with suppress(HTTPException, GraderError):
        is_unread = saved.problem is not None and saved.problem.kind in UNCOMPILED
        fresh = await runner.run(
            request, "", Engine.grade, saved.exercise, source, lang, must_compile=is_unread
        )
        if _grade_of(fresh) == _grade_of(saved):
            return fresh
    return None


def routes(
    catalogue: Catalogue,
    runner: RequestRunner,
    access: GuestAccess,
    lessons: Lessons | None,
    settings: Settings,
) -> APIRouter:
    """The list of exercises, and each exercise's page for a guest or in a lesson."""
    router = APIRouter(include_in_schema=False)

    def show(request: Request, exercise_id: str, **context: Any) -> Response:
        """`source` is the text for the editor, and `checked` the one that the results are for."""
        if uninstalled := catalogue.uninstalled.get(exercise_id):
            refusal = HTTPException(503)
            return rendering.page(request, "uninstalled.html", refusal, exercise=uninstalled)
        blank = dict.fromkeys(
            ("source", "checked", "report", "lesson", "in_other_language", "call", "tryout")
        )
        context.setdefault("replaced", ())
        is_guest = "lesson" not in request.query_params
        return rendering.page(
            request,
            "exercise.html",
            exercise=catalogue.get(exercise_id),
            is_guest=is_guest,
            posted=request.method == "POST",
            lesson_url=(settings.lesson_url or "").replace("{exercise}", exercise_id),
            takes_guests=is_guest and access.offers_checks(exercise_id),
            **blank | context,
        )

    def enrolled() -> Lessons:
        if not lessons:
            raise InvalidLink("This server keeps no lessons.")
        return lessons

    async def lesson_view(request: Request, exercise_id: str, link: str) -> Context:
        """The address chooses whose results are shown. The editor gets the newest code."""
        attempt, before = (request.query_params.get(name, "") for name in ("attempt", "before"))
        lesson = await run_in_threadpool(enrolled().open, link, exercise_id, attempt, before)
        newest = shown = lesson.shown
        if attempt or before:
            newest = (await run_in_threadpool(enrolled().open, link, exercise_id, "", "")).shown
        context: Context = {"lesson": lesson, "paged": before, "newest": newest}
        if not (shown and newest):
            return context | {"source": newest and newest.source}
        context |= {"source": newest.source, "checked": shown.source, "report": shown.report}
        lang = rendering.language_of(request)
        if shown.report and shown.lang != lang:
            report = await _reworded(shown.report, shown.source, lang, runner, request)
            context |= {"report": report or shown.report, "in_other_language": not report}
        return context

    async def guest_view(request: Request, exercise_id: str, source: str) -> Context:
        await run_in_threadpool(access.require_hidden_cases, exercise_id)
        report = await runner.run(
            request, "", Engine.grade, exercise_id, source, rendering.language_of(request)
        )
        return {"report": report, "checked": source}

    async def guidance(
        request: Request, id: str, fields: ImmutableMultiDict[str, str], subject: str, owner: str
    ) -> Context:
        """The hint or the trace that the form asks for. A repair never gets to a template."""
        if fields.get("hint"):
            if link := request.query_params.get("lesson"):
                # A search runs the hidden cases, so on ungraded code it would be a free attempt.
                saved = await run_in_threadpool(enrolled().open, link, id, fields["hint"], "")
                if not (saved.shown and saved.shown.status == "failed"):
                    raise NotFound("A hint is only for an attempt that has failed a check.")
                subject = saved.shown.source
            else:
                await run_in_threadpool(access.require_hidden_cases, id)
            found = await runner.run(
                request, owner, Engine.hint, id, subject, rendering.language_of(request)
            )
            return {"subject": subject, "hint": found and StudentHint(found.lines, found.message)}
        try:
            chosen = msgspec.json.decode(fields["trace"], type=ChosenExample)
        except (msgspec.MsgspecError, RecursionError):
            raise HTTPException(422, "The field `trace` does not name an example.") from None
        trace = await runner.run(request, owner, Engine.trace, id, subject, chosen.as_example())
        return {"subject": subject, "trace": trace, "traced": chosen}

    @router.api_route("/", methods=["GET", "HEAD"])
    def index(request: Request) -> Response:
        return rendering.page(
            request,
            "index.html",
            exercises=catalogue.all(),
            takes_guests=settings.guests is not False,
            uninstalled=catalogue.uninstalled.values(),
        )

    @router.api_route("/exercises/{id}", methods=["GET", "HEAD"])
    async def read(id: str, request: Request, lesson: str | None = None) -> Response:
        context = {} if lesson is None else await lesson_view(request, id, lesson)
        return await run_in_threadpool(show, request, id, **context)

    @router.api_route("/exercises/{id}/images/{name:path}", methods=["GET", "HEAD"])
    def image(id: str, name: str) -> Response:
        if not (path := image_files(catalogue.get(id)).get(name)):
            raise HTTPException(404, "The statement has no such image.")
        return FileResponse(
            path,
            headers={"Content-Security-Policy": _IMAGE_POLICY},
            media_type=IMAGE_TYPES[path.suffix.lower()],
        )

    @router.post("/exercises/{id}")
    async def post(id: str, request: Request, lesson: str | None = None) -> Response:
        """Checks `source`, unless the form asks for something else.

        A `file` takes its place, `run` tries `call` on it, and `view` only carries it to this page.
        `hint` and `trace` are about the checked text, or else come alone for the text in `about`.
        """

        async def admit_file() -> None:
            if lesson is None:
                access.require_runs()
                runner.admit(request)
            else:
                runner.admit(request, await run_in_threadpool(enrolled().owner_of, lesson, id))

        fields, file = await uploads.read_form(request, admit_file)
        source, checked = fields.get("source", ""), fields.get("checked", "")
        wants_guidance = fields.get("hint") or fields.get("trace")
        is_check = file is None and not (fields.get("view") or fields.get("run") or wants_guidance)
        lang, replaced = rendering.language_of(request), fields.getlist("replaced")
        if isinstance(file, str):
            replaced = [
                each for each in dict.fromkeys([source, *replaced]) if each and each != file
            ]
            source = file
        context = Context()
        try:
            if lesson is not None and is_check:
                try:
                    repeat = await run_in_threadpool(enrolled().submit, lesson, id, source, lang)
                except NoAttemptsLeft:
                    context = await lesson_view(request, id, lesson)
                    raise
                query = {"lesson": lesson, "lang": lang}
                if repeat and not repeat.is_newest:
                    query["attempt"] = repeat.id
                if repeat:
                    query["unchanged"] = "1"
                return RedirectResponse(f"?{urlencode(query)}#results", 303)
            if lesson is not None:
                context = await lesson_view(request, id, lesson)
            elif checked or is_check:
                context = await guest_view(request, id, source if is_check else checked)
            else:
                access.require_runs()
            if isinstance(file, Exception):
                raise file
            owner = context["lesson"].owner if lesson else ""
            if wants_guidance and "about" in fields:
                alone = await guidance(request, id, fields, fields["about"], owner)
                return await run_in_threadpool(
                    rendering.page, request, "guidance_alone.html", None, **alone
                )
            if wants_guidance and context.get("checked"):
                context |= await guidance(request, id, fields, context["checked"], owner)
            if fields.get("run"):
                call = fields.get("call", "")
                context["tryout"] = await runner.run(
                    request, owner, Engine.try_steps, id, source, call, lang
                )
        except Exception as error:  # the page comes back with the student's text still in it
            context["refusal"] = error_responses.refusal_for(error)
        context |= {
            "source": source,
            "call": fields.get("call"),
            "replaced": replaced[:_MOST_REPLACED],
        }
        try:
            return await run_in_threadpool(show, request, id, **context)
        except Refusal as error:  # the exercise has gone, and the text must not go with it
            return rendering.page(
                request, "refusal.html", error_responses.refusal_for(error), source=source
            )

    return router
