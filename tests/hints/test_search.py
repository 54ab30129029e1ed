"""Hints name the line of the real mistake, and come only with a repair that passes."""

import json
import shutil
import textwrap

import pytest

from grader import Grader
from grader.engine import Engine
from grader.errors import SandboxError, UsageError
from grader.grading.grade import grade

SEARCH = """\
def search(x, seq):
    for i in range(len(seq)):
        if x <= seq[i]:
            return i
    return len(seq)
"""
STRICT = SEARCH.replace("<=", "<")
COUNTER = """\
class Counter:
    def __init__(self):
        self.total = 0
    def add(self, n):
        self.total += n
        return self.total
"""
EXERCISES = {
    "search": (
        SEARCH,
        f"""
        function: search
        checks:
          - id: small
            cases:
              - {{args: [3, [1, 5]], public: true}}
              - args: [5, [1, 5, 7]]
              - args: [9, [1, 5, 7]]
              - args: [0, [1, 2]]
              - args: [6, [1, 2, 4, 5, 8, 9]]
              - args: [4, []]
          - id: large
            cases: [args: [1900, {list(range(2000))}]]
          - {{id: unchanged, rule: inputs_unchanged}}
        """,
    ),
    "counter": (
        COUNTER,
        """
        names: [Counter]
        checks:
          - id: adds
            cases:
              - {run: "c = Counter()\\nc.add(2)\\nc.add(5)", public: true}
              - run: "Counter().add(-1)"
        """,
    ),
    "program": (
        "a = int(input())\nprint(a * 3)\n",
        """
        checks:
          - id: triples
            cases: [{stdin: "2", public: true}, stdin: "7"]
        """,
    ),
    "arrays": (
        "import numpy as np\ndef sums(n):\n    return np.arange(2 * n).reshape(2, n).sum(axis=0)\n",
        """
        function: sums
        modules: [numpy]
        checks:
          - id: sums
            cases: [{args: [3], public: true}, args: [4]]
        """,
    ),
}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    root = tmp_path_factory.mktemp("course")
    (root / "reference").mkdir()
    for name, (reference, yaml) in EXERCISES.items():
        (root / "cases" / name).mkdir(parents=True)
        (root / "cases" / name / "exercise.yaml").write_text(textwrap.dedent(yaml))
        (root / "reference" / f"{name}.py").write_text(reference)
    (root / "cases" / "both").mkdir()
    (root / "cases" / "both" / "homework.yaml").write_text("exercises: [search, counter]")
    return root


@pytest.fixture(scope="module")
def hinter(course):
    with Grader(course) as warm:
        yield warm


def loop(*body):
    return "def search(x, seq):\n" + "".join(f"    {line}\n" for line in body)


WHILE = ("i = 0", "while i < len(seq) and seq[i] < x:")
WRONG = {
    "hidden case": ("search", STRICT, (3,), "comparison"),
    "raises": ("search", SEARCH.replace("seq[i]", "sec[i]"), (3,), "spelling"),
    "no return": ("search", SEARCH.replace("    return len(seq)\n", ""), (4,), "gives back"),
    "two edits": ("search", STRICT.replace("return len(seq)", "return 0"), (3, 5), "comparison"),
    "no first value": (
        "search",
        loop("for each in seq:", "    n += each < x", "return n"),
        (2,),
        "need a value before line 2",
    ),
    "no update": (
        "search",
        loop("n = 0", "for each in seq:", "    if each >= x:", "        break", "return n"),
        (5,),
        "missing near line 5",
    ),
    "endless": ("search", loop(*WHILE, "    i + 1", "return i"), (4,), "line 4"),
    "hungry": (
        "search",
        loop("a = [1]", *WHILE, "    i += 1", "    a += a", "return i"),
        (6,),
        "line 6",
    ),
    "large case": ("search", SEARCH.replace("return i", "return min(i, 999)"), (4,), "line 4"),
    "changes input": (
        "search",
        loop("seq.append(x)", "seq.sort()", "return seq.index(x)"),
        (1,),
        "changes its arguments",
    ),
    "class": ("counter", COUNTER.replace("+=", "="), (5,), "operation"),
    "program": ("program", "a = input()\nprint(a * 3)\n", (1,), "value"),
    "arrays": ("arrays", EXERCISES["arrays"][0].replace("axis=0", "axis=1"), (3,), "constant"),
}
QUICK = ("raises", "class", "program")


@pytest.mark.parametrize(
    ("exercise", "source", "lines", "words"),
    [pytest.param(*WRONG[n], id=n, marks=() if n in QUICK else pytest.mark.slow) for n in WRONG],
)
def test_a_hint_names_the_mistake_and_its_repair_passes(hinter, exercise, source, lines, words):
    hint = hinter.hint(exercise, source)
    assert hint.lines == lines
    assert words in hint.message
    assert hinter.grade(exercise, hint.repaired).status == "passed"


