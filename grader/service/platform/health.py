"""Whether a submission sent now would be stored and graded."""

import time

import sqlalchemy as sa

from grader.service.errors import Unavailable
from grader.service.platform.database import LEAST_FREE_BYTES, Database
from grader.service.platform.schema import results, submissions
from grader.service.settings import BODY_BYTES

_row = submissions.c


def check(database: Database, retry_seconds: float) -> None:
    """Returns if all is well. Otherwise it raises `Unavailable` or `DatabaseOutage`."""
    if database.free_bytes() < LEAST_FREE_BYTES:
        raise Unavailable("The database's disk is full, or nearly so.")
    database.prove_writable(BODY_BYTES)
    long_ago = time.time() - 2 * retry_seconds - 1  # a lost try and a whole second one
    declined = sa.exists().where(_row.declined_at < long_ago)
    moving = sa.exists().where(results.c.recorded_at >= long_ago)
    waiting = sa.exists().where(_row.due_at >= 0, _row.queued_at < long_ago)
    with database.transaction() as db:
        if db.scalar(sa.select(declined)):
            raise Unavailable("Submissions are stuck: a worker has another seed or other files.")
        # A long queue is healthy for as long as it moves.
        if not db.scalar(sa.select(moving)) and db.scalar(sa.select(waiting)):
            raise Unavailable("Submissions are stuck: nothing is grading them.")
