"""What every staff page begins and ends with: the key in its address, and its response."""

from typing import Annotated
from urllib.parse import urlencode

from fastapi import HTTPException, Path, Request, Response
from fastapi.responses import RedirectResponse

from grader import i18n
from grader.escaping import visible
from grader.i18n import _
from grader.service import rendering
from grader.service.catalogue import Catalogue
from grader.service.errors import InvalidLink, Refusal
from grader.service.platform.database import Database
from grader.service.staff.classes import Row, SchoolClass
from grader.service.staff.links import StaffLinks

HIGHEST_NUMBER = 2**31 - 1  # of a row
Number = Annotated[int, Path(ge=1, le=HIGHEST_NUMBER)]


class Visits:
    """Lets staff in, and renders their pages."""

    def __init__(self, database: Database, links: StaffLinks, catalogue: Catalogue) -> None:
        self._database = database
        self._links = links
        self._catalogue = catalogue

    def school_class(self, request: Request) -> SchoolClass:
        """The class that the request's key opens. There is no other way to a class."""
        try:
            class_id = self._links.class_of(request.query_params.get("key", ""))
        except InvalidLink:
            with i18n.language(rendering.language_of(request)):
                why = _(
                    "This staff link has expired or is not valid. Open it again from your course."
                )
            raise HTTPException(403, why) from None
        return SchoolClass(self._database, class_id)

    def title_of(self, placement: Row) -> str:
        """The platform's title for a placement, or else the exercise's in the current language."""
        try:
            title = placement.title or i18n.localised(self._catalogue.get(placement.exercise).title)
        except Refusal:  # the course no longer has it
            title = placement.exercise
        return visible(title)

    def page(
        self, request: Request, name: str, refusal: HTTPException | None = None, **context: object
    ) -> Response:
        """Renders the staff template of this name."""
        return rendering.page(
            request,
            f"staff_{name}.html",
            refusal,
            title_of=self.title_of,
            done="done" in request.query_params,
            **context,
        )


def done(request: Request) -> Response:
    """Leads back to the page that a form was on, so that reloading it repeats nothing."""
    return RedirectResponse("?" + urlencode({**request.query_params, "done": 1}), 303)
