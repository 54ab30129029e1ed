"""A database that the released server wrote opens whole. Its files are never written again.

`0001.json` has what that server answered about each graded attempt, the id of one that it left
queued, and a lesson link that its code signed with the tests' token, to last until 2100.
`0005.sqlite3` has a class of five at the course of `write_homework`.
"""

import json
import shutil

import sqlalchemy as sa

from grader.server.store import enrolments
from grader.server.store.breakdown import Breakdown
from tests.server.internals import migrate, released_tables, schema, transaction
from tests.server.quick import QuickServer
from tests.server.running import RELEASED, TOKEN


def test_attempts_the_queue_and_links_outlive_the_migrations(small, tmp_path):
    then = json.loads((RELEASED / "0001.json").read_bytes())
    shutil.copy(RELEASED / "0001.sqlite3", tmp_path / "grader.sqlite3")
    with QuickServer("--course", small, "--data", tmp_path, api_token=TOKEN, seed="") as server:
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


def test_old_scores_stay_and_gain_what_a_recount_would_give(new_database, tmp_path):
    released = shutil.copy(RELEASED / "0005.sqlite3", tmp_path)
    with transaction(f"sqlite:///{released}") as old, transaction(url := new_database()) as db:
        tables = released_tables(db, "0005")
        for name in ("placements", "enrolments", "submissions", "results"):
            rows = old.execute(sa.Table(name, sa.MetaData(), autoload_with=old).select())
            db.execute(tables[name].insert(), [row._asdict() for row in rows])
    migrate(url)
    with transaction(url) as db:
        migrated = db.execute(everyone := schema.enrolments.select().order_by("number")).all()
        for enrolment in migrated:
            enrolments.change(db, enrolment.number, {"best_attempt": None})  # reads the report
        assert db.execute(everyone).all() == migrated
    assert [(each.learner, each.best_score, bool(each.failure)) for each in migrated] == [
        ("solved", 5, False),
        ("half", 3, True),
        ("misnamed", 0, True),
        ("late", None, False),
        ("idle", None, False),
    ]
    assert Breakdown.read(migrated[1].breakdown).tasks == {"task": (0, 2), "double": (3, 3)}


def holds(now, then):
    """Whether `now` has all that `then` had. Later releases may add fields."""
    if isinstance(then, dict):
        return all(name in now and holds(now[name], value) for name, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then
