"""Requests to a platform: to safe addresses only, with no redirects, bounded in time and size."""

import asyncio
import ipaddress
import json
import ssl
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

import httpx
from markupsafe import Markup
from pydantic import TypeAdapter, ValidationError

from grader.errors import GraderError
from grader.escaping import one_line
from grader.i18n import _

_SECONDS = 10
_MOST_BYTES = 1_000_000
_MOST_MARKUP = 50_000  # characters of an error page that are read
_MOST_QUOTED = 500
_Shape = TypeVar("_Shape")
_tls = cache(ssl.create_default_context)


class LtiError(GraderError):
    """An exchange with a platform cannot go on.

    The text tells an administrator what to mend, and holds no token or person's name.
    """

    def __init__(self, message: str, status: int = 400, **values: object) -> None:
        """Fills the message's fields with `values`, which are other people's text."""
        quoted = {name: one_line(str(value)[:_MOST_QUOTED]) for name, value in values.items()}
        super().__init__(message.format(**quoted))
        self.status = status


def new_client() -> httpx.AsyncClient:
    """A client that trusts the system's certificates."""
    return httpx.AsyncClient(timeout=None, verify=_tls(), trust_env=False)


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost" or host.endswith(".localhost")


def safe_address(text: str) -> httpx.URL:
    """Parses an address. It must be https, unless it stays on this machine."""
    with suppress(httpx.InvalidURL, ValueError):
        url = httpx.URL(text)
        is_private = url.scheme == "https" or (url.scheme == "http" and _is_loopback(url.host))
        if is_private and url.host and (url.port or 0) < 2**16 and " " not in text:
            return url
    message = _("`{address}` is not an https address. Plain http is accepted for loopback only.")
    raise LtiError(message, address=text.partition("?")[0])


def _named(url: httpx.URL) -> httpx.URL:
    """Without the parts that may hold a secret."""
    return url.copy_with(query=None, userinfo=b"")


async def exchange(
    client: httpx.AsyncClient, method: str, address: str | httpx.URL, **options: Any
) -> httpx.Response:
    """The platform's whole answer, whatever its status."""
    url, body = safe_address(str(address)), b""
    request = client.build_request(method, url, **options)
    request.headers["Accept-Encoding"] = "identity"  # a packed body has no bound
    try:
        async with asyncio.timeout(_SECONDS):
            answer = await client.send(request, stream=True, follow_redirects=False)
            try:
                async for chunk in answer.aiter_raw():
                    if len(body := body + chunk) > _MOST_BYTES:
                        message = _("The answer from `{address}` is too large.")
                        raise LtiError(message, 502, address=_named(url))
            finally:
                await answer.aclose()
    except (httpx.HTTPError, OSError) as error:
        message = _("The grader's server cannot reach `{address}`: {cause}")
        cause = f"{type(error).__name__} {error if isinstance(error, httpx.ConnectError) else ''}"
        raise LtiError(message, 502, address=_named(url), cause=cause.strip()) from None
    answer.headers.pop("content-encoding", None)
    return httpx.Response(answer.status_code, headers=answer.headers, content=body, request=request)


def parsed(answer: httpx.Response, shape: type[_Shape]) -> _Shape:
    """The JSON of a successful answer."""
    address = _named(answer.url)
    if not answer.is_success:
        message = _("`{address}` answered with the status {code}.")
        raise LtiError(message, 502, address=address, code=answer.status_code)
    try:
        return TypeAdapter(shape).validate_json(answer.content)
    except ValidationError as error:
        message = _("The answer from `{address}` is not what LTI 1.3 describes: {fault}")
        raise LtiError(message, 502, address=address, fault=first_fault(error)) from None


def reason(answer: httpx.Response, secret: str) -> str:
    """The platform's own words for a refusal, without the secret that the request carried."""
    words = answer.text
    try:
        words = json.dumps(json.loads(words), ensure_ascii=False)  # undoes its \u escapes
    except (ValueError, RecursionError):
        if "html" in answer.headers.get("content-type", ""):
            words = Markup(words[:_MOST_MARKUP]).striptags()
    words = words.replace(secret, "…") if secret else words
    return one_line(words.strip()[:_MOST_QUOTED])


def first_fault(error: ValidationError) -> str:
    """The field that is wrong and how, without its value."""
    first = error.errors()[0]
    field = ".".join(str(part).rpartition("/")[2] for part in first["loc"])
    return f"{field}: {first['msg']}" if field else first["msg"]
