"""Sends a learner's best score to the platform's gradebook, by Assignment and Grade Services."""

import asyncio
import secrets
import time
from datetime import UTC, datetime
from functools import cache, partial
from typing import Annotated, Any
from weakref import WeakKeyDictionary

import httpx
import sqlalchemy as sa
from pydantic import BaseModel, Field

from grader.server.lti import keys, outgoing, platforms
from grader.server.lti.messages import Gradebook, Launch, Part
from grader.server.lti.outgoing import Refused
from grader.server.lti.platforms import PREFIX, Platform
from grader.server.store import enrolments, schema
from grader.server.store.database import Database
from grader.server.store.enrolments import BestScore, Placement, Recipient
from grader.server.store.outbox import Message, Undeliverable

# MERGED: Calls a platform's services with an access token, which is kept until it is nearly spent.

_SCOPE = "https://purl.imsglobal.org/spec/lti-ags/scope/"
SCORE_SCOPE = _SCOPE + "score"
READING_SCOPES = (_SCOPE + "lineitem.readonly", _SCOPE + "lineitem")  # either lists the columns
_USABLE_SHARE = 0.9  # of a token's life


class _Grant(BaseModel):
    access_token: Annotated[str, Field(pattern=r"^[!-~]+$")]
    expires_in: float = 3600


def _require_success(answer: httpx.Response, what: str, secret: str) -> None:
    """The platform's own words may name a person. The log keeps only the first line."""
    if not answer.is_success:
        words = outgoing.reason(answer, secret)
        cause = f"The platform answered {answer.status_code} to the request for {what}.\n{words}"
        raise Undeliverable(cause.strip(), answer)


class Access:
    """The tokens of one platform."""

    def __init__(self, database: Database, platform: Platform) -> None:
        self._database = database
        self._platform = platform
        self._tokens: dict[str, tuple[str, float]] = {}
        # Each batch of messages has a client and an event loop of its own.
        self._asking = WeakKeyDictionary[httpx.AsyncClient, asyncio.Lock]()

    async def call(
        self, client: httpx.AsyncClient, scope: str, what: str, request: httpx.Request
    ) -> httpx.Response:
        """The successful answer to a request. A token that is turned down is renewed once."""
        token = None
        for _ in range(2):
            token = await self._token(client, scope, refused=token)
            headers = {**request.headers, "authorization": f"Bearer {token}"}
            answer = await outgoing.exchange(
                client, request.method, request.url, headers=headers, content=request.content
            )
            if answer.status_code != 401:
                break
        _require_success(answer, what, str(token))
        return answer

    async def _token(self, client: httpx.AsyncClient, scope: str, refused: str | None) -> str:
        async with self._asking.setdefault(client, asyncio.Lock()):
            token, good_until = self._tokens.get(scope, ("", 0))
            if token == refused or time.time() >= good_until:
                grant = await self._ask(client, scope)
                token = grant.access_token
                self._tokens[scope] = token, time.time() + _USABLE_SHARE * grant.expires_in
            return token

    async def _ask(self, client: httpx.AsyncClient, scope: str) -> _Grant:
        platform = self._platform
        audience: str | list[str | None] = platform.token_url
        if platform.token_audience not in (None, audience):
            audience = [platform.token_audience, platform.token_url]
        claims = {"iss": platform.client_id, "sub": platform.client_id, "aud": audience}
        assertion = keys.sign(self._database, claims | {"jti": secrets.token_urlsafe(24)})
        form = {
            "grant_type": "client_credentials",
            "client_assertion_type": "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
            "client_assertion": assertion,
            "scope": scope,
        }
        answer = await outgoing.exchange(client, "POST", platform.token_url, data=form)
        _require_success(answer, "an access token", assertion)
        return outgoing.parsed(answer, _Grant)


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
