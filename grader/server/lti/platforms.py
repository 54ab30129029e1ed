"""The registered platforms. They are read at each use, so a change reaches every server at once."""

import json
from hashlib import sha256
from typing import NamedTuple

import sqlalchemy as sa

from grader.i18n import _
from grader.server.lti.outgoing import LtiError, safe_address
from grader.server.store.database import Database, upsert
from grader.server.store.schema import lti_deployments, lti_platforms

PREFIX = "lti:"  # of the names of learners, classes and destinations
ANY_DEPLOYMENT = "*"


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
        return deployment in self.deployments or ANY_DEPLOYMENT in self.deployments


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
