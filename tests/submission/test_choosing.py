"""Which edits of a starter are an attempt at the task `f`."""

import pytest

from grader.model.environment import Environment
from grader.submission.choosing import is_starter
from grader.submission.layout import SourceFile, joined

F = Environment(("f",), ("f",))
STUB = "def f(x: list):\n    # Your code.\n    raise NotImplementedError\n"
OTHER = "def g(x):\n    pass\n"
SOLVED = "import math\nROOT = math.sqrt(2)\ndef g(x):\n    return ROOT\nprint(g(1))\n"
HALF = (
    "import random\nRATES = {}\ndef helper(x):\n    ...\n"
    "def f(x):\n    return RATES.get(helper(x), random.random())\n"
)
CLASS = "class f:\n    def push(self, x):\n        pass\n"


def cells(*texts):
    return "".join(f"# %% cell {number}\n{text}\n" for number, text in enumerate(texts, 1))


def files(**texts):
    return joined(SourceFile(f"{name}.py", text) for name, text in texts.items())


@pytest.mark.parametrize(
    ("starter", "source"),
    [
        (STUB, 'def f( x : list ) :\n\t"""Потом."""\n\n\traise NotImplementedError  # TODO'),
        (STUB + OTHER, SOLVED + STUB),
        (HALF + OTHER, HALF.replace("...", "pass") + SOLVED),
        (STUB, STUB + "if __name__ == '__main__':\n    print(f([]))\n"),
        (STUB, cells("%matplotlib inline", STUB, "f([1])", STUB, "def g(:")),
        (STUB + OTHER, files(one=STUB + OTHER, two=SOLVED)),
        (CLASS, CLASS + SOLVED),
        (CLASS, cells(CLASS, "s = f()\ns.push(1)\nassert isinstance(s, f)")),
        (STUB, "from math import *\n" + STUB + "print(vars())\n"),
        (STUB, cells(STUB, "kept = f\ndel f\ntry:\n    g(1)\nfinally:\n    f = kept")),
    ],
)
def test_what_leaves_the_task_untouched(starter, source):
    assert is_starter(source, F, ["", starter])


@pytest.mark.parametrize(
    ("starter", "source"),
    [
        (STUB, STUB.replace("raise NotImplementedError", "return None")),
        (STUB, cells("def f(x): return x", STUB)),
        (STUB, files(f=STUB, mine="def f(x): return x")),
        (HALF, HALF.replace("...", "return x")),
        (HALF, HALF.replace("{}", "{1: 2}")),
        (HALF, HALF.replace("import random", "from numpy import random")),
        ("f = lambda x: helper(x)", "f = lambda x: helper(x)\nhelper = abs"),
    ],
)
def test_a_change_to_a_definition_that_it_reaches_is_an_attempt(starter, source):
    assert not is_starter(source, F, [starter])


def test_given_code_reaches_the_helper_that_is_to_be_filled_in():
    given = F._replace(given="def f(x): return g(x)")
    assert is_starter(OTHER, given, [OTHER])
    assert not is_starter(SOLVED, given, [OTHER])


def test_all_of_a_program_counts_but_for_the_cell_that_checks_it():
    starter, check = "n = input()\n", "from grader import check_notebook\ncheck_notebook('p')"
    assert is_starter(cells(starter, check), Environment(), [starter])
    assert not is_starter(starter + OTHER, Environment(), [starter])
