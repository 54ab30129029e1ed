"""The seed that a database keeps, for servers and workers that are given none."""

import secrets

import sqlalchemy as sa

from grader.service.platform.database import Database, insert_into
from grader.service.platform.schema import keys, submissions

_PURPOSE = "seed"


def stored_seed(database: Database) -> str | None:
    """A new database gets a random one. One that was used without gets none, and keeps its cases.

    An earlier release's database is not migrated yet, in case the course then fails to load.
    """
    with database.transaction() as db:
        is_new = not sa.inspect(db).has_table(keys.name)
    if is_new:
        database.migrate()
    with database.transaction() as db:
        is_used = db.scalar(sa.select(submissions.c.number).limit(1)) is not None
    with database.transaction() as db:
        if not is_used:
            seed = {"purpose": _PURPOSE, "secret": secrets.token_urlsafe(32)}
            db.execute(insert_into(db, keys).on_conflict_do_nothing(), seed)
        kept: str | None = db.scalar(sa.select(keys.c.secret).where(keys.c.purpose == _PURPOSE))
    return kept
