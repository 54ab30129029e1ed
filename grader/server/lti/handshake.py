"""The OpenID Connect login that starts a launch, and every check of the launch that ends it."""

import secrets
import time
from collections.abc import Mapping
from functools import cache
from hashlib import sha256
from typing import Any, NamedTuple

import httpx
import jwt
import sqlalchemy as sa
from fastapi.concurrency import run_in_threadpool
from itsdangerous import BadData, URLSafeTimedSerializer
from pydantic import ValidationError

from grader.i18n import _
from grader.server.lti import messages, platforms
from grader.server.lti.keys import PlatformKeys
from grader.server.lti.messages import Launch
from grader.server.lti.outgoing import Refused, first_fault
from grader.server.lti.platforms import Platform
from grader.server.store.database import Database
from grader.server.store.schema import lti_tickets

# MERGED: Things that may happen only once, whichever server is asked. Each is a row until it
# expires.

_ticket = lti_tickets.c


def _digest(name: str) -> str:
    return sha256(name.encode(errors="replace")).hexdigest()


def put(database: Database, name: str, expires_at: float) -> bool:
    """Stores a ticket, unless it is there already. Returns whether it did."""
    with database.transaction() as db:
        expired = sa.select(_ticket.digest).where(_ticket.expires_at < time.time())
        unlocked = expired.with_for_update(skip_locked=True)
        db.execute(lti_tickets.delete().where(_ticket.digest.in_(unlocked)))
    try:
        with database.transaction() as db:
            db.execute(lti_tickets.insert().values(digest=_digest(name), expires_at=expires_at))
    except sa.exc.IntegrityError:
        return False
    return True


def take(database: Database, name: str) -> float | None:
    """Removes a ticket, and returns when it would have expired. None if there is none."""
    is_it = (_ticket.digest == _digest(name)) & (_ticket.expires_at > time.time())
    with database.transaction() as db:
        taken = db.execute(lti_tickets.delete().where(is_it).returning(_ticket.expires_at)).first()
    return taken.expires_at if taken else None


_LOGIN_SECONDS = 600
_LEEWAY_SECONDS = 60  # for clocks that differ
_SALT = "login"


class Verified(NamedTuple):
    """A launch that has passed every check."""

    platform: Platform
    launch: Launch
    claims: dict[str, Any]


