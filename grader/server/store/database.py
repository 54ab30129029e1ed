"""Opens and migrates SQLite or PostgreSQL, tells its health, and makes any outage one error."""

import math
import os
import secrets
import shutil
import sqlite3
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import alembic.command
import alembic.config
import alembic.util
import sqlalchemy as sa
from alembic.runtime.migration import MigrationContext
from sqlalchemy.dialects import postgresql, sqlite

from grader.errors import GraderError, UsageError
from grader.model.environment import MIB
from grader.server.errors import DatabaseOutage, Unavailable
from grader.server.settings import BODY_BYTES
from grader.server.store.schema import keys, probes, results, submissions

Row = sa.Row[*tuple[Any, ...]]
Query = sa.Select[*tuple[Any, ...]]
Insert = sqlite.Insert | postgresql.Insert
INSERTS: dict[str, Callable[[sa.Table], Insert]] = {
    "sqlite": sqlite.insert,
    "postgresql": postgresql.insert,
}

_LEAST_FREE_BYTES = 16 * MIB  # with less, a server calls itself unhealthy
_WAIT_SECONDS = 5
_MIGRATION_LOCK = 0x67726164  # any number that all our processes share
_OLDEST_SQLITE = (3, 35)  # for RETURNING
_PRAGMAS = (
    "journal_mode=WAL",
    f"journal_size_limit={4 * MIB}",  # or the log would stay as large as the largest transaction
    "synchronous=FULL",
    "foreign_keys=ON",
    "secure_delete=ON",
)
_BEGIN = "PRAGMA synchronous=FULL; BEGIN"
_BEGIN_UNSYNCED = "PRAGMA synchronous=NORMAL; BEGIN"
_EMPTY_LOG = "PRAGMA wal_checkpoint(TRUNCATE)"
_SIZE = sa.text(
    "SELECT page_count * page_size, freelist_count * page_size"
    " FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
)
_NO_ROOM = ("SQLITE_FULL", "SQLITE_IOERR_WRITE", "SQLITE_IOERR_SHMSIZE")


class _DiskFull(DatabaseOutage):
    """SQLite could not make a file longer."""


def sqlite_url(folder: Path) -> sa.URL:
    """The address of the SQLite file in `folder`. Both are made if missing, for this user only."""
    path = folder / "grader.sqlite3"
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        path.touch(0o600)
    except OSError as error:
        raise UsageError(f"cannot keep data in {folder}: {error.strerror}") from None
    return sa.URL.create("sqlite", database=str(path))


def insert_into(db: sa.Connection, table: sa.Table) -> Insert:
    """An INSERT that can say what to do on a conflict."""
    return INSERTS[db.dialect.name](table)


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


def _upgrade(db: sa.Connection) -> bool:
    """Runs the migrations that are due. Tells whether they changed an earlier release's tables."""
    config = alembic.config.Config(attributes={"connection": db})
    config.set_main_option("script_location", "grader.server.store:migrations")
    revisions = MigrationContext.configure(db).get_current_heads
    before = revisions()
    try:
        alembic.command.upgrade(config, "head")
    except alembic.util.CommandError as error:
        message = f"the database is from a newer grader, or another program: {error}"
        raise GraderError(message) from None
    return bool(before) and before != revisions()


