"""Registers platforms, by the operator's command or by Dynamic Registration with an invitation.

They are read at each use, so a change reaches every server at once.
"""

import json
import secrets
import time
from collections.abc import Mapping
from hashlib import sha256
from typing import Any, NamedTuple

import httpx
import sqlalchemy as sa
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from grader.i18n import _
from grader.server.lti import messages, outgoing
from grader.server.lti.messages import (
    CLASS_LIST_SCOPE,
    READING_SCOPES,
    SCORE_SCOPE,
    PlatformObject,
    Product,
)
from grader.server.lti.outgoing import LtiError, safe_address
from grader.server.store.database import Database, upsert
from grader.server.store.links import add_single_use, take_single_use
from grader.server.store.outbox import new_client
from grader.server.store.schema import lti_deployments, lti_platforms

_ANY_DEPLOYMENT = "*"
INVITATION_HOURS = 72
_TOOL = "https://purl.imsglobal.org/spec/lti-tool-configuration"
_PLATFORM = "https://purl.imsglobal.org/spec/lti-platform-configuration"
_PLACEMENTS = ("assignment_selection", "link_selection")  # Canvas offers the picker only in these


class LtiPlatform(NamedTuple):
    """One registration of the grader with a course platform."""

    issuer: str
    client_id: str
    auth_url: str
    token_url: str
    jwks_url: str
    deployments: tuple[str, ...]
    token_audience: str | None = None  # what its token endpoint is called, beside its address

    @property
    def id(self) -> str:
        """The same after a removal and a new registration, so learners keep their attempts."""
        return sha256(json.dumps([self.issuer, self.client_id]).encode()).hexdigest()[:16]

    def has_deployment(self, deployment: str) -> bool:
        """Whether launches from this deployment are accepted."""
        return deployment in self.deployments or _ANY_DEPLOYMENT in self.deployments


def add(database: Database, platform: LtiPlatform) -> None:
    """Registers a platform. A known one gets the new addresses, and keeps its deployments too."""
    for address in (platform.auth_url, platform.token_url, platform.jwks_url):
        safe_address(address)
    if platform.issuer.lower().startswith("http:"):
        safe_address(platform.issuer)
    for name in (platform.issuer, platform.client_id, *platform.deployments):
        if not (name and name.isprintable() and name == name.strip() and len(name) <= 255):
            message = _("`{name}` cannot be an issuer, a client id or a deployment id.")
            raise LtiError(message, name=name)
    values = {name: value for name, value in platform._asdict().items() if value}
    del values["deployments"]
    with database.transaction() as db:
        upsert(db, lti_platforms, id=platform.id, **values)
        for deployment in platform.deployments:
            upsert(db, lti_deployments, platform=platform.id, id=deployment)


def remove(database: Database, platform_id: str) -> bool:
    """Whether there was such a platform. Its learners' attempts are kept."""
    with database.transaction() as db:
        removal = lti_platforms.delete().where(lti_platforms.c.id == platform_id)
        return bool(db.execute(removal).rowcount)


def registered(database: Database) -> dict[str, LtiPlatform]:
    """All platforms, by id."""
    query = sa.select(lti_platforms, lti_deployments.c.id.label("deployment")).join(lti_deployments)
    found: dict[str, LtiPlatform] = {}
    for row in database.rows(query.order_by(lti_platforms.c.issuer, "deployment")):
        earlier = found[row.id].deployments if row.id in found else ()
        fields = {**row._mapping, "deployments": (*earlier, row.deployment)}
        found[row.id] = LtiPlatform(*(fields[name] for name in LtiPlatform._fields))
    return found


class _Configuration(PlatformObject):
    issuer: str
    authorization_endpoint: str
    token_endpoint: str
    jwks_uri: str
    registration_endpoint: str
    authorization_server: str | None = None
    scopes_supported: list[str] = Field([SCORE_SCOPE, *READING_SCOPES, CLASS_LIST_SCOPE])
    product: Product = Field(Product(), validation_alias=_PLATFORM)


class _Deployed(PlatformObject):
    deployment_id: str | None = None


class _Registered(_Deployed):
    client_id: str
    tool: _Deployed = Field(_Deployed(), validation_alias=_TOOL)


def invite(database: Database, base_url: str) -> str:
    """An address that registers one platform, for a limited time."""
    secret = secrets.token_urlsafe(24)
    add_single_use(database, f"invitation {secret}", time.time() + INVITATION_HOURS * 3600)
    return f"{base_url}/lti/register?invite={secret}"


