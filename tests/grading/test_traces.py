"""Traces of a failing example, and `check --trace` and `--hint`."""

import json

import pytest

from grader.engine import Engine
from grader.render import guidance, text, view
from tests.helpers import cli, slow, write_course
from tests.kinds import WRONG_AREA, WRONG_STACK, write_kinds

YAML = """
function: f
limits: {call_seconds: 0.3}
checks:
  - {id: shown, cases: [{args: [[3, 4]], public: true}, {args: [[5]], public: true}]}
  - {id: hidden, cases: [{args: [[4242]]}]}
"""
RIGHT = "def f(xs):\n    total = 0\n    for x in xs:\n        total += x\n    return total\n"
WRONG = RIGHT.replace("= 0", "= 1")


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return write_course(write_kinds(tmp_path_factory.mktemp("course")), YAML, RIGHT)


@pytest.fixture(scope="module")
def engine(root):
    with Engine(root) as engine:
        yield engine


@pytest.fixture
def traced(engine):
    def traced(source, exercise="task", filename=None):
        report = engine.grade(exercise, source, filename=filename)
        example = view.failures(report)[0][1].example
        trace = engine.trace(exercise, source, example, filename)
        rows = guidance.trace_lines(example, trace, text.Style(160))
        return trace, [" ".join(row.split()) for row in rows]

    return traced


def test_each_row_has_what_its_line_changed(traced):
    assert traced(WRONG)[1] == [
        "Step by step: f([5])",
        "Line Code What changed",
        "f(…) xs = [5]",
        "2 total = 1 total = 1",
        "3 for x in xs: x = 5",
        "4 total += x total = 6",
        "3 for x in xs:",
        "5 return total returns 6",
    ]


def test_recursion_keeps_each_calls_variables_apart(traced):
    source = "def f(xs):\n    if not xs: return 1\n    rest = f(xs[1:])\n    return xs[0] + rest\n"
    rows = traced(source)[1]
    assert rows[4:6] == ["3 rest = f(xs[1:]) rest = 1", "f(…) xs = []"]


def test_a_class_shows_its_attributes(traced):
    rows = traced(WRONG_STACK, "stack")[1]
    assert any(
        row.endswith("append(item) self = Stack('_secret': [1, 2]), returns None") for row in rows
    )


def test_a_program_reads_its_input(traced):
    assert "1 a = int(input()) a = 3" in traced("a = int(input())\n" + WRONG_AREA, "area")[1]


def test_a_notebook_counts_lines_in_cells(traced):
    cells = [{"cell_type": "code", "source": each} for each in ("import math", WRONG)]
    assert "2:4 total += x total = 6" in traced(json.dumps({"cells": cells}), "task", "a.ipynb")[1]


@pytest.mark.parametrize(
    "loop", [slow("while True:\n        xs = xs + [1]"), "return f(xs)", slow("sum(range(10**12))")]
)
def test_an_endless_run_is_cut(traced, loop):
    trace, rows = traced(f"def f(xs):\n    {loop}\n")
    assert trace.is_cut
    assert len(trace.steps) <= 300
    assert len(rows) <= 44
    assert rows[-1] == "The code ran on after this step."


def test_an_exception_ends_the_trace_and_returns_nothing(traced):
    trace, rows = traced("def f(xs):\n    n = 9\n    return xs[n]\n")
    assert (rows[-1], trace.is_cut) == ("3 return xs[n]", False)


def test_a_call_that_fails_after_another_is_traced_after_it(traced):
    source = "def f(xs, seen=[]):\n    seen += xs\n    return sum(seen)\n"
    assert traced(source)[0].steps[0].variables["seen"] != "[]"


def test_values_are_safe_steady_and_untouched(traced):
    odd = "class Odd:\n    def __repr__(self): return '\\x1b[2J'\nclass Bare: pass\n"
    body = "    a = {'z': Odd(), 'a': [Bare()]}; b = iter(xs)  # \x1b\n    return -next(b)\n"
    trace, rows = traced(f"{odd}def f(xs):\n{body}")
    last = trace.steps[-1]
    assert last.variables["a"] == "{'z': \\x1b[2J, 'a': [Bare()]}"
    assert (last.variables["b"], last.returned) == ("list_iterator()", "-5")
    assert "\x1b" not in "".join(rows)


def test_a_hidden_case_is_never_traced(engine):
    report = engine.grade("task", WRONG, staff=True)
    assert report.checks[1].hidden_case.call == "f([4242])"
    assert engine.trace("task", WRONG, report.checks[1].hidden_case) is None


def check(root, *flags, source=WRONG):
    return cli("check", "-", "--course", root, "--exercise", "task", *flags, stdin=source)


def test_the_report_comes_first_and_only_staff_see_the_repair(root):
    done = check(root, "--hint", "--trace")
    assert done.returncode == 1
    assert done.stdout.index("Score") < done.stdout.index("Step by") < done.stdout.index("line 2")
    assert "total = 0" not in done.stdout
    assert "  -    total = 1\n  +    total = 0\n" in check(root, "--hint", "--staff").stdout
    page = check(root, "--hint", "--staff", "--format=html").stdout
    assert ("line 2" in page, "total = 0" in page) == (True, False)


def test_json_has_the_repair_only_for_staff(root):
    fields = json.loads(check(root, "--hint", "--trace", "--format=json").stdout)
    assert (set(fields["hint"]), fields["hint"]["lines"]) == ({"lines", "message"}, [2])
    assert fields["trace"]["steps"][-1]["returned"] == "6"
    staff = json.loads(check(root, "--hint", "--format=json", "--staff").stdout)
    assert staff["hint"]["repaired"] == RIGHT


def test_it_says_why_there_is_no_hint(root, make_course):
    assert "No hint was found" in check(root, "--hint", source="def f(xs): pass").stdout
    off = make_course(YAML + "hints: false\n", RIGHT)
    assert "turned hints off" in check(off, "--hint", "--format=html").stdout
    assert check(root, "--hint", "--format=junit").returncode == 2
