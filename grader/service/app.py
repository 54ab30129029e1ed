"""Puts the parts of the service together into one web application."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from grader.engine import Engine
from grader.service import error_responses, guest_routes, pages, rendering
from grader.service.catalogue import Catalogue
from grader.service.errors import Refusal
from grader.service.guest_access import GuestAccess
from grader.service.guest_checks import GuestChecker
from grader.service.large_bodies import LargeBodies
from grader.service.logs import log
from grader.service.platform.background import Repeater
from grader.service.request_guard import RequestGuard
from grader.service.settings import Settings
from grader.service.throttle import Throttle


class Options(NamedTuple):
    """What the command line decides about the service."""

    host: str
    public: bool  # whether other machines can reach it, directly or through a proxy
    jobs: int
    data: Path
    lang: str


@contextmanager
def running(engine: Engine, settings: Settings, options: Options) -> Iterator[FastAPI]:
    """Starts every part of the service, gives the web application, and stops them afterwards."""
    app = FastAPI(
        title="grader",
        version=version("exercise-grader"),
        docs_url=None,  # those pages load from a CDN
        redoc_url=None,
        redirect_slashes=False,
        servers=[{"url": str(settings.public_url).rstrip("/")}] if settings.public_url else None,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers=dict.fromkeys(
            (Refusal, HTTPException, RequestValidationError), error_responses.respond
        ),
    )
    app.state.lang = options.lang
    app.state.is_launched = lambda request: False
    app.state.large_bodies = LargeBodies()
    app.add_middleware(RequestGuard, settings, options.host)
    app.add_middleware(
        CORSMiddleware,
        allow_origins=settings.api_origins,
        allow_methods=("GET", "POST"),
        expose_headers=("Retry-After",),
    )
    catalogue, throttle = Catalogue(engine), Throttle(settings, options.public)
    log.info("rate limit", rate=throttle.rate)
    with ExitStack() as parts:
        guests = GuestChecker(catalogue, throttle, options.jobs, settings.queue_size)
        parts.enter_context(closing(guests))
        app.state.refuse_waiting = guests.close
        platform = lessons = None
        access = GuestAccess(settings.guests, catalogue, is_limited=lambda ids: False)
        if settings.api_token:
            from grader.service.platform import startup
            from grader.service.staff import routes as staff

            platform = parts.enter_context(
                startup.running(catalogue, throttle, settings, options.data, options.jobs)
            )
            app.include_router(platform.routes)
            lessons, app.state.is_launched = platform.lessons, platform.is_launched
            access = access._replace(is_limited=platform.lessons.is_limited)
            app.include_router(staff.routes(platform, catalogue, guests, settings))
        parts.callback(Repeater("the reloading of exercises", catalogue.reloader.step).close)

        @app.head("/healthz", include_in_schema=False)
        @app.get("/healthz", tags=["anyone"], responses=error_responses.documented(503))
        def health() -> dict[str, str | list[str]]:
            """Answers 200 if a solution sent now would be graded, or else 503 and the reason.

            If some exercises' files are faulty, `faulty_exercises` lists their ids.
            """
            if platform:
                platform.check_health()
            faults = {"faulty_exercises": ids} if (ids := catalogue.faulty()) else {}
            return {"status": "ok", "isolation": engine.isolation, **faults}

        app.include_router(guest_routes.routes(catalogue, guests, access, options.lang, settings))
        app.include_router(pages.routes(catalogue, guests, access, lessons, settings))
        app.mount("/static", StaticFiles(directory=rendering.STATIC))
        yield app
