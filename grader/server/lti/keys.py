"""Checks a platform's signature, with a cached copy of the keys that it publishes."""

import asyncio
import json
import math
import secrets
import time
from contextlib import suppress
from functools import lru_cache
from typing import Any

import jwt
import sqlalchemy as sa
from cryptography.hazmat.primitives.asymmetric import rsa
from jwt.algorithms import RSAAlgorithm
from pydantic import BaseModel

from grader.i18n import _
from grader.server.lti import outgoing
from grader.server.lti.outgoing import Refused
from grader.server.store.database import Database
from grader.server.store.schema import lti_keys

# MERGED: The key with which the grader signs its messages. All servers read it from the database.

RETIRED_DAYS = 7  # for which a replaced key is still published
_MESSAGE_SECONDS = 300
_key = lti_keys.c
_loaded = lru_cache(1)(jwt.PyJWK.from_json)  # checking a private key is slow


def _new_key() -> dict[str, str]:
    key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
    about = {"kid": secrets.token_hex(8), "alg": "RS256", "use": "sig"}
    public = RSAAlgorithm.to_jwk(key.public_key(), as_dict=True)
    return {
        "public": json.dumps({name: public[name] for name in ("kty", "n", "e")} | about),
        "private": json.dumps(RSAAlgorithm.to_jwk(key, as_dict=True) | about),
    }


def _published(database: Database) -> list[sa.Row[str, str]]:
    """The newest first. The first key is made when it is needed."""
    is_published = _key.published_until.is_(None) | (_key.published_until > time.time())
    query = sa.select(_key.public, _key.private).where(is_published).order_by(_key.number.desc())
    with database.transaction() as db:
        if rows := db.execute(query).all():
            return list(rows)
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


def rotate(database: Database, revoke: bool) -> None:
    """Signs with a new key from now on. With `revoke`, the old ones are withdrawn at once."""
    new, until = _new_key(), 0 if revoke else time.time() + RETIRED_DAYS * 86400
    retiring = lti_keys.update().values(private=None, published_until=until)
    with database.transaction() as db:
        db.execute(retiring if revoke else retiring.where(_key.published_until.is_(None)))
        last = db.scalar(sa.select(sa.func.max(_key.number))) or 0
        db.execute(lti_keys.insert().values(number=last + 1, **new))


_KEPT_SECONDS = 600  # so a key that the platform withdraws stops working
_GAP_SECONDS = 2  # between fetches, however many forged launches arrive


class _KeySet(BaseModel):
    keys: list[dict[str, Any]]


class PlatformKeys:
    """The keys at one address."""

    def __init__(self, address: str) -> None:
        self._address = address
        self._keys: list[jwt.PyJWK] = []
        self._fetched_at = self._tried_at = -math.inf
        self._failure: Refused | None = None
        self._fetching = asyncio.Lock()

    async def verify(self, token: str) -> None:
        """Refuses a token that none of the keys has signed. Its claims are not looked at."""
        arrived = time.monotonic()
        if arrived - self._fetched_at < _KEPT_SECONDS and self._signed(token):
            return
        # The platform may have a new key. Waiting, not refusing, keeps forgers from blocking it.
        async with self._fetching:
            if self._tried_at < arrived and not (
                self._fetched_at > arrived - _KEPT_SECONDS and self._signed(token)
            ):
                await asyncio.sleep(max(0, self._tried_at + _GAP_SECONDS - time.monotonic()))
                await self._fetch()
        if time.monotonic() - self._fetched_at < _KEPT_SECONDS and self._signed(token):
            return
        if self._failure:
            raise Refused("{cause}", 502, cause=self._failure)
        message = _("The launch's signature matches none of the platform's keys at `{address}`.")
        raise Refused(message, 401, address=self._address)

    def _signed(self, token: str) -> bool:
        wanted = jwt.get_unverified_header(token).get("kid")
        for key in self._keys:
            if wanted in (None, key.key_id):
                with suppress(jwt.PyJWTError):
                    return bool(jwt.PyJWS().decode_complete(token, key.key, ["RS256"]))
        return False

    async def _fetch(self) -> None:
        self._tried_at = time.monotonic()
        try:
            async with outgoing.new_client() as client:
                answer = await outgoing.exchange(client, "GET", self._address)
            published = outgoing.parsed(answer, _KeySet).keys
        except Refused as failure:
            self._failure = failure
            return
        self._keys, self._fetched_at, self._failure = [], self._tried_at, None
        for each in published:
            with suppress(jwt.PyJWTError, ValueError, TypeError):  # a key of another kind
                self._keys.append(jwt.PyJWK(each, "RS256"))
