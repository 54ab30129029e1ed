"""The pages and the JSON routes, and what every request passes."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from fastapi import Request

if TYPE_CHECKING:
    from grader.server.catalogue import Catalogue
    from grader.server.settings import Settings
    from grader.server.store.lessons import Lessons
    from grader.server.web.access import GuestAccess, RequestRunner


class Site(NamedTuple):
    """What the routes work with. A server without a token has no `lessons`."""

    catalogue: Catalogue
    settings: Settings
    lang: str  # for a request that asks for none
    runner: RequestRunner
    guests: GuestAccess
    lessons: Lessons | None


def site_of(request: Request) -> Site:
    """The one of the application that the request came to."""
    site: Site = request.app.state.site
    return site
