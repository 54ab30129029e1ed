"""Sends a learner's best score to the platform's gradebook, by Assignment and Grade Services."""

from datetime import UTC, datetime
from functools import cache, partial
from typing import Any

import httpx
from pydantic import BaseModel

from grader.service.lti import line_items, outgoing, platforms
from grader.service.lti.access import LINE_ITEM_SCOPE, SCORE_SCOPE, Access
from grader.service.lti.messages import Gradebook
from grader.service.lti.platforms import PREFIX
from grader.service.lti.refusals import Refused
from grader.service.platform import enrolments
from grader.service.platform.database import Database
from grader.service.platform.delivery import Undeliverable
from grader.service.platform.enrolments import BestScore, Recipient
from grader.service.platform.outbox import Message

_READING_SCOPES = (LINE_ITEM_SCOPE, f"{LINE_ITEM_SCOPE}.readonly")


class _Address(BaseModel):
    user: str
    gradebook: Gradebook
    wanted: dict[str, Any]  # the line item to find or make, if the launch named none


def recipient(
    platform_id: str, user: str, gradebook: Gradebook, line_item: dict[str, Any]
) -> Recipient:
    """Where a launch's scores go. It is the same for each launch, so none sends a score again."""
    gradebook = gradebook.model_copy(update={"scope": sorted(gradebook.scope)})
    wanted = {} if gradebook.lineitem else line_item
    address = _Address(user=user, gradebook=gradebook, wanted=wanted)
    return Recipient(PREFIX + platform_id, address.model_dump_json())


class ScoreCourier:
    """The outbox's courier for every LTI platform."""

    longest_pause = 2.0  # a platform has many courses, and a refusal may concern only one

    def __init__(self, database: Database) -> None:
        self._database = database
        self._access_to = cache(partial(Access, database))

    async def send(self, client: httpx.AsyncClient, message: Message) -> httpx.Response | None:
        """Posts the score as it stands now."""
        platform_id = message.destination.removeprefix(PREFIX)
        if not (platform := platforms.registered(self._database).get(platform_id)):
            raise Undeliverable("The platform is no longer registered with the grader.")
        if not (best := enrolments.score_to_send(self._database, message.enrolment)):
            return None
        access, address = self._access_to(platform), _Address.model_validate_json(best.address)
        try:
            column = outgoing.safe_address(await self._line_item(access, client, address))
            path, mark, query = column.raw_path.partition(b"?")
            request = httpx.Request(
                "POST",
                column.copy_with(raw_path=path.rstrip(b"/") + b"/scores" + mark + query),
                headers={"Content-Type": "application/vnd.ims.lis.v1.score+json"},
                json=_score(address.user, best),
            )
            return await access.call(client, SCORE_SCOPE, "saving the score", request)
        except Refused as refusal:
            raise Undeliverable(str(refusal)) from None

    async def _line_item(self, access: Access, client: httpx.AsyncClient, address: _Address) -> str:
        book, wanted = address.gradebook, address.wanted
        if book.lineitem:
            return book.lineitem
        scope = next((each for each in _READING_SCOPES if each in book.scope), None)
        if book.lineitems and scope:
            if found := await line_items.find(access, client, scope, book.lineitems, wanted):
                return found
            if scope == LINE_ITEM_SCOPE:
                return await line_items.make(access, client, self._database, book.lineitems, wanted)
        raise Undeliverable(
            "This link has no column (line item) in the gradebook, and the platform does not let "
            "the grader make one. Make it a graded activity. The score is sent when the learner "
            "next opens it."
        )


def _moment(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")


def _score(user: str, best: BestScore) -> dict[str, Any]:
    submitted_at = _moment(best.submitted_at)  # or a delayed delivery would count as late work
    return {
        "userId": user,
        "scoreGiven": best.score,
        "scoreMaximum": best.max_score or 1,
        "timestamp": _moment(best.timestamp),
        "activityProgress": "Completed",
        "gradingProgress": "FullyGraded",
        "submission": {"submittedAt": submitted_at},
        "https://canvas.instructure.com/lti/submission": {"submitted_at": submitted_at},
    }
