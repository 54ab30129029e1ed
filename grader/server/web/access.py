"""Decides who may ask for what: a platform or staff by the token, and guests by the settings."""

import hmac
from collections.abc import Awaitable, Callable, Collection, Coroutine
from contextlib import suppress
from typing import Any, NamedTuple

from fastapi import HTTPException, Request, Response
from fastapi.security import HTTPBearer
from starlette.requests import ClientDisconnect

from grader.server.catalogue import Catalogue
from grader.server.errors import DatabaseOutage, GuestsOff
from grader.server.web.uploads import NotebookRoute

BEARER = HTTPBearer(auto_error=False, description="GRADER_API_TOKEN")
_OFF = "This server has no guest checks."
_LIMITED = "A class has limited the attempts at this exercise, so guests cannot check it."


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


class GuestAccess(NamedTuple):
    """Guests' checks and hints use the same hidden cases as a learner's attempts.

    So unless the operator says otherwise, guests get neither where that would be a way round a
    class's limit on attempts.
    """

    setting: bool | None  # GRADER_GUESTS
    catalogue: Catalogue
    is_limited: Callable[[Collection[str]], bool]  # whether a class has limited any of these ids

    def require_runs(self) -> None:
        """Refuses a guest who may not even run their own call."""
        if self.setting is False:
            raise GuestsOff(_OFF)

    def require_hidden_cases(self, exercise_id: str) -> None:
        """Refuses a guest who may not have a verdict or a hint."""
        self.require_runs()
        if self.setting is None:
            same_cases = self.catalogue.sharing_a_task(self.catalogue.get(exercise_id))
            if self.is_limited(same_cases):
                raise GuestsOff(_LIMITED)

    def offers_checks(self, exercise_id: str) -> bool:
        """What a page tells a guest. The page must come even while the database is down."""
        try:
            with suppress(DatabaseOutage):
                self.require_hidden_cases(exercise_id)
        except GuestsOff:
            return False
        return True
