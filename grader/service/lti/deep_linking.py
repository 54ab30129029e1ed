"""Deep Linking: a teacher picks an exercise and its rules, and the platform places the link."""

import secrets
import time
import zoneinfo
from collections.abc import Mapping
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

from itsdangerous import BadData, URLSafeTimedSerializer

from grader.i18n import _, localised
from grader.service.catalogue import Catalogue
from grader.service.lti import custom, line_items, own_keys, platforms
from grader.service.lti.handshake import Verified
from grader.service.lti.messages import CLAIM, DEEP_LINKING_CLAIM, VERSION
from grader.service.lti.outgoing import safe_address
from grader.service.lti.refusals import Refused
from grader.service.platform.database import Database

_PICK_SECONDS = 2 * 3600
_SALT = "pick"


class Asked(NamedTuple):
    """What the answer needs from the platform's request."""

    platform_id: str
    deployment: str
    return_url: str
    echo: dict[str, Any]


@cache
def time_zones() -> list[str]:
    """The zones in which a teacher may give a deadline."""
    return ["UTC", *sorted(name for name in zoneinfo.available_timezones() if "/" in name)]


class Picker:
    """Carries a request through the page in a signed key, and answers it."""

    def __init__(
        self, database: Database, catalogue: Catalogue, signer: URLSafeTimedSerializer
    ) -> None:
        self._database = database
        self._catalogue = catalogue
        self._signer = signer

    def begin(self, verified: Verified) -> str:
        """The `key` parameter of the page."""
        platform, launch, claims = verified
        if not launch.is_staff:
            raise Refused(_("Only the course's teachers and assistants can pick an exercise."), 403)
        if not launch.pick or "ltiResourceLink" not in launch.pick.accept_types:
            raise Refused(_("The platform's `deep_linking_settings` accept no LTI link here."))
        safe_address(return_url := launch.pick.deep_link_return_url)
        settings = claims[DEEP_LINKING_CLAIM + "deep_linking_settings"]
        echo = {DEEP_LINKING_CLAIM + "data": settings["data"]} if "data" in settings else {}
        return self._signer.dumps(Asked(platform.id, launch.deployment, return_url, echo), _SALT)

    def asked(self, key: str) -> Asked:
        """The request that a key stands for."""
        try:
            fields, made = self._signer.loads(key, None, True, _SALT)
            is_known = fields[0] in platforms.registered(self._database)
            if is_known and time.time() - made.timestamp() < _PICK_SECONDS:
                return Asked(*fields)
        except BadData:
            pass
        raise Refused(_("This page has expired. Open it again from your course."), 401)

    def answer(self, asked: Asked, form: Mapping[str, str], launch_url: str) -> str:
        """The signed message that tells the platform what the teacher chose."""
        platform = platforms.registered(self._database)[asked.platform_id]
        claims = {
            "iss": platform.client_id,
            "aud": platform.issuer,
            "nonce": secrets.token_urlsafe(24),
            CLAIM + "deployment_id": asked.deployment,
            CLAIM + "message_type": "LtiDeepLinkingResponse",
            CLAIM + "version": VERSION,
            DEEP_LINKING_CLAIM + "content_items": [self._item(form, launch_url)],
        }
        return own_keys.sign(self._database, claims | asked.echo)

    def _item(self, form: Mapping[str, str], launch_url: str) -> dict[str, Any]:
        exercise = custom.exercise_in(form, self._catalogue)
        due = _with_zone(form.get("due", ""), form.get("zone", "UTC"))
        attempts = custom.rules_in({**form, "due": due}).max_attempts
        chosen = {"exercise": exercise.id, "max_attempts": attempts, "due": due}
        title = localised(exercise.title)
        return {
            "type": "ltiResourceLink",
            "title": title,
            "url": launch_url,
            "custom": {name: str(value) for name, value in chosen.items() if value},
            "lineItem": line_items.described(exercise, title),
        } | ({"submission": {"endDateTime": due}} if due else {})


def _with_zone(local: str, zone: str) -> str:
    """The zone's offset on that day may differ from today's."""
    if not local:
        return ""
    try:
        moment = datetime.fromisoformat(local)
    except ValueError:
        moment = None
    if not moment or zone not in time_zones():
        raise Refused(_("Give the deadline as a date and a time, and choose its time zone."))
    return moment.replace(tzinfo=moment.tzinfo or zoneinfo.ZoneInfo(zone)).isoformat()
