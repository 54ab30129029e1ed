"""All that the tests of a running server know of its insides: its pauses and its database.

Only a test of one module by itself imports that module.
"""

from contextlib import closing, contextmanager

import alembic.command
import alembic.config
import sqlalchemy as sa

from grader.server.lti.deep_linking import PickRequest
from grader.server.lti.handshake import LoginState
from grader.server.lti.messages import DATE_VARIABLES
from grader.server.settings import BODY_BYTES
from grader.server.store import schema
from grader.server.store.database import Database
from grader.server.store.links import Signer

__all__ = ["BODY_BYTES", "DATE_VARIABLES", "LoginState", "PickRequest", "schema"]

KEY_FETCH_GAP = 0.2

# Each of these only says how soon something is done, so no outcome depends on the machine's speed.
SHORT_WAITS = {
    "grader.server.scheduler._AFTER_FAILURE_SECONDS": 0.1,
    "grader.server.catalogue.QUIET_SECONDS": 0.05,
    "grader.server.lti.handshake._FETCH_GAP_SECONDS": KEY_FETCH_GAP,
    "grader.server.lti.scores.ScoreCourier.longest_pause": 0.2,
    "grader.server.store.outbox._FIRST_GAP": 0.05,
    "grader.server.store.outbox._PARTING_SECONDS": 0.05,
}
# Quick polls keep an idle server busy, so one that lasts through many files does without them.
SHORT_PAUSES = SHORT_WAITS | {
    "grader.server.catalogue.POLL_SECONDS": 0.1,
    "grader.server.store.jobs._POLL_SECONDS": 0.1,
    "grader.server.store.outbox._POLL_SECONDS": 0.05,
}
# Not for every server: on a busy machine, such a lease lapses while its holder still runs.
SHORT_LEASES = SHORT_PAUSES | {
    "grader.server.store.versions._RENEW_SECONDS": 0.1,
    "grader.server.store.versions._LEASE_SECONDS": 0.3,
}
SHORT_SENDING = SHORT_PAUSES | {"grader.server.store.outbox._TIMEOUT_SECONDS": 0.1}


def connected(url):
    return closing(Database(url))


@contextmanager
def transaction(url):
    with connected(url) as database, database.transaction() as db:
        yield db


def migrate(url):
    with connected(url) as database:
        database.migrate()


def released_tables(db, revision):
    """Gives an empty database the tables of a release, and returns them by name."""
    config, then = alembic.config.Config(attributes={"connection": db}), sa.MetaData()
    config.set_main_option("script_location", "grader.server.store:migrations")
    alembic.command.upgrade(config, revision)
    then.reflect(db)
    return then.tables


def signer_of(url, token):
    """Signs as the server with this database and token does."""
    with connected(url) as database:
        return Signer(database, token)
