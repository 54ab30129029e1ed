"""The pages. A plain form does everything; the scripts only spare the reloads."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import quote, urlencode

import msgspec
from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse, RedirectResponse, StreamingResponse

from grader.course.handout import IMAGE_TYPES, image_files, public_files, zip_pieces
from grader.engine import Engine
from grader.errors import GraderError
from grader.grading.grade import UNCOMPILED
from grader.report import Report
from grader.server.errors import InvalidLink, NoAttemptsLeft, NotFound, ReadOnlyLink, Refusal
from grader.server.web import rendering, request_guard, site_of, uploads
from grader.server.web.guest_api import ChosenExample, StudentHint

if TYPE_CHECKING:
    from grader.server.store.lessons import Lesson, Lessons

T = TypeVar("T")
_MOST_REPLACED = 5
# An SVG file that is opened by itself is a document, and could otherwise run scripts.
_IMAGE_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox"


router = APIRouter(include_in_schema=False)


@router.api_route("/", methods=["GET", "HEAD"])
def index(request: Request) -> Response:
    site = site_of(request)
    return rendering.page(
        request,
        "index.html",
        exercises=site.catalogue.all(),
        takes_guests=site.settings.guests is not False,
        uninstalled=site.catalogue.uninstalled.values(),
    )


@router.api_route("/exercises/{id}/images/{name:path}", methods=["GET", "HEAD"])
def image(id: str, name: str, request: Request) -> Response:
    if not (path := image_files(site_of(request).catalogue.get(id)).get(name)):
        raise HTTPException(404, "The statement has no such image.")
    return FileResponse(
        path,
        headers={"Content-Security-Policy": _IMAGE_POLICY},
        media_type=IMAGE_TYPES[path.suffix.lower()],
    )


@router.get("/exercises/{id}/files.zip")
def files(id: str, request: Request) -> Response:
    exercise = site_of(request).catalogue.get(id)
    if not public_files(exercise):
        raise HTTPException(404, "The exercise has no files.")
    saved_as = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(id)}-files.zip"}
    return StreamingResponse(zip_pieces(exercise), headers=saved_as, media_type="application/zip")


@router.api_route("/exercises/{id}", methods=["GET", "HEAD"])
async def read(id: str, request: Request, lesson: str | None = None) -> Response:
    page = _ExercisePage(request, id, lesson)
    if lesson is not None:
        await page.open_lesson()
    return await run_in_threadpool(page.render)


@router.post("/exercises/{id}")
async def post(id: str, request: Request, lesson: str | None = None) -> Response:
    """Whatever goes wrong, the answer has the student's text in it."""
    page = _ExercisePage(request, id, lesson)
    form = await uploads.read_form(request, page.admit_file)
    source, replaced = form.fields.get("source", ""), form.fields.getlist("replaced")
    if isinstance(form.file, str):
        earlier, source = dict.fromkeys([source, *replaced]), form.file
        replaced = [each for each in earlier if each and each != source]
    try:
        if elsewhere := await page.act_on(form, source):
            return elsewhere
    except Exception as error:
        page.context["refusal"] = request_guard.refusal_for(error)
    call = form.fields.get("call")
    page.context |= {"source": source, "call": call, "replaced": replaced[:_MOST_REPLACED]}
    try:
        return await run_in_threadpool(page.render)
    except Refusal as error:  # the exercise has gone
        refusal = request_guard.refusal_for(error)
        return rendering.page(request, "refusal.html", refusal, source=source)


