"""Grades for guests, who have no token or lesson link. Nothing that they send is stored."""

import asyncio
from collections.abc import Callable, Hashable
from functools import partial
from typing import TypeVar

from fastapi import HTTPException, Request

from grader.report import Example, Hint, Report, Trace, Tryout
from grader.service.catalogue import Catalogue
from grader.service.client_address import client_of
from grader.service.errors import HintsOff, Unavailable
from grader.service.scheduler import QueueFull, Scheduler
from grader.service.throttle import Throttle

Result = TypeVar("Result")


async def _departure(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass


class GuestChecker:
    """Grades guests' solutions, from the page and the API alike, while their requests wait."""

    def __init__(self, catalogue: Catalogue, throttle: Throttle, jobs: int, queue: int) -> None:
        self._catalogue = catalogue
        self._throttle = throttle
        self._scheduler = Scheduler(jobs, queue, max(queue // 8, min(queue, 16)))

    def admit(self, request: Request, owner: str = "") -> str:
        """Counts a request towards the rate limit, only once. Returns whose it is."""
        client = owner or client_of(request)
        if not getattr(request.state, "is_counted", False):
            self._throttle.admit(client)
            request.state.is_counted = True
        return client

    async def check(
        self, request: Request, exercise_id: str, source: str, lang: str, must_compile: bool = False
    ) -> Report:
        """Queues the solution and waits for its report."""
        exercise = self._catalogue.get(exercise_id)
        work = partial(self._catalogue.grade, exercise, source, lang, must_compile=must_compile)
        report = await self._in_turn(request, "", work, source)
        request.state.logged = {"exercise": exercise.id, "result": report.status}
        return report

    async def try_steps(
        self, request: Request, exercise_id: str, source: str, code: str, lang: str, owner: str = ""
    ) -> Tryout:
        """Queues a student's own steps. A lesson's `owner` is limited apart from their address."""
        exercise = self._catalogue.get(exercise_id)
        work = partial(self._catalogue.try_steps, exercise, source, code, lang)
        request.state.logged = {"exercise": exercise.id}
        return await self._in_turn(request, owner, work, source)

    async def hint(
        self, request: Request, exercise_id: str, source: str, lang: str, owner: str = ""
    ) -> Hint | None:
        """Queues a search for a hint, apart from all verdicts. The result has the repair in it."""
        exercise = self._catalogue.get(exercise_id)
        if not exercise.hints:
            raise HintsOff("The course has turned hints off for this exercise.")
        request.state.logged = {"exercise": exercise.id}

        def work(_hurry: bool) -> Hint | None:
            return self._catalogue.hint(exercise, source, lang)

        return await self._in_turn(request, owner, work, source, aside=True)

    async def trace(
        self, request: Request, exercise_id: str, source: str, example: Example, owner: str = ""
    ) -> Trace | None:
        """Queues a trace. It is None unless the example is one that students may see."""
        exercise = self._catalogue.get(exercise_id)
        work = partial(self._catalogue.trace, exercise, source, example)
        request.state.logged = {"exercise": exercise.id}
        return await self._in_turn(request, owner, work, source)

    async def _in_turn(
        self,
        request: Request,
        owner: str,
        work: Callable[[bool], Result],
        content: Hashable,
        aside: bool = False,
    ) -> Result:
        """A client that leaves loses its place."""
        client = self.admit(request, owner)
        submit = self._scheduler.submit_aside if aside else self._scheduler.submit
        job = submit(client, work, content)
        graded: asyncio.Future[Result] = asyncio.wrap_future(job.future)
        leaving = asyncio.create_task(_departure(request))
        try:
            await asyncio.wait((graded, leaving), return_when=asyncio.FIRST_COMPLETED)
            if not graded.done():
                raise HTTPException(408, "The client left.")
            return graded.result()
        except QueueFull:
            raise Unavailable("The queue is full, or the server is stopping.") from None
        finally:
            leaving.cancel()
            self._scheduler.cancel(job)

    def close(self) -> None:
        """Finishes the checks that have started, and refuses the rest."""
        self._scheduler.close()
