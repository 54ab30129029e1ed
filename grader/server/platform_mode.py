"""Starts and stops what a server with a token adds: the database and all that needs it."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path

from fastapi import FastAPI

from grader.server.catalogue import Catalogue
from grader.server.lti import routes as lti_routes
from grader.server.lti.messages import PREFIX
from grader.server.lti.scores import ScoreCourier
from grader.server.scheduler import Repeater, Scheduler
from grader.server.settings import Settings
from grader.server.staff import class_pages, learner_pages, marking_pages, placement_pages
from grader.server.store import Store, links, versions
from grader.server.store.comparisons import Comparer
from grader.server.store.database import Database, sqlite_url
from grader.server.store.jobs import GradingJobs, InProcessQueue, WorkQueue, dispatch
from grader.server.store.lessons import Lessons
from grader.server.store.outbox import WEBHOOK, Courier, Delivery, WebhookCourier
from grader.server.web import platform_api
from grader.server.web.access import Throttle


@contextmanager
def running(
    catalogue: Catalogue, settings: Settings, data: Path, scheduler: Scheduler
) -> Iterator[Store]:
    """Opens the database and starts the background threads, then stops them afterwards."""
    with ExitStack() as parts:
        database = Database(settings.database_url or sqlite_url(data))
        parts.callback(database.close)
        database.migrate()
        publisher = versions.VersionPublisher(database, catalogue)
        parts.callback(Repeater("the renewal of versions", publisher.renew).close)
        parts.callback(Repeater("the clean-up", partial(links.clean_up, database)).close)
        webhook = WebhookCourier(database, settings) if settings.webhook_url else None
        scores = ScoreCourier(database)

        def courier_for(destination: str) -> Courier | None:
            if destination == WEBHOOK:
                return webhook if webhook and not webhook.is_gone else None
            return scores if destination.startswith(PREFIX) else None

        delivery = Delivery(database, courier_for, settings.retry_seconds)
        parts.callback(delivery.close)
        parts.callback(Repeater("the outbox", delivery.step).close)
        jobs = GradingJobs(database, catalogue, settings.retry_seconds)
        work_queue = parts.enter_context(closing(_work_queue(jobs, settings, scheduler)))
        queue = parts.enter_context(
            closing(Repeater("the queue", partial(dispatch, jobs, work_queue)))
        )
        comparer = parts.enter_context(closing(Comparer(database, catalogue)))
        yield Store(database, catalogue, settings, queue.wake, comparer.wake)


def add_to(app: FastAPI, store: Store, throttle: Throttle) -> Lessons:
    """Adds the routes that need the database. Returns what the exercises' pages need of it."""
    app.state.store, app.state.is_launched = store, lti_routes.is_launched
    staff_pages = class_pages, placement_pages, learner_pages, marking_pages
    for each in (platform_api, lti_routes, *staff_pages):
        app.include_router(each.router)
    return Lessons(store, throttle.admit)


def _work_queue(jobs: GradingJobs, settings: Settings, scheduler: Scheduler) -> WorkQueue:
    if not settings.broker_url:
        jobs.release_all()
        return InProcessQueue(jobs, scheduler)
    from grader.server.store.cluster import BrokerQueue

    return BrokerQueue(settings)