class _ExercisePage:
    """One request for an exercise's page, by a guest or with a lesson's `link`.

    In `context`, `source` is the text for the editor, and `checked` the one that was graded.
    """

    def __init__(self, request: Request, exercise_id: str, link: str | None) -> None:
        self._request, self._id, self._link = request, exercise_id, link
        self._site, self._lang = site_of(request), rendering.language_of(request)
        self._owner = ""  # of the lesson, once it is open
        self.context: dict[str, Any] = {"replaced": ()} | dict.fromkeys(
            ("source", "checked", "report", "lesson", "in_other_language", "call", "tryout")
        )

    def render(self) -> Response:
        site, is_guest = self._site, self._link is None
        if uninstalled := site.catalogue.uninstalled.get(self._id):
            refusal = HTTPException(503)
            return rendering.page(self._request, "uninstalled.html", refusal, exercise=uninstalled)
        return rendering.page(
            self._request,
            "exercise.html",
            exercise=site.catalogue.get(self._id),
            is_guest=is_guest,
            posted=self._request.method == "POST",
            lesson_url=(site.settings.lesson_url or "").replace("{exercise}", self._id),
            takes_guests=is_guest and site.guests.offers_checks(self._id),
            **self.context,
        )

    async def admit_file(self) -> None:
        owner = ""
        if self._link is None:
            self._site.guests.require_runs()
        else:
            owner = await run_in_threadpool(self._lessons.owner_of, self._link, self._id)
        self._site.runner.admit(self._request, owner)

    async def act_on(self, form: uploads.PostedForm, source: str) -> Response | None:
        """Checks `source`, unless the form asks for something else. Most answers are this page.

        A file only takes the text's place, `run` tries `call` on it, and `view` only carries it.
        `hint` and `trace` are about the checked text, or else come alone for the text in `about`.
        """
        fields, file = form
        wants_guidance = fields.get("hint") or fields.get("trace")
        is_check = file is None and not (fields.get("view") or fields.get("run") or wants_guidance)
        if self._link is not None:
            if is_check:
                return await self._submit(self._link, source)
            await self.open_lesson()
        elif is_check or fields.get("checked"):
            await self._check_for_guest(source if is_check else fields["checked"])
        else:
            self._site.guests.require_runs()
        if isinstance(file, Exception):
            raise file
        if wants_guidance and "about" in fields:
            alone = await self._guidance(fields, fields["about"])
            template = "guidance_alone.html"
            return await run_in_threadpool(rendering.page, self._request, template, None, **alone)
        if wants_guidance and self.context["checked"]:
            self.context |= await self._guidance(fields, self.context["checked"])
        if fields.get("run"):
            call = fields.get("call", "")
            self.context["tryout"] = await self._run(Engine.try_steps, source, call, self._lang)
        return None

    async def open_lesson(self) -> None:
        """The address chooses whose results are shown. The editor gets the newest code."""
        query = self._request.query_params
        attempt, before = query.get("attempt", ""), query.get("before", "")
        lesson = await self._lesson(attempt, before)
        shown = lesson.shown
        newest = (await self._lesson()).shown if attempt or before else shown
        self._owner = lesson.owner
        self.context |= {"lesson": lesson, "paged": before, "newest": newest}
        self.context["source"] = newest and newest.source
        if shown and newest:
            self.context |= {"checked": shown.source, "report": shown.report}
            if shown.report and shown.lang != self._lang:
                report = await self._reworded(shown.report, shown.source)
                self.context |= {"report": report or shown.report, "in_other_language": not report}

    @property
    def _lessons(self) -> Lessons:
        if not self._site.lessons:
            raise InvalidLink("This server keeps no lessons.")
        return self._site.lessons

    async def _lesson(self, attempt: str = "", before: str = "") -> Lesson:
        assert self._link is not None
        return await run_in_threadpool(self._lessons.open, self._link, self._id, attempt, before)

    async def _run(self, work: Callable[..., T], source: str, *rest: object, **options: Any) -> T:
        run = self._site.runner.run
        return await run(self._request, self._owner, work, self._id, source, *rest, **options)

    async def _submit(self, link: str, source: str) -> Response:
        try:
            submit = self._lessons.submit
            repeat = await run_in_threadpool(submit, link, self._id, source, self._lang)
        except (NoAttemptsLeft, ReadOnlyLink):
            await self.open_lesson()
            raise
        query = {"lesson": link, "lang": self._lang}
        if repeat and not repeat.is_newest:
            query["attempt"] = repeat.id
        if repeat:
            query["unchanged"] = "1"
        return RedirectResponse(f"?{urlencode(query)}#results", 303)

    async def _check_for_guest(self, source: str) -> None:
        await run_in_threadpool(self._site.guests.require_hidden_cases, self._id)
        report = await self._run(Engine.grade, source, self._lang)
        self.context |= {"report": report, "checked": source}

    async def _reworded(self, saved: Report, source: str) -> Report | None:
        """Grades a saved attempt again in this language. None unless the grade is the same."""
        if any(check.verdict == "timeout" for check in saved.checks):
            return None  # the page would wait for the whole time limit
        with suppress(HTTPException, GraderError):
            is_unread = saved.problem is not None and saved.problem.kind in UNCOMPILED
            fresh = await self._run(Engine.grade, source, self._lang, must_compile=is_unread)
            if _grade_of(fresh) == _grade_of(saved):
                return fresh
        return None

    async def _guidance(self, fields: Mapping[str, str], subject: str) -> dict[str, Any]:
        """The hint or the trace that the form asks for. A repair never gets to a template."""
        if fields.get("hint"):
            class_id = None
            if self._link is None:
                await run_in_threadpool(self._site.guests.require_hidden_cases, self._id)
            else:
                # A search runs the hidden cases, so on ungraded code it would be a free attempt.
                lesson = await self._lesson(fields["hint"])
                saved, class_id = lesson.shown, lesson.class_id
                if not (saved and saved.status == "failed"):
                    raise NotFound("A hint is only for an attempt that has failed a check.")
                subject = saved.source
            found = await self._site.runner.hint(
                self._request, self._owner, self._id, subject, self._lang, class_id
            )
            return {"subject": subject, "hint": found and StudentHint(found.lines, found.message)}
        try:
            chosen = msgspec.json.decode(fields["trace"], type=ChosenExample)
        except (msgspec.MsgspecError, RecursionError):
            raise HTTPException(422, "The field `trace` does not name an example.") from None
        trace = await self._run(Engine.trace, subject, chosen.as_example())
        return {"subject": subject, "trace": trace, "traced": chosen}


def _grade_of(report: Report) -> object:
    return report.fingerprints, [(check.id, check.verdict, check.score) for check in report.checks]
