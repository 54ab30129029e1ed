"""A task that is still the starter earns nothing, and `verify` says what an idle edit earns."""

import pytest

from grader import i18n
from grader.authoring.advice import free_points
from grader.authoring.export import export
from grader.course.handout import starter, starter_notebook
from grader.engine import Engine
from grader.render import gradescope, html, junit, text
from tests.helpers import cli, write_course, write_files

YAML = """
    function: f
    checks:
      - {id: some, partial: true, cases: [{args: [1], public: true}, {args: [0], public: true}]}
      - {id: nothing, cases: [{args: [null], public: true}]}
      - {id: kept, rule: inputs_unchanged}
"""
STARTER = "def f(x):\n    return None\n"
ERROR = "class Empty(Exception):\n    pass\n"
ERROR_YAML = "names: [Empty]\nchecks: [{id: a, cases: [{run: str(Empty())}]}]"


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    root = write_course(tmp_path_factory.mktemp("course"), YAML, "f = lambda x: x or None")
    files = {
        "cases/task/starter.py": STARTER,
        "cases/error/exercise.yaml": ERROR_YAML,
        "reference/error.py": ERROR,
        "cases/hw/homework.yaml": "exercises: [task, error]",
        "cases/own/homework.yaml": "exercises: {task: 6}",
        "cases/own/starter.py": "def f(x):\n    ...\n",
    }
    with Engine(write_files(root, files)) as warm:
        yield warm


def test_a_starter_earns_nothing_from_rules_or_lucky_cases(engine):
    report = engine.grade("task", "\ufeff# Mine\r\n" + STARTER.replace("\n", "\r\n"))
    assert (report.status, report.attempted, report.score) == ("failed", False, 0)
    assert [check.verdict for check in report.checks] == ["failed", "not_run", "not_run"]
    assert report.checks[0].example.call == "f(1)"
    for form in (text, html, junit, gradescope):
        assert "Not attempted" in form.render(report)
    assert engine.hint("task", STARTER) is None
    assert engine.grade("task", "def f(x):\n    x = 0\n").score == 2.5


def test_each_task_stands_alone_and_a_starter_that_passes_is_right(engine):
    with i18n.language("ru"):
        notebook = starter_notebook(engine.exercise("hw"))
    report = engine.grade("hw", notebook, filename="hw.ipynb")
    assert [(task.attempted, task.score) for task in report.tasks] == [(False, 0), (True, 1)]
    assert text.render(report).startswith("✗ task   0/3  (not attempted)\n✓ error  1/1\n")
    assert "0/3, not attempted" in html.render(report)


def test_a_homeworks_own_starter_counts_beside_its_tasks(engine):
    for source in (starter(engine.exercise("own")), STARTER):
        assert not engine.grade("own", source).attempted


def test_verify_says_what_earns_points_without_work(engine):
    claim, problems, advice = free_points(engine.exercise("task"), engine.sandbox)
    assert (claim, problems) == ("A solution that does nothing earns 2.5 of 3", [])
    assert "from `some` (0.5), `nothing` (1), `kept` (1)" in advice
    assert "`depends_on: some`" in advice
    assert free_points(engine.exercise("own"), engine.sandbox).claim.endswith("earns 5 of 6")


@pytest.mark.slow
def test_a_practice_course_scores_alike(engine, tmp_path):
    export(engine, tmp_path / "out", ["own"])
    with Engine(tmp_path / "out") as practice:
        assert practice.grade("own", STARTER).score == 0
        assert practice.grade("own", "f = lambda x: None").score == 5


@pytest.mark.slow
def test_a_class_table_names_the_tasks_that_were_not_attempted(engine, tmp_path):
    write_files(tmp_path, {"ann.py": STARTER + ERROR})
    done = cli("batch", tmp_path, "--exercise", "hw", "--course", engine.course.root)
    assert "Not attempted: task." in done.stdout
    assert "not loaded: 0.\n  Not attempted, and left out of the rates: 1.\n" in done.stdout


TABLE = "RATES = {}\nclass Box: x = 0\ndef f(x):\n    g(x)\n    return RATES.get(x, Box.x)\n"
G = "def g(x):\n    pass\n"
RANDOM = "import random\ndef f(x):\n    return random.random()\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("given", "source", "attempted"),
    [
        (TABLE, TABLE + "def g(x): return x\n", False),
        (TABLE, "from math import *\n" + TABLE + G + "box = Box()\nprint(f(1))\n", False),
        (RANDOM, RANDOM + "def g(x): return x\n", False),
        (TABLE, TABLE + G + "RATES[7] = 'wrong'\n", True),
        (TABLE, TABLE + G + "def fill(table): table[7] = 0.5\nfill(RATES)\n", True),
        (TABLE, TABLE + G + "setattr(Box, 'x', 'wrong')\n", True),
        (TABLE, TABLE + G + "for RATES in [{7: 1}]: pass\n", True),
    ],
    ids=lambda each: str(each)[-20:],
)
def test_other_code_counts_only_if_it_changes_a_result(tmp_path, given, source, attempted):
    yaml = "{function: %s, checks: [{id: a, cases: [{args: [7]}]}]}"
    files = {
        "cases/g/exercise.yaml": yaml % "g",
        "cases/g/starter.py": G,
        "reference/g.py": "def g(x): return x",
        "cases/hw/homework.yaml": "exercises: [task, g]",
    }
    with Engine(write_files(write_course(tmp_path, yaml % "f", starter=given), files)) as engine:
        assert engine.grade("hw", source).tasks[0].attempted == attempted


@pytest.mark.slow
@pytest.mark.parametrize("owner", ["task", "hw"])
def test_a_starter_is_part_of_the_fingerprint(tmp_path, owner):
    course = write_course(tmp_path / "course", YAML)
    write_files(course, {"cases/hw/homework.yaml": "exercises: [task]"})
    full, practice = [], []
    for content in (None, STARTER, "def f(x): pass\n", STARTER.replace("\n", "\r\n")):
        if content:
            (course / "cases" / owner / "starter.py").write_bytes(content.encode())
        with Engine(course) as engine:
            full.append(engine.exercise("hw").fingerprints)
            export(engine, tmp_path / "out", ["hw"])
        with Engine(tmp_path / "out") as engine:
            practice.append(engine.exercise("hw").fingerprints)
    for found in (full, practice):
        assert [*map(found.index, found)] == [0, 1, 2, 1]
