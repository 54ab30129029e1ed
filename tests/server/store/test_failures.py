"""Processes are killed and disks fill up, and no accepted submission is lost."""

import contextlib
import os
import resource
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
import sqlalchemy as sa

from grader.engine import Engine
from grader.errors import UsageError
from grader.server.catalogue import Catalogue
from grader.server.errors import Unavailable
from grader.server.store import database as health
from grader.server.store.database import Database
from grader.server.store.enrolments import Placement
from grader.server.store.jobs import GradingJobs, dispatch
from grader.server.store.regrading import Regrader
from grader.server.store.schema import editions, results, submissions
from grader.server.store.submissions import NewAttempt, SubmissionStore
from tests.helpers import cli, eventually, write_course
from tests.server.conftest import IDENTITY, SMALL
from tests.server.holding import PATIENT
from tests.server.running import TOKEN, PostgreSQL, Process, Receiver, Redis, Server


def rows(url, *columns):
    with contextlib.closing(Database(url)) as database, database.transaction() as db:
        return db.execute(sa.select(*columns)).all()


def limit_files(pid, size):
    """Writes past `size` fail, as on a full disk."""
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def test_a_killed_server_takes_up_its_unfinished_submissions(patient, hold):
    with Server(*patient, api_token=TOKEN, retry_seconds=3600) as server:
        ids = [server.submit("a", hold.source(), "task").json()["id"] for _ in range(3)]
        hold.wait_until_reached()
        server.kill()
        hold.release()
        server.start()
        assert [server.finished(each)["status"] for each in ids] == ["passed"] * 3


def test_a_submission_on_which_the_grader_keeps_failing_is_errored_not_zero(small):
    failing = "def draw(rng, size):\n    return (1 // (size > 4),)\n"  # only feedback draws these
    write_course(small, SMALL.replace("id: a", "id: a, generator: draw"), checks=failing)
    with (
        Receiver() as receiver,
        Server("--course", small, api_token=TOKEN, retry_seconds=1, **receiver.settings) as server,
    ):
        ended = server.graded("a", "def f(x): return 5", "task")
        assert (ended["state"], ended["score"], ended["report"]) == ("errored", None, None)
        assert len(server.events("grading failed")) == 5
        assert eventually(lambda: receiver.accepted)[0]["type"] == "submission.errored"
        assert server.check("def f(x): return 5", "task").status_code == 500
        server.graded("b", IDENTITY, "task")
        write_course(small, SMALL)
        assert server.http.post("/v1/exercises/task/regrade?only=errored").json()["queued"] == 1
        assert server.finished(ended["id"])["status"] == "failed"


def test_a_submission_whose_every_try_took_the_process_down_is_not_tried_again(
    patient, hold, tmp_path
):
    url = f"sqlite:///{tmp_path}/grader.sqlite3"
    with Server(*patient, "--data", tmp_path, api_token=TOKEN) as server:
        accepted = server.submit("a", hold.source(), "task").json()
        server.kill()
        with contextlib.closing(Database(url)) as database, database.transaction() as db:
            db.execute(submissions.update().values(tries=5))
        server.start()
        assert server.finished(accepted["id"])["state"] == "errored"


def test_a_full_disk_is_503_and_nothing_is_accepted(small):
    with Server("--course", small, api_token=TOKEN) as server:
        kept = server.graded("a", IDENTITY, "task")
        limit_files(server.process.pid, 100_000)
        refused = server.submit("a", "#" * 200_000, "task")
        assert (refused.status_code, refused.headers["retry-after"]) == (503, "5")
        assert server.check(IDENTITY, "task").status_code == 200
        assert [server.http.get("/healthz").status_code for _ in range(2)] == [503, 503]
        limit_files(server.process.pid, resource.RLIM_INFINITY)
        assert server.http.get("/healthz").status_code == 200
        later = server.graded("a", IDENTITY, "task")
        listed = server.http.get("/v1/learners/a/attempts").json()["attempts"]
        assert [each["id"] for each in listed] == [later["id"], kept["id"]]


