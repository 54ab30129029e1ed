"""Connects to SQLite or PostgreSQL, migrates it, and reports any outage as one error."""

import math
import os
import shutil
import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import alembic.command
import alembic.config
import alembic.util
import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from grader.errors import GraderError, UsageError
from grader.service.errors import DatabaseOutage
from grader.service.platform.schema import probes

_WAIT_SECONDS = 5
_MIGRATION_LOCK = 0x67726164  # any number that all our processes share
_OLDEST_SQLITE = (3, 35)  # for RETURNING
_PRAGMAS = ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON")


def sqlite_url(folder: Path) -> sa.URL:
    """The address of the SQLite file in `folder`. Both are made if missing, for this user only."""
    path = folder / "grader.sqlite3"
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        path.touch(0o600)
    except OSError as error:
        raise UsageError(f"cannot keep data in {folder}: {error.strerror}") from None
    return sa.URL.create("sqlite", database=str(path))


def insert_into(db: sa.Connection, table: sa.Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that can say what to do on a conflict."""
    return sqlite.insert(table) if db.dialect.name == "sqlite" else postgresql.insert(table)


def upsert(db: sa.Connection, table: sa.Table, **values: object) -> None:
    """Inserts a row, or updates the one with its primary key."""
    new = insert_into(db, table).values(values)
    db.execute(new.on_conflict_do_update(index_elements=table.primary_key, set_=values))


def _sqlite(url: sa.URL) -> sa.Engine:
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise UsageError(
            f"this Python has SQLite {sqlite3.sqlite_version}, and storing attempts needs 3.35. "
            "Use a Python with a newer SQLite, or set GRADER_DATABASE_URL to a PostgreSQL database"
        )
    # With one connection, threads queue for it and never find the file locked.
    engine = sa.create_engine(url, pool_size=1, max_overflow=0, hide_parameters=True)

    @sa.event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _record: object) -> None:
        connection.isolation_level = None  # or the driver would leave migrations outside BEGIN
        for pragma in _PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")

    sa.event.listen(engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN"))
    return engine


def _postgresql(url: sa.URL) -> sa.Engine:
    timeouts = {"connect_timeout": _WAIT_SECONDS, "tcp_user_timeout": 2000 * _WAIT_SECONDS}
    defaults = timeouts | {"keepalives_idle": _WAIT_SECONDS, "client_encoding": "utf8"}
    return sa.create_engine(
        url.set(drivername="postgresql+psycopg"),
        connect_args={name: value for name, value in defaults.items() if name not in url.query},
        pool_size=10,
        pool_pre_ping=True,
        pool_timeout=_WAIT_SECONDS,
        hide_parameters=True,
    )


class Database:
    """A pool of connections to the database that holds the submissions."""

    def __init__(self, url: str | sa.URL) -> None:
        try:
            url = sa.make_url(url)
        except (sa.exc.ArgumentError, ValueError):
            url = sa.URL.create("unknown")
        self._has_failed = False
        self._is_sqlite = url.get_backend_name() == "sqlite"
        if self._is_sqlite and url.database not in (None, "", ":memory:"):
            self._engine = _sqlite(url)
        elif url.get_backend_name() in ("postgresql", "postgres"):
            self._engine = _postgresql(url)
        else:
            raise UsageError("GRADER_DATABASE_URL: write postgresql://user:password@host/name")

    @contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        """Committed when the block ends. One that writes must start with a write, for SQLite."""
        try:
            with self._engine.begin() as connection:
                yield connection
        except (sa.exc.IntegrityError, sa.exc.DataError):  # waiting would not mend these
            raise
        except (sa.exc.DBAPIError, sa.exc.TimeoutError) as error:
            self._has_failed = True
            cause = str(getattr(error, "orig", error)).partition("\n")[0]  # the rest may quote rows
            raise DatabaseOutage(f"the database cannot be used: {cause}") from None

    def migrate(self) -> None:
        """Creates the tables, or brings those of an earlier release up to date."""
        config = alembic.config.Config()
        config.set_main_option("script_location", "grader.service.platform:migrations")
        with self.transaction() as connection:
            if not self._is_sqlite:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            config.attributes["connection"] = connection
            try:
                alembic.command.upgrade(config, "head")
            except alembic.util.CommandError as error:
                message = f"the database is from a newer grader, or another program: {error}"
                raise GraderError(message) from None

    def free_bytes(self) -> float:
        """The room on SQLite's disk. PostgreSQL does not tell, so there it is infinite."""
        if not self._is_sqlite:
            return math.inf
        try:
            return shutil.disk_usage(str(self._engine.url.database)).free
        except OSError as error:
            raise DatabaseOutage(
                f"the database's file cannot be reached: {error.strerror}"
            ) from None

    def prove_writable(self, largest: int) -> None:
        """Commits a write. After a failure it is `largest` bytes, as a small one may still fit."""
        filler = os.urandom(largest if self._has_failed else 1)
        with self.transaction() as connection:
            connection.execute(probes.insert(), {"id": str(uuid.uuid4()), "filler": filler})
            connection.execute(probes.delete())
        self._has_failed = False

    def wipe_log(self) -> None:
        """Deleted rows linger in SQLite's write-ahead log until it is emptied."""
        if self._is_sqlite:
            with self.transaction() as connection:
                connection.connection.commit()  # a checkpoint cannot run inside a transaction
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        """Closes the connections."""
        self._engine.dispose()
