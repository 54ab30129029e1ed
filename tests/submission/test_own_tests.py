"""A student's own tests and unused imports cost nothing, and all other code runs as written."""

import pytest

from tests.helpers import RIGHT, slow_among, solution, unpassed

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
    "timing": ("import timeit", "timeit.timeit('1', setup='from __main__ import pick_profile')"),
    "a test of a helper, above": ("import pytest\nwith pytest.raises(TypeError): len(1)", ""),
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


@pytest.mark.parametrize("name", slow_among(FREE, "many statements", "timing"))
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


@pytest.mark.parametrize(
    "guard", [" and os.environ:\n    os.f()", ":\n    os.f()\nelse:\n    x = 1"]
)
def test_a_main_guard_may_have_more_to_it(grade, guard):
    assert grade(f"import os\n{RIGHT}\nif __name__ == '__main__'{guard}").status == "passed"
