"""Puts the parts of the server together into one web application, and serves it on a port."""

import ipaddress
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import uvicorn
from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from grader.engine import Engine
from grader.errors import UsageError
from grader.server.catalogue import Catalogue
from grader.server.errors import Refusal
from grader.server.logs import log
from grader.server.scheduler import Repeater, Scheduler
from grader.server.settings import Settings
from grader.server.web import Site, guest_api, pages, rendering, request_guard
from grader.server.web.access import GuestAccess, RequestRunner, Throttle
from grader.server.web.request_guard import RequestGuard
from grader.server.web.uploads import LargeBodies

_DRAIN_SECONDS = 60  # after this, checks that still wait are refused
_SHUTDOWN_SECONDS = 120  # this ends a request that never arrives whole


class _Server(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        app = self.config.app
        assert isinstance(app, FastAPI)
        timer = threading.Timer(_DRAIN_SECONDS, app.state.refuse_waiting)
        timer.start()
        try:
            await super().shutdown(sockets)
        finally:
            timer.cancel()


def listen(host: str, port: int) -> socket.socket:
    """Opens the port. One that is taken or forbidden is a usage error."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise UsageError(f"cannot listen on {host}, port {port}: {error.strerror}") from None


def is_loopback(listener: socket.socket) -> bool:
    """Whether only this machine can connect."""
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def run(app: FastAPI, listener: socket.socket, settings: Settings) -> None:
    """Serves until SIGINT or SIGTERM, then lets the requests in flight finish."""
    config = uvicorn.Config(
        app,
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=bool(settings.trusted_proxies),
        forwarded_allow_ips=[str(network) for network in settings.trusted_proxies],
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    server = _Server(config)
    # Uvicorn raises the signal again once it is done, which would skip our own shutdown.
    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, server.handle_exit)
    host, port = listener.getsockname()[:2]
    log.info("serving", url=f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}")
    server.run([listener])


class Options(NamedTuple):
    """What the command line decides about the server."""

    host: str
    public: bool  # whether other machines can reach it, directly or through a proxy
    jobs: int
    data: Path
    lang: str


@contextmanager
def running(engine: Engine, settings: Settings, options: Options) -> Iterator[FastAPI]:
    """Starts every part of the server, gives the web application, and stops them afterwards."""
    app = FastAPI(
        title="grader",
        version=version("exercise-grader"),
        docs_url=None,  # those pages load from a CDN
        redoc_url=None,
        redirect_slashes=False,
        servers=[{"url": str(settings.public_url).rstrip("/")}] if settings.public_url else None,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers=dict.fromkeys(
            (Refusal, HTTPException, RequestValidationError), request_guard.error_response
        ),
    )
    app.state.is_launched = lambda request: False
    app.state.large_bodies = LargeBodies()
    app.add_middleware(RequestGuard, settings, options.host)
    if settings.api_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.api_origins,
            allow_methods=("GET", "POST"),
            expose_headers=("Retry-After",),
        )
    catalogue, throttle = Catalogue(engine), Throttle(settings, options.public)
    log.info("rate limit", rate=throttle.rate)
    with ExitStack() as parts:
        scheduler = parts.enter_context(closing(Scheduler(options.jobs, settings.queue_size)))
        app.state.refuse_waiting = scheduler.close
        store = lessons = None
        if settings.api_token:
            from grader.server import platform_mode

            store = parts.enter_context(
                platform_mode.running(catalogue, settings, options.data, scheduler)
            )
            lessons = platform_mode.add_to(app, store, throttle)
        solved = lessons.solved if lessons else lambda *_: []
        runner = RequestRunner(catalogue, throttle, scheduler, solved)
        is_limited = lessons.is_limited if lessons else lambda ids: False
        guests = GuestAccess(settings.guests, catalogue, is_limited)
        app.state.site = Site(catalogue, settings, options.lang, runner, guests, lessons)
        parts.callback(Repeater("the reloading of exercises", catalogue.reloader.step).close)

        @app.head("/healthz", include_in_schema=False)
        @app.get("/healthz", tags=["anyone"], responses=request_guard.documented(503))
        def health() -> dict[str, str | list[str]]:
            """Answers 200 if a solution sent now would be graded, or else 503 and the reason.

            If some exercises' files are faulty, `faulty_exercises` lists their ids.
            """
            if store:
                store.check_health()
            faults = {"faulty_exercises": ids} if (ids := catalogue.faulty()) else {}
            return {"status": "ok", "isolation": engine.isolation, **faults}

        app.include_router(guest_api.router)
        app.include_router(pages.router)
        app.mount("/static", StaticFiles(directory=rendering.STATIC))
        yield app
