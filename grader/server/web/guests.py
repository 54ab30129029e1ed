"""Feedback on a saved attempt, in the language of the page that shows it."""

import asyncio
from collections.abc import Callable, Collection, Hashable
from contextlib import suppress
from functools import partial
from typing import NamedTuple, TypeVar

from fastapi import HTTPException, Request

from grader.errors import GraderError
from grader.grading.grade import UNCOMPILED
from grader.report import Example, Hint, Report, Trace, Tryout
from grader.server.catalogue import Catalogue
from grader.server.errors import DatabaseOutage, GuestsOff, HintsOff, Unavailable
from grader.server.scheduler import QueueFull, Scheduler
from grader.server.throttle import Throttle
from grader.server.web.request_guard import client_of

# MERGED: Decides what guests may have run.
#
# Their checks and hints use the same hidden cases as a learner's attempts. So unless the operator
# says otherwise, they get neither where that would be a way round a class's limit on attempts.

_OFF = "This server has no guest checks."
_LIMITED = "A class has limited the attempts at this exercise, so guests cannot check it."


class GuestAccess(NamedTuple):
    """`setting` is GRADER_GUESTS. `is_limited` tells whether a class has limited any of the ids."""

    setting: bool | None
    catalogue: Catalogue
    is_limited: Callable[[Collection[str]], bool]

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


# MERGED: Grades for guests, who have no token or lesson link. Nothing that they send is stored.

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


def _grade_of(report: Report) -> object:
    return report.fingerprints, [(check.id, check.verdict, check.score) for check in report.checks]


async def reworded(
    saved: Report, source: str, lang: str, guests: GuestChecker, request: Request
) -> Report | None:
    """Grades a saved attempt again in `lang`. Returns None unless the grade is the same."""
    if any(check.verdict == "timeout" for check in saved.checks):
        return None  # the page would wait for the whole time limit
    with suppress(HTTPException, GraderError):
        is_unread = saved.problem is not None and saved.problem.kind in UNCOMPILED
        fresh = await guests.check(request, saved.exercise, source, lang, must_compile=is_unread)
        if _grade_of(fresh) == _grade_of(saved):
            return fresh
    return None
