"""Migrations, and a disk that has too little room."""

import re
import resource
import shutil
import sqlite3
from contextlib import closing, contextmanager

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from grader.errors import GraderError, UsageError
from grader.model.environment import MIB
from grader.server.errors import DatabaseOutage, Unavailable
from grader.server.store import schema
from grader.server.store.database import Database, check_health, sqlite_url
from tests.server.running import RELEASED


def test_the_migrations_build_the_schema_that_the_code_expects(new_database):
    with closing(Database(new_database())) as database:
        database.migrate()
        with database.transaction() as db:
            assert compare_metadata(MigrationContext.configure(db), schema.metadata) == []


def test_a_nearly_full_disk_is_unhealthy_before_a_write_fails(tmp_path, monkeypatch):
    with closing(Database(f"sqlite:///{tmp_path}/grader.sqlite3")) as database:
        database.migrate()
        check_health(database, 30)
        usage = shutil.disk_usage(tmp_path)._replace(free=2**20)
        monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
        with pytest.raises(Unavailable, match="disk is full"):
            check_health(database, 30)


def test_an_old_sqlite_is_refused_with_the_remedy(tmp_path, monkeypatch):
    monkeypatch.setattr("sqlite3.sqlite_version_info", (3, 34, 1))
    with pytest.raises(UsageError, match=r"needs 3\.35.*PostgreSQL"):
        Database(f"sqlite:///{tmp_path}/grader.sqlite3")


@contextmanager
def files_of_at_most(size):
    """Writes past `size` fail, as on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.fixture
def large(tmp_path):
    """The released database, with reports that are padded to 8 MiB in all."""
    path = shutil.copy(RELEASED / "0001.sqlite3", tmp_path / "grader.sqlite3")
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("PRAGMA journal_mode=WAL")
        (count,) = db.execute("SELECT count(report) FROM results").fetchone()
        db.execute("UPDATE results SET report = report || ?", [" " * (8 * MIB // count)])
    return path


def log_bytes(path):
    return sum(log.stat().st_size for log in path.parent.glob("*-wal"))


@pytest.mark.parametrize("limit", [100, MIB, 12 * MIB], ids=["to open", "for the log", "to go on"])
def test_a_migration_without_room_changes_nothing_and_asks_for_enough(large, limit):
    before = large.read_bytes()
    with closing(Database(sqlite_url(large.parent))) as database:
        with (
            files_of_at_most(limit),
            pytest.raises(GraderError, match="too little room") as refusal,
        ):
            database.migrate()
        assert (large.read_bytes() == before, log_bytes(large)) == (True, 0)
        needed = int(re.search(r"needs up to (\d+) MiB", str(refusal.value))[1])
        with files_of_at_most(len(before) + needed * MIB):
            database.migrate()
        assert (large.stat().st_size < MIB, log_bytes(large)) == (True, 0)


def test_a_large_write_leaves_no_large_log_whether_or_not_it_fits(tmp_path):
    path, row = tmp_path / "grader.sqlite3", {"id": "a", "filler": bytes(12 * MIB)}
    with closing(Database(sqlite_url(tmp_path))) as database:
        database.migrate()
        with files_of_at_most(8 * MIB), pytest.raises(DatabaseOutage), database.transaction() as db:
            db.execute(schema.probes.insert(), row)
        assert log_bytes(path) == 0
        for each in (row, {"id": "b", "filler": b""}):
            with database.transaction() as db:
                db.execute(schema.probes.insert(), each)
        assert log_bytes(path) <= 4 * MIB
