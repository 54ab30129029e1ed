"""`grader try` shows what the student's own code does, and nothing of the course's."""

import pytest

from grader.engine import Engine
from grader.server.web.rendering import first_call
from tests.helpers import ROOT, cli, quick_only
from tests.submission.test_notebooks import notebook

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


def test_none_is_a_value_except_after_print(attempt):
    assert attempt("f(1)\nprint(2)\na = f(1)", "def f(x): pass") == (
        0,
        ">>> f(1)\nNone\n>>> print(2)\n2\n>>> a = f(1)\n",
    )


@pytest.fixture(scope="module")
def engine():
    with Engine(ROOT) as opened:
        yield opened


@pytest.mark.parametrize(
    ("code", "changed"),
    [
        ("find_peak([2, 1])", {"heatmap": "[1, 2]"}),
        ("a = [2, 1]\n_ = find_peak(a)", {"a": "[1, 2]"}),
        ("find_peak([1], more=[4, 3])", {"more": "[3, 4]"}),
        ("helper(0, [4, 3])", {"argument 2": "[3, 4]"}),
        ("find_peak(*[[2, 1]])", {"heatmap": "[[1, 2]]"}),
        ("helper([object()], [1, 2])", {}),
        ("sum(n for n in [1, 2])", {}),
    ],
)
def test_changed_arguments_are_shown(engine, code, changed):
    source = "def find_peak(x, more=[]):\n    x.sort(); more.sort()\ndef helper(a, b): b.sort()"
    last = engine.try_steps("find_peak", source, code).steps[-1]
    assert (last.error, last.changed) == (None, changed)


def test_an_argument_is_worked_out_once_and_its_error_is_the_steps(engine):
    source = "def find_peak(x):\n    print('called')\n    return x"
    good, bad = engine.try_steps("find_peak", source, "find_peak(print(1))\nfind_peak(1/0)").steps
    assert (good.printed, bad.printed) == ("1\ncalled\n", "")
    assert "ZeroDivisionError" in bad.error


BUNDLED = sorted(p.name for p in (ROOT / "cases").iterdir() if p.is_dir())


@pytest.mark.parametrize("name", quick_only(BUNDLED, "find_peak", "pick_profile"))
def test_the_pages_own_call_works_with_a_right_solution(engine, name):
    pytest.importorskip("numpy")
    assignment = engine.exercise(name)
    right = [(ROOT / f"reference/{each.id}.py").read_text() for each in assignment.exercises]
    tryout = engine.try_steps(name, "\n".join(right), first_call(assignment))
    assert tryout.steps
    assert [step.error for step in tryout.steps if step.error] == []
    assert tryout.steps[-1].value or tryout.steps[-1].printed


@pytest.mark.parametrize(
    ("body", "name"), [("image[:] = image[:, ::-1]", "image"), ("return image[:, ::-1]", "")]
)
def test_a_changed_or_returned_image_is_drawn(engine, body, name):
    pytest.importorskip("numpy")
    pytest.importorskip("PIL")
    call = first_call(engine.exercise("flip_in_place"))
    (step,) = engine.try_steps("flip_in_place", f"def flip_in_place(image): {body}", call).steps
    before, after = step.pictures
    assert (before.role, after.role, after.name, after.width) == ("input", "actual", name, 3)
    assert before.png != after.png
    flipped = "np.array([[3, 2, 1], [6, 5, 4]], dtype=np.uint8)"
    assert step.changed == ({name: flipped} if name else {})


def test_a_pasted_example_can_look_at_what_was_raised(attempt):
    assert "'ZeroDivisionError'" in attempt("f(0)\ntype(raised()).__name__")[1]
