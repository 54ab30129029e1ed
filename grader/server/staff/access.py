"""What every staff page begins and ends with: the key in its address, and its response."""

import time
from typing import Annotated
from urllib.parse import urlencode

from fastapi import HTTPException, Path, Request, Response
from fastapi.responses import RedirectResponse
from itsdangerous import BadData

from grader import i18n
from grader.escaping import visible
from grader.i18n import _
from grader.server.catalogue import Catalogue
from grader.server.errors import InvalidLink, Refusal
from grader.server.staff.classes import Row, SchoolClass
from grader.server.store import enrolments, shared_secrets
from grader.server.store.database import Database
from grader.server.web import rendering

# MERGED: Staff links, which are signed addresses that open the staff pages of one class.


class StaffLinks:
    """Makes and verifies staff links. A new token ends them, as does their platform's removal."""

    def __init__(self, database: Database, token: str) -> None:
        self._database = database
        self._signer = shared_secrets.signer(database, token, "staff links")

    def sign(self, class_id: str, expires_at: int) -> str:
        """The `key` parameter of `/staff`."""
        return self._signer.dumps([class_id, expires_at])

    def class_of(self, key: str) -> str:
        """The id of the class that a key opens."""
        try:
            class_id, expires_at = self._signer.loads(key)
        except BadData:
            raise InvalidLink("The staff link is not valid.") from None
        if time.time() > expires_at:
            raise InvalidLink("The staff link has expired.")
        with self._database.transaction() as db:
            if enrolments.is_cut_off(db, class_id):
                raise InvalidLink("The class's platform is no longer registered.")
        return str(class_id)

    def class_named_in(self, key: str) -> str:
        """The class of a key, even of one that has expired. A forged key has none."""
        try:
            return str(self._signer.loads(key)[0])
        except BadData:
            return ""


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
