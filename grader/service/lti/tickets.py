"""Things that may happen only once, whichever server is asked. Each is a row until it expires."""

import time
from hashlib import sha256

import sqlalchemy as sa

from grader.service.platform.database import Database
from grader.service.platform.schema import lti_tickets

_ticket = lti_tickets.c


def _digest(name: str) -> str:
    return sha256(name.encode(errors="replace")).hexdigest()


def put(database: Database, name: str, expires_at: float) -> bool:
    """Stores a ticket, unless it is there already. Returns whether it did."""
    with database.transaction() as db:
        expired = sa.select(_ticket.digest).where(_ticket.expires_at < time.time())
        unlocked = expired.with_for_update(skip_locked=True)
        db.execute(lti_tickets.delete().where(_ticket.digest.in_(unlocked)))
    try:
        with database.transaction() as db:
            db.execute(lti_tickets.insert().values(digest=_digest(name), expires_at=expires_at))
    except sa.exc.IntegrityError:
        return False
    return True


def take(database: Database, name: str) -> float | None:
    """Removes a ticket, and returns when it would have expired. None if there is none."""
    is_it = (_ticket.digest == _digest(name)) & (_ticket.expires_at > time.time())
    with database.transaction() as db:
        taken = db.execute(lti_tickets.delete().where(is_it).returning(_ticket.expires_at)).first()
    return taken.expires_at if taken else None
