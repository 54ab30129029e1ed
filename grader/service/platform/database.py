"""Connects to SQLite or PostgreSQL, migrates it, and reports any outage as one error."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import alembic.command
import alembic.config
import alembic.util
import sqlalchemy as sa

from grader.errors import GraderError, UsageError
from grader.service.platform.tables import keys
from grader.service.problems import Outage

_WAIT_SECONDS = 5
_MIGRATION_LOCK = 0x67726164  # any number that all our processes share
_PRAGMAS = ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON")


def embedded_url(folder: Path) -> sa.URL:
    path = folder / "grader.sqlite3"
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        path.touch(0o600)
    except OSError as error:
        raise UsageError(f"cannot keep data in {folder}: {error.strerror}") from None
    return sa.URL.create("sqlite", database=str(path))


def _sqlite(url: sa.URL) -> sa.Engine:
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
    def __init__(self, url: str | sa.URL) -> None:
        try:
            url = sa.make_url(url)
        except (sa.exc.ArgumentError, ValueError):
            url = sa.URL.create("unknown")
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
            cause = str(getattr(error, "orig", error)).partition("\n")[0]  # the rest may quote rows
            raise Outage(f"the database cannot be used: {cause}") from None

    def migrate(self) -> None:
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

    def ping(self) -> None:
        with self.transaction() as connection:
            connection.execute(sa.select(keys.c.purpose))

    def wipe_log(self) -> None:
        """Deleted rows linger in SQLite's write-ahead log until it is emptied."""
        if self._is_sqlite:
            with self._engine.connect() as connection:
                connection.connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._engine.dispose()
