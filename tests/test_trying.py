"""`grader try` shows what the student's own code does, and nothing of the course's."""

import pytest

from tests.helpers import cli
from tests.test_notebooks import notebook

YAML = "{function: f, setup: secret = 4242, checks: [{id: a, cases: [{args: [1]}]}]}"
SOURCE = "class Box:\n    def __repr__(self): return 'Box()'\n"
SOURCE += "def f(x):\n    print('x:', x)\n    return 6 // x"


@pytest.fixture
def attempt(make_course, tmp_path):
    def run(code, source=SOURCE, name="s.py", yaml=YAML, reference="def f(x): return 777"):
        (tmp_path / name).write_text(source)
        done = cli("try", tmp_path / name, code, "--course", make_course(yaml, reference))
        return done.returncode, done.stdout

    return run


def test_values_prints_and_helpers_are_shown(attempt):
    assert attempt("a = f(2)\n[a, Box()]") == (
        0,
        ">>> a = f(2)\nx: 2\n>>> [a, Box()]\n[3, Box()]\n",
    )


def test_an_error_names_its_place_in_a_notebook_and_later_steps_run(attempt):
    status, shown = attempt("f(0); f(3); secret", notebook("!ls", SOURCE), "s.ipynb")
    assert status == 1
    assert "line 5 of cell 3: return 6 // x" in shown
    assert ">>> f(3)\nx: 3\n2\n" in shown
    assert "name 'secret' is not defined" in shown


@pytest.mark.parametrize(
    ("code", "words"),
    [("f(", "cannot read your call"), ("import os", "cannot be imported"), ("1" * 10001, "longer")],
    ids=range(3),
)
def test_steps_that_cannot_run_are_explained(attempt, code, words):
    status, shown = attempt(code)
    assert (status, words in shown) == (1, True)


def test_a_program_gets_the_text_as_its_input(attempt):
    course = {"yaml": "checks: [{id: a, cases: [{stdin: x}]}]", "reference": "print(777)"}
    assert attempt("ab", "print(input() * 2)", **course) == (0, ">>> python solution.py\nabab\n")
