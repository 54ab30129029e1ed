"""The one way in which a request has a solution run while it waits. Nothing is stored."""

import asyncio
from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar

from fastapi import HTTPException, Request

from grader.engine import Engine
from grader.model.homework import Assignment
from grader.report import Report
from grader.server.catalogue import Catalogue
from grader.server.errors import HintsOff
from grader.server.scheduler import Job, Scheduler, time_allowed
from grader.server.throttle import Throttle
from grader.server.web.request_guard import client_of

Rest = ParamSpec("Rest")
Result = TypeVar("Result")


async def _departure(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass


class RequestRunner:
    """A request belongs to the `owner` of its lesson or staff link, or else to its address."""

    def __init__(self, catalogue: Catalogue, throttle: Throttle, scheduler: Scheduler) -> None:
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
        """Calls a method of `Engine` when its turn comes. A client that leaves loses its place."""
        exercise = self._catalogue.get(exercise_id)
        is_hint = work is Engine.hint
        if is_hint and not exercise.hints:
            raise HintsOff("The course has turned hints off for this exercise.")
        request.state.logged = {"exercise": exercise.id}

        def attempt(is_quick: bool) -> Result:
            with time_allowed(exercise, is_quick):
                return work(self._catalogue.engine, exercise, source, *arguments, **options)

        job = Job(self.admit(request, owner), attempt, content=source)
        self._scheduler.submit(job, "hints" if is_hint else "quick")
        done: asyncio.Future[Result] = asyncio.wrap_future(job.future)
        leaving = asyncio.create_task(_departure(request))
        try:
            await asyncio.wait((done, leaving), return_when=asyncio.FIRST_COMPLETED)
            if not done.done():
                raise HTTPException(408, "The client left.")
        finally:
            leaving.cancel()
            self._scheduler.cancel(job)
        if isinstance(result := done.result(), Report):
            request.state.logged["result"] = result.status
        return result