class Handshake:
    """The state is signed and not stored, so only a genuine launch writes to the database."""

    def __init__(self, database: Database, signer: URLSafeTimedSerializer) -> None:
        self._database = database
        self._signer = signer
        self._keys_at = cache(PlatformKeys)

    def login(self, fields: Mapping[str, str], launch_url: str) -> str:
        """The address on the platform to which the browser goes next."""
        if not (fields.get("iss") and fields.get("login_hint")):
            raise Refused(_("A login needs `iss` and `login_hint`. Open this from your course."))
        platform, nonce = self._platform_for(fields), secrets.token_urlsafe(24)
        query = {
            "scope": "openid",
            "response_type": "id_token",
            "response_mode": "form_post",
            "prompt": "none",
            "client_id": platform.client_id,
            "redirect_uri": launch_url,
            "state": self._signer.dumps([platform.id, nonce], _SALT),
            "nonce": nonce,
        }
        query |= {key: fields[key] for key in ("login_hint", "lti_message_hint") if key in fields}
        try:
            return str(httpx.URL(platform.auth_url).copy_merge_params(query))
        except httpx.InvalidURL:
            raise Refused(_("The login's hints are too long.")) from None

    def _platform_for(self, fields: Mapping[str, str]) -> Platform:
        issuer, client_id = fields["iss"], fields.get("client_id")
        found = [
            each
            for each in platforms.registered(self._database).values()
            if each.issuer == issuer and each.client_id == (client_id or each.client_id)
        ]
        if not found:
            message = _(
                "No platform is registered with the issuer `{issuer}` and the client id "
                "`{client_id}`. The grader's operator can compare them with `grader lti list`."
            )
            raise Refused(message, issuer=issuer, client_id=client_id or "?")
        if len(found) > 1:
            deployment = fields.get("lti_deployment_id", "")
            found = [each for each in found if each.has_deployment(deployment)]
        if len(found) != 1:
            message = _("`{issuer}` is registered more than once, so its login needs `client_id`.")
            raise Refused(message, issuer=issuer)
        return found[0]

    async def verify(self, fields: Mapping[str, str]) -> Verified:
        """Checks a launch, and spends its nonce."""
        if error := fields.get("error"):
            message = _("The platform refused the login: {error} {description}")
            raise Refused(message, error=error, description=fields.get("error_description", ""))
        if not (token := fields.get("id_token")):
            raise Refused(_("This is not an LTI 1.3 launch. Open the exercise from your course."))
        platform, nonce = await run_in_threadpool(self._read_state, fields.get("state", ""))
        try:
            if jwt.get_unverified_header(token).get("alg") != "RS256":
                raise Refused(_("The launch's signature must be made with RS256."), 401)
            await self._keys_at(platform.jwks_url).verify(token)
            claims = _checked_claims(token, platform)
        except jwt.PyJWTError as fault:
            raise Refused(_("The launch's token is not valid: {fault}"), 401, fault=fault) from None
        if claims.get("nonce") != nonce:
            raise Refused(_("The launch's nonce is not the one that its login was given."), 401)
        launch = _checked_message(claims, platform)
        kept_until = time.time() + 2 * _LOGIN_SECONDS  # longer than its state is accepted
        if not await run_in_threadpool(put, self._database, f"nonce {nonce}", kept_until):
            message = _("This launch was already used. Open the exercise again from your course.")
            raise Refused(message, 401)
        return Verified(platform, launch, claims)

    def _read_state(self, state: str) -> tuple[Platform, str]:
        try:
            # The library's own check of age fails if the login's server has a faster clock.
            (platform_id, nonce), made = self._signer.loads(state, None, True, _SALT)
            if time.time() - made.timestamp() < _LOGIN_SECONDS:
                return platforms.registered(self._database)[platform_id], nonce
        except (BadData, KeyError):
            pass
        message = _("The launch's state is unknown or old. Open it again from your course.")
        raise Refused(message, 401)


def _checked_claims(token: str, platform: Platform) -> dict[str, Any]:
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
        raise Refused(message, 401) from None
    if claims["iss"] != platform.issuer:
        message = _("The launch's issuer is `{given}`, but `{wanted}` is registered.")
        raise Refused(message, 401, given=claims["iss"], wanted=platform.issuer)
    audience = claims["aud"] if isinstance(claims["aud"], list) else [claims["aud"]]
    party = claims.get("azp") or (audience[0] if len(audience) == 1 else None)
    if platform.client_id not in audience or party != platform.client_id:
        message = _("The launch's audience (`aud` and `azp`) is not the client id `{wanted}`.")
        raise Refused(message, 401, wanted=platform.client_id)
    return claims


def _checked_message(claims: dict[str, Any], platform: Platform) -> Launch:
    try:
        launch = Launch.model_validate(claims)
    except ValidationError as error:
        message = _("A claim of the launch is missing or malformed: {fault}")
        raise Refused(message, fault=first_fault(error)) from None
    if not platform.has_deployment(launch.deployment):
        message = _(
            "The deployment `{deployment}` is not registered. The grader's operator can add it "
            "with `grader lti add`."
        )
        raise Refused(message, 401, deployment=launch.deployment)
    if launch.version != messages.VERSION:
        raise Refused(_("The launch's LTI version is `{given}`, not 1.3.0."), given=launch.version)
    if launch.message_type not in (messages.OPENING, messages.PICKING):
        message = _("The grader does not take the message type `{given}`.")
        raise Refused(message, given=launch.message_type)
    return launch
