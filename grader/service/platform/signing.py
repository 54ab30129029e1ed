"""The key that signs links. Its random half keeps a link from helping to guess the token."""

from hashlib import sha256

import sqlalchemy as sa
from itsdangerous import URLSafeSerializer, URLSafeTimedSerializer

from grader.service.platform.database import Database
from grader.service.platform.schema import keys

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
