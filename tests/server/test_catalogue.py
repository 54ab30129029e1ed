"""Edits of a course go live by themselves, and faulty ones harm nothing."""

import gc
import os
import shutil
import signal
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from grader.course.handout import image_files, starter, statement
from grader.engine import Engine
from grader.errors import CourseError
from grader.server.catalogue import Catalogue
from tests.helpers import descendants, eventually, write_course
from tests.server.courses import IDENTITY, SMALL, exercise, write
from tests.server.quick import QuickProcess, QuickServer
from tests.server.running import TOKEN, Redis

DOUBLE = "def f(x):\n    return 2 * x\n"


@pytest.fixture
def follow(monkeypatch):
    """Opens a catalogue that takes in an edit at its next step."""
    monkeypatch.setattr("grader.server.catalogue.QUIET_SECONDS", 0)
    monkeypatch.setattr("grader.server.catalogue.ABSENCE_SECONDS", 0)
    with ExitStack() as engines:
        yield lambda course: Catalogue(engines.enter_context(Engine(course)))


def passes(catalogue, version, source):
    return catalogue.engine.grade(version, source).status == "passed"


def test_a_version_keeps_all_its_files_when_an_edit_breaks_it(tmp_path, follow):
    reading = """
        from pathlib import Path
        def accepts(answer, expected, *_):
            return answer == expected or Path(__file__).with_name("data.txt").read_text() == "old"
    """
    yaml = "{function: f, checks: [{id: a, judge: accepts, cases: [{args: [1]}]}]}"
    course = write_course(tmp_path, yaml, checks=reading)
    names = [f"cases/task/{name}" for name in ("data.txt", "a.png", "starter.py")]
    write(course, dict.fromkeys(names, "old") | {"cases/task/statement.md": "![](a.png)"})
    catalogue = follow(course)
    write(course, dict.fromkeys(names, "new") | {"cases/task/statement.md": "half a letter \udcd0"})
    catalogue.reloader.step()
    served = catalogue.get("task")
    assert catalogue.faulty() == ["task"]
    assert (statement(served), starter(served)) == ("![](a.png)", "old")
    assert image_files(served)["a.png"].read_text() == "old"
    assert passes(catalogue, served, DOUBLE)
    with pytest.raises(CourseError, match=f"^{course}/cases/task/statement.md:1"):
        catalogue.reload("task")
    write(course, {"cases/task/statement.md": "Mended"})
    catalogue.reloader.step()
    assert (catalogue.faulty(), statement(catalogue.get("task"))) == ([], "Mended")
    assert not passes(catalogue, catalogue.get("task"), DOUBLE)
    assert passes(catalogue, served, DOUBLE)


def test_exercises_come_recover_and_go_and_homeworks_follow(small, follow):
    write(small, exercise("other", "def f(") | {"cases/hw/homework.yaml": "exercises: [other]"})
    catalogue = follow(small)
    untouched = catalogue.get("task")
    assert catalogue.faulty() == ["hw", "other"]
    for reference in (DOUBLE, IDENTITY):
        write(small, exercise("other", reference))
        catalogue.reloader.step()
        assert passes(catalogue, catalogue.get("hw"), reference)
    shutil.rmtree(small / "cases/other")
    (small / "reference/other.py").unlink()
    catalogue.reloader.step()
    assert ([each.id for each in catalogue.all()], catalogue.faulty()) == (["hw", "task"], ["hw"])
    assert catalogue.get("task") is untouched


SAMPLES = {
    "submissions/task/right.py": IDENTITY,
    "submissions/task/wrong.py": DOUBLE,
    "submissions/task/undeclared.py": "",
    "submissions/task/verdicts.yaml": "{right.py: {}, wrong.py: {failed: [renamed]}, gone.py: {}}",
}


