"""What every request passes: its checks, the answer to any error, protective headers, the log."""

import ipaddress
import json
import secrets
import time
from fnmatch import fnmatch
from functools import lru_cache
from http import HTTPStatus
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from grader.errors import SandboxError
from grader.server import errors
from grader.server.logs import log
from grader.server.settings import Settings
from grader.server.web import rendering
from grader.server.web.uploads import body_limit, stated_length, too_large

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-{nonce}'; "
    "img-src 'self' data:; connect-src 'self'; "  # a report carries its pictures within it
    "base-uri 'none'"
)
_MEDIA_TYPE = "application/problem+json"
_RETRY_SOON = {"Retry-After": "5"}


def client_of(request: Request) -> str:
    """The client's address, or for IPv6 its /64 network, since one home has all of that."""
    host = request.client.host if request.client else ""
    try:
        address = ipaddress.IPv6Address(host)
    except ValueError:
        return host
    return str(address.ipv4_mapped or ipaddress.IPv6Network((int(address), 64), strict=False))


def _is_lti(request: Request) -> bool:
    """These routes take forms from other sites, and trust only the signatures in them."""
    return bool(request.scope["path"].startswith("/lti/"))


class RequestGuard:
    """Middleware that screens each request, logs it, and answers any error that escapes a route."""

    def __init__(self, app: ASGIApp, settings: Settings, bound_host: str) -> None:
        self._app = app
        self._settings = settings
        self._hosts = ["localhost", bound_host, *settings.allowed_hosts]
        if settings.public_url and settings.public_url.host:
            self._hosts.append(settings.public_url.host)
        self._answers_to = lru_cache(64)(self._is_our_host)
        self._ancestors = " ".join(["'self'", *settings.embed_origins])

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Passes a request on, or answers it with a refusal."""
        request, started, status = Request(scope), time.monotonic(), None
        request.state.nonce = nonce = secrets.token_urlsafe(16)  # for the editor's style sheet
        request.state.logged = {}
        request.state.in_any_frame = _is_lti(request) or request.app.state.is_launched(request)
        policy = self._policy(request, nonce)

        async def send_protected(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                headers = MutableHeaders(scope=message)
                headers.setdefault("Content-Security-Policy", policy)
                headers["X-Content-Type-Options"] = "nosniff"
                headers["Referrer-Policy"] = "same-origin"  # a lesson's address is its key
                headers["Cache-Control"] = "no-cache" if "etag" in headers else "no-store"
            await send(message)

        try:
            self._check(request)
            app = self._app
            if (length := stated_length(request)) is None:  # it is measured as it arrives
                app = RequestBodyLimitMiddleware(app, body_limit(request))
            elif length > body_limit(request):
                raise too_large()
            await app(scope, receive, send_protected)
        except Exception as error:
            if status:
                raise
            await (await error_response(request, error))(scope, receive, send_protected)
        log.info(
            "request",
            method=request.method,
            route=getattr(scope.get("route"), "path", None),  # real paths hold learners' names
            status=status,
            client=client_of(request),
            ms=round(1000 * (time.monotonic() - started), 1),
            **request.state.logged,
        )

    def _policy(self, request: Request, nonce: str) -> str:
        """A platform's frames may be on any host, and its forms may redirect to any."""
        parts = [_POLICY.format(nonce=nonce)]
        if not _is_lti(request):
            parts.append("form-action 'self'")
        if not request.state.in_any_frame:
            parts.append(f"frame-ancestors {self._ancestors}")
        return "; ".join(parts)

    def _check(self, request: Request) -> None:
        headers = request.headers
        host = headers.get("host", "").lower()
        if not self._answers_to(host):
            raise HTTPException(400, "This host name is not in GRADER_ALLOWED_HOSTS.")
        origin = headers.get("origin")
        if origin and not (
            origin.partition("://")[2] == host
            or _is_lti(request)
            or headers.get("sec-fetch-site") == "same-origin"  # a proxy may have changed the host
            or {origin, "*"}.intersection(self._settings.api_origins)
        ):
            raise HTTPException(403, "This origin is not in GRADER_API_ORIGINS.")

    def _is_our_host(self, host: str) -> bool:
        """Any address will do, because DNS rebinding needs a name."""
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        try:
            ipaddress.ip_address(name)
        except ValueError:
            return any(fnmatch(name, pattern.lower()) for pattern in self._hosts)
        return True


class ProblemDocument(BaseModel):
    """Why a request failed, in the format of RFC 9457."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """Describes these error statuses in OpenAPI. Pass it as a route's `responses`."""
    content = {_MEDIA_TYPE: {"schema": ProblemDocument.model_json_schema()}}
    return {status: {"content": content} for status in statuses}


def refusal_for(error: Exception) -> HTTPException:
    """The status, text and headers for an error. A fault of ours is logged, and its text hidden."""
    if isinstance(error, HTTPException):
        return error
    if isinstance(error, errors.Refusal):
        headers = {"Retry-After": str(error.wait_seconds)} if error.wait_seconds else None
        refusal = HTTPException(error.status, str(error), headers)
        refusal.__cause__ = error  # a page words some kinds of refusal in its own way
        return refusal
    if isinstance(error, RequestValidationError):
        faults = [f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:5]]
        if (first := error.errors()[0])["type"] == "json_invalid":
            faults = [f"The body is not valid JSON, at character {first['loc'][-1]}."]
        elif isinstance(error.body, bytes):
            faults = ["Send a JSON object, with Content-Type: application/json."]
        return HTTPException(422, "; ".join(faults))
    log.error("fault", exc_info=error)
    if isinstance(error, errors.DatabaseOutage):
        return HTTPException(503, "The database cannot be used now. Try again later.", _RETRY_SOON)
    if isinstance(error, SandboxError):
        return HTTPException(503, "The sandbox failed. Nothing was graded.", _RETRY_SOON)
    return HTTPException(500, "The grader itself failed. Nothing was graded.")


async def error_response(request: Request, error: Exception) -> Response:
    """An RFC 9457 document for a program, and a page for a browser."""
    refusal = refusal_for(error)
    status = refusal.status_code
    path: str = request.scope["path"]
    if "text/html" in request.headers.get("accept", "") and not path.startswith("/v1/"):
        return rendering.page(request, "refusal.html", refusal)
    problem = ProblemDocument(title=HTTPStatus(status).phrase, status=status, detail="")
    body = json.dumps(problem.model_dump() | {"detail": refusal.detail})
    return Response(body, status, refusal.headers, _MEDIA_TYPE)
