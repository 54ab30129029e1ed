"""The guest's check, which the page and the API share. It stores nothing."""

import asyncio
from functools import partial
from typing import Any

from fastapi import HTTPException, Request

from grader.report import Report
from grader.service.catalogue import Catalogue
from grader.service.problems import Unavailable
from grader.service.scheduler import Full, Scheduler
from grader.service.throttle import Throttle, client_of


async def _departure(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass


class Guests:
    def __init__(self, catalogue: Catalogue, throttle: Throttle, jobs: int, queue: int) -> None:
        self._catalogue = catalogue
        self._throttle = throttle
        self._scheduler = Scheduler(jobs, queue, max(queue // 8, min(queue, 16)))

    async def check(self, request: Request, exercise_id: str, source: str, lang: str) -> Report:
        exercise, client = self._catalogue.get(exercise_id), client_of(request)
        self._throttle.admit(client)
        work = partial(self._catalogue.grade, exercise.id, source, lang)
        job = self._scheduler.submit(client, work, source)
        graded: asyncio.Future[Any] = asyncio.wrap_future(job.future)
        leaving = asyncio.create_task(_departure(request))
        try:
            await asyncio.wait((graded, leaving), return_when=asyncio.FIRST_COMPLETED)
            if not graded.done():
                raise HTTPException(408, "The client left.")
            report: Report = graded.result()
        except Full:
            raise Unavailable("The queue is full, or the server is stopping.") from None
        finally:
            leaving.cancel()
            self._scheduler.cancel(job)
        request.state.logged = {"exercise": exercise.id, "result": report.status}
        return report

    def close(self) -> None:
        self._scheduler.close()
