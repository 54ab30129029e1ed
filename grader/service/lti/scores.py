"""Sends a learner's best score to the platform's gradebook, by Assignment and Grade Services."""

from datetime import UTC, datetime
from functools import cache, partial
from typing import Any

import httpx
import sqlalchemy as sa
from pydantic import BaseModel

from grader.service.lti import outgoing, platforms
from grader.service.lti.access import READING_SCOPES, SCORE_SCOPE, Access
from grader.service.lti.messages import Gradebook, Launch, Part
from grader.service.lti.platforms import PREFIX
from grader.service.lti.refusals import Refused
from grader.service.platform import enrolments, schema
from grader.service.platform.database import Database
from grader.service.platform.delivery import Undeliverable
from grader.service.platform.enrolments import BestScore, Placement, Recipient
from grader.service.platform.outbox import Message

_CANVAS_SUBMISSION = "https://canvas.instructure.com/lti/submission"
_OPEN_EDX = "/lti_consumer/"  # in its columns' addresses. It ignores an empty score.
_COLUMNS = "application/vnd.ims.lis.v2.lineitemcontainer+json"


class _Address(BaseModel):
    user: str
    gradebook: Gradebook
    wanted: dict[str, Any]  # the `resourceLinkId` to look for, if the launch named no column


class _Column(Part):
    id: str
    resourceLinkId: str | None = None


def recipient(platform_id: str, user: str, launch: Launch, link: str) -> Recipient | None:
    """Where a launch's scores go. It is the same for each launch, so none sends a score again."""
    address = _address(user, launch, link)
    return Recipient(PREFIX + platform_id, address) if address else None


def _address(user: str, launch: Launch, link: str) -> str | None:
    if not (book := launch.gradebook):
        return None
    address = _Address(
        user=user,
        gradebook=book.model_copy(update={"scope": sorted(book.scope)}),
        wanted={} if book.lineitem else {"resourceLinkId": link},
    )
    return address.model_dump_json()


def send_to_new_column(db: sa.Connection, placement: Placement, launch: Launch) -> None:
    """Once a teacher's launch names a new column for the link, earlier scores go there too."""
    if not (launch.gradebook and launch.gradebook.lineitem):
        return
    row = schema.enrolments.c
    query = sa.select(row.number, row.address).where(row.address.is_not(None))
    query = query.where(row.placement.in_(enrolments.sharing(placement))).order_by(row.number)
    for number, stored in db.execute(query).all():
        old = _Address.model_validate_json(stored)
        if old.gradebook.lineitem != launch.gradebook.lineitem:
            terms = {"address": _address(old.user, launch, placement.link)}
            enrolments.change_terms(db, number, terms, send_score=True)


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
            if not (found := address.gradebook.lineitem or await _find(access, client, address)):
                return None  # the activity is not graded
            column = outgoing.safe_address(found)
            path, mark, query = column.raw_path.partition(b"?")
            request = httpx.Request(
                "POST",
                column.copy_with(raw_path=path.rstrip(b"/") + b"/scores" + mark + query),
                headers={"Content-Type": "application/vnd.ims.lis.v1.score+json"},
                json=_score(address.user, best, found),
            )
            return await access.call(client, SCORE_SCOPE, "saving the score", request)
        except Refused as refusal:
            raise Undeliverable(str(refusal)) from None


async def _find(access: Access, client: httpx.AsyncClient, address: _Address) -> str | None:
    """The link's newest column. Moodle's launch names none if the link has several."""
    book, link = address.gradebook, address.wanted["resourceLinkId"]
    scope = next((each for each in READING_SCOPES if each in book.scope), None)
    if not (book.lineitems and scope):
        return None
    url = outgoing.safe_address(book.lineitems).copy_merge_params({"resource_link_id": link})
    request = httpx.Request("GET", url, headers={"Accept": _COLUMNS})
    answer = await access.call(client, scope, "the gradebook's columns", request)
    columns = outgoing.parsed(answer, list[_Column])
    return next((each.id for each in reversed(columns) if each.resourceLinkId == link), None)


def _moment(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")


def _score(user: str, best: BestScore, column: str) -> dict[str, Any]:
    about = {"userId": user, "timestamp": _moment(best.timestamp)}
    graded = {"scoreMaximum": best.max_score or 1, "gradingProgress": "FullyGraded"}
    if best.score is None:
        nothing = (
            graded | {"scoreGiven": 0} if _OPEN_EDX in column else {"gradingProgress": "NotReady"}
        )
        return {
            **about,
            **nothing,
            "activityProgress": "Initialized",
            _CANVAS_SUBMISSION: {"new_submission": False},
        }
    submitted_at = _moment(best.submitted_at)  # or a delayed delivery would count as late work
    return {
        **about,
        **graded,
        "scoreGiven": best.score,
        "activityProgress": "Completed",
        "submission": {"submittedAt": submitted_at},
        _CANVAS_SUBMISSION: {"submitted_at": submitted_at},
    }
