"""Processes are killed and disks fill up, and no accepted submission is lost."""

import contextlib
import os
import resource
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa

from tests.helpers import eventually, write_course
from tests.server.courses import IDENTITY, SMALL, exercise, faulty_exercise, write
from tests.server.holding import PATIENT
from tests.server.internals import SHORT_LEASES, connected, migrate, schema, transaction
from tests.server.quick import QuickProcess, QuickServer, refusal_to_serve
from tests.server.running import TOKEN, PostgreSQL, Receiver, Redis


def limit_files(pid, size):
    """Writes past `size` fail, as on a full disk."""
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def test_a_killed_server_takes_up_its_unfinished_submissions(patient, hold):
    with QuickServer(*patient, api_token=TOKEN, retry_seconds=3600) as server:
        ids = [server.submit("a", hold.source(), "task").json()["id"] for _ in range(3)]
        hold.wait_until_reached()
        server.kill()
        hold.release()
        server.start()
        assert [server.finished(each)["status"] for each in ids] == ["passed"] * 3


def test_a_submission_on_which_the_grader_keeps_failing_is_errored_not_zero(small):
    write(small, faulty_exercise("task"))
    options = {"api_token": TOKEN, "retry_seconds": 0.2}
    with (
        Receiver() as receiver,
        QuickServer("--course", small, **options, **receiver.settings) as server,
    ):
        ended = server.graded("a", "def f(x): return 5", "task")
        assert (ended["state"], ended["score"], ended["report"]) == ("errored", None, None)
        assert len(server.events("grading failed")) == 5
        assert eventually(lambda: receiver.accepted)[0]["type"] == "submission.errored"
        assert server.check("def f(x): return 5", "task").status_code == 500
        server.graded("b", IDENTITY, "task")
        write(small, exercise("task"))
        assert server.http.post("/v1/exercises/task/regrade?only=errored").json()["queued"] == 1
        assert server.finished(ended["id"])["status"] == "failed"


@pytest.mark.slow
def test_a_submission_whose_every_try_took_the_process_down_is_not_tried_again(patient, hold):
    with QuickServer(*patient, api_token=TOKEN) as server:
        accepted = server.submit("a", hold.source(), "task").json()
        server.kill()
        with transaction(server.database_url) as db:
            db.execute(schema.submissions.update().values(tries=5))
        server.start()
        assert server.finished(accepted["id"])["state"] == "errored"


def test_a_full_disk_is_503_and_nothing_is_accepted(small):
    with QuickServer("--course", small, api_token=TOKEN) as server:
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


@pytest.mark.slow
def test_a_database_that_cannot_store_a_report_only_delays_it(small):
    with QuickServer("--course", small, api_token=TOKEN, retry_seconds=0.01) as server:
        with transaction(server.database_url) as db:
            db.exec_driver_sql("ALTER TABLE results RENAME TO away")
        accepted = server.submit("a", IDENTITY, "task").json()
        eventually(lambda: len(server.events("left for later")) > 6)
        server.kill()
        with transaction(server.database_url) as db:
            db.exec_driver_sql("ALTER TABLE away RENAME TO results")
        server.start()
        assert server.finished(accepted["id"])["status"] == "passed"


@pytest.mark.slow
def test_a_regrade_that_outlives_an_edit_and_a_restart_uses_the_newest_cases(patient, hold):
    with QuickServer(*patient, api_token=TOKEN) as server:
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
@pytest.mark.cluster
def test_a_worker_with_other_cases_grades_nothing(small, tmp_path, sqlite, program, differs):
    program("redis-server")
    stale = write_course(tmp_path / "stale", SMALL.replace("[1]", "[2]"))
    if differs == "exercises":
        for path in sorted(stale.rglob("task*"), reverse=True):
            path.rename(path.with_stem("other"))
    course, seed = (small, "another") if differs == "seed" else (stale, "ours")
    with Redis() as redis:
        shared = {"database_url": sqlite, "broker_url": redis.url, "retry_seconds": 0.2}
        with QuickServer("--course", small, api_token=TOKEN, seed="ours", **shared) as server:
            accepted = server.submit("a", "def f(x): return 1", "task").json()
            with QuickProcess(
                "worker", "--jobs", 1, "--course", course, seed=seed, **shared
            ) as odd:
                eventually(lambda: sum("differ" in each["event"] for each in odd.events()) > 5)
                eventually(lambda: "other files" in server.http.get("/healthz").text)
            with QuickProcess("worker", "--jobs", 1, "--course", small, seed="ours", **shared):
                assert server.finished(accepted["id"])["status"] == "passed"
                assert server.http.get("/healthz").status_code == 200


