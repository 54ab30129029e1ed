"""The time limits that `verify` suggests, and its proofs under limits that grow with a case."""

import math
import re

import pytest

from grader.authoring.timing import limits_line, tighter_limits
from grader.course.spec import LimitsSpec
from tests.helpers import cli

KIB = 1024
YAML = "function: f\nlimits: {%s}\nchecks: [{id: a, %s cases: [{args: [%s]}]}]\n"
ECHO = "def f(x):\n    return x\n"
SLOW = """from time import thread_time
def f(x):
    end = thread_time() + 0.05
    while thread_time() < end: pass
    return x
"""


@pytest.mark.parametrize(
    ("limits", "needs", "keys"),
    [
        ({}, {10: 1e-6}, "call_seconds: 0.02, reserve_seconds: 0.2"),
        ({}, {10: 0.00041, 20: 0.0001}, "call_seconds: 0.05, reserve_seconds: 0.2"),
        ({}, {4 * KIB: 0.0013}, "call_seconds: 0.02, seconds_per_kib: 0.03, reserve_seconds: 0.2"),
        # A slope that suited the first case would give the second far more time than it has.
        ({}, {KIB: 0.00095, 900 * KIB: 1e-5}, "call_seconds: 0.1, reserve_seconds: 0.2"),
        ({"call_seconds": 0.1}, {10: 1e-6}, "call_seconds: 0.02, reserve_seconds: 0.05"),
        (
            {"call_seconds": 2, "memory_mib": 64, "reserve_seconds": 1},
            {10: 1e-6},
            "call_seconds: 0.02, reserve_seconds: 1, total_seconds: 8, wall_seconds: 4, "
            "memory_mib: 64",
        ),
        ({}, {10: 0.003}, None),
        ({}, {10: 1e-6, 50 * KIB: 0.006}, None),
        ({}, {10: math.inf}, None),
        ({"call_seconds": 0.03}, {10: 1e-6}, None),
    ],
)
def test_limits_are_suggested_only_if_clearly_tighter(limits, needs, keys):
    found = tighter_limits(LimitsSpec(**limits), needs)
    assert (found and limits_line(found)) == (keys and f"limits: {{{keys}}}")
    for size, seconds in needs.items() if found else ():
        assert found.resolve().call_seconds_for(size) >= 100 * seconds


def verify(course):
    done = cli("verify", "--course", course)
    return done.returncode, re.findall(r"limits: \{(.*)\}", done.stdout)


def test_a_suggestion_fails_nothing_and_can_be_pasted(make_course):
    course = make_course(YAML % ("call_seconds: 60", "", "a"), ECHO)
    status, [keys] = verify(course)
    assert status == 0 and "total_seconds: 240" in keys
    (course / "cases/task/exercise.yaml").write_text(YAML % (keys, "", "a"))
    assert verify(course)[0] == 0


@pytest.mark.parametrize(("declared", "is_timed"), [("{}", True), ("{failed: [a]}", False)])
def test_only_right_samples_are_given_room(make_course, declared, is_timed):
    course = make_course(YAML % ("call_seconds: 60", "", "a"), ECHO)
    (folder := course / "submissions/task").mkdir(parents=True)
    (folder / "slow.py").write_text(SLOW if is_timed else SLOW.replace("return x", "return 1"))
    (folder / "verdicts.yaml").write_text(f"slow.py: {declared}")
    status, [keys] = verify(course)
    assert (status, float(keys.split(",")[0].split()[1]) >= 5) == (0, is_timed)


def test_an_exercise_with_a_check_of_speed_gets_no_suggestion(make_course):
    course = make_course(YAML % ("call_seconds: 60", "reference_multiple: 10,", "a"), ECHO)
    assert verify(course) == (0, [])


def test_the_margin_and_the_mutants_have_the_time_of_their_case(make_course):
    yaml = YAML % ("call_seconds: 0.01, seconds_per_kib: 0.2", "", "x" * 2100)
    report = cli("verify", "--course", make_course(yaml, SLOW + "unused = 7\n")).stdout
    assert "✓ Time limits have margin" in report
    assert "+ unused = 8" in report


def test_the_reserve_is_no_margin(make_course):
    yaml = YAML % ("call_seconds: 0.1, reserve_seconds: 0.5", "", "a")
    assert "4-fold margin" in cli("verify", "--course", make_course(yaml, SLOW)).stdout
