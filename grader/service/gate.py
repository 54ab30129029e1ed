"""What every request passes: checks of host, origin and size, protective headers, and the log."""

import ipaddress
import secrets
import time
from fnmatch import fnmatch

from fastapi import HTTPException, Request
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from grader.limits import SOURCE_BYTES
from grader.service import problems
from grader.service.logs import log
from grader.service.settings import Settings
from grader.service.throttle import client_of

BODY_BYTES = 4 * SOURCE_BYTES  # JSON and forms write Cyrillic three times as long

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-{nonce}'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors {ancestors}"
)


class Gate:
    def __init__(self, app: ASGIApp, settings: Settings, bound_host: str) -> None:
        self._app = app
        self._settings = settings
        self._hosts = ["localhost", bound_host, *settings.allowed_hosts]
        if settings.public_url and settings.public_url.host:
            self._hosts.append(settings.public_url.host)
        self._ancestors = " ".join(["'self'", *settings.embed_origins])

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, started, status = Request(scope), time.monotonic(), None
        request.state.nonce = nonce = secrets.token_urlsafe(16)  # for the editor's style sheet
        request.state.logged = {}

        async def send_protected(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                headers = MutableHeaders(scope=message)
                policy = _POLICY.format(nonce=nonce, ancestors=self._ancestors)
                headers["Content-Security-Policy"] = policy
                headers["X-Content-Type-Options"] = "nosniff"
                headers["Referrer-Policy"] = "same-origin"  # a lesson's address is its key
                headers["Cache-Control"] = "no-cache" if "etag" in headers else "no-store"
            await send(message)

        try:
            self._check(request)
            await self._app(scope, receive, send_protected)
        except Exception as error:
            if status:
                raise
            await (await problems.respond(request, error))(scope, receive, send_protected)
        log.info(
            "request",
            method=request.method,
            route=getattr(scope.get("route"), "path", None),  # real paths hold learners' names
            status=status,
            client=client_of(request),
            ms=round(1000 * (time.monotonic() - started), 1),
            **request.state.logged,
        )

    def _check(self, request: Request) -> None:
        headers = request.headers
        host = headers.get("host", "").lower()
        if not self._answers_to(host):
            raise HTTPException(400, "This host name is not in GRADER_ALLOWED_HOSTS.")
        origin = headers.get("origin")
        if origin and not (
            origin.partition("://")[2] == host
            or headers.get("sec-fetch-site") == "same-origin"  # a proxy may have changed the host
            or {origin, "*"}.intersection(self._settings.api_origins)
        ):
            raise HTTPException(403, "This origin is not in GRADER_API_ORIGINS.")
        if int(headers.get("content-length", 0)) > BODY_BYTES:
            raise HTTPException(413, f"A request's body may have {BODY_BYTES} bytes at most.")

    def _answers_to(self, host: str) -> bool:
        """Any address will do, because DNS rebinding needs a name."""
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        try:
            ipaddress.ip_address(name)
        except ValueError:
            return any(fnmatch(name, pattern.lower()) for pattern in self._hosts)
        return True