def test_a_server_grades_by_its_own_seed_again_once_another_has_left(small, tmp_path):
    same, options = (
        ("--course", small, "--data", tmp_path),
        {"api_token": TOKEN, "pauses": SHORT_LEASES},
    )
    with QuickServer(*same, seed="ours", retry_seconds=0.5, **options) as server:
        before = server.graded("a", IDENTITY, "task")
        with QuickServer(*same, seed="another", **options):
            pass
        assert server.graded("a", IDENTITY, "task")["report"] == before["report"]
        assert server.http.get("/healthz").status_code == 200


@pytest.mark.slow
def test_a_submission_to_an_exercise_that_is_gone_ends_as_errored(small, patient, hold, sqlite):
    with QuickServer(*patient, api_token=TOKEN, database_url=sqlite) as server:
        accepted = server.submit("a", hold.source(), "task").json()
    with transaction(sqlite) as db:
        db.execute(schema.editions.update().values(exercise="gone", held_until=0))
        db.execute(schema.submissions.update().values(exercise="gone"))
    with QuickServer(
        "--course", small, api_token=TOKEN, database_url=sqlite, retry_seconds=0.1
    ) as server:
        assert server.finished(accepted["id"])["state"] == "errored"


def test_a_database_from_a_later_release_is_left_alone(small, sqlite):
    migrate(sqlite)
    with transaction(sqlite) as db:
        db.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    status, message = refusal_to_serve("--course", small, api_token=TOKEN, database_url=sqlite)
    assert (status, "newer grader" in message) == (3, True)


@pytest.mark.cluster
def test_500_submissions_outlive_the_server_a_worker_redis_and_postgresql(small, initdb, program):
    program("redis-server")
    with contextlib.ExitStack() as stack:
        database, redis, receiver = map(
            stack.enter_context, (PostgreSQL(initdb, "--fsync=off"), Redis(), Receiver())
        )
        shared = {"database_url": database.url, "broker_url": redis.url, "retry_seconds": 3}
        shared["seed"] = ""  # so all must take the database's
        server = stack.enter_context(
            QuickServer("--course", small, api_token=TOKEN, **shared, **receiver.settings)
        )
        expected = {}

        def submit(number):
            source, status = (IDENTITY, "passed") if number % 10 else ("def f(x): pass", "failed")
            expected[server.submit("a", source, "task").json()["id"]] = status

        with ThreadPoolExecutor(4) as threads:
            list(threads.map(submit, range(500)))
        doomed = stack.enter_context(
            QuickProcess("worker", "--jobs", 1, "--course", small, **shared)
        )

        reader = stack.enter_context(connected(database.url))

        def rows(*columns):
            with reader.transaction() as db:
                return db.execute(sa.select(*columns)).all()

        def graded():
            return rows(sa.func.count(schema.results.c.submission))[0][0]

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
        survivor = stack.enter_context(
            QuickProcess("worker", "--jobs", 2, "--course", small, **shared)
        )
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
        assert sorted(rows(schema.results.c.submission)) == sorted((each,) for each in ids)
        statuses = dict(rows(schema.submissions.c.id, schema.submissions.c.status))
        assert statuses == expected
        assert not any("No private seed" in event["event"] for event in survivor.events())
        os.kill(survivor.process.pid, signal.SIGTERM)
        assert survivor.process.wait(60) == 0