def _can_grow(path: Path, more_bytes: int) -> bool:
    """Tries it on a file beside this one, since a quota does not show in the disk's free room."""
    try:
        with tempfile.TemporaryFile(dir=path.parent) as trial:
            trial.seek(path.stat().st_size)
            trial.writelines(os.urandom(MIB) for _ in range(math.ceil(more_bytes / MIB)))
    except OSError:
        return False
    return True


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
    def transaction(self, durable: bool = True) -> Iterator[sa.Connection]:
        """Committed when the block ends. One that writes must start with a write, for SQLite.

        One that is not `durable` survives the process, but perhaps not a loss of power.
        """
        try:
            with self._engine.begin() as connection:
                if self._is_sqlite:  # an event would do, but would slow down every statement
                    driver: Any = connection.connection.driver_connection
                    driver.executescript(_BEGIN if durable else _BEGIN_UNSYNCED)
                yield connection
        except (sa.exc.IntegrityError, sa.exc.DataError):  # waiting would not mend these
            raise
        except (sa.exc.DBAPIError, sa.exc.TimeoutError, sqlite3.Error) as error:
            self._has_failed = True
            original = getattr(error, "orig", error)
            cause = str(original).partition("\n")[0]  # the rest may quote rows
            message = f"the database cannot be used: {cause}"
            if getattr(original, "sqlite_errorname", None) in _NO_ROOM:
                self._tidy(_EMPTY_LOG)  # which has just taken all the room that there was
                raise _DiskFull(message) from None
            raise DatabaseOutage(message) from None

    def rows(self, statement: sa.Executable) -> list[Row]:
        """Runs one statement in a transaction of its own."""
        with self.transaction() as db:
            return [*db.execute(statement).all()]

    def migrate(self) -> None:
        """Creates the tables, or brings those of an earlier release up to date, or does nothing."""
        if self._is_sqlite:
            self._migrate_file(Path(str(self._engine.url.database)).resolve())
            return
        with self.transaction() as db:
            db.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            _upgrade(db)

    def _migrate_file(self, path: Path) -> None:
        """A commit writes only the log, so it can succeed where the file has no room to take it."""
        needed = 0
        try:
            with self.transaction() as db:
                if not _upgrade(db):
                    return
                size, unused = db.execute(_SIZE).one()
                more = max(size - path.stat().st_size, 0) + _LEAST_FREE_BYTES
                if not _can_grow(path, more):
                    needed = Path(f"{path}-wal").stat().st_size + more + 2 * MIB  # for rounding
                    raise _DiskFull
        except _DiskFull:
            self._tidy(_EMPTY_LOG)
            needed = needed or 2 * path.stat().st_size + _LEAST_FREE_BYTES
            raise GraderError(
                f"the disk has too little room to open and upgrade {path}, so nothing was changed. "
                f"An upgrade needs up to {math.ceil(needed / MIB)} MiB free, "
                f"and there are {math.floor(self.free_bytes() / MIB)} MiB"
            ) from None
        self._tidy(_EMPTY_LOG)
        if unused > size / 10:
            self._tidy("VACUUM")
            self._tidy(_EMPTY_LOG)

    def _tidy(self, statement: str) -> None:
        """Gives room back to SQLite's disk. If the statement fails, nothing is lost."""
        with (
            suppress(sqlite3.Error, sa.exc.SQLAlchemyError),
            closing(self._engine.raw_connection()) as connection,
        ):
            connection.cursor().execute(statement)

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

    def prove_writable(self) -> None:
        """Commits a write."""
        # A full disk may still take a small write. So after a failed one, health needs a write as
        # large as the largest request.
        filler = os.urandom(BODY_BYTES if self._has_failed else 1)
        with self.transaction() as connection:
            connection.execute(probes.insert(), {"id": str(uuid.uuid4()), "filler": filler})
            connection.execute(probes.delete())
        self._has_failed = False

    def wipe_log(self) -> None:
        """Deleted rows linger in SQLite's write-ahead log until it is emptied."""
        if self._is_sqlite:
            with self.transaction() as connection:
                connection.connection.commit()  # a checkpoint cannot run inside a transaction
                connection.exec_driver_sql(_EMPTY_LOG)

    def close(self) -> None:
        """Closes the connections."""
        self._engine.dispose()


def check_health(database: Database, retry_seconds: float) -> None:
    """Raises `Unavailable` or `DatabaseOutage`, unless a submission sent now would be graded."""
    if database.free_bytes() < _LEAST_FREE_BYTES:
        raise Unavailable("The database's disk is full, or nearly so.")
    database.prove_writable()
    long_ago = time.time() - 2 * retry_seconds - 1  # a lost try and a whole second one
    declined = sa.exists().where(submissions.c.declined_at < long_ago)
    moving = sa.exists().where(results.c.recorded_at >= long_ago)
    waiting = sa.exists().where(submissions.c.due_at >= 0, submissions.c.queued_at < long_ago)
    with database.transaction() as db:
        if db.scalar(sa.select(declined)):
            raise Unavailable("Submissions are stuck: a worker has another seed or other files.")
        # A long queue is healthy for as long as it moves.
        if not db.scalar(sa.select(moving)) and db.scalar(sa.select(waiting)):
            raise Unavailable("Submissions are stuck: nothing is grading them.")


def stored_seed(database: Database) -> str | None:
    """A new database gets a random seed. One that was used without gets none, and keeps its cases.

    An earlier release's database is not migrated yet, in case the course then fails to load.
    """
    with database.transaction() as db:
        is_new = not sa.inspect(db).has_table(keys.name)
    if is_new:
        database.migrate()
    is_used = database.rows(sa.select(submissions.c.number).limit(1))
    with database.transaction() as db:
        if not is_used:
            seed = {"purpose": "seed", "secret": secrets.token_urlsafe(32)}
            db.execute(insert_into(db, keys).on_conflict_do_nothing(), seed)
        kept: str | None = db.scalar(sa.select(keys.c.secret).filter_by(purpose="seed"))
    return kept
