"""Takes the code out of the files that come in a request, so that nothing else of them is kept.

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
from grader.escaping import one_line
from grader.i18n import _
from grader.report import Problem
from grader.server.errors import Unavailable
from grader.server.settings import BODY_BYTES, NOTEBOOK_BODY_BYTES
from grader.server.web import site_of
from grader.server.web.rendering import language_of
from grader.submission.layout import MOST_FILES
from grader.submission.source import (
    HandIn,
    is_code_path,
    is_notebook_name,
    is_zip_name,
    read_source,
    size_limit,
)

_MOST_FIELDS = 100
MOST_SENT = 10 * MOST_FILES  # of which only those with code are kept
_AT_ONCE = 2
_WAIT_SECONDS = 30
_READ_SECONDS = 120  # so that a stalled upload gives up its place
_FEW_TEXTS = re.compile(rb'(?:[^"]*+"(?:[^"\\]++|\\.)*+"){0,%d}+[^"]*+' % (2 * MOST_SENT))
_TAKES_NOTEBOOKS = {
    "application/json": re.compile(r"/v1/(submissions|exercises/[^/]+/(check|try|hint|trace))"),
    "multipart/form-data": re.compile(r"/exercises/[^/]+"),
}


def body_limit(request: Request) -> int:
    """The most bytes that this request's body may have."""
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    paths = _TAKES_NOTEBOOKS.get(media_type)
    return NOTEBOOK_BODY_BYTES if paths and paths.fullmatch(request.scope["path"]) else BODY_BYTES


def stated_length(request: Request) -> int | None:
    """The length of the body, to which the HTTP server holds it. None if it comes in chunks."""
    headers = request.headers
    return None if "transfer-encoding" in headers else int(headers.get("content-length", 0))


def too_large() -> HTTPException:
    """The refusal of a body that is past its limit."""
    return HTTPException(
        413,
        f"A request's body may have {BODY_BYTES} bytes at most, or {NOTEBOOK_BODY_BYTES} if it is "
        "well formed and has `files`, or a notebook whose filename ends in .ipynb.",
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
    """A form's text fields, and if files were chosen, their code or why it was not read."""

    fields: ImmutableMultiDict[str, str]
    file: str | Exception | None


class _LargeBody(msgspec.Struct):
    source: msgspec.Raw = msgspec.Raw(b"null")
    files: msgspec.Raw = msgspec.Raw(b"null")
    filename: str | None = None
    lang: str | None = None


def _read(hand_in: HandIn, filename: str | None, lang: str) -> str | Problem:
    with i18n.language(lang):
        return read_source(hand_in, filename)


async def code_in(request: Request, sent: HandIn, filename: str | None, lang: str) -> str | Problem:
    """The code that a JSON body brought to a `NotebookRoute`, or why it is unreadable."""
    if isinstance(sent, str) and not is_notebook_name(filename):
        return sent
    set_aside: str | Problem | None = getattr(request.state, "code", None)
    return await run_in_threadpool(_read, sent, filename, lang) if set_aside is None else set_aside


def readable(code: str | Problem) -> str:
    """Refuses the request if its notebook or its files could not be read."""
    if isinstance(code, Problem):
        raise HTTPException(413 if code.kind == "too_large" else 422, code.message)
    return code


def _read_chosen(files: list[UploadFile], lang: str) -> str | Problem:
    """One file of any name, a zip, or several files."""
    if len(files) == 1:
        (only,) = files
        return _read(only.file.read(size_limit(only.filename) + 1), only.filename, lang)
    hand_in: dict[str, bytes] = {}
    for each in files:
        name = each.filename or ""
        if is_zip_name(name) or name in hand_in:
            with i18n.language(lang):
                message = _("Choose either one zip, or files with different names: {name}.")
            return Problem("files", message.format(name=one_line(name)))
        hand_in[name] = each.file.read() if is_code_path(name) else b""
    return _read(hand_in, None, lang)


async def _code_of(
    request: Request, files: list[UploadFile], admit: Callable[[], Awaitable[None]]
) -> str | Exception:
    try:
        await admit()
    except GraderError as refusal:  # the form's text must still get back to the page
        return refusal
    code = await run_in_threadpool(_read_chosen, files, language_of(request))
    return code if isinstance(code, str) else HTTPException(422, code.message)


async def read_form(request: Request, admit_file: Callable[[], Awaitable[None]]) -> PostedForm:
    """Reads the page's form. Only its files may be large, and `admit_file` may refuse those."""
    async with (
        request.app.state.large_bodies.reading(request) as metered,
        metered.form(max_files=MOST_SENT, max_fields=_MOST_FIELDS) as form,
    ):
        texts = [(name, text) for name, text in form.multi_items() if isinstance(text, str)]
        if sum(len(name) + len(text) for name, text in texts) > BODY_BYTES:
            raise too_large()
        files = [e for e in form.getlist("file") if isinstance(e, UploadFile) and e.filename]
        code = await _code_of(request, files, admit_file) if files else None
    fields = ImmutableMultiDict([(name, text.replace("\r\n", "\n")) for name, text in texts])
    return PostedForm(fields, code)


def _files_in(raw: msgspec.Raw) -> dict[str, bytes]:
    """They are counted before they are decoded, since the JSON may stand for millions of them."""
    if not _FEW_TEXTS.fullmatch(raw):
        raise too_large()
    files = msgspec.json.decode(raw, type=dict[str, msgspec.Raw])
    return {name: msgspec.json.decode(text, type=str).encode() for name, text in files.items()}


def _set_code_aside(request: Request, body: bytearray) -> bytes:
    """Leaves the code for `code_in`, and returns the body with an empty `source` or `files`."""
    hand_in: HandIn
    try:
        large = msgspec.json.decode(body, type=_LargeBody)
        if is_notebook_name(large.filename) and len(body) - len(large.source) <= BODY_BYTES:
            hand_in = msgspec.json.decode(large.source, type=str).encode()
        elif len(body) - len(large.files) <= BODY_BYTES:
            hand_in = _files_in(large.files)
        else:
            raise too_large()
        fields = msgspec.json.decode(body, type=dict[str, msgspec.Raw])
    except (msgspec.MsgspecError, UnicodeError, RecursionError):
        raise too_large() from None
    wishes = (large.lang, request.query_params.get("lang"), site_of(request).lang)
    lang = next(each for each in wishes if each in i18n.LANGUAGES)
    request.state.code = _read(hand_in, large.filename, str(lang))
    name, empty = ("source", b'""') if isinstance(hand_in, bytes) else ("files", b"{}")
    return msgspec.json.encode(fields | {name: msgspec.Raw(empty)})


async def _slimmed(request: Request) -> Request:
    async with request.app.state.large_bodies.reading(request) as metered:
        body = bytearray()
        async for chunk in metered.stream():
            body += chunk
        is_large = len(body) > BODY_BYTES
        slim = await run_in_threadpool(_set_code_aside, request, body) if is_large else body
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
            length = stated_length(request)
            may_be_large = (body_limit(request) if length is None else length) > BODY_BYTES
            return await handle(await _slimmed(request) if may_be_large else request)

        return handle_slimmed
