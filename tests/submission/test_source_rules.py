import ast
import itertools  # noqa: F401 (a child has every allowed module loaded)

import numpy  # noqa: F401
import pytest

from grader import CourseError, Grader
from grader.submission.source_rules import GradedCode
from tests.helpers import check_of, unpassed

USES = [
    ("loops", "def f(x):\n    return [i for i in x]", 2),
    ("loops", "def g(x):\n    while x: pass\ndef f(x): return g(x)", 2),
    ("loops", "T = []\nfor i in 'ab': T.append(i)\ndef f(x): return T", 2),
    ("loops", "def g():\n    for i in 'a': pass\ndef f(x): 'for i in x'", None),
    ("loops", "import math\ndef f(x): math.pi\nfor i in 'a': print(f(math.sqrt(2)))", None),
    ("loops", "def f(x): pass\nif __name__ == '__main__':\n    for f in 'a': pass", None),
    ("sorted", "s = sorted\ndef f(x): return s(x)", 1),
    ("sorted", "def f(x):\n    sorted = x\n    return sorted", None),
    ("sorted", "def sorted(x): return x\ndef f(x): return sorted(x)", None),
    ("max", "def f(x): return [max for max in x], x.max()", None),
    ("list", "def f(x: list) -> list: pass", None),
    ("sort", "def f(x): x.sort()", 1),
    ("list.sort", "def f(x): x.sort()", 1),
    ("numpy.sort", "def f(x): x.sort()", None),
    ("numpy.convolve", "import numpy as np\ndef f(x): return np.convolve", 2),
    ("numpy.convolve", "from numpy import convolve as c\ndef f(x): return c(x)", 2),
    ("numpy.convolve", "from numpy import *\ndef f(x): return convolve(x)", 2),
    ("numpy.convolve", "def f(x):\n    import numpy\n    n = numpy\n    n.convolve(x)", 4),
    ("numpy.convolve", "import numpy\ndef f(x): getattr(numpy, 'convolve')", 2),
    ("numpy.convolve", "from numpy import *\ndef convolve(): pass\ndef f(x): convolve()", None),
    ("numpy.absolute", "import numpy as np\ndef f(x): return np.abs(x)", 2),
    ("itertools", "from itertools import chain\ndef f(x): chain(x)", 2),
    ("itertools", "import itertools\ndef f(x): pass", None),
    ("helper", "def helper(): pass\ndef f(x): helper()", 2),
    ("recursion", "def f(x):\n    return f(x)", 2),
    ("recursion", "def g(x): return f(x)\ndef f(x): return g(x)", 2),
    ("recursion", "def f(x):\n    def go(): go()\n    go()", 2),
    ("recursion", "def f(x): return [*map(f, x)]", 1),
    ("recursion", "f = lambda x: f(x)", 1),
    ("recursion", "def f(x):\n    f.calls += 1\n    f.cache_clear()", None),
    ("recursion", "def f(x): return f.__wrapped__(x)", 1),
    ("recursion", "def f(x): print(f, f.__name__, f'{f}'); return x is f", None),
    ("recursion", "def f(x): print(f(x))", 1),
    ("recursion", "def f(x): return f(x) > 0", 1),
    ("recursion", "def f(x):\n    g = f\n    return g(x)", 2),
    ("recursion", "def f(x): return sorted(x, key=lambda y: f(y))", 1),
    ("while", "def f(x):\n    for i in x:\n        while i: pass", 3),
    ("for", "def f(x):\n    while x: x = [i for i in x]", 2),
    ("for", "def f(x):\n    while x: pass", None),
    ("lambda", "def f(x): return lambda: x", 1),
    ("yield", "def f(x): yield from x", 1),
    ("try", "def f(x):\n    try: pass\n    finally: pass", 2),
    ("with", "def f(x):\n    with x: pass", 2),
    ("recursion", "class f:\n    def m(self): self.m()", 2),
    ("recursion", "def f(x):\n    def go(): pass\n    go(); go()", None),
    ("recursion", "def f(x):\n    f = 1\n    return f", None),
    ("recursion", "class f:\n    def get(self): return self.data.get(1)", None),
    ("recursion", "def get(): pass\nclass f:\n    def get(self): return get()", None),
]