def test_an_edit_goes_live_only_with_its_right_samples(small, follow):
    write(small, SAMPLES | exercise("other"))
    catalogue = follow(small)
    write(small, exercise("task", DOUBLE))
    catalogue.reloader.step()
    assert catalogue.faulty() == ["task"] and passes(catalogue, catalogue.get("task"), IDENTITY)
    with pytest.raises(CourseError, match=f"^{small}/submissions/task/right.py: .* it fails a$"):
        catalogue.reload("task")
    assert [each.id for each in follow(small).all()] == ["other"]  # a restart does not let it in
    write(small, {"submissions/task/right.py": DOUBLE})
    catalogue.reloader.step()
    assert not catalogue.faulty() and passes(catalogue, catalogue.get("task"), DOUBLE)


def test_a_homeworks_right_sample_guards_each_task_that_it_solves(small, follow):
    other = exercise("other", IDENTITY.replace("f(", "g("), SMALL.replace(": f,", ": g,"))
    write(small, other | {"cases/hw/homework.yaml": "exercises: [task, other]"})
    write(small, {"submissions/hw/a.py": IDENTITY, "submissions/hw/verdicts.yaml": "a.py: {}"})
    catalogue = follow(small)
    assert not catalogue.faulty()
    write(small, exercise("task", DOUBLE))
    catalogue.reloader.step()
    assert catalogue.faulty() == ["task"] and passes(catalogue, catalogue.get("task"), IDENTITY)
    assert catalogue.engine.grade(catalogue.get("hw"), IDENTITY).score == 1
    write(small, exercise("task"))
    catalogue.reloader.step()
    write(small, {"submissions/hw/a.py": DOUBLE})
    catalogue.reloader.step()
    assert catalogue.faulty() == ["task"]
    restarted = follow(small)  # a homework that is not served still has its learners and rules
    assert (restarted.faulty(), restarted.holders("other")) == (["hw", "task"], ["hw"])
    assert restarted.sharing_a_task(restarted.get("other")) == ["hw", "other"]


def test_a_file_that_is_cut_short_loses_no_check_that_a_sample_names(small, follow):
    whole = SMALL.replace("]}]}]}", "]}]}, {id: b, cases: [{args: [2]}]}]}")
    verdicts = {"submissions/task/verdicts.yaml": "{right.py: {}, wrong.py: {failed: [a, b]}}"}
    write(small, SAMPLES | verdicts | exercise("task", yaml=whole))
    catalogue = follow(small)
    write(small, exercise("task"))
    with pytest.raises(CourseError, match="there is no check `b`"):
        catalogue.reload("task")
    assert len(catalogue.get("task").checks) == 2
    write(small, {name: text.replace(", b", "") for name, text in verdicts.items()})
    assert len(catalogue.reload("task").checks) == 1


def test_a_swapped_link_is_followed_and_a_lost_course_goes_on(small, tmp_path, follow):
    link = tmp_path / "current"
    link.symlink_to(small)
    catalogue = follow(link)
    link.unlink()
    shutil.rmtree(small)
    catalogue.reloader.step()
    assert passes(catalogue, catalogue.get("task"), IDENTITY) and catalogue.faulty() == ["task"]
    link.symlink_to(write_course(tmp_path / "next", SMALL, DOUBLE))
    catalogue.reloader.step()
    assert passes(catalogue, catalogue.get("task"), DOUBLE) and not catalogue.faulty()


def test_a_file_that_is_briefly_missing_changes_nothing(small, follow, monkeypatch):
    monkeypatch.setattr("grader.server.catalogue.ABSENCE_SECONDS", 3600)
    write(small, exercise("other"))
    catalogue = follow(small)
    before = catalogue.all()
    (small / "cases/other/exercise.yaml").unlink()
    catalogue.reloader.step()
    assert catalogue.all() == before
    write(small, exercise("other"))
    catalogue.reloader.step()
    assert catalogue.all() == before


