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
from grader.service import rendering
from grader.service.catalogue import Catalogue
from grader.service.errors import Refusal
from grader.service.logs import log
from grader.service.platform.enrolments import PREVIEW, Placement
from grader.service.platform.lessons import Lessons
from grader.service.platform.records import SubmissionStore
from grader.service.platform.rules import Rules
from grader.service.staff import deliveries, scores
from grader.service.staff.classes import SchoolClass
from grader.service.staff.mistakes import common_mistakes
from grader.service.staff.visits import Number, Visits, done

_PREVIEW_SECONDS = 3600
_OWN_PARAMETERS = ("key", "q", "page", "done")


def routes(
    visits: Visits, records: SubmissionStore, lessons: Lessons, catalogue: Catalogue
) -> APIRouter:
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
            roster=scores.roster(school_class, q, page),
            undelivered=deliveries.count(school_class),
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
        text = scores.as_csv(school_class, titles, "," if separator == "comma" else ";")
        headers = {"Content-Disposition": 'attachment; filename="scores.csv"'}
        return Response(text, headers=headers, media_type="text/csv")

    @router.get("/placements/{number}")
    def mistakes(
        request: Request, school_class: Annotated[SchoolClass, opened], number: Number
    ) -> Response:
        placement, wordings = school_class.placement(number), {}
        with suppress(Refusal):  # if the exercise is gone, the samples' own wording serves
            wordings = {m.id: m.message for m in catalogue.get(placement.exercise).mistakes}
        common = common_mistakes(school_class, placement)
        return visits.page(
            request, "placement", placement=placement, mistakes=common, wordings=wordings
        )

    @router.post("/placements/{number}")
    def regrade(
        request: Request, school_class: Annotated[SchoolClass, opened], number: Number
    ) -> Response:
        placement = school_class.placement(number)
        try:
            exercise = catalogue.reload(catalogue.get(placement.exercise).id)
        except CourseError as error:  # its text may quote hidden cases, and the server's paths
            log.error("Nothing was regraded.", exercise=placement.exercise, cause=str(error))
            with i18n.language(rendering.language_of(request)):
                why = _(
                    "Nothing was regraded, as the exercise is faulty. The server's log says how."
                )
            raise HTTPException(409, why) from None
        reloaded = catalogue.reloaded_with(exercise)
        records.regrade(exercise, reloaded, only_errored=False, placement=placement.number)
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
        messages, count = deliveries.oldest(school_class), deliveries.count(school_class)
        return visits.page(request, "deliveries", messages=messages, count=count)

    @router.post("/deliveries")
    def deliver_again(request: Request, school_class: Annotated[SchoolClass, opened]) -> Response:
        deliveries.retry(school_class)
        return done(request)

    return router