async def register(database: Database, query: Mapping[str, str], base_url: str) -> LtiPlatform:
    """Registers with the platform and stores it. A try that fails leaves the invitation usable."""
    invitation = f"invitation {query.get('invite', '')}"
    if not (expires_at := await run_in_threadpool(take_single_use, database, invitation)):
        message = _(
            "Registering needs an invitation that is unused and has not expired. The grader's "
            "operator makes one with `grader lti invite`."
        )
        raise LtiError(message, 403)
    try:
        platform = await _introduce(query, base_url)
        await run_in_threadpool(add, database, platform)
    except Exception:
        await run_in_threadpool(add_single_use, database, invitation, expires_at)
        raise
    return platform


async def _introduce(query: Mapping[str, str], base_url: str) -> LtiPlatform:
    address, token = query.get("openid_configuration"), query.get("registration_token", "")
    if not (address and token.isascii() and token.isprintable()):
        message = _("Paste this address into your platform's form for LTI Dynamic Registration.")
        raise LtiError(message)
    headers = {"Accept": "application/json"}
    headers |= {"Authorization": f"Bearer {token}"} if token else {}
    async with new_client() as client:
        answer = await outgoing.exchange(client, "GET", address, headers=headers)
        offer = outgoing.parsed(_accepted(answer, token), _Configuration)
        _check_issuer(offer.issuer, answer.url)
        endpoints = offer.authorization_endpoint, offer.token_endpoint, offer.jwks_uri
        for each in endpoints:  # before the platform keeps a registration that we would not
            outgoing.safe_address(each)
        tool = _description(base_url, offer)
        answer = await outgoing.exchange(
            client, "POST", offer.registration_endpoint, headers=headers, json=tool
        )
    made = outgoing.parsed(_accepted(answer, token), _Registered)
    deployment = made.tool.deployment_id or made.deployment_id
    # Canvas names one too, but makes another for each place where the tool is installed later.
    if not (deployment and offer.product.family == messages.MOODLE):
        deployment = _ANY_DEPLOYMENT
    return LtiPlatform(
        offer.issuer, made.client_id, *endpoints, (deployment,), offer.authorization_server
    )


def _accepted(answer: httpx.Response, token: str) -> httpx.Response:
    if answer.is_success:
        return answer
    message = _("The platform refused the registration, with the status {code}. {reason}")
    raise LtiError(message, 502, code=answer.status_code, reason=outgoing.reason(answer, token))


def _check_issuer(issuer: str, source: httpx.URL) -> None:
    """Otherwise one platform could register under the name of another."""
    claimed = outgoing.safe_address(issuer)
    is_same_site = (claimed.scheme, claimed.netloc) == (source.scheme, source.netloc)
    if not (is_same_site and f"{source.path}/".startswith(claimed.path.rstrip("/") + "/")):
        message = _("The issuer `{issuer}` does not match its configuration's address `{address}`.")
        raise LtiError(message, issuer=issuer, address=source.copy_with(query=None))


def _description(base_url: str, offer: _Configuration) -> dict[str, Any]:
    launch_url = f"{base_url}/lti/launch"
    picking = {
        "type": messages.PICKING,
        "target_link_uri": launch_url,
        "label": "grader",
        "placements": _PLACEMENTS,
    }
    tool = {
        "domain": httpx.URL(base_url).netloc.decode(),
        "target_link_uri": launch_url,
        "claims": ["iss", "sub", "name", "given_name", "family_name", "email"],
        "messages": [picking],
        "custom_parameters": messages.DATE_VARIABLES,
        "https://canvas.instructure.com/lti/privacy_level": "public",  # names and emails
    }
    reading = [each for each in READING_SCOPES if each in offer.scopes_supported]
    wanted = (SCORE_SCOPE, *reading[:1], CLASS_LIST_SCOPE)
    return {
        "application_type": "web",
        "grant_types": ["client_credentials", "implicit"],
        "response_types": ["id_token"],
        "initiate_login_uri": f"{base_url}/lti/login",
        "redirect_uris": [launch_url],
        "client_name": "grader",
        "jwks_uri": f"{base_url}/lti/jwks",
        "token_endpoint_auth_method": "private_key_jwt",
        "scope": " ".join(each for each in wanted if each in offer.scopes_supported),
        _TOOL: tool,
    }
