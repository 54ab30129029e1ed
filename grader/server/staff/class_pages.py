"""The staff pages about a whole class: its scores, its placements, and what was not delivered."""

import time
from collections import Counter
from contextlib import suppress
from typing import Annotated, Literal
from urllib.parse import quote, urlencode

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from fastapi.responses import RedirectResponse

from grader import i18n
from grader.errors import CourseError
from grader.i18n import _
from grader.server.catalogue import Catalogue
from grader.server.errors import Refusal
from grader.server.staff import classes
from grader.server.staff.access import Number, Visits, done
from grader.server.staff.classes import Row, SchoolClass, common_mistakes
from grader.server.store.enrolments import PREVIEW, Placement, Rules
from grader.server.store.lessons import Lessons
from grader.server.store.regrading import Regrader
from grader.server.web import rendering

_PREVIEW_SECONDS = 3600
_OWN_PARAMETERS = ("key", "q", "page", "done")


def routes(visits: Visits, regrader: Regrader, lessons: Lessons, catalogue: Catalogue) -> APIRouter:
    """The routes of these pages."""
    router = APIRouter(prefix="/staff", include_in_schema=False)
    opened = Depends(visits.school_class)

    @router.get("")
    def table(
        request: Request,
        school_class: Annotated[SchoolClass, opened],
        q: Annotated[str, Query(max_length=255)] = "",
        page: Annotated[int, Query(ge=1)] = 1,
    ) -> Response:
        placements = school_class.placements()
        return visits.page(
            request,
            "class",
            placements=placements,
            class_title=next((p.class_title for p in placements[::-1] if p.class_title), None),
            roster=classes.roster(school_class, q, page),
            undelivered=classes.count(school_class),
            outdated=regrader.outdated(school_class.id),
            search=q,
            kept=[each for each in request.query_params.items() if each[0] not in ("q", "page")],
        )

    @router.get("/scores.csv")
    def download(
        request: Request,
        school_class: Annotated[SchoolClass, opened],
        separator: Literal["comma", "semicolon"] = "comma",
    ) -> Response:
        with i18n.language(rendering.language_of(request)):
            titles = {each.number: visits.title_of(each) for each in school_class.placements()}
        repeats = Counter(titles.values())
        titles = {n: f"{each} [{n}]" if repeats[each] > 1 else each for n, each in titles.items()}
        text = classes.as_csv(school_class, titles, "," if separator == "comma" else ";")
        headers = {"Content-Disposition": 'attachment; filename="scores.csv"'}
        return Response(text, headers=headers, media_type="text/csv")

    def show_placement(
        request: Request, school_class: SchoolClass, placement: Row, fault: str | None = None
    ) -> Response:
        wordings = {}
        with suppress(Refusal):  # if the exercise is gone, the samples' own wording serves
            wordings = {m.id: m.message for m in catalogue.get(placement.exercise).mistakes}
        return visits.page(
            request,
            "placement",
            None if fault is None else HTTPException(409, ""),
            placement=placement,
            mistakes=common_mistakes(school_class, placement),
            wordings=wordings,
            regrade=regrader.progress(placement.exercise, school_class.id),
            fault=fault,
        )

    @router.get("/placements/{number}")
    def mistakes(
        request: Request, school_class: Annotated[SchoolClass, opened], number: Number
    ) -> Response:
        return show_placement(request, school_class, school_class.placement(number))

    @router.post("/placements/{number}")
    def regrade(
        request: Request, school_class: Annotated[SchoolClass, opened], number: Number
    ) -> Response:
        placement = school_class.placement(number)
        try:
            regrader.start(placement.exercise, school_class.id)
        except CourseError as error:
            return show_placement(request, school_class, placement, catalogue.without_paths(error))
        return done(request)

    @router.get("/placements/{number}/preview")
    def preview(
        request: Request, school_class: Annotated[SchoolClass, opened], number: Number
    ) -> Response:
        exercise = catalogue.get(school_class.placement(number).exercise).id
        stand_in, until = PREVIEW + school_class.id, int(time.time()) + _PREVIEW_SECONDS
        with i18n.language(rendering.language_of(request)):
            name = _("Teacher's preview")
        # An LTI class's id keeps its beginning, which lets the platform show the page in a frame.
        aside = Placement(exercise, school_class.id + PREVIEW)
        lesson = lessons.admit(stand_in, aside, Rules(), until, name)
        kept = {k: v for k, v in request.query_params.items() if k not in _OWN_PARAMETERS}
        query = urlencode(kept | {"lesson": lesson})
        return RedirectResponse(f"../../../exercises/{quote(exercise)}?{query}", 303)

    @router.get("/deliveries")
    def undelivered(request: Request, school_class: Annotated[SchoolClass, opened]) -> Response:
        messages, count = classes.oldest(school_class), classes.count(school_class)
        return visits.page(request, "deliveries", messages=messages, count=count)

    @router.post("/deliveries")
    def deliver_again(request: Request, school_class: Annotated[SchoolClass, opened]) -> Response:
        classes.retry(school_class)
        return done(request)

    return router
