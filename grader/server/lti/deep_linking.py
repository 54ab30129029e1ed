"""Deep Linking: a teacher picks an exercise and its rules, and the platform places the link."""

import math
import secrets
import time
import zoneinfo
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from typing import Any, ClassVar

from grader.i18n import _, localised
from grader.model.exercise import full_points
from grader.server.lti import messages, outgoing, platforms
from grader.server.lti.messages import CANVAS, CLAIM, DEEP_LINKING_CLAIM, VERSION, Launch, Role
from grader.server.lti.outgoing import LtiError, safe_address
from grader.server.store import Store, enrolments
from grader.server.store.database import Row

_PICK_SECONDS = 2 * 3600
_HIGHEST_MAXIMUM = 100  # that Moodle's form takes by default. It must be whole, too.


@dataclass
class PickRequest:
    """What the answer needs from the platform's request. The page carries it as a signed key."""

    salt: ClassVar[str] = "lti pick"
    platform_id: str
    deployment: str
    class_id: str
    return_url: str
    echo: dict[str, Any]  # the claims that the answer must give back
    is_canvas: bool  # its assignments have dates of their own, and do not take ours
    expires_at: int


class PastDeadline(LtiError):
    """The teacher is asked once whether the date is meant."""


def begin(store: Store, launch: Launch) -> dict[str, str]:
    """The page's query: its key, and the link's present choice if the platform tells it."""
    if launch.role is not Role.STAFF:
        raise LtiError(_("Only the course's teachers and assistants can pick an exercise."), 403)
    if not launch.pick or "ltiResourceLink" not in launch.pick.accept_types:
        raise LtiError(_("The platform's `deep_linking_settings` accept no LTI link here."))
    safe_address(launch.pick.deep_link_return_url)
    sent = launch.pick_as_sent
    pick = PickRequest(
        launch.platform_id,
        launch.deployment,
        launch.class_id,
        launch.pick.deep_link_return_url,
        echo={DEEP_LINKING_CLAIM + "data": sent["data"]} if "data" in sent else {},
        is_canvas=launch.product.family == CANVAS,
        expires_at=int(time.time()) + _PICK_SECONDS,
    )
    query = {"key": store.signer.sign(pick)}
    with suppress(LtiError):  # a malformed rule is mended by picking anew
        query |= form_for(launch.custom.get("exercise"), *messages.rules_in(launch.custom))
    return query


def resume(store: Store, key: str) -> PickRequest:
    """The request that a key stands for."""
    pick = store.signer.verify(PickRequest, key)
    if not (pick and pick.platform_id in platforms.registered(store.database)):
        raise LtiError(_("This page has expired. Open it again from your course."), 401)
    return pick


def placed_links(store: Store, pick: PickRequest) -> list[Row]:
    """The course's links. Neither Moodle nor Canvas tells which of them is being changed."""
    placed = store.database.rows(enrolments.placements_of(pick.class_id))
    return [each for each in placed if each.link and not each.replaced_at]


def form_for(exercise: object, max_attempts: int | None, due: float | None) -> dict[str, str]:
    """The page's fields for a link that exists. The deadline is in UTC."""
    utc = due and datetime.fromtimestamp(due, UTC).strftime("%Y-%m-%dT%H:%M")
    fields = {"exercise": exercise, "max_attempts": max_attempts, "due": utc}
    return {name: str(value) for name, value in fields.items() if value}


@cache
def time_zones() -> list[str]:
    """The zones in which a teacher may give a deadline."""
    return ["UTC", *sorted(name for name in zoneinfo.available_timezones() if "/" in name)]


def answer(store: Store, pick: PickRequest, form: Mapping[str, str], launch_url: str) -> str:
    """The signed message that tells the platform what the teacher chose."""
    platform = platforms.registered(store.database)[pick.platform_id]
    claims = {
        "iss": platform.client_id,
        "aud": platform.issuer,
        "nonce": secrets.token_urlsafe(24),
        CLAIM + "deployment_id": pick.deployment,
        CLAIM + "message_type": "LtiDeepLinkingResponse",
        CLAIM + "version": VERSION,
        DEEP_LINKING_CLAIM + "content_items": [_item(store, pick, form, launch_url)],
    }
    return outgoing.sign(store.database, claims | pick.echo)


def _item(
    store: Store, pick: PickRequest, form: Mapping[str, str], launch_url: str
) -> dict[str, Any]:
    exercise = messages.exercise_in(form, store.catalogue)
    due = _with_zone(form.get("due", ""), form.get("zone", "UTC"))
    rules = messages.rules_in({**form, "due": due})
    if rules.is_late(time.time()) and form.get("warned_of") != form["due"]:
        message = _(
            "This deadline has passed, so no work would earn a score. Change it, or press "
            "the button again to keep it."
        )
        raise PastDeadline(message)
    chosen = {"exercise": exercise.id, "max_attempts": rules.max_attempts, "due": due}
    chosen |= messages.DATE_VARIABLES
    title, points = localised(exercise.title), full_points(exercise)
    maximum = (points if pick.is_canvas else min(math.ceil(points), _HIGHEST_MAXIMUM)) or 1
    column = {"scoreMaximum": maximum, "label": title, "resourceId": exercise.id}
    return {
        "type": "ltiResourceLink",
        "title": title,
        "url": launch_url,
        "custom": {name: str(value) for name, value in chosen.items() if value},
        "lineItem": column | {"submissionReview": {"url": launch_url}},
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
        raise LtiError(_("Give the deadline as a date and a time, and choose its time zone."))
    return moment.replace(tzinfo=moment.tzinfo or zoneinfo.ZoneInfo(zone)).isoformat()