def test_a_database_that_cannot_store_a_report_only_delays_it(small, tmp_path):
    url = f"sqlite:///{tmp_path}/grader.sqlite3"
    with (
        Server("--course", small, api_token=TOKEN, database_url=url, retry_seconds=0.01) as server,
        contextlib.closing(Database(url)) as database,
    ):
        with database.transaction() as db:
            db.exec_driver_sql("ALTER TABLE results RENAME TO away")
        accepted = server.submit("a", IDENTITY, "task").json()
        eventually(lambda: len(server.events("left for later")) > 6)
        server.kill()
        with database.transaction() as db:
            db.exec_driver_sql("ALTER TABLE away RENAME TO results")
        server.start()
        assert server.finished(accepted["id"])["status"] == "passed"


def test_a_regrade_that_outlives_an_edit_and_a_restart_uses_the_newest_cases(patient, hold):
    with Server(*patient, api_token=TOKEN) as server:
        hold.release()
        first = server.graded("a", hold.source(answer=1), "task")
        assert first["status"] == "passed"
        hold.close()
        server.http.post("/v1/exercises/task/regrade")
        server.kill()
        hold.release()
        write_course(patient[1], PATIENT.replace("[1]", "[2]"))
        server.start()
        again = server.finished(first["id"])
        assert (again["state"], again["status"], again["revision"]) == ("graded", "failed", 2)


@pytest.mark.parametrize("differs", ["files", "seed", "exercises"])
def test_a_worker_with_other_cases_grades_nothing(small, tmp_path, program, differs):
    program("redis-server")
    stale = write_course(tmp_path / "stale", SMALL.replace("[1]", "[2]"))
    if differs == "exercises":
        for path in sorted(stale.rglob("task*"), reverse=True):
            path.rename(path.with_stem("other"))
    course, seed = (small, "another") if differs == "seed" else (stale, "ours")
    with Redis() as redis:
        url = f"sqlite:///{tmp_path}/grader.sqlite3"
        shared = {"database_url": url, "broker_url": redis.url, "retry_seconds": 0.5}
        with Server("--course", small, api_token=TOKEN, seed="ours", **shared) as server:
            accepted = server.submit("a", "def f(x): return 1", "task").json()
            with Process("worker", "--jobs", 1, "--course", course, seed=seed, **shared) as odd:
                eventually(lambda: sum("differ" in each["event"] for each in odd.events()) > 5)
                eventually(lambda: "other files" in server.http.get("/healthz").text)
            with Process("worker", "--jobs", 1, "--course", small, seed="ours", **shared):
                assert server.finished(accepted["id"])["status"] == "passed"
                assert server.http.get("/healthz").status_code == 200


def test_a_server_grades_by_its_own_seed_again_once_another_has_left(small, tmp_path):
    same = "--course", small, "--data", tmp_path
    with Server(*same, api_token=TOKEN, seed="ours", retry_seconds=0.5) as server:
        before = server.graded("a", IDENTITY, "task")
        with Server(*same, api_token=TOKEN, seed="another"):
            pass
        assert server.graded("a", IDENTITY, "task")["report"] == before["report"]
        assert server.http.get("/healthz").status_code == 200


def test_a_submission_to_an_exercise_that_is_gone_ends_as_errored(small, patient, hold, tmp_path):
    with Server(*patient, "--data", tmp_path, api_token=TOKEN) as server:
        accepted = server.submit("a", hold.source(), "task").json()
    url = f"sqlite:///{tmp_path}/grader.sqlite3"
    with contextlib.closing(Database(url)) as database, database.transaction() as db:
        db.execute(editions.update().values(exercise="gone", held_until=0))
        db.execute(submissions.update().values(exercise="gone"))
    with Server(
        "--course", small, "--data", tmp_path, api_token=TOKEN, retry_seconds=0.1
    ) as server:
        assert server.finished(accepted["id"])["state"] == "errored"


def test_a_nearly_full_disk_is_unhealthy_before_a_write_fails(tmp_path, monkeypatch):
    with contextlib.closing(Database(f"sqlite:///{tmp_path}/grader.sqlite3")) as database:
        database.migrate()
        health.check(database, 30)
        usage = shutil.disk_usage(tmp_path)._replace(free=2**20)
        monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
        with pytest.raises(Unavailable, match="disk is full"):
            health.check(database, 30)


