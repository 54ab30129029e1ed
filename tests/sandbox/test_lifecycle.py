"""Nothing is left behind, and a broken sandbox is never a grade."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from grader import Grader, UsageError
from grader.model.environment import Environment, Limits
from grader.sandbox import launchers
from grader.sandbox.session import Session
from tests.helpers import (
    GRADER,
    RIGHT,
    descendants,
    eventually,
    sample,
    slow,
    solution,
    state,
    unpassed,
)

pytestmark = pytest.mark.usefixtures("own_sandbox")

SLEEPER = solution(
    "if not profiles and not slept: slept.append(time.sleep(1))", "import time; slept = []"
)


def descriptors(pid="self"):
    return len(os.listdir(f"/proc/{pid}/fd"))  # noqa: PTH208


@pytest.fixture
def new_processes():
    before = set(descendants(os.getpid()))
    return lambda: [pid for pid in descendants(os.getpid()) if pid not in before]


@pytest.mark.parametrize("rounds", [1, slow(20)])
def test_submissions_leave_no_process_or_descriptor(make_course, new_processes, rounds):
    course = make_course("{function: f, checks: [{id: a, cases: [{args: [1]}]}]}")
    sources = {"def f(x): return x": "passed", "def f(": "rejected", "": "rejected"}
    jobs = [*[*sources] * 33, "import random\ndef f(x): random._os._exit(0)"] * rounds
    before = descriptors()
    with Grader(course) as grader, ThreadPoolExecutor(3) as threads:
        statuses = list(threads.map(lambda source: grader.grade("task", source).status, jobs))
        assert statuses == [sources.get(source, "failed") for source in jobs]
        eventually(lambda: len(new_processes()) == 2)  # the server and its spare child
        eventually(lambda: descriptors(new_processes()[0]) <= 5)
        assert descriptors() <= before + 3
    assert (new_processes(), descriptors()) == ([], before)


def test_a_sandbox_that_does_not_work_ahead_keeps_no_spare(new_processes):
    environment = Environment(("f",))
    with closing(launchers.Sandbox("process", works_ahead=False)) as sandbox:
        sandbox.prepare(environment)
        with Session(sandbox, environment, "def f(): pass") as session:
            session.start()
        assert new_processes() == []


@pytest.mark.parametrize("isolation", ["kernel", slow("process")])
@pytest.mark.parametrize(("sent", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_stopping_the_grader_ends_its_children(tmp_path, isolation, sent, status):
    (tmp_path / "s.py").write_text("import time\ntime.sleep(1000)")
    command = [*GRADER, "check", tmp_path / "s.py", "--isolation", isolation]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as grader:

        def all_waiting():
            found = descendants(grader.pid)
            enough = len(found) == (3 if isolation == "kernel" else 2)
            return enough and {state(pid) for pid in found} == {"S"} and found

        children = eventually(all_waiting)
        grader.send_signal(sent)
        assert (grader.wait(), grader.stderr.read()) == (status, b"")
    eventually(lambda: {state(pid) for pid in children} <= {None, "Z"})


@pytest.mark.parametrize("victim", [slow("server"), "children"])
def test_a_process_killed_from_outside_costs_the_student_nothing(new_processes, victim):
    with Grader() as grader, ThreadPoolExecutor(1) as thread:
        assert grader.grade("pick_profile", RIGHT).status == "passed"
        eventually(lambda: len(new_processes()) == 2)
        grading = thread.submit(grader.grade, "pick_profile", SLEEPER)
        eventually(lambda: len(new_processes()) == 3)
        server, *children = new_processes()
        for pid in [server] if victim == "server" else children:
            os.kill(pid, signal.SIGKILL)
        assert grading.result().status == "passed"
        os.kill(new_processes()[0], signal.SIGKILL)
        assert grader.grade("pick_profile", RIGHT).status == "passed"
    assert new_processes() == []


WITHOUT_SECCOMP = """
import errno, os, sys, pyseccomp
rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
rules.add_rule(pyseccomp.ERRNO(errno.EINVAL), "prctl", pyseccomp.Arg(0, pyseccomp.EQ, 22))
rules.load()
os.execv(sys.argv[1], sys.argv[1:])
"""


@pytest.mark.parametrize("arguments", [["check", "-", "--format", "json"], ["doctor"]])
def test_a_host_without_seccomp_gives_status_3_and_no_grade(arguments):
    command = [sys.executable, "-c", WITHOUT_SECCOMP, *GRADER, *arguments]
    done = subprocess.run(command, input=RIGHT, capture_output=True, text=True)
    assert done.returncode == 3
    assert "cannot confine itself" in done.stdout + done.stderr
    assert "score" not in done.stdout
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize("rounds", [2, slow(8)])
def test_threads_get_their_own_reports(grade, rounds):
    jobs = [(RIGHT, "en"), (sample("squared_distance"), "ru"), ("def f(", "en")] * rounds
    with ThreadPoolExecutor(6) as threads:
        reports = list(threads.map(lambda job: grade(job[0], lang=job[1]), jobs))
    assert reports == [grade(source, lang=lang) for source, lang in jobs[:3]] * rounds
    assert unpassed(reports[0]) == {}


def test_the_callers_faults_are_raised(grader):
    for arguments in [
        ("nope", ""),
        ("../reference", ""),
        ("pick_profile", None),
        ("pick_profile", "", "de"),
    ]:
        with pytest.raises(UsageError):
            grader.grade(*arguments)
    closed = Grader()
    closed.close()
    with pytest.raises(UsageError, match="closed"):
        closed.grade("pick_profile", RIGHT)


@pytest.mark.slow
def test_fork_servers_are_bounded_and_one_in_use_is_never_ended(new_processes, monkeypatch):
    monkeypatch.setattr(launchers, "MOST_LAUNCHERS", 2)
    with closing(launchers.Sandbox("kernel")) as sandbox:
        busy = sandbox.launch(Environment())
        for module in ("csv", "struct", "queue"):
            for memory in range(100, 106):
                environment = Environment(modules=(module,), limits=Limits(memory_mib=memory))
                with Session(sandbox, environment, f"import {module}") as session:
                    assert session.start().last.ending == "returned"
        eventually(lambda: len(new_processes()) == 2 + 2 + 4)  # servers, and their children
        assert state(busy.gauge.pid) == "S"
        busy.cleanup.close()
