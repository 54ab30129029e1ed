"""Deep Linking: a teacher picks an exercise and its rules, and the platform places the link."""

import math
import secrets
import time
import zoneinfo
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from typing import Any, NamedTuple

import sqlalchemy as sa
from itsdangerous import BadData, URLSafeTimedSerializer

from grader.i18n import _, localised
from grader.report import total
from grader.server.catalogue import Catalogue
from grader.server.lti import keys, link_rules, messages, platforms
from grader.server.lti.handshake import Verified
from grader.server.lti.messages import CANVAS, CLAIM, DEEP_LINKING_CLAIM, VERSION, Role
from grader.server.lti.outgoing import Refused, safe_address
from grader.server.store.database import Database
from grader.server.store.schema import placements

_PICK_SECONDS = 2 * 3600
_SALT = "pick"
_HIGHEST_MAXIMUM = 100  # that Moodle's form takes by default. It must be whole, too.


class Asked(NamedTuple):
    """What the answer needs from the platform's request."""

    platform_id: str
    deployment: str
    return_url: str
    echo: dict[str, Any]
    class_id: str = ""
    is_canvas: bool = False  # its assignments have dates of their own, and do not take ours


@cache
def time_zones() -> list[str]:
    """The zones in which a teacher may give a deadline."""
    return ["UTC", *sorted(name for name in zoneinfo.available_timezones() if "/" in name)]


class PastDeadline(Refused):
    """The teacher is asked once whether the date is meant."""


def form_for(exercise: object, max_attempts: int | None, due: float | None) -> dict[str, str]:
    """The page's fields for a link that exists. The deadline is in UTC."""
    utc = due and datetime.fromtimestamp(due, UTC).strftime("%Y-%m-%dT%H:%M")
    fields = {"exercise": exercise, "max_attempts": max_attempts, "due": utc}
    return {name: str(value) for name, value in fields.items() if value}


class Picker:
    """Carries a request through the page in a signed key, and answers it."""

    def __init__(
        self, database: Database, catalogue: Catalogue, signer: URLSafeTimedSerializer
    ) -> None:
        self._database = database
        self._catalogue = catalogue
        self._signer = signer

    def begin(self, verified: Verified) -> dict[str, str]:
        """The page's query: its key, and the link's present choice if the platform tells it."""
        platform, launch, claims = verified
        if launch.role is not Role.STAFF:
            raise Refused(_("Only the course's teachers and assistants can pick an exercise."), 403)
        if not launch.pick or "ltiResourceLink" not in launch.pick.accept_types:
            raise Refused(_("The platform's `deep_linking_settings` accept no LTI link here."))
        safe_address(return_url := launch.pick.deep_link_return_url)
        settings = claims[DEEP_LINKING_CLAIM + "deep_linking_settings"]
        echo = {DEEP_LINKING_CLAIM + "data": settings["data"]} if "data" in settings else {}
        class_id = messages.class_id(platform.id, launch, launch.link.id if launch.link else "")
        is_canvas = launch.product.family == CANVAS
        asked = Asked(platform.id, launch.deployment, return_url, echo, class_id, is_canvas)
        query = {"key": self._signer.dumps(asked, _SALT)}
        with suppress(Refused):  # a malformed rule is mended by picking anew
            query |= form_for(launch.custom.get("exercise"), *link_rules.rules_in(launch.custom))
        return query

    def links(self, asked: Asked) -> list[sa.Row[*tuple[Any, ...]]]:
        """The course's links. Neither Moodle nor Canvas tells which of them is being changed."""
        query = placements.select().filter_by(class_id=asked.class_id, replaced_at=None)
        query = query.where(placements.c.link != "").order_by(placements.c.number)
        with self._database.transaction() as db:
            return [*db.execute(query)]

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
            DEEP_LINKING_CLAIM + "content_items": [self._item(asked, form, launch_url)],
        }
        return keys.sign(self._database, claims | asked.echo)

    def _item(self, asked: Asked, form: Mapping[str, str], launch_url: str) -> dict[str, Any]:
        exercise = link_rules.exercise_in(form, self._catalogue)
        due = _with_zone(form.get("due", ""), form.get("zone", "UTC"))
        rules = link_rules.rules_in({**form, "due": due})
        if rules.is_late(time.time()) and form.get("warned_of") != form["due"]:
            message = _(
                "This deadline has passed, so no work would earn a score. Change it, or press "
                "the button again to keep it."
            )
            raise PastDeadline(message)
        chosen = {"exercise": exercise.id, "max_attempts": rules.max_attempts, "due": due}
        chosen |= link_rules.DATE_VARIABLES
        title, points = localised(exercise.title), total(each.points for each in exercise.checks)
        maximum = (points if asked.is_canvas else min(math.ceil(points), _HIGHEST_MAXIMUM)) or 1
        return {
            "type": "ltiResourceLink",
            "title": title,
            "url": launch_url,
            "custom": {name: str(value) for name, value in chosen.items() if value},
            "lineItem": {"scoreMaximum": maximum, "label": title, "resourceId": exercise.id},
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
