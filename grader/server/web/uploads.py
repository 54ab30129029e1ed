"""Takes the code out of a file that comes in a request, so that nothing else of it is kept.

A request may be as large as a notebook, but only a few such requests are in memory at once.
"""

import asyncio
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any, NamedTuple

import msgspec
from fastapi import HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute
from starlette.datastructures import ImmutableMultiDict, UploadFile
from starlette.requests import ClientDisconnect
from starlette.types import Message

from grader import i18n
from grader.errors import GraderError
from grader.report import Problem
from grader.server.errors import Unavailable
from grader.server.settings import BODY_BYTES, NOTEBOOK_BODY_BYTES
from grader.server.web import site_of
from grader.server.web.rendering import language_of
from grader.submission.source import is_notebook_name, read_source, size_limit

_MOST_FIELDS = 100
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


class PostedForm(NamedTuple):
    """A form's text fields, and if a file was chosen, its code or why it was not read."""

    fields: ImmutableMultiDict[str, str]
    file: str | Exception | None


class _LargeBody(msgspec.Struct):
    source: msgspec.Raw
    filename: str
    lang: str | None = None


def _read(content: str | bytes, filename: str | None, lang: str) -> str | Problem:
    with i18n.language(lang):
        return read_source(content, filename)


def code_in(request: Request, source: str, filename: str | None, lang: str) -> str | Problem:
    """The code that a JSON body brought to a `NotebookRoute`, or why its notebook is unreadable."""
    if not is_notebook_name(filename):
        return source
    return getattr(request.state, "notebook", None) or _read(source, filename, lang)


def readable(code: str | Problem) -> str:
    """Refuses the request if its notebook could not be read."""
    if isinstance(code, Problem):
        raise HTTPException(413 if code.kind == "too_large" else 422, code.message)
    return code


async def _code_of(
    request: Request, file: UploadFile, admit: Callable[[], Awaitable[None]]
) -> str | Exception:
    try:
        await admit()
    except GraderError as refusal:  # the form's text must still get back to the page
        return refusal
    content = await file.read(size_limit(file.filename) + 1)
    code = await run_in_threadpool(_read, content, file.filename, language_of(request))
    return code if isinstance(code, str) else HTTPException(422, code.message)


async def read_form(request: Request, admit_file: Callable[[], Awaitable[None]]) -> PostedForm:
    """Reads the page's form. Only its file may be large, and `admit_file` may refuse that."""
    async with (
        request.app.state.large_bodies.reading(request) as metered,
        metered.form(max_files=1, max_fields=_MOST_FIELDS) as form,
    ):
        texts = [(name, text) for name, text in form.multi_items() if isinstance(text, str)]
        if sum(len(name) + len(text) for name, text in texts) > BODY_BYTES:
            raise too_large()
        file, code = form.get("file"), None
        if isinstance(file, UploadFile) and file.filename:
            code = await _code_of(request, file, admit_file)
    fields = ImmutableMultiDict([(name, text.replace("\r\n", "\n")) for name, text in texts])
    return PostedForm(fields, code)


def _set_notebook_aside(request: Request, body: bytearray) -> bytes:
    """Leaves the notebook's code for `code_in`, and returns the body with an empty `source`."""
    try:
        large = msgspec.json.decode(body, type=_LargeBody)
        if not is_notebook_name(large.filename) or len(body) - len(large.source) > BODY_BYTES:
            raise too_large()
        notebook = msgspec.json.decode(large.source, type=str).encode()
        fields = msgspec.json.decode(body, type=dict[str, msgspec.Raw])
    except (msgspec.MsgspecError, UnicodeError, RecursionError):
        raise too_large() from None
    wishes = (large.lang, request.query_params.get("lang"), site_of(request).lang)
    lang = next(each for each in wishes if each in i18n.LANGUAGES)
    request.state.notebook = _read(notebook, large.filename, str(lang))
    return msgspec.json.encode({**fields, "source": ""})


async def _slimmed(request: Request) -> Request:
    async with request.app.state.large_bodies.reading(request) as metered:
        body = bytearray()
        async for chunk in metered.stream():
            body += chunk
        is_large = len(body) > BODY_BYTES
        slim = await run_in_threadpool(_set_notebook_aside, request, body) if is_large else body
    unread: list[Message] = [{"type": "http.request", "body": bytes(slim)}]

    async def receive() -> Message:
        return unread.pop() if unread else await request.receive()

    return Request(request.scope, receive)


class NotebookRoute(APIRoute):
    """A JSON route that drops a large notebook's outputs before its request starts to wait."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        """FastAPI keeps a body until it has answered, so it is given only a small one."""
        handle = super().get_route_handler()

        async def handle_slimmed(request: Request) -> Response:
            may_be_large = body_limit(request) > BODY_BYTES
            return await handle(await _slimmed(request) if may_be_large else request)

        return handle_slimmed
