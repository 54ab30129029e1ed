"""A student's own tests and unused imports cost nothing, and all other code runs as written."""

import pytest

from grader import Grader
from tests.helpers import RIGHT, check_of, solution, unpassed

WRONG_CLAIM = "pick_profile([], [1]) == 5"
FREE = {
    "doctest": ("import doctest", "if __name__ == '__main__':\n    doctest.testmod()"),
    "doctest, unguarded": ("", "import doctest\nprint(doctest.testmod())"),
    "unused imports": ("import os, math as m\nfrom pathlib import Path\nfrom os import *", ""),
    "unused helper": ("import matplotlib.pyplot as plt", "def draw(x: plt.Figure): plt.show()"),
    "unittest": (
        "import unittest",
        f"class T(unittest.TestCase):\n    def test(self): self.assertTrue({WRONG_CLAIM})\n"
        "suite = unittest.makeSuite(T)\nunittest.main()",
    ),
    "pytest": (
        "import pytest",
        f"@pytest.mark.parametrize('x', [1])\ndef test(x): assert {WRONG_CLAIM}",
    ),
    "any other framework": ("import nose", "nose.main()"),
    "a plot of answers": ("import pylab", "pylab.plot(pick_profile([], [1]))"),
    "made ready above": ("import unittest\ncase = unittest.TestCase()", "case.fail()"),
    "failing assert": ("", f"assert {WRONG_CLAIM}"),
    "test function": ("", f"def test():\n    assert {WRONG_CLAIM}\ntest()"),
    "loop of asserts": ("", "for shape in [[1]]:\n    assert pick_profile([], shape) == 5"),
    "kept answer": ("", "answer = pick_profile(None, None)\nassert answer"),
    "failing demo": ("", "print(pick_profile(None, None))"),
    "local of the same name": ("import os", "def helper(os): return os\nhelper(1)"),
    "many statements": ("import os", "x = 1\n" * 8000),
    "unused names": ("from itertools import chain, nothing_like_it", ""),
    "inside a function": ("", "def helper():\n    import os\nhelper()"),
    "long elif": ("import os", "x = 1\nif x: pass\n" + "elif x: pass\n" * 700),
}


@pytest.mark.parametrize("name", FREE)
def test_it_costs_nothing(grade, name):
    top, bottom = FREE[name]
    report = grade(f"{top}\n{RIGHT}\n{bottom}\n")
    assert (report.problem, report.score) == (None, 14)


@pytest.mark.parametrize(
    "source",
    [
        solution("os.getpid()", "import os"),
        solution("helper()", "import os\ndef helper(): return os.sep"),
        solution("getpid()", "from os import *"),
        solution(top="import os\nos.getpid()"),
        solution("T", "import os\nT = []") + "\nos.fill(T)",
        solution("SEP", "from os import sep\nSEP = sep"),
    ],
)
def test_using_a_forbidden_module_is_still_an_error(grade, source):
    problem = grade(source).problem
    assert (problem.kind, problem.line) == ("import", 1)


@pytest.mark.parametrize(
    "building",
    [
        "for i in range(3):\n    table.append(i)\n    assert pick_profile([], [i]) is None or 1",
        "def fill():\n    table.append(1)\n    assert pick_profile\nfill()",
        "def fill():\n    global table\n    table = [1]\n    print(pick_profile)\nfill()",
        "assert table.append(1) is None",
        "import heapq\nassert heapq.heappush(table, 1) == pick_profile([], [1])",
        "def put(to): to.append(1)\nsame = table\nprint(put(same), pick_profile(0, 0))",
    ],
)
def test_code_that_builds_something_still_runs(grade, building):
    source = solution("assert table", "import doctest\ntable = []") + building
    assert unpassed(grade(source)) == {}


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


def test_an_endless_loop_is_shown_with_its_own_line_and_its_prints(quick_grader):
    examples = {check_of(quick_grader.grade("task", STUCK), "a").example for _ in range(5)}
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
        "a.append(str(len(a)) * 9)",
        "a.append(len(a) + 0.5)",
        "a.append([len(a)])",
        "a.append((x, str(len(a))))",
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


@pytest.mark.parametrize(
    "guard", [" and os.environ:\n    os.f()", ":\n    os.f()\nelse:\n    x = 1"]
)
def test_a_main_guard_may_have_more_to_it(grade, guard):
    assert grade(f"import os\n{RIGHT}\nif __name__ == '__main__'{guard}").status == "passed"
