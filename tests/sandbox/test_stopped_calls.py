"""A call that had to be stopped is still shown with its line and its prints."""

import pytest

from grader import Grader
from tests.helpers import check_of, slow, unpassed

STUCK = """\
def accepts(profile, shape):
    return all(low <= v <= high for low, v, high in zip(profile[0], shape, profile[2]))

def distance(profile, shape):
    total = 0
    for best, value in zip(profile[1], shape):
        total += abs(best - value)
    return total

def search(profiles, shape):
    i = 0
    while i < len(profiles):
        for _ in range(50):
            accepts(profiles[i], shape), distance(profiles[i], shape)

def f(x):
    print("before")
    print("no line end", end="")
    return search([([1], [1], [1])], [x])
"""


@pytest.fixture
def quick_grader(make_course):
    checks = "checks: [{id: a, cases: [{args: [1], public: true}]}]"
    limits = "limits: {call_seconds: 0.05, wall_seconds: 0.1}"
    with Grader(make_course(f"function: f\n{limits}\n{checks}")) as grader:
        yield grader


@pytest.mark.parametrize("runs", [1, slow(5)])
def test_an_endless_loop_is_shown_with_its_own_line_and_its_prints(quick_grader, runs):
    examples = {check_of(quick_grader.grade("task", STUCK), "a").example for _ in range(runs)}
    (example,) = examples
    assert (example.line, example.printed) == (12, "before\nno line end")
    assert [step[:7] for step in example.traceback.splitlines()] == ["line 19", "line 12"]


@pytest.mark.parametrize(
    "fault", ["sum(range(10**15))", "random._os.abort()", "[0] * 10**9", "time.sleep(99)"]
)
def test_prints_outlive_a_call_that_is_stopped(quick_grader, fault):
    source = f"import random, time\ndef f(x):\n    print('so far')\n    {fault}"
    example = check_of(quick_grader.grade("task", source), "a").example
    assert (example.printed, example.line) == ("so far\n", 4)


@pytest.mark.parametrize(
    "step",
    [
        "a.append(1)",
        slow("a.append(str(len(a)) * 9)"),
        slow("a.append(len(a) + 0.5)"),
        slow("a.append([len(a)])"),
        slow("a.append((x, str(len(a))))"),
    ],
)
def test_a_loop_that_fills_the_memory_is_shown_with_its_line(make_course, step):
    checks = "checks: [{id: a, cases: [{args: [1], public: true}]}]"
    course = make_course(f"function: f\nlimits: {{memory_mib: 64, call_seconds: 9}}\n{checks}")
    with Grader(course) as grader:
        check = check_of(grader.grade("task", f"def f(x):\n    a = []\n    while 1: {step}"), "a")
    assert (check.verdict, check.example.line) == ("memory", 3)


def test_a_loop_that_prints_slowly_is_still_stopped(quick_grader):
    source = "import time\ndef f(x):\n    while True: print(1); time.sleep(0.01)"
    assert unpassed(quick_grader.grade("task", source)) == {"a": "timeout"}
