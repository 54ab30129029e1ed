"""`require: recursion` asks for a function that really calls itself."""

import pytest

from grader import Grader
from tests.helpers import unpassed, write_course

YAML = """
function: f
checks:
  - {id: style, rule: source, require: recursion}
  - {id: a, cases: [{args: [0], public: true}, {args: [3]}]}
"""
RECURSIVE = "def f(x): return x and 1 + f(x - 1)"


@pytest.fixture(scope="module")
def counting(tmp_path_factory):
    with Grader(write_course(tmp_path_factory.mktemp("course"), YAML, RECURSIVE)) as grader:
        yield grader


@pytest.mark.parametrize(
    "source",
    [
        RECURSIVE,
        "def g(x): return f(x)\ndef f(x): return x and 1 + g(x - 1)",
        "def f(x): return x and 1 + sum(map(f, [x - 1]))",
        "f = lambda x: (lambda g: g(g, x))(lambda g, n: n and 1 + g(g, n - 1))",
        "def g(x):\n    if x: yield 1; yield from g(x - 1)\nf = lambda x: sum(g(x))",
        "class N:\n    def __init__(self, x): self.n = x and 1 + N(x - 1).n\nf = lambda x: N(x).n",
        f"import functools\n@functools.cache\n{RECURSIVE}\nf(9)",
    ],
)
def test_any_way_of_calling_itself_counts(counting, source):
    assert unpassed(counting.grade("task", source)) == {}


@pytest.mark.parametrize(
    "source",
    [
        "def f(x): print(f); return x",
        "def f(x):\n    return x\n    f(x)",
        "def f(x): return f(x) if x < 0 else x",
        "def g(n): return n and g(n - 1)\ng(3)\ndef f(x): return x",
        f"# %%\n{RECURSIVE}\nf(3)\ndef f(x): return x",
        "def g(): g()\ndef f(x): g; return x",
    ],
)
def test_naming_itself_does_not(counting, source):
    assert unpassed(counting.grade("task", source)) == {"style": "failed"}
