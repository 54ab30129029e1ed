"""The guest's check, which the page and the API share. It stores nothing."""

import asyncio
from functools import partial

from fastapi import Request

from grader.report import Report
from grader.service.catalogue import Catalogue
from grader.service.problems import Unavailable
from grader.service.scheduler import Full, Scheduler
from grader.service.throttle import Throttle, client_of


class Guests:
    def __init__(self, catalogue: Catalogue, throttle: Throttle, jobs: int, queue: int) -> None:
        self._catalogue = catalogue
        self._throttle = throttle
        self._scheduler = Scheduler(jobs, queue, max(queue // 8, min(queue, 16)))

    async def check(self, request: Request, exercise_id: str, source: str, lang: str) -> Report:
        exercise, client = self._catalogue.get(exercise_id), client_of(request)
        self._throttle.admit(client)
        work = partial(self._catalogue.grade, exercise.id, source, lang)
        try:
            report = await asyncio.wrap_future(self._scheduler.submit(client, work))
        except Full:
            raise Unavailable("The queue is full. Nothing was graded.") from None
        request.state.logged = {"exercise": exercise.id, "result": report.status}
        return report

    def close(self) -> None:
        self._scheduler.close()
