"""The key that signs links. Its random half keeps a link from helping to guess the token."""

import secrets
from hashlib import sha256

import sqlalchemy as sa
from itsdangerous import URLSafeSerializer, URLSafeTimedSerializer

from grader.server.store.database import Database, insert_into
from grader.server.store.schema import keys, submissions

# MERGED: The seed that a database keeps, for servers and workers that are given none.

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


_DIGEST = {"digest_method": sha256}


def secret_of(database: Database) -> str:
    """The random half, which the database was given when it was made."""
    with database.transaction() as db:
        query = sa.select(keys.c.secret).where(keys.c.purpose == "lesson links")
        return str(db.execute(query).scalar_one())


def signer(database: Database, token: str, salt: str = "itsdangerous") -> URLSafeSerializer:
    """A new token ends all that was signed. A link passes only under its own salt."""
    return URLSafeSerializer(secret_of(database) + token, salt, signer_kwargs=_DIGEST)


def timed_signer(database: Database, token: str) -> URLSafeTimedSerializer:
    """One that also signs the time. Each use gives a salt of its own."""
    return URLSafeTimedSerializer(secret_of(database) + token, signer_kwargs=_DIGEST)
