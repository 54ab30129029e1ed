"""What goes wrong inside a call costs its own check, and never passes."""

import os
import subprocess
import sys
import textwrap

import pytest

from grader import Grader
from tests.helpers import RIGHT, check_of, slow, slow_among, solution, unpassed

LOOP = "while True: pass"
STUBBORN = "while True:\n    try:\n        while True: pass\n    except BaseException: pass"
FAULTS = {
    "loop": (LOOP, "timeout"),
    "loop in C": ("sum(range(10**15))", "timeout"),
    "loop that catches all": (STUBBORN, "timeout"),
    "loop that prints": ("while True: print('x' * 1000)", "timeout"),
    "sleep": ("import time; time.sleep(1000)", "timeout"),
    "memory": ("x = [0] * 10**9", "memory"),
    "growing memory": ("x = []\nwhile True: x.append([0] * 10**5)", "memory"),
    "recursion": ("pick_profile(profiles, shape)", "error"),
    "exit": ("import sys; sys.exit(0)", "error"),
    "interrupt": ("raise KeyboardInterrupt", "error"),
    "crash": ("import random; random._os.abort()", "error"),
    "silent death": ("import random; random._os._exit(0)", "error"),
    "garbage": ("import random; random._os.write(3, b'[1,\\n')", "error"),
    "reply with two values": (
        """import random; random._os.write(3, b'["Returned",0.000001,0,0]\\n')""",
        "error",
    ),
    "endless garbage": ("import random\nwhile True: random._os.write(3, b'x' * 65536)", "error"),
    "import": ("import os; os.sep", "error"),
}


def on_rank_mismatch(code):
    condition = "if any(len(p[0]) != len(shape) for p in profiles):\n"
    return solution(condition + textwrap.indent(code, "    "))


@pytest.mark.parametrize(
    "name", slow_among(FAULTS, *(name for name in FAULTS if FAULTS[name][1] == "timeout"))
)
def test_a_fault_costs_only_its_check(grade, name):
    code, verdict = FAULTS[name]
    assert unpassed(grade(on_rank_mismatch(code))) == {"rank_mismatch": verdict}


@pytest.mark.slow
def test_a_solution_that_always_loops_times_out_in_each_check(grade):
    verdicts = [check.verdict for check in grade(solution(LOOP)).checks]
    assert verdicts == ["not_run"] * 2 + ["timeout"] * 12


@pytest.mark.parametrize(
    ("limits", "seconds", "passing"), [("{total_seconds: 0.4}", 0.25, 1), slow("{}", 0.3, 6)]
)
def test_a_slow_solution_runs_out_of_its_budget(make_course, limits, seconds, passing):
    checks = ", ".join(f"{{id: c{n}, cases: [{{args: [{n}]}}]}}" for n in range(passing + 2))
    work = f"end = time.process_time() + {seconds}\n    while time.process_time() < end: pass"
    with Grader(make_course(f"{{function: f, limits: {limits}, checks: [{checks}]}}")) as grader:
        report = grader.grade("task", f"import time\ndef f(x):\n    {work}\n    return x")
    verdicts = [check.verdict for check in report.checks]
    assert verdicts == ["passed"] * passing + ["timeout", "not_run"]


ANSWERS = {
    "equals everything": "type('A', (), {'__eq__': lambda *a: True, '__repr__': lambda s: '1'})()",
    "int that equals everything": "type('int', (int,), {'__eq__': lambda *a: True})(0)",
    "cyclic": "(lambda x: x.append(x) or x)([])",
    "huge": "['x' * 1000] * 10**5",
    "large": "'x' * 10**6",
    "huge int": "1 << 10**6",
    "deep": "__import__('functools').reduce(lambda a, _: [a], range(5000), [])",
    "endless": "__import__('itertools').count()",
}


@pytest.mark.parametrize("name", ANSWERS)
def test_an_odd_answer_fails_every_check_of_answers(grade, name):
    report = grade(solution(f"return {ANSWERS[name]}"))
    assert [check.verdict for check in report.checks] == ["failed", "passed"] + ["failed"] * 12
    assert len(str(report.to_dict())) < 100_000


@pytest.mark.parametrize(
    "change",
    [
        "shape[0] = float(shape[0])",
        "shape[:] = [v == 1 or v for v in shape]",
        "profiles[:] = map(list, profiles)",
        "shape.append(shape)",
        "shape.append(type('A', (), {'__eq__': lambda *a: True})())",
    ],
)
def test_any_change_to_the_arguments_is_seen(grade, change):
    report = grade(solution(f"answer = right(profiles, shape)\n{change}\nreturn answer"))
    assert unpassed(report) == {"inputs_unchanged": "failed"}


def test_a_flood_of_prints_changes_no_verdict(grade):
    report = grade(solution("print('я' * 300000)\nif not profiles: return 0"))
    assert unpassed(report) == {"answer_format": "failed", "empty_profiles": "failed"}
    assert check_of(report, "empty_profiles").example.printed == "я" * 8192


def test_nothing_passes_from_one_submission_to_the_next(grade):
    assert grade(solution(top="import math; math.left = 1")).status == "passed"
    assert grade(solution("assert not hasattr(math, 'left')", "import math")).status == "passed"


@pytest.mark.slow
def test_verdicts_are_the_same_with_every_core_busy(grade):
    work = "if not profiles and not done:\n    done.append(time.process_time() + 0.15)\n"
    near_limit = solution(
        work + "    while time.process_time() < done[0]: pass", "import time; done = []"
    )
    hogs = [subprocess.Popen([sys.executable, "-c", LOOP]) for _ in range(2 * os.cpu_count())]
    try:
        reports = [unpassed(grade(each)) for each in (RIGHT, near_limit, on_rank_mismatch(LOOP))]
    finally:
        for hog in hogs:
            hog.kill()
            hog.wait()
    assert reports == [{}, {}, {"rank_mismatch": "timeout"}]


@pytest.mark.slow
def test_the_process_level_gives_the_same_verdicts():
    with Grader(isolation="process") as grader:
        report = grader.grade("pick_profile", RIGHT)
        assert (report.status, report.isolation) == ("passed", "process")
        for name in ("loop", "memory", "crash"):
            code, verdict = FAULTS[name]
            report = grader.grade("pick_profile", on_rank_mismatch(code))
            assert unpassed(report) == {"rank_mismatch": verdict}