def test_replaced_versions_leave_no_process_module_or_file(small, follow, monkeypatch):
    monkeypatch.setattr("grader.server.catalogue.RETIRED_SECONDS", 0)
    write(small, {"cases/task/mistakes.py": DOUBLE.replace("def f", "def twice")})
    catalogue, versions = follow(small), []
    gc.collect()
    others = set(descendants(os.getpid()))
    public = SMALL.replace("args: [1]", "args: [1], public: true")
    for memory in (200, 201, 202, 203):
        more = f"limits: {{memory_mib: {memory}}}, mistakes: [{{id: twice, message: Twice}}]"
        write(small, exercise("task", yaml=f"{{{more}, {public[1:]}"))
        catalogue.reloader.step()
        assert catalogue.engine.grade(catalogue.get("task"), DOUBLE).checks[0].mistake
        versions.append((weakref.ref(catalogue.get("task")), catalogue.get("task").folder))
    gc.collect()
    catalogue.reloader.step()
    for version, folder in versions[:-1]:
        assert version() is None and not folder.exists()
        assert not [name for name in sys.modules if str(folder.parent.parent) in name]
    eventually(lambda: len(set(descendants(os.getpid())) - others) <= 4)  # only spare children


@pytest.mark.slow
def test_a_guest_server_drops_no_request_and_reports_a_fault_once(small):
    with QuickServer("--course", small) as server, ThreadPoolExecutor(1) as pool:
        healthy = server.http.get("/healthz").json()
        assert healthy == {"status": "ok", "isolation": "kernel"}
        checking = pool.submit(
            eventually, lambda: server.check(DOUBLE, "task").raise_for_status().json()["score"]
        )
        write(small, {"reference/task.py": "def f("})
        eventually(lambda: server.http.get("/healthz").json() != healthy)
        assert server.http.get("/healthz").json() == healthy | {"faulty_exercises": ["task"]}
        write(small, exercise("new") | {"cases/task/statement.md": "Still faulty"})
        eventually(lambda: server.http.get("/exercises/new").is_success)
        assert server.check(IDENTITY, "task").json()["status"] == "passed"
        write(small, exercise("task", DOUBLE))
        checking.result()
        assert server.http.get("/healthz").json() == healthy
        (error,) = (each for each in server.events() if each["level"] == "error")
        assert error["cause"].startswith(f"{small}/reference/task.py:1")
        assert list(server.temporary.rglob("exercise.yaml"))
        server.process.send_signal(signal.SIGTERM)
        assert server.process.wait(60) == 0
        assert not list(server.temporary.iterdir())


@pytest.mark.cluster
def test_two_servers_and_a_worker_grade_across_edits(small, tmp_path, program):
    program("redis-server")
    write(small, {"cases/hw/homework.yaml": "exercises: [task]"})
    with ExitStack() as stack:
        redis = stack.enter_context(Redis())
        shared = {"database_url": f"sqlite:///{tmp_path}/db", "broker_url": redis.url}
        first, second = (
            stack.enter_context(QuickServer("--course", small, api_token=TOKEN, **shared))
            for _ in range(2)
        )
        queued = first.submit("a", DOUBLE, "hw").json()["id"]
        write(small, exercise("task", DOUBLE))
        eventually(lambda: first.events("loaded") and second.events("loaded"))
        stack.enter_context(QuickProcess("worker", "--jobs", 1, "--course", small, **shared))
        earlier = second.finished(queued)
        assert earlier["status"] == "passed"
        write(small, exercise("task") | exercise("new"))
        eventually(lambda: second.submit("b", IDENTITY, "new").is_success)
        for name in ("new", "task", "hw"):
            assert second.graded("b", IDENTITY, name)["status"] == "passed"
        write(small, {"cases/task/exercise.yaml": "function: ["})
        eventually(lambda: "faulty_exercises" in first.http.get("/healthz").json())
        assert first.graded("c", IDENTITY, "hw")["status"] == "passed"
        assert first.finished(queued) == earlier
