"""What the grader sends to a platform: signed with its key, and only to safe addresses.

Requests follow no redirects, and are bounded in time and size. All servers read the key from the
database.
"""

import asyncio
import ipaddress
import json
import secrets
import time
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated, Any, TypeVar
from weakref import WeakKeyDictionary

import httpx
import jwt
import sqlalchemy as sa
from cryptography.hazmat.primitives.asymmetric import rsa
from jwt.algorithms import RSAAlgorithm
from markupsafe import Markup
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from grader.errors import GraderError
from grader.escaping import one_line
from grader.i18n import _
from grader.server.store.database import Database, Row
from grader.server.store.outbox import Undeliverable
from grader.server.store.schema import lti_keys

if TYPE_CHECKING:
    from grader.server.lti.platforms import LtiPlatform


_SECONDS = 10
_MOST_BYTES = 1_000_000
_MOST_MARKUP = 50_000  # characters of an error page that are read
_MOST_QUOTED = 500
_Shape = TypeVar("_Shape")
_USABLE_SHARE = 0.9  # of a token's life
RETIRED_DAYS = 7  # for which a replaced key is still published
_MESSAGE_SECONDS = 300
_key = lti_keys.c
_loaded = lru_cache(1)(jwt.PyJWK.from_json)  # checking a private key is slow


class LtiError(GraderError):
    """An exchange with a platform cannot go on.

    The text tells an administrator what to mend, and holds no token or person's name.
    """

    def __init__(self, message: str, status: int = 400, **values: object) -> None:
        """Fills the message's fields with `values`, which are other people's text."""
        quoted = {name: one_line(str(value)[:_MOST_QUOTED]) for name, value in values.items()}
        super().__init__(message.format(**quoted))
        self.status = status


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


class _Grant(BaseModel):
    access_token: Annotated[str, Field(pattern=r"^[!-~]+$")]
    expires_in: float = 3600


def _require_success(answer: httpx.Response, what: str, secret: str) -> None:
    """The platform's own words may name a person. The log keeps only the first line."""
    if not answer.is_success:
        words = reason(answer, secret)
        cause = f"The platform answered {answer.status_code} to the request for {what}.\n{words}"
        raise Undeliverable(cause.strip(), answer)


class Services:
    """One platform's services. Each access token is kept until it is nearly spent."""

    def __init__(self, database: Database, platform: "LtiPlatform") -> None:
        self._database = database
        self._platform = platform
        self._tokens: dict[str, tuple[str, float]] = {}
        # Each batch of messages has a client and an event loop of its own.
        self._asking = WeakKeyDictionary[httpx.AsyncClient, asyncio.Lock]()

    async def call(
        self, client: httpx.AsyncClient, scope: str, what: str, request: httpx.Request
    ) -> httpx.Response:
        """The successful answer to a request. A token that is turned down is renewed once."""
        token = None
        for _try in range(2):
            token = await self._token(client, scope, refused=token)
            headers = {**request.headers, "authorization": f"Bearer {token}"}
            answer = await exchange(
                client, request.method, request.url, headers=headers, content=request.content
            )
            if answer.status_code != 401:
                break
        _require_success(answer, what, str(token))
        return answer

    async def _token(self, client: httpx.AsyncClient, scope: str, refused: str | None) -> str:
        async with self._asking.setdefault(client, asyncio.Lock()):
            token, good_until = self._tokens.get(scope, ("", 0))
            if token == refused or time.time() >= good_until:
                grant = await self._ask(client, scope)
                token = grant.access_token
                self._tokens[scope] = token, time.time() + _USABLE_SHARE * grant.expires_in
            return token

    async def _ask(self, client: httpx.AsyncClient, scope: str) -> _Grant:
        platform = self._platform
        audience: str | list[str | None] = platform.token_url
        if platform.token_audience not in (None, audience):
            audience = [platform.token_audience, platform.token_url]
        claims = {"iss": platform.client_id, "sub": platform.client_id, "aud": audience}
        claims["jti"] = secrets.token_urlsafe(24)
        assertion = await asyncio.to_thread(sign, self._database, claims)
        form = {
            "grant_type": "client_credentials",
            "client_assertion_type": "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
            "client_assertion": assertion,
            "scope": scope,
        }
        answer = await exchange(client, "POST", platform.token_url, data=form)
        _require_success(answer, "an access token", assertion)
        return parsed(answer, _Grant)


def _new_key() -> dict[str, str]:
    key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
    about = {"kid": secrets.token_hex(8), "alg": "RS256", "use": "sig"}
    public = RSAAlgorithm.to_jwk(key.public_key(), as_dict=True)
    return {
        "public": json.dumps({name: public[name] for name in ("kty", "n", "e")} | about),
        "private": json.dumps(RSAAlgorithm.to_jwk(key, as_dict=True) | about),
    }


def _published(database: Database) -> list[Row]:
    """The newest first. The first key is made when it is needed."""
    is_published = _key.published_until.is_(None) | (_key.published_until > time.time())
    query = sa.select(_key.public, _key.private).where(is_published).order_by(_key.number.desc())
    if rows := database.rows(query):
        return rows
    first = _new_key()
    with suppress(sa.exc.IntegrityError), database.transaction() as db:  # another server was first
        db.execute(lti_keys.insert().values(number=1, **first))
    return _published(database)


def key_set(database: Database) -> dict[str, Any]:
    """The public keys, as a JSON Web Key Set."""
    return {"keys": [json.loads(row.public) for row in _published(database)]}


def sign(database: Database, claims: dict[str, Any]) -> str:
    """A short-lived token with these claims."""
    key, now = _loaded(_published(database)[0].private), int(time.time())
    times = {"iat": now, "exp": now + _MESSAGE_SECONDS}
    return jwt.encode(claims | times, key.key, "RS256", {"kid": key.key_id})


def rotate_key(database: Database, revoke: bool) -> None:
    """Signs with a new key from now on. With `revoke`, the old ones are withdrawn at once."""
    new, until = _new_key(), 0 if revoke else time.time() + RETIRED_DAYS * 86400
    retiring = lti_keys.update().values(private=None, published_until=until)
    with database.transaction() as db:
        db.execute(retiring if revoke else retiring.where(_key.published_until.is_(None)))
        last = db.scalar(sa.select(sa.func.max(_key.number))) or 0
        db.execute(lti_keys.insert().values(number=last + 1, **new))
