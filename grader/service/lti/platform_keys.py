"""Checks a platform's signature, with a cached copy of the keys that it publishes."""

import asyncio
import math
import time
from contextlib import suppress
from typing import Any

import jwt
from pydantic import BaseModel

from grader.i18n import _
from grader.service.lti import outgoing
from grader.service.lti.refusals import Refused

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