@pytest.mark.parametrize(("feature", "source", "line"), USES)
def test_a_feature_is_found_where_the_graded_code_uses_it(feature, source, line):
    assert GradedCode(ast.parse(source), ["f"]).line_of(feature) == line


@pytest.mark.parametrize(
    ("feature", "body", "is_used"),
    [
        ("sorted", "return sorted(x)", True),
        ("sorted", "print(sorted(x))", True),
        ("sorted", "return [*map(sorted, x)]", True),
        ("sorted", "if x: return x\n    return sorted(x)", True),
        ("sorted", "print(sorted)", False),
        ("sorted", "sorted", False),
        ("sorted", "return f'{sorted.__name__}'", False),
        ("sorted", "return x\n    sorted(x)", False),
        ("sorted", "return x if True else sorted(x)", False),
        ("list.sort", "x.sort", False),
        ("list.sort", "x.sort()", True),
        ("numpy", "print(numpy.sort)", False),
        ("numpy", "print(numpy.pi)", True),
        ("numpy.inf", "return x < numpy.inf", True),
        ("helper", "print(helper)", False),
        ("helper", "print(helper())", True),
        ("helper", "return x == helper.RED", True),
        ("while", "while True: break", True),
        ("loops", "if 0:\n        for i in x: pass", False),
    ],
)
def test_a_required_feature_must_be_used_in_code_that_can_run(feature, body, is_used):
    tree = ast.parse(f"import numpy\ndef helper(): pass\ndef f(x):\n    {body}")
    assert GradedCode(tree, ["f"]).uses(feature) == is_used


def test_a_program_is_read_whole_but_for_functions_that_it_never_names():
    tree = ast.parse("def g(): sorted([])\nif __name__ == '__main__':\n    for i in 'a': pass")
    code = GradedCode(tree, [])
    assert (code.line_of("loops"), code.line_of("sorted")) == (3, None)


@pytest.mark.parametrize(
    ("source", "line"),
    [
        ("max = max([1])\nprint(max)", 1),
        ("if __name__ == '__main__':\n    print(max([1]))\n    max = 0", 2),
        ("for x in [1]:\n    if x == 1 or x > max:\n        max = x", None),
        ("max = lambda x: x\nprint(max(1))", None),
        ("def max(x): return x\nmax = max(1)", None),
    ],
)
def test_a_builtin_is_found_until_a_program_takes_its_name(source, line):
    assert GradedCode(ast.parse(source), []).line_of("max") == line


YAML = """
function: f
given: "def total(x): return sum([each for each in x])"
checks:
  - {id: style, rule: source, forbid: [loops, sum], require: recursion}
  - {id: a, cases: [{args: [[1, 2]]}]}
"""
RECURSIVE = "def f(x): return x[0] + f(x[1:]) if x else total([])"


def test_a_rule_costs_its_own_check_and_names_the_line(make_course):
    with Grader(make_course(YAML, RECURSIVE)) as grader:
        assert unpassed(grader.grade("task", RECURSIVE)) == {}
        report = grader.grade("task", "def f(x):\n    return sum(x)")
    assert unpassed(report) == {"style": "failed"}
    assert check_of(report, "style").message.splitlines() == [
        "`sum` is not allowed here, but line 2 uses it: return sum(x)",
        "The solution must use recursion.",
    ]


@pytest.mark.parametrize("rule", ["rule: source", "rule: inputs_unchanged, forbid: [loops]"])
def test_a_rule_and_its_keys_go_together(make_course, rule):
    yaml = f"{{function: f, checks: [{{id: a, cases: [{{args: [1]}}]}}, {{id: b, {rule}}}]}}"
    with Grader(make_course(yaml)) as grader, pytest.raises(CourseError, match="`forbid`"):
        grader.grade("task", "")


@pytest.mark.parametrize("feature", ["np.sort", "math.sqrrt", "loop", "recursive"])
def test_a_misspelt_feature_is_the_courses_fault(make_course, feature):
    course = make_course(YAML.replace("sum]", f"{feature}]"), RECURSIVE)
    with Grader(course) as grader, pytest.raises(CourseError, match=r"yaml:5: .* can never match"):
        grader.grade("task", "")
