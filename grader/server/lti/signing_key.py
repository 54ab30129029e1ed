"""The key with which the grader signs its messages. All servers read it from the database."""

import json
import secrets
import time
from contextlib import suppress
from functools import lru_cache
from typing import Any

import jwt
import sqlalchemy as sa
from cryptography.hazmat.primitives.asymmetric import rsa
from jwt.algorithms import RSAAlgorithm

from grader.server.store.database import Database, Row
from grader.server.store.schema import lti_keys

RETIRED_DAYS = 7  # for which a replaced key is still published
_MESSAGE_SECONDS = 300
_key = lti_keys.c
_loaded = lru_cache(1)(jwt.PyJWK.from_json)  # checking a private key is slow


def _new_key() -> dict[str, str]:
    key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
    about = {"kid": secrets.token_hex(8), "alg": "RS256", "use": "sig"}
    public = RSAAlgorithm.to_jwk(key.public_key(), as_dict=True)
    return {
        "public": json.dumps({name: public[name] for name in ("kty", "n", "e")} | about),
        "private": json.dumps(RSAAlgorithm.to_jwk(key, as_dict=True) | about),
    }


def _published(database: Database) -> list[Row]:
    """The newest first. The first key is made when it is needed."""
    is_published = _key.published_until.is_(None) | (_key.published_until > time.time())
    query = sa.select(_key.public, _key.private).where(is_published).order_by(_key.number.desc())
    if rows := database.rows(query):
        return rows
    first = _new_key()
    with suppress(sa.exc.IntegrityError), database.transaction() as db:  # another server was first
        db.execute(lti_keys.insert().values(number=1, **first))
    return _published(database)


def key_set(database: Database) -> dict[str, Any]:
    """The public keys, as a JSON Web Key Set."""
    return {"keys": [json.loads(row.public) for row in _published(database)]}


def sign(database: Database, claims: dict[str, Any]) -> str:
    """A short-lived token with these claims."""
    key, now = _loaded(_published(database)[0].private), int(time.time())
    times = {"iat": now, "exp": now + _MESSAGE_SECONDS}
    return jwt.encode(claims | times, key.key, "RS256", {"kid": key.key_id})


def rotate(database: Database, revoke: bool) -> None:
    """Signs with a new key from now on. With `revoke`, the old ones are withdrawn at once."""
    new, until = _new_key(), 0 if revoke else time.time() + RETIRED_DAYS * 86400
    retiring = lti_keys.update().values(private=None, published_until=until)
    with database.transaction() as db:
        db.execute(retiring if revoke else retiring.where(_key.published_until.is_(None)))
        last = db.scalar(sa.select(sa.func.max(_key.number))) or 0
        db.execute(lti_keys.insert().values(number=last + 1, **new))
