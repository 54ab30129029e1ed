"""Finds or makes a link's line item, which is its column in the platform's gradebook."""

import time
from typing import Any

import httpx

from grader.model.homework import Assignment
from grader.report import total
from grader.service.lti import outgoing, tickets
from grader.service.lti.access import LINE_ITEM_SCOPE, Access
from grader.service.lti.messages import Part
from grader.service.platform.database import Database
from grader.service.platform.delivery import Undeliverable

_MEDIA_TYPE = "application/vnd.ims.lis.v2.lineitem{}+json"
_MAKING_SECONDS = 30  # longer than a delivery can take


class _LineItem(Part):
    id: str
    resourceLinkId: str | None = None
    resourceId: str | None = None


def described(exercise: Assignment, label: str) -> dict[str, Any]:
    """An exercise's line item. Its maximum must be positive, even if the exercise has no points."""
    most = total(check.points for check in exercise.checks)
    return {"scoreMaximum": most or 1, "label": label, "resourceId": exercise.id}


async def find(
    access: Access, client: httpx.AsyncClient, scope: str, container: str, wanted: dict[str, Any]
) -> str | None:
    """The address of the line item that the platform has for this link."""
    link = wanted["resourceLinkId"]
    url = outgoing.safe_address(container).copy_merge_params({"resource_link_id": link})
    request = httpx.Request("GET", url, headers={"Accept": _MEDIA_TYPE.format("container")})
    answer = await access.call(client, scope, "the gradebook's columns", request)
    ours = [e for e in outgoing.parsed(answer, list[_LineItem]) if e.resourceLinkId == link]
    best = max(ours, key=lambda each: each.resourceId == wanted["resourceId"], default=None)
    return best.id if best else None


async def make(
    access: Access,
    client: httpx.AsyncClient,
    database: Database,
    container: str,
    wanted: dict[str, Any],
) -> str:
    """The address of a new line item. Of scores that are sent at once, only one may make it."""
    ticket = f"line item {container} {wanted['resourceLinkId']}"
    if not tickets.put(database, ticket, time.time() + _MAKING_SECONDS):
        raise Undeliverable("The link's column in the gradebook is still being made.")
    headers = dict.fromkeys(("Content-Type", "Accept"), _MEDIA_TYPE.format(""))
    request = httpx.Request("POST", container, headers=headers, json=wanted)
    try:
        answer = await access.call(client, LINE_ITEM_SCOPE, "a new column", request)
    except Undeliverable:  # surely not made
        tickets.take(database, ticket)
        raise
    return outgoing.parsed(answer, _LineItem).id