def test_an_old_sqlite_is_refused_with_the_remedy(tmp_path, monkeypatch):
    monkeypatch.setattr("sqlite3.sqlite_version_info", (3, 34, 1))
    with pytest.raises(UsageError, match=r"needs 3\.35.*PostgreSQL"):
        Database(f"sqlite:///{tmp_path}/grader.sqlite3")


def test_a_new_submission_does_not_wait_for_a_regrade(small, tmp_path):
    url, sent = f"sqlite:///{tmp_path}/grader.sqlite3", []
    stalled = SimpleNamespace(backlog=lambda: len(sent), send=lambda id, _: sent.append(id))
    with contextlib.closing(Database(url)) as database, Engine(small) as engine:
        database.migrate()
        store, task = SubmissionStore(database, False, lambda: None), engine.exercise("task")
        jobs = GradingJobs(database, catalogue := Catalogue(engine), retry_seconds=3600)
        for number in range(150):
            store.add(task, NewAttempt(str(number), Placement("task"), IDENTITY, "en"), None)
        assert Regrader(database, catalogue, store).start("task").queued == 150
        for _ in range(5):
            dispatch(jobs, stalled)
        new = store.add(task, NewAttempt("new", Placement("task"), IDENTITY, "en"), None)
        dispatch(jobs, stalled)
    assert 0 < sent.index(new.id) < 50


def test_a_database_from_a_later_release_is_left_alone(small, tmp_path):
    url = f"sqlite:///{tmp_path}/later.sqlite3"
    with contextlib.closing(Database(url)) as database:
        database.migrate()
        with database.transaction() as db:
            db.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    settings = {"GRADER_API_TOKEN": TOKEN, "GRADER_DATABASE_URL": url}
    done = cli("serve", "--port", 0, "--course", small, env=settings)
    assert (done.returncode, "newer grader" in done.stderr) == (3, True)


def test_500_submissions_outlive_the_server_a_worker_redis_and_postgresql(small, initdb, program):
    program("redis-server")
    with contextlib.ExitStack() as stack:
        database, redis, receiver = map(
            stack.enter_context, (PostgreSQL(initdb), Redis(), Receiver())
        )
        shared = {"database_url": database.url, "broker_url": redis.url, "retry_seconds": 3}
        server = stack.enter_context(
            Server("--course", small, api_token=TOKEN, **shared, **receiver.settings)
        )
        expected = {}

        def submit(number):
            source, status = (IDENTITY, "passed") if number % 10 else ("def f(x): pass", "failed")
            expected[server.submit("a", source, "task").json()["id"]] = status

        with ThreadPoolExecutor(4) as threads:
            list(threads.map(submit, range(500)))
        doomed = stack.enter_context(Process("worker", "--jobs", 1, "--course", small, **shared))

        def graded():
            return len(rows(database.url, results.c.submission))

        def in_flight_after_more_results():
            """Adds submissions whenever the workers have run out of them."""
            before = graded()

            def look():
                if (now := graded()) == len(expected):
                    for number in range(50):
                        submit(number)
                    return False
                return now >= before + 5

            return eventually(look)

        assert in_flight_after_more_results()
        server.kill()
        doomed.kill()
        server.start()
        survivor = stack.enter_context(Process("worker", "--jobs", 2, "--course", small, **shared))
        assert in_flight_after_more_results()
        redis.stop()
        submit(1)
        redis.start()
        assert in_flight_after_more_results()
        database.stop()
        assert server.submit("refused", IDENTITY, "task").status_code == 503
        assert server.http.get("/healthz").status_code == 503
        assert server.check(IDENTITY, "task").status_code == 200
        database.start()

        ids = list(expected)
        eventually(lambda: {event["data"]["id"] for event in receiver.accepted} == set(ids), 180)
        assert sorted(rows(database.url, results.c.submission)) == sorted((each,) for each in ids)
        statuses = dict(rows(database.url, submissions.c.id, submissions.c.status))
        assert statuses == expected
        assert not any("No private seed" in event["event"] for event in survivor.events())
        os.kill(survivor.process.pid, signal.SIGTERM)
        assert survivor.process.wait(60) == 0
