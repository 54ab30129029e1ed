"""What the host does to the grader never changes a grade."""

import json
import os
import pickle
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from grader import Grader, UsageError
from tests.helpers import (
    GRADER,
    RIGHT,
    check_of,
    descendants,
    eventually,
    slow,
    solution,
    unpassed,
)

CHECKS = "{function: f, checks: [{id: a, cases: [{args: [1]}]}, {id: b, cases: [{args: [2]}]}]}"


def cpu_seconds(pid):
    try:
        return time.clock_gettime((~pid << 3) | 2)
    except OSError:
        return 0


def verdicts(output):
    return [check["verdict"] for check in json.loads(output)["checks"]]


@pytest.mark.slow
def test_a_loop_that_runs_on_while_the_grader_is_suspended_costs_one_check(make_course, tmp_path):
    course = make_course(CHECKS.replace("checks:", "limits: {total_seconds: 1}, checks:"))
    (tmp_path / "s.py").write_text("def f(x):\n    while x == 1: pass\n    return x")
    # A small allowance for overhead, so that a short suspension is enough to exceed it.
    start = "import grader.model.environment as l; l.OVERHEAD_SECONDS = 0.3; import grader.__main__"
    command = [sys.executable, "-c", start, "check", tmp_path / "s.py", "--format", "json"]
    with subprocess.Popen([*command, "--course", course], stdout=subprocess.PIPE) as grader:

        def looping():
            children = [c for server in descendants(grader.pid) for c in descendants(server)]
            return [pid for pid in children if cpu_seconds(pid) > 0.1]

        (child,) = eventually(looping)
        grader.send_signal(signal.SIGSTOP)
        try:
            eventually(lambda: not 0 < cpu_seconds(child) < 1.6)
        finally:
            grader.send_signal(signal.SIGCONT)
        assert verdicts(grader.stdout.read()) == ["timeout", "passed"]


@pytest.mark.parametrize("answer", ["list(range(10**6))", "[[]] * 10**5", "{0: 'x' * 10**7}"])
def test_a_huge_wrong_answer_fails_without_being_sent(make_course, answer):
    course = make_course(CHECKS.replace("[1]}", "[1], public: true}"))
    with Grader(course) as grader:
        report = grader.grade("task", f"def f(x): return {answer}")
    assert unpassed(report) == {"a": "failed", "b": "failed"}
    assert check_of(report, "a").example.actual == "<too large>"


def test_a_right_answer_with_longer_floats_still_fits(make_course):
    yaml = CHECKS.replace("checks:", "tolerance: 1e-6, checks:")
    with Grader(make_course(yaml, "def f(x): return [0.0] * 16000")) as grader:
        source = "def f(x): return [-1.2345678901234567e-100] * 16000"
        assert grader.grade("task", source).status == "passed"


FORKED = """
import multiprocessing, sys
from grader import Grader

def score(source):
    return grader.grade("pick_profile", source).score

with Grader() as grader:
    right = sys.stdin.read()
    scores = [score(right)]
    with multiprocessing.get_context("fork").Pool(3) as pool:
        scores += pool.map(score, [right] * 30, 1)
    print({*scores, score(right)})
"""


def test_forked_processes_can_use_the_grader_that_they_inherit(grader):
    done = subprocess.run(
        [sys.executable, "-c", FORKED], input=RIGHT, capture_output=True, text=True
    )
    assert (done.stdout, done.stderr) == ("{14}\n", "")
    with pytest.raises(UsageError, match="another process"):
        pickle.dumps(grader)


@pytest.mark.parametrize("isolation", ["kernel", slow("process")])
def test_signals_that_the_host_ignores_or_blocks_change_nothing(isolation):
    def prepare():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1, signal.SIGPROF])

    command = [*GRADER, "check", "-", "--format", "json", "--isolation", isolation]
    source = solution("while not profiles: shape = shape").encode()
    done = subprocess.run(command, input=source, capture_output=True, preexec_fn=prepare)
    report = json.loads(done.stdout)
    assert (report["score"], report["checks"][-1]["example"]["line"]) == (13, 3)


@pytest.mark.slow
@pytest.mark.skipif(os.getuid() != 0, reason="only root may mount /proc")
def test_computing_is_not_taken_for_sleeping_where_proc_hides_processes(make_course, program):
    # Without the right to trace, and outside the group that sees all, root is like any other user.
    hide = 'mount -t proc -o hidepid=2,gid=4242 proc /proc && exec "$@"'
    prefix = [program("unshare"), "--mount", "sh", "-c", hide, "-"]
    prefix += [program("setpriv"), "--bounding-set=-sys_ptrace"]
    if subprocess.run([*prefix, "true"]).returncode:
        pytest.skip("this host does not let root mount /proc")
    course = make_course(CHECKS.replace("checks:", "limits: {wall_seconds: 0.1}, checks:"))
    source = b"""import time
def f(x):
    end = time.thread_time() + 0.3
    while time.thread_time() < end: pass
    time.sleep(1000 * (x == 2))
    return x"""
    command = [*prefix, *GRADER, "check", "-", "--format", "json", "--course", course]
    done = subprocess.run(command, input=source, capture_output=True)
    assert verdicts(done.stdout) == ["passed", "timeout"]


@pytest.mark.slow
@pytest.mark.usefixtures("own_sandbox")
def test_threads_that_lose_their_fork_server_all_get_their_grades(make_course):
    before = set(descendants(os.getpid()))
    with Grader(make_course(CHECKS)) as grader, ThreadPoolExecutor(12) as threads:
        for _ in range(4):
            jobs = [threads.submit(grader.grade, "task", "def f(x): return x") for _ in range(60)]
            jobs[12].result()
            server = next(pid for pid in descendants(os.getpid()) if pid not in before)
            os.kill(server, signal.SIGKILL)
            assert {job.result().status for job in jobs} == {"passed"}
