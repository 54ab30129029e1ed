"""A class's scores and webhooks whose last try failed."""

import time

import sqlalchemy as sa

from grader.service.platform import webhooks
from grader.service.platform.schema import enrolments, outbox, placements
from grader.service.staff.classes import Row, SchoolClass

_MOST_SHOWN = 100
_HAS_FAILED = outbox.c.error.is_not(None)


def count(school_class: SchoolClass) -> int:
    """How many there are."""
    query = school_class.select(sa.func.count()).join(outbox).where(_HAS_FAILED)
    return int(school_class.rows(query)[0][0])


def oldest(school_class: SchoolClass) -> list[Row]:
    """Those that have waited longest, with whom and what they are about."""
    query = school_class.select(
        *outbox.c["enrolment", "due_at", "error"],
        (outbox.c.destination == webhooks.DESTINATION).label("is_webhook"),
        *enrolments.c["learner", "name"],
        *placements.c["exercise", "title"],
    )
    query = query.join(outbox).where(_HAS_FAILED)
    return school_class.rows(query.order_by(outbox.c.queued_at).limit(_MOST_SHOWN))


def retry(school_class: SchoolClass) -> None:
    """Makes all of them due now, with a fresh count of tries."""
    ours = outbox.c.enrolment.in_(school_class.select(enrolments.c.number))
    with school_class.database.transaction() as db:
        db.execute(outbox.update().where(ours, _HAS_FAILED).values(due_at=time.time(), tries=0))
