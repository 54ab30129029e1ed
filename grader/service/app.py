"""Puts the service together."""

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
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from grader.engine import Engine
from grader.service import api, pages, problems, rendering
from grader.service.catalogue import Catalogue
from grader.service.gate import BODY_BYTES, Gate
from grader.service.guests import Guests
from grader.service.settings import Settings
from grader.service.throttle import Throttle


class Options(NamedTuple):
    """What the command line decides."""

    host: str
    public: bool  # whether other machines can reach it, directly or through a proxy
    jobs: int
    data: Path
    lang: str


@contextmanager
def running(engine: Engine, settings: Settings, options: Options) -> Iterator[FastAPI]:
    app = FastAPI(
        title="grader",
        version=version("grader"),
        docs_url=None,  # those pages load from a CDN
        redoc_url=None,
        redirect_slashes=False,
        servers=[{"url": str(settings.public_url).rstrip("/")}] if settings.public_url else None,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers=dict.fromkeys((HTTPException, RequestValidationError), problems.respond),
    )
    app.state.lang = options.lang
    app.add_middleware(RequestBodyLimitMiddleware, BODY_BYTES)  # for a body of unstated length
    app.add_middleware(Gate, settings, options.host)
    app.add_middleware(
        CORSMiddleware,
        allow_origins=settings.api_origins,
        allow_methods=("GET", "POST"),
        expose_headers=("Retry-After",),
    )
    catalogue, throttle = Catalogue(engine), Throttle(settings, options.public)
    with ExitStack() as parts:
        guests = Guests(catalogue, throttle, options.jobs, settings.queue_size)
        parts.enter_context(closing(guests))
        app.state.refuse_waiting = guests.close
        platform = lessons = None
        if settings.api_token:
            from grader.service.platform import assembly

            platform = parts.enter_context(
                assembly.running(catalogue, throttle, settings, options.data, options.jobs)
            )
            app.include_router(platform.routes)
            lessons = platform.lessons

        @app.head("/healthz", include_in_schema=False)
        @app.get("/healthz", tags=["anyone"], responses=problems.documented(503))
        def health() -> dict[str, str]:
            if platform:
                platform.database.ping()
            return {"status": "ok", "isolation": engine.isolation}

        app.include_router(api.routes(catalogue, guests, options.lang))
        app.include_router(pages.routes(catalogue, guests, lessons, settings.lesson_url))
        app.mount("/static", StaticFiles(directory=rendering.STATIC))
        yield app
