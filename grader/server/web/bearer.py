"""Checks the token by which a platform or staff prove who they are."""

import hmac
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any

from fastapi import HTTPException, Request, Response
from fastapi.security import HTTPBearer
from starlette.requests import ClientDisconnect

from grader.server.web.uploads import NotebookRoute

BEARER = HTTPBearer(auto_error=False, description="GRADER_API_TOKEN")


async def has_token(request: Request, token: str | None) -> bool:
    """Whether the request carries the token. On a server without one, none does."""
    given = await BEARER(request)
    return bool(token and given and hmac.compare_digest(given.credentials.encode(), token.encode()))


async def require_token(request: Request, token: str | None) -> None:
    """Refuses a request that lacks the token."""
    if not await has_token(request, token):
        challenge = {"WWW-Authenticate": "Bearer"}
        raise HTTPException(401, "The bearer token is wrong or missing.", challenge)


async def _finish_if_closing(request: Request) -> None:
    """A connection that is closed while a body arrives is reset, and the refusal is lost."""
    if request.headers.get("connection", "").lower() == "close":
        with suppress(ClientDisconnect):
            async for _chunk in request.stream():
                pass


def guarded_by(check: Callable[[Request], Awaitable[None]]) -> type[NotebookRoute]:
    """A kind of route that runs the check before the body is read, which a dependency cannot."""

    class Guarded(NotebookRoute):
        def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
            handle = super().get_route_handler()

            async def guard(request: Request) -> Response:
                try:
                    await check(request)
                except Exception:
                    await _finish_if_closing(request)
                    raise
                return await handle(request)

            return guard

    return Guarded
