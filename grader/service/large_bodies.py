"""Lets a request be as large as a notebook, while only a few such requests are in memory."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect
from starlette.types import Message

from grader.service.errors import Unavailable
from grader.service.settings import BODY_BYTES, NOTEBOOK_BODY_BYTES

_AT_ONCE = 2
_WAIT_SECONDS = 30
_READ_SECONDS = 120  # so that a stalled upload gives up its place
_TAKES_NOTEBOOKS = {
    "application/json": re.compile(r"/v1/(submissions|exercises/[^/]+/(check|try|hint|trace))"),
    "multipart/form-data": re.compile(r"/exercises/[^/]+"),
}


def body_limit(request: Request) -> int:
    """The most bytes that this request's body may have."""
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    paths = _TAKES_NOTEBOOKS.get(media_type)
    return NOTEBOOK_BODY_BYTES if paths and paths.fullmatch(request.scope["path"]) else BODY_BYTES


def too_large() -> HTTPException:
    """The refusal of a body that is past its limit."""
    return HTTPException(
        413,
        f"A request's body may have {BODY_BYTES} bytes at most, or {NOTEBOOK_BODY_BYTES} if it is "
        "well formed and has a notebook, whose filename ends in .ipynb.",
    )


class LargeBodies:
    """The places for bodies that are past the ordinary limit."""

    def __init__(self) -> None:
        self._places = asyncio.Semaphore(_AT_ONCE)

    @asynccontextmanager
    async def reading(self, request: Request) -> AsyncIterator[Request]:
        """Gives a request whose body, once it proves large, takes a place until the block ends."""
        size = 0

        async def receive() -> Message:
            nonlocal size
            message = await request.receive()
            before, size = size, size + len(message.get("body", b""))
            if before <= BODY_BYTES < size:
                await self._take_place()
                held.callback(self._places.release)
                deadline.reschedule(asyncio.get_running_loop().time() + _READ_SECONDS)
            return message

        try:
            async with AsyncExitStack() as held, asyncio.timeout(None) as deadline:
                yield Request(request.scope, receive)
        except (TimeoutError, ClientDisconnect):
            raise HTTPException(408, "The body did not arrive in time.") from None

    async def _take_place(self) -> None:
        try:
            await asyncio.wait_for(self._places.acquire(), _WAIT_SECONDS)
        except TimeoutError:
            raise Unavailable("Too many large notebooks are arriving at once.") from None
