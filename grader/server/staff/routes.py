"""All the routes for staff: the one that makes a link, and the pages that the link opens."""

import time

from fastapi import APIRouter, Request

from grader.server.catalogue import Catalogue
from grader.server.platform_mode import PlatformMode
from grader.server.settings import Settings
from grader.server.staff import class_pages, learner_pages
from grader.server.staff.access import Visits
from grader.server.web.platform_api import Link, LinkOptions, guarded_router, link_to
from grader.server.web.running import RequestRunner


def routes(
    platform: PlatformMode, catalogue: Catalogue, runner: RequestRunner, settings: Settings
) -> APIRouter:
    """The routes, in one router."""
    links = platform.staff_links
    guarded = guarded_router(str(settings.api_token))

    @guarded.post("/staff/links", status_code=201)
    def create_staff_link(request: Request, body: LinkOptions | None = None) -> Link:
        """Whoever holds the link can read the class's work, regrade it, and extend its rules."""
        body = body or LinkOptions.model_validate({})
        expires_at = int(time.time()) + body.expires_in
        query = {"key": links.sign(body.class_id or "", expires_at), "lang": body.lang}
        return link_to(request, settings, "staff", query, expires_at)

    visits, router = Visits(platform.database, links, catalogue), APIRouter()
    router.include_router(guarded)
    router.include_router(
        class_pages.routes(visits, platform.regrader, platform.lessons, catalogue)
    )
    router.include_router(learner_pages.routes(visits, platform.records, catalogue, runner))
    return router
