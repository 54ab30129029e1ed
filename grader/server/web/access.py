"""Decides who may have a solution run, and how often: by the token, or as a guest."""

import asyncio
import hmac
import math
import time
from collections.abc import Awaitable, Callable, Collection, Coroutine
from contextlib import suppress
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

import limits
from fastapi import HTTPException, Request, Response
from fastapi.security import HTTPBearer
from starlette.requests import ClientDisconnect

from grader.assistance import Hint
from grader.engine import Engine
from grader.model.exercise import Assignment
from grader.report import Report
from grader.server.catalogue import Catalogue
from grader.server.errors import DatabaseOutage, GuestsOff, HintsOff, RateLimited
from grader.server.scheduler import Job, LaneName, Scheduler, time_allowed
from grader.server.settings import Settings
from grader.server.web.request_guard import client_of
from grader.server.web.uploads import NotebookRoute

BEARER = HTTPBearer(auto_error=False, description="GRADER_API_TOKEN")
_OFF = "This server has no guest checks."
_LIMITED = "A class has limited the attempts at this exercise, so guests cannot check it."
_PUBLIC_RATE = "600/minute"  # a hundred students behind one address, each trying every ten seconds
Rest = ParamSpec("Rest")
Result = TypeVar("Result")
Solved = Callable[[Assignment, str | None, bool], list[str]]  # see `submissions.solved`


async def has_token(request: Request, token: str | None) -> bool:
    """Whether the request carries the token. On a server without one, none does."""
    given = await BEARER(request)
    return bool(token and given and hmac.compare_digest(given.credentials.encode(), token.encode()))


async def require_token(request: Request, token: str | None) -> None:
    """Refuses a request that lacks the token."""
    if not await has_token(request, token):
        challenge = {"WWW-Authenticate": "Bearer"}
        raise HTTPException(401, "The bearer token is wrong or missing.", challenge)


async def _finish_if_closing(request: Request) -> None:
    """A connection that is closed while a body arrives is reset, and the refusal is lost."""
    if request.headers.get("connection", "").lower() == "close":
        with suppress(ClientDisconnect):
            async for _chunk in request.stream():
                pass


def guarded_by(check: Callable[[Request], Awaitable[None]]) -> type[NotebookRoute]:
    """A kind of route that runs the check before the body is read, which a dependency cannot."""

    class Guarded(NotebookRoute):
        def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
            handle = super().get_route_handler()

            async def guard(request: Request) -> Response:
                try:
                    await check(request)
                except Exception:
                    await _finish_if_closing(request)
                    raise
                return await handle(request)

            return guard

    return Guarded


class GuestAccess(NamedTuple):
    """Guests' checks and hints use the same hidden cases as a learner's attempts.

    So unless the operator says otherwise, guests get neither where that would be a way round a
    class's limit on attempts.
    """

    setting: bool | None  # GRADER_GUESTS
    catalogue: Catalogue
    is_limited: Callable[[Collection[str]], bool]  # whether a class has limited any of these ids

    def require_runs(self) -> None:
        """Refuses a guest who may not even run their own call."""
        if self.setting is False:
            raise GuestsOff(_OFF)

    def require_hidden_cases(self, exercise_id: str) -> None:
        """Refuses a guest who may not have a verdict or a hint."""
        self.require_runs()
        if self.setting is None:
            same_cases = self.catalogue.sharing_a_task(self.catalogue.get(exercise_id))
            if self.is_limited(same_cases):
                raise GuestsOff(_LIMITED)

    def offers_checks(self, exercise_id: str) -> bool:
        """What a page tells a guest. The page must come even while the database is down."""
        try:
            with suppress(DatabaseOutage):
                self.require_hidden_cases(exercise_id)
        except GuestsOff:
            return False
        return True


class Throttle:
    """Counts submissions. Unless a limit is set, only a `public` server has one."""

    def __init__(self, settings: Settings, public: bool) -> None:
        self.rate = rate = settings.rate_limit or (_PUBLIC_RATE if public else "off")
        self._rates = [] if rate == "off" else limits.parse_many(rate)
        self._limiter = limits.strategies.MovingWindowRateLimiter(limits.storage.MemoryStorage())

    def admit(self, client: str) -> None:
        """Counts one submission, or raises `RateLimited` if the client has used up its share."""
        for rate in self._rates:
            if not self._limiter.hit(rate, client):
                wait = self._limiter.get_window_stats(rate, client).reset_time - time.time()
                raise RateLimited(str(rate), max(1, math.ceil(wait)))


async def _departure(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass


class RequestRunner:
    """The one way in which a request has a solution run while it waits. Nothing is stored.

    A request belongs to the `owner` of its lesson or staff link, or else to its address.
    """

    def __init__(
        self, catalogue: Catalogue, throttle: Throttle, scheduler: Scheduler, solved: Solved
    ) -> None:
        self._solved = solved
        self._catalogue = catalogue
        self._throttle = throttle
        self._scheduler = scheduler

    def admit(self, request: Request, owner: str = "") -> str:
        """Counts a request towards the rate limit, only once. Returns whose it is."""
        client = owner or client_of(request)
        if not getattr(request.state, "is_counted", False):
            self._throttle.admit(client)
            request.state.is_counted = True
        return client

    async def run(
        self,
        request: Request,
        owner: str,
        work: Callable[Concatenate[Engine, Assignment, str, Rest], Result],
        exercise_id: str,
        source: str,
        *arguments: Rest.args,
        **options: Rest.kwargs,
    ) -> Result:
        """Calls a method of `Engine` when its turn comes."""
        exercise = self._catalogue.get(exercise_id)

        def attempt(is_quick: bool) -> Result:
            with time_allowed(exercise, is_quick):
                return work(self._catalogue.engine, exercise, source, *arguments, **options)

        request.state.logged = {"exercise": exercise.id}
        job = Job(self.admit(request, owner), attempt, content=source)
        result: Result = await self._wait_for(request, job, "quick")
        if isinstance(result, Report):
            request.state.logged["result"] = result.status
        return result

    async def hint(
        self,
        request: Request,
        owner: str,
        exercise_id: str,
        source: str,
        lang: str,
        class_id: str | None = None,
        only_class: bool = False,
    ) -> Hint | None:
        """It learns from the stored attempts that passed, so its repair may hold their code."""
        exercise = self._catalogue.get(exercise_id)
        if not exercise.hints:
            raise HintsOff("The course has turned hints off for this exercise.")

        def search(_is_quick: bool) -> Hint | None:
            solved: list[str] = []
            with suppress(DatabaseOutage):  # the course's samples may be enough
                solved = self._solved(exercise, class_id, only_class)
            return self._catalogue.engine.hint(exercise, source, lang, solved=solved)

        request.state.logged = {"exercise": exercise.id}
        job = Job(self.admit(request, owner), search, content=source)
        found: Hint | None = await self._wait_for(request, job, "hints")
        return found

    async def _wait_for(self, request: Request, job: Job, lane: LaneName) -> Any:
        """The job's result. A client that leaves loses its place."""
        self._scheduler.submit(job, lane)
        done = asyncio.wrap_future(job.future)
        leaving = asyncio.create_task(_departure(request))
        try:
            await asyncio.wait((done, leaving), return_when=asyncio.FIRST_COMPLETED)
            if not done.done():
                raise HTTPException(408, "The client left.")
        finally:
            leaving.cancel()
            self._scheduler.cancel(job)
        return done.result()
