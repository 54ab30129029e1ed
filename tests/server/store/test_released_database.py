"""A database that the released server wrote opens whole. Its files are never written again.

`0001.json` has what that server answered about each graded attempt, the id of one that it left
queued, and a lesson link that its code signed with the tests' token, to last until 2100.
"""

import json
import re
import resource
import shutil
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from grader.errors import GraderError
from grader.model.limits import MIB
from grader.server.errors import DatabaseOutage
from grader.server.store.database import Database, sqlite_url
from grader.server.store.schema import probes
from tests.server.running import TOKEN, Server

RELEASED = Path(__file__).parents[2] / "released"


def test_attempts_the_queue_and_links_outlive_the_migrations(small, tmp_path):
    then = json.loads((RELEASED / "0001.json").read_bytes())
    shutil.copy(RELEASED / "0001.sqlite3", tmp_path / "grader.sqlite3")
    with Server("--course", small, "--data", tmp_path, api_token=TOKEN) as server:
        for attempt in then["graded"]:
            kept = server.finished(attempt["id"])
            assert holds(kept, attempt), kept
        assert server.finished(then["queued"])["status"] == "passed"
        assert server.http.get("/healthz").status_code == 200
        solved = then["graded"][1]
        repeat = server.submit("Аня", solved["source"], "task", key="first-key")
        assert repeat.json()["id"] == solved["id"]
        link = f"/exercises/task?lesson={then['link']}"
        assert solved["id"] in server.http.get(link).text
        assert server.http.post(link, data={"source": "# new"}).status_code == 303
        assert server.http.delete("/v1/learners/Аня").json() == {"deleted": 3}
        assert server.http.get(link).status_code == 401


def holds(now, then):
    """Whether `now` has all that `then` had. Later releases may add fields."""
    if isinstance(then, dict):
        return all(name in now and holds(now[name], value) for name, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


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
            db.execute(probes.insert(), row)
        assert log_bytes(path) == 0
        for each in (row, {"id": "b", "filler": b""}):
            with database.transaction() as db:
                db.execute(probes.insert(), each)
        assert log_bytes(path) <= 4 * MIB
