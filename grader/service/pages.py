"""The pages. A plain form does everything; the scripts only spare the reloads."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any

from fastapi import APIRouter, Form, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse

from grader.service import problems, rendering
from grader.service.catalogue import Catalogue
from grader.service.guests import Guests

if TYPE_CHECKING:
    from grader.service.platform.lessons import Lessons


def routes(
    catalogue: Catalogue, guests: Guests, lessons: Lessons | None, lesson_url: str | None
) -> APIRouter:
    router = APIRouter(include_in_schema=False)

    def show(request: Request, exercise_id: str, **context: Any) -> Response:
        blank = {"source": None, "report": None, "lesson": None}
        return rendering.page(
            request,
            "exercise.html",
            exercise=catalogue.get(exercise_id),
            is_guest="lesson" not in request.query_params,
            posted=request.method == "POST",
            lesson_url=lesson_url and lesson_url.replace("{exercise}", exercise_id),
            **blank | context,
        )

    def enrolled() -> Lessons:
        if not lessons:
            raise HTTPException(401, "This server keeps no lessons.")
        return lessons

    @router.api_route("/", methods=["GET", "HEAD"])
    def index(request: Request) -> Response:
        return rendering.page(request, "index.html", exercises=catalogue.all())

    @router.api_route("/exercises/{id}", methods=["GET", "HEAD"])
    def read(
        id: str, request: Request, lesson: str | None = None, attempt: str = "", before: str = ""
    ) -> Response:
        if lesson is None:
            return show(request, id)
        opened = enrolled().open(lesson, id, attempt, before)
        shown = (
            {"source": opened.shown.source, "report": opened.shown.report} if opened.shown else {}
        )
        return show(request, id, lesson=opened, paged=before, **shown)

    @router.post("/exercises/{id}")
    async def submit(
        id: str, request: Request, source: Annotated[str, Form()] = "", lesson: str | None = None
    ) -> Response:
        lang, source = rendering.language_of(request), source.replace("\r\n", "\n")
        try:
            if lesson is not None:
                saved = await run_in_threadpool(enrolled().submit, lesson, id, source, lang)
                return RedirectResponse(
                    f"?lesson={lesson}&lang={lang}&attempt={saved}#results", 303
                )
            outcome: dict[str, Any] = {"report": await guests.check(request, id, source, lang)}
        except Exception as error:  # the page comes back with the student's text still in it
            outcome = {"refusal": problems.refusal_for(error)}
        return await run_in_threadpool(show, request, id, source=source, **outcome)

    return router
