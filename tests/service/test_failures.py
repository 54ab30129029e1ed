"""Processes are killed and disks fill up, and no accepted submission is lost."""

import contextlib
import os
import resource
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa

from grader.service.platform.database import Database
from grader.service.platform.tables import results, submissions
from tests.helpers import RIGHT, cli, eventually, sample, write_course
from tests.service.conftest import IDENTITY, SMALL
from tests.service.running import TOKEN, PostgreSQL, Process, Receiver, Redis, Server

SLEEPS = "import time\ndef f(x):\n    time.sleep(1)\n    return x\n"


def rows(url, *columns):
    with contextlib.closing(Database(url)) as database, database.transaction() as db:
        return db.execute(sa.select(*columns)).all()


def limit_files(pid, size):
    """Writes past `size` fail, as on a full disk."""
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def test_a_killed_server_takes_up_its_unfinished_submissions(small):
    with Server("--course", small, api_token=TOKEN, retry_seconds=3600) as server:
        ids = [server.submit("a", SLEEPS, "task").json()["id"] for _ in range(3)]
        server.kill()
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


def test_a_submission_whose_every_try_took_the_process_down_is_not_tried_again(small, tmp_path):
    url = f"sqlite:///{tmp_path}/grader.sqlite3"
    with Server("--course", small, "--data", tmp_path, api_token=TOKEN) as server:
        accepted = server.submit("a", SLEEPS, "task").json()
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
        limit_files(server.process.pid, resource.RLIM_INFINITY)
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


def test_a_regrade_that_outlives_an_edit_and_a_restart_uses_the_newest_cases(small):
    with Server("--course", small, api_token=TOKEN) as server:
        guess = SLEEPS.replace("return x", "return 1")
        first = server.graded("a", guess, "task")
        server.http.post("/v1/exercises/task/regrade")
        server.kill()
        write_course(small, SMALL.replace("[1]", "[2]"))
        server.start()
        again = server.finished(first["id"])
        assert (again["state"], again["status"], again["revision"]) == ("graded", "failed", 2)


@pytest.mark.parametrize("differs", ["files", "seed"])
def test_a_worker_with_other_cases_grades_nothing(small, tmp_path, program, differs):
    program("redis-server")
    stale = write_course(tmp_path / "stale", SMALL.replace("[1]", "[2]"))
    course, seed = (stale, "ours") if differs == "files" else (small, "another")
    with Redis() as redis:
        url = f"sqlite:///{tmp_path}/grader.sqlite3"
        shared = {"database_url": url, "broker_url": redis.url, "retry_seconds": 0.5}
        with Server("--course", small, api_token=TOKEN, seed="ours", **shared) as server:
            accepted = server.submit("a", "def f(x): return 1", "task").json()
            with Process("worker", "--jobs", 1, "--course", course, seed=seed, **shared) as odd:
                eventually(lambda: sum("differ" in each["event"] for each in odd.events()) > 5)
            with Process("worker", "--jobs", 1, "--course", small, seed="ours", **shared):
                assert server.finished(accepted["id"])["status"] == "passed"


def test_a_new_submission_does_not_wait_for_a_regrade(small):
    naps = SLEEPS.replace("sleep(1)", "sleep(0.02)")
    with Server("--course", small, "--jobs", 1, api_token=TOKEN) as server:
        for number in range(150):
            server.submit(str(number), naps, "task")
        eventually(lambda: len(server.events("graded")) == 150)
        server.http.post("/v1/exercises/task/regrade")
        eventually(lambda: len(server.events("graded")) > 150)
        new = server.submit("new", IDENTITY, "task").json()["id"]
        before = len(server.events("graded"))
        eventually(lambda: new in [each["submission"] for each in server.events("graded")])
        assert [each["submission"] for each in server.events("graded")].index(new) < before + 50


def test_a_database_from_a_later_release_is_left_alone(small, tmp_path):
    url = f"sqlite:///{tmp_path}/later.sqlite3"
    with contextlib.closing(Database(url)) as database:
        database.migrate()
        with database.transaction() as db:
            db.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    settings = {"GRADER_API_TOKEN": TOKEN, "GRADER_DATABASE_URL": url}
    done = cli("serve", "--port", 0, "--course", small, env=settings)
    assert (done.returncode, "newer grader" in done.stderr) == (3, True)


def test_500_submissions_outlive_the_server_a_worker_redis_and_postgresql(initdb, program):
    program("redis-server")
    with contextlib.ExitStack() as stack:
        database, redis, receiver = map(
            stack.enter_context, (PostgreSQL(initdb), Redis(), Receiver())
        )
        shared = {"database_url": database.url, "broker_url": redis.url, "retry_seconds": 3}
        server = stack.enter_context(Server(api_token=TOKEN, **shared, **receiver.settings))
        wrong = sample("squared_distance")
        sources = [RIGHT if number % 10 else wrong for number in range(500)]
        with ThreadPoolExecutor(4) as threads:
            ids = list(threads.map(lambda each: server.submit("a", each).json()["id"], sources))
        doomed = stack.enter_context(Process("worker", "--jobs", 1, **shared))

        def in_flight_after_more_results():
            recorded = len(rows(database.url, results.c.submission))
            eventually(lambda: len(rows(database.url, results.c.submission)) >= recorded + 5)
            return ("queued",) in rows(database.url, submissions.c.state)

        assert in_flight_after_more_results()
        server.kill()
        doomed.kill()
        server.start()
        survivor = stack.enter_context(Process("worker", "--jobs", 2, **shared))
        assert in_flight_after_more_results()
        redis.stop()
        ids.append(server.submit("a").json()["id"])
        redis.start()
        assert in_flight_after_more_results()
        database.stop()
        assert server.submit("refused").status_code == 503
        assert server.http.get("/healthz").status_code == 503
        assert server.check().status_code == 200
        database.start()

        eventually(lambda: {event["data"]["id"] for event in receiver.accepted} == set(ids), 180)
        assert sorted(rows(database.url, results.c.submission)) == sorted((each,) for each in ids)
        statuses = dict(rows(database.url, submissions.c.id, submissions.c.status))
        expected = ["failed" if source == wrong else "passed" for source in [*sources, RIGHT]]
        assert statuses == dict(zip(ids, expected, strict=True))
        assert any("No private seed" in event["event"] for event in survivor.events())
        os.kill(survivor.process.pid, signal.SIGTERM)
        assert survivor.process.wait(60) == 0
