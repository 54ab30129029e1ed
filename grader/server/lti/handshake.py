"""The OpenID Connect login that starts a launch, and every check of the launch that ends it."""

import asyncio
import math
import secrets
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar

import httpx
import jwt
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, ValidationError

from grader.i18n import _
from grader.server.lti import messages, outgoing, platforms
from grader.server.lti.messages import Launch
from grader.server.lti.outgoing import LtiError, first_fault
from grader.server.lti.platforms import LtiPlatform
from grader.server.store import Store
from grader.server.store.database import Database
from grader.server.store.links import add_single_use
from grader.server.store.outbox import new_client

_LOGIN_SECONDS = 600
_LEEWAY_SECONDS = 60  # for clocks that differ
_KEYS_KEPT_SECONDS = 600  # so a key that the platform withdraws stops working
_FETCH_GAP_SECONDS = 2  # between fetches of keys, however many forged launches arrive


@dataclass
class LoginState:
    """It is signed and not stored, so only a genuine launch writes to the database."""

    salt: ClassVar[str] = "lti login"
    platform_id: str
    nonce: str
    expires_at: int


def login(store: Store, fields: Mapping[str, str], launch_url: str) -> str:
    """The address on the platform to which the browser goes next."""
    if not (fields.get("iss") and fields.get("login_hint")):
        raise LtiError(_("A login needs `iss` and `login_hint`. Open this from your course."))
    platform = _platform_for(store.database, fields)
    state = LoginState(platform.id, secrets.token_urlsafe(24), int(time.time()) + _LOGIN_SECONDS)
    query = {
        "scope": "openid",
        "response_type": "id_token",
        "response_mode": "form_post",
        "prompt": "none",
        "client_id": platform.client_id,
        "redirect_uri": launch_url,
        "state": store.signer.sign(state),
        "nonce": state.nonce,
    }
    query |= {key: fields[key] for key in ("login_hint", "lti_message_hint") if key in fields}
    try:
        return str(httpx.URL(platform.auth_url).copy_merge_params(query))
    except httpx.InvalidURL:
        raise LtiError(_("The login's hints are too long.")) from None


def _platform_for(database: Database, fields: Mapping[str, str]) -> LtiPlatform:
    issuer, client_id = fields["iss"], fields.get("client_id")
    found = [
        each
        for each in platforms.registered(database).values()
        if each.issuer == issuer and each.client_id == (client_id or each.client_id)
    ]
    if not found:
        message = _(
            "No platform is registered with the issuer `{issuer}` and the client id "
            "`{client_id}`. The grader's operator can compare them with `grader lti list`."
        )
        raise LtiError(message, issuer=issuer, client_id=client_id or "?")
    if len(found) > 1:
        deployment = fields.get("lti_deployment_id", "")
        found = [each for each in found if each.has_deployment(deployment)]
    if len(found) != 1:
        message = _("`{issuer}` is registered more than once, so its login needs `client_id`.")
        raise LtiError(message, issuer=issuer)
    return found[0]


async def verify(store: Store, fields: Mapping[str, str]) -> Launch:
    """Checks a launch, and spends its nonce."""
    if error := fields.get("error"):
        message = _("The platform refused the login: {error} {description}")
        raise LtiError(message, error=error, description=fields.get("error_description", ""))
    if not (token := fields.get("id_token")):
        raise LtiError(_("This is not an LTI 1.3 launch. Open the exercise from your course."))
    state = store.signer.verify(LoginState, fields.get("state", ""))
    registered = await run_in_threadpool(platforms.registered, store.database) if state else {}
    if not (state and (platform := registered.get(state.platform_id))):
        message = _("The launch's state is unknown or old. Open it again from your course.")
        raise LtiError(message, 401)
    try:
        if jwt.get_unverified_header(token).get("alg") != "RS256":
            raise LtiError(_("The launch's signature must be made with RS256."), 401)
        await _keys_at(platform.jwks_url).verify(token)
        claims = _checked_claims(token, platform)
    except jwt.PyJWTError as fault:
        raise LtiError(_("The launch's token is not valid: {fault}"), 401, fault=fault) from None
    if claims.get("nonce") != state.nonce:
        raise LtiError(_("The launch's nonce is not the one that its login was given."), 401)
    launch = _checked_message(claims, platform)
    use, kept_until = f"nonce {state.nonce}", state.expires_at + _LOGIN_SECONDS  # past its state
    if not await run_in_threadpool(add_single_use, store.database, use, kept_until):
        message = _("This launch was already used. Open the exercise again from your course.")
        raise LtiError(message, 401)
    return launch