@pytest.mark.slow
def test_a_hint_is_the_same_on_each_run(hinter):
    source = WRONG["two edits"][1]
    assert hinter.hint("search", source) == hinter.hint("search", source)


@pytest.mark.slow
def test_a_slow_repair_is_not_taken_for_an_endless_one(hinter):
    wait = "    for _ in range(len(seq) ** 4 * (len(seq) < 9)):\n        pass\n    for i"
    assert hinter.hint("search", STRICT.replace("    for i", wait)).lines == (5,)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("exercise", "source", "right", "lines"),
    [
        (
            "program",
            "n = int(input())\nm = n + 100\nprint(m)\n",
            "%matplotlib inline\nk = int(input())\nj = sum([k, k, k])\nprint(j)\n",
            (2,),
        ),
        (
            "both",
            SEARCH + COUNTER.replace("        self.total += n\n", ""),
            loop("pass") + COUNTER.replace("self", "me"),
            (10,),
        ),
        (
            "search",
            loop("return bisect_left(seq, x)"),
            "from bisect import bisect_left\n" + loop("return bisect_left(seq, x)"),
            (1,),
        ),
    ],
    ids=["program", "method in a homework", "import"],
)
def test_every_kind_of_code_can_borrow(hinter, exercise, source, right, lines):
    hint = hinter.hint(exercise, source, solved=[right])
    assert hint.lines == lines
    assert hinter.grade(exercise, hint.repaired).status == "passed"


def test_a_hint_is_translated(hinter):
    assert hinter.hint("search", STRICT, "ru").message == "Посмотрите на сравнение в строке 3."


@pytest.mark.parametrize("source", [SEARCH, loop("pass"), "def search(:", "", b"\xff\0"])
def test_no_hint_for_what_passes_or_is_not_begun_or_does_not_load(hinter, source):
    assert hinter.hint("search", source) is None


@pytest.mark.slow
@pytest.mark.parametrize("first", [SEARCH, loop("pass"), ""])
def test_a_homework_skips_tasks_that_pass_or_are_not_begun(hinter, first):
    hint = hinter.hint("both", first + COUNTER.replace("+=", "-="))
    assert hint.lines == (first.count("\n") + 5,)


def test_a_notebook_hint_names_the_cell(hinter):
    cells = [{"cell_type": "code", "metadata": {}, "source": each} for each in ("y = 1", STRICT)]
    notebook = json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells})
    hint = hinter.hint("search", notebook, filename="work.ipynb")
    assert "cell 2" in hint.message
    assert hinter.grade("search", hint.repaired).status == "passed"


@pytest.mark.parametrize("file", ["course.yaml", "search/exercise.yaml"])
def test_hints_can_be_turned_off(course, tmp_path, file):
    copy = shutil.copytree(course, tmp_path / "copy")
    with (copy / "cases" / file).open("a") as settings:
        settings.write("\nhints: false\n")
    with Engine(copy) as engine:
        assert engine.exercise("search").hints is False
        assert engine.hint("search", STRICT) is None
        assert engine.exercise("both").hints is (file != "course.yaml")


def test_a_source_that_is_not_text_is_refused(hinter):
    with pytest.raises(UsageError, match="str or bytes"):
        hinter.hint("search", None)


def test_a_fault_of_the_host_is_retried_and_then_raised(course, monkeypatch):
    with Engine(course) as engine:
        engine.exercise("search")
        launch, faults = engine.sandbox.launch, [OSError("no descriptors")] * 4

        def flaky(*arguments, **options):
            if faults:
                raise faults.pop()
            return launch(*arguments, **options)

        monkeypatch.setattr(engine.sandbox, "launch", flaky)
        with pytest.raises(SandboxError, match="no descriptors"):
            engine.hint("search", STRICT)
        assert engine.hint("search", STRICT).lines == (3,)


def test_a_repair_that_the_real_grade_refuses_gives_no_hint(hinter, monkeypatch):
    graded = []

    def grade_the_original(exercise, sandbox, source, staff):
        graded.append(source)
        return grade(exercise, sandbox, STRICT, staff)

    monkeypatch.setattr("grader.hints.hint.grade", grade_the_original)
    assert hinter.hint("search", STRICT) is None
    assert graded[0] == SEARCH


def test_a_program_in_a_notebook_gets_a_hint_despite_its_magics(hinter):
    codes = ["%%bash\nls -l /", "%matplotlib inline\na = int(input())\n!ls\nprint(a + 3)"]
    cells = [{"cell_type": "code", "source": code} for code in codes]
    notebook = json.dumps({"nbformat": 4, "cells": cells})
    hint = hinter.hint("program", notebook, filename="a.ipynb")
    assert hint.message == "Look at the operation on line 4 of cell 2."
    assert "!ls\nprint(a * 3)" in hint.repaired
