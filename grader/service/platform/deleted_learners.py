"""Remembers that a learner was deleted, for as long as a link made before that could last.

Each deletion draws a mark, which later links carry and earlier ones lack. A learner is known here
only by a keyed digest of their name.
"""

import secrets
import time

import sqlalchemy as sa

from grader.service.platform.database import Database, upsert
from grader.service.platform.schema import departures

LONGEST_LINK_SECONDS = 30 * 86400
_KEPT_SECONDS = LONGEST_LINK_SECONDS + 3600  # servers' clocks may differ


def record(database: Database, digest: str) -> None:
    """Notes a deletion, under a new mark."""
    with database.transaction() as db:
        upsert(db, departures, digest=digest, mark=secrets.token_hex(8), deleted_at=time.time())


def mark(db: sa.Connection, digest: str) -> str | None:
    """What this learner's links must carry, if anything."""
    found: str | None = db.scalar(sa.select(departures.c.mark).where(departures.c.digest == digest))
    return found


def expire(database: Database) -> float:
    """Drops the deletions that no link can predate. Returns the seconds until the next time."""
    with database.transaction() as db:
        db.execute(departures.delete().where(departures.c.deleted_at < time.time() - _KEPT_SECONDS))
    return 3600