def _checked_claims(token: str, platform: LtiPlatform) -> dict[str, Any]:
    """The claims of a token whose signature is right, if it is fresh and meant for us."""
    try:
        claims = jwt.decode(
            token,
            leeway=_LEEWAY_SECONDS,
            options={
                "verify_signature": False,
                "verify_exp": True,
                "verify_iat": True,
                "verify_nbf": True,
                "require": ["iss", "aud", "exp", "iat"],
            },
        )
    except (jwt.ExpiredSignatureError, jwt.ImmatureSignatureError):
        message = _(
            "The launch has expired, or is dated in the future. Open it again from your course. "
            "If this repeats, compare the clocks of the platform and the grader's server."
        )
        raise LtiError(message, 401) from None
    if claims["iss"] != platform.issuer:
        message = _("The launch's issuer is `{given}`, but `{wanted}` is registered.")
        raise LtiError(message, 401, given=claims["iss"], wanted=platform.issuer)
    audience = claims["aud"] if isinstance(claims["aud"], list) else [claims["aud"]]
    party = claims.get("azp") or (audience[0] if len(audience) == 1 else None)
    if platform.client_id not in audience or party != platform.client_id:
        message = _("The launch's audience (`aud` and `azp`) is not the client id `{wanted}`.")
        raise LtiError(message, 401, wanted=platform.client_id)
    return claims


def _checked_message(claims: dict[str, Any], platform: LtiPlatform) -> Launch:
    try:
        launch = Launch.model_validate(claims | {"platform_id": platform.id})
    except ValidationError as error:
        message = _("A claim of the launch is missing or malformed: {fault}")
        raise LtiError(message, fault=first_fault(error)) from None
    if not platform.has_deployment(launch.deployment):
        message = _(
            "The deployment `{deployment}` is not registered. The grader's operator can add it "
            "with `grader lti add`."
        )
        raise LtiError(message, 401, deployment=launch.deployment)
    if launch.version != messages.VERSION:
        raise LtiError(_("The launch's LTI version is `{given}`, not 1.3.0."), given=launch.version)
    if launch.message_type not in (messages.OPENING, messages.PICKING, messages.REVIEWING):
        message = _("The grader does not take the message type `{given}`.")
        raise LtiError(message, given=launch.message_type)
    return launch


class _KeySet(BaseModel):
    keys: list[dict[str, Any]]


class PlatformKeys:
    """A cached copy of the keys that a platform publishes at one address."""

    def __init__(self, address: str) -> None:
        self._address = address
        self._keys: list[jwt.PyJWK] = []
        self._fetched_at = self._tried_at = -math.inf
        self._failure: LtiError | None = None
        self._fetching = asyncio.Lock()

    async def verify(self, token: str) -> None:
        """Refuses a token that none of the keys has signed. Its claims are not looked at."""
        arrived = time.monotonic()
        if self._signed(token):
            return
        # The platform may have a new key. Waiting, not refusing, keeps forgers from blocking it.
        async with self._fetching:
            if self._tried_at < arrived and not self._signed(token):
                await asyncio.sleep(max(0, self._tried_at + _FETCH_GAP_SECONDS - time.monotonic()))
                await self._fetch()
        if self._signed(token):
            return
        if self._failure:
            raise LtiError("{cause}", 502, cause=self._failure)
        message = _("The launch's signature matches none of the platform's keys at `{address}`.")
        raise LtiError(message, 401, address=self._address)

    def _signed(self, token: str) -> bool:
        if time.monotonic() - self._fetched_at >= _KEYS_KEPT_SECONDS:
            return False
        wanted = jwt.get_unverified_header(token).get("kid")
        for key in self._keys:
            if wanted in (None, key.key_id):
                with suppress(jwt.PyJWTError):
                    return bool(jwt.PyJWS().decode_complete(token, key.key, ["RS256"]))
        return False

    async def _fetch(self) -> None:
        self._tried_at = time.monotonic()
        try:
            async with new_client() as client:
                answer = await outgoing.exchange(client, "GET", self._address)
            published = outgoing.parsed(answer, _KeySet).keys
        except LtiError as failure:
            self._failure = failure
            return
        self._keys, self._fetched_at, self._failure = [], self._tried_at, None
        for each in published:
            with suppress(jwt.PyJWTError, ValueError, TypeError):  # a key of another kind
                self._keys.append(jwt.PyJWK(each, "RS256"))


_keys_at = cache(PlatformKeys)
