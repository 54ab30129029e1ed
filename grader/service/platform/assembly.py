"""Starts and stops the parts of platform mode."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from fastapi import APIRouter

from grader.service.catalogue import Catalogue
from grader.service.platform import api, editions
from grader.service.platform.background import Repeater
from grader.service.platform.database import Database, embedded_url
from grader.service.platform.jobs import Jobs
from grader.service.platform.lessons import Lessons
from grader.service.platform.records import Records
from grader.service.platform.relay import Carrier, Embedded, relay
from grader.service.platform.webhooks import Announcer
from grader.service.settings import Settings
from grader.service.throttle import Throttle


class Platform(NamedTuple):
    database: Database
    lessons: Lessons
    routes: APIRouter


@contextmanager
def running(
    catalogue: Catalogue, throttle: Throttle, settings: Settings, data: Path, threads: int
) -> Iterator[Platform]:
    with ExitStack() as parts:
        database = Database(settings.database_url or embedded_url(data))
        parts.callback(database.close)
        database.migrate()
        with database.transaction() as db:
            editions.publish(db, catalogue.all())
        if settings.webhook_url:
            announcer = parts.enter_context(closing(Announcer(database, settings)))
            parts.callback(Repeater("the webhook", announcer.step).close)
        jobs = Jobs(database, catalogue, settings.retry_seconds)
        carrier = parts.enter_context(closing(_carrier(jobs, settings, threads)))
        queue = parts.enter_context(closing(Repeater("the queue", partial(relay, jobs, carrier))))
        records = Records(database, announce=bool(settings.webhook_url), on_queued=queue.wake)
        token = str(settings.api_token)
        lessons = Lessons(database, records, catalogue, throttle, token)
        routes = api.routes(records, lessons, catalogue, settings)
        yield Platform(database, lessons, routes)


def _carrier(jobs: Jobs, settings: Settings, threads: int) -> Carrier:
    if not settings.broker_url:
        return Embedded(jobs, threads)
    from grader.service.platform.cluster import Broker

    return Broker(settings)
