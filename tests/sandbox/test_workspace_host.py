"""A host that cannot give a working folder refuses, and one that can is left as it was."""

import os
import signal
import subprocess
import sys

import pytest

from grader import Grader
from grader.errors import SandboxError
from tests.helpers import GRADER, RIGHT, descendants, eventually, slow, write_course

YAML = """
    function: f
    files: {a: text}
    limits: {call_seconds: 600, wall_seconds: 600}
    checks: [{id: a, cases: [{args: [1]}]}]
"""
STUCK = "import os, time\ndef f(x):\n    os.makedirs('deep/er'); time.sleep(600)"
WITHOUT_LANDLOCK = """
import errno, os, sys, pyseccomp
rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), "landlock_create_ruleset")
rules.load()
os.execv(sys.argv[1], sys.argv[1:])
"""


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    (folder := tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr("tempfile.tempdir", str(folder))
    return folder


@pytest.fixture
def course(tmp_path):
    return write_course(tmp_path / "course", YAML)


def stuck_grader(course, scratch, isolation):
    (course / "stuck.py").write_text(STUCK)
    command = [*GRADER, "check", course / "stuck.py", "--course", course, "--isolation", isolation]
    process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
    eventually(lambda: any(scratch.glob("*/*/work/deep/er")))
    return process


@pytest.mark.parametrize(
    ("isolation", "number"),
    [("kernel", signal.SIGKILL), slow("process", signal.SIGKILL), slow("kernel", signal.SIGINT)],
)
def test_a_killed_grader_leaves_nothing(course, scratch, isolation, number):
    with stuck_grader(course, scratch, isolation) as process:
        process.send_signal(number)
    eventually(lambda: not any(scratch.iterdir()))


@pytest.mark.slow
@pytest.mark.usefixtures("own_sandbox")
def test_the_next_grader_removes_only_what_a_dead_one_has_left(course, scratch):
    def grade():
        with Grader(course) as grader:
            assert grader.grade("task", "def f(x): return x").status == "passed"

    with stuck_grader(course, scratch, "kernel") as process:
        grade()
        assert any(scratch.glob("*/*/work/deep/er"))
        process.send_signal(signal.SIGSTOP)
        for pid in [*reversed(descendants(process.pid)), process.pid]:
            os.kill(pid, signal.SIGKILL)
    assert any(scratch.iterdir())
    grade()
    assert not any(scratch.iterdir())


@pytest.mark.usefixtures("own_sandbox")
def test_a_full_or_emptied_temporary_folder_is_no_grade(course, scratch, monkeypatch):
    with Grader(course) as grader:
        assert grader.grade("task", "def f(x): return x").status == "passed"
        eventually(lambda: any(scratch.glob("*/*/work/a")))
        subprocess.run(["rm", "-r", *scratch.iterdir()], check=True)
        assert grader.grade("task", "def f(x): return len(open('a').read()) - 3").score == 1
        monkeypatch.setattr("shutil.disk_usage", lambda _: type("Usage", (), {"free": 2**20}))
        with pytest.raises(SandboxError, match="TMPDIR"):
            grader.grade("task", "def f(x): return x")
    assert not any(scratch.iterdir())


@pytest.mark.slow
def test_a_host_without_landlock_refuses_only_exercises_with_files(course):
    def run(*arguments, given="def f(x): return x"):
        command = [sys.executable, "-c", WITHOUT_LANDLOCK, *GRADER, *arguments]
        return subprocess.run(command, input=given, capture_output=True, text=True)

    for _is_cached in range(2):
        done = run("check", "-", "--course", course)
        assert (done.returncode, done.stdout) == (3, "")
        assert "Linux 5.19" in done.stderr and "--isolation process" in done.stderr
        with Grader(course) as grader:
            grader.grade("task", "")
    assert run("check", "-", "--course", course, "--isolation", "process").returncode == 0
    assert run("check", "-", given=RIGHT).returncode == 0
    doctor = run("doctor").stdout
    assert doctor.count("✗") == 3 and "Exercises with files cannot be graded" in doctor
