"""A homework: one file, one report, and tasks that cannot harm each other."""

import json
from decimal import Decimal
from xml.etree import ElementTree

import pytest

from grader import CourseError
from grader.authoring import proofs
from grader.cli import check
from grader.course import Course
from grader.engine import Engine
from grader.grading.grade import grade_tasks
from grader.render import gradescope, html, junit, text
from grader.report import CheckResult, Grade
from grader.server.catalogue import Catalogue
from tests.helpers import cli, slow

CHECKS = "checks:\n" + "".join(f"  - {{id: c{n}, cases: [{{args: [{n}]}}]}}\n" for n in (1, 2, 3))
DOUBLE = "def double(x):\n    return 2 * x\n"
QUAD = "def quad(x):\n    return double(double(x))\n"


def write(root, homework="exercises: {double: 1, quad: 2.5}", **more):
    limits = "limits: {call_seconds: 0.1}\n"
    exercises = {
        "double": (f"function: double\n{limits}{CHECKS}", DOUBLE),
        "quad": (f"function: quad\ngiven: 'def double(x): return x + x'\n{CHECKS}", QUAD),
    }
    (root / "reference").mkdir()
    for name, (yaml, reference) in (exercises | more).items():
        (root / "cases" / name).mkdir(parents=True)
        (root / "cases" / name / "exercise.yaml").write_text(yaml)
        (root / "reference" / f"{name}.py").write_text(reference)
    (root / "cases/hw").mkdir()
    (root / "cases/hw/homework.yaml").write_text(homework)
    return root


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    with Engine(write(tmp_path_factory.mktemp("course"))) as warm:
        yield warm


def test_shares_add_up_to_the_points(engine):
    report = engine.grade("hw", DOUBLE + QUAD)
    assert (report.status, report.score, report.max_score) == ("passed", 3.5, 3.5)
    assert [each.id for each in report.checks][2:4] == ["double.c3", "quad.c1"]
    assert sum(Decimal(str(each.score)) for each in report.checks[:3]) == 1
    assert engine.exercise("hw").exercises[0].checks is engine.exercise("double").checks


def test_a_check_earns_the_same_share_in_a_homework_as_alone(engine):
    def half_right(exercise, source):
        return Grade(None, tuple(CheckResult(c.id, "", "failed", 1, 2) for c in exercise.checks))

    tasks = grade_tasks(engine.exercise("hw"), "", half_right).tasks
    assert [task.score for task in tasks] == [0.5, 1.25]


@pytest.mark.parametrize(
    "broken",
    [
        "",
        "def double(x:\n",
        "def double(x):\n    raise NotImplementedError\n",
        slow("def double(x):\n    while True: pass\n"),
        "double = lambda x: 0\nwhile True: pass\n",
    ],
)
def test_a_broken_task_costs_only_its_points_though_it_hides_a_given_helper(engine, broken):
    report = engine.grade("hw", broken + QUAD)
    assert (report.status, [task.score for task in report.tasks]) == ("failed", [0, 2.5])
    assert {each.same_as for each in report.checks} <= {None, "double.c1", "double.c2", "double.c3"}


def test_a_cause_is_shown_once_with_its_cell(engine):
    cells = [{"cell_type": "code", "source": code} for code in (DOUBLE, "\ndef quad(x)\n  pass")]
    report = engine.grade("hw", json.dumps({"cells": cells}), filename="hw.ipynb")
    for shown in (text.render(report), html.render(report), gradescope.render(report)):
        assert shown.count("line 2 of cell 2") == 1
    assert ElementTree.fromstring(junit.render(report)).get("errors") == "3"


def test_the_whole_is_rejected_only_if_nothing_loads(engine):
    assert engine.grade("hw", "x = 1").status == "rejected"
    damaged = engine.grade("hw", "{", filename="hw.ipynb")
    assert (damaged.status, damaged.max_score) == ("rejected", 3.5)
    assert text.render(damaged).count("damaged") == 1


def test_steps_run_in_the_task_that_they_name(engine):
    assert engine.try_steps("hw", QUAD, "quad(2)").steps[0].value == "8"


@pytest.mark.parametrize(
    ("yaml", "cause"),
    [
        ("exercises:\n  double: 1\n  triple: 1", ":3: there is no exercise `triple`"),
        ("exercises: [double, double]", "listed twice"),
        ("exercises: [hw]", "lists only exercises"),
        ("exercises: {double: -1}", "points of `double`"),
        ("exercises: []", "length >= 1"),
        ("exercises: [double]\ntitel: A", "did you mean `title`"),
        ("exercises: [echo]", "`echo` is a program"),
    ],
)
def test_a_faulty_homework_is_explained(tmp_path, yaml, cause):
    echo = ("checks: [{id: a, cases: [{stdin: a}]}]", "print(input())")
    with pytest.raises(CourseError, match=cause):
        Course(write(tmp_path, yaml, echo=echo)).load("hw")


def test_a_list_keeps_the_points_and_a_reload_reaches_the_homework(tmp_path):
    with Engine(write(tmp_path, "exercises: [double]")) as engine:
        catalogue = Catalogue(engine)
        before = engine.grade(catalogue.get("hw"), DOUBLE)
        path = tmp_path / "cases/double/exercise.yaml"
        path.write_text(path.read_text().replace("id: c1", "id: c1, points: 5"))
        catalogue.reload("double")
        after = engine.grade(catalogue.get("hw"), DOUBLE)
    assert (before.score, after.score) == (3, 7)
    assert before.fingerprints != after.fingerprints


def test_a_lone_exercise_stays_the_default(tmp_path):
    (write(tmp_path, "exercises: [double]") / "cases/quad/exercise.yaml").unlink()
    assert Course(tmp_path).default() == "double"


@pytest.mark.slow
def test_verify_finds_tasks_that_want_different_things_of_one_name(tmp_path):
    other = (f"function: double\n{CHECKS}", "def double(x):\n    return [x, x]\n")
    done = cli("verify", "hw", cwd=write(tmp_path, "exercises: [double, pair]", pair=other))
    assert done.returncode == 1
    assert "rename `double`" in done.stdout


@pytest.mark.parametrize("name", ["hw.py", "hw.ipynb"])
def test_a_starter_loads_and_earns_nothing(engine, tmp_path, name):
    done = cli("start", "hw", "--course", engine.course.root, "--output", tmp_path / name)
    assert done.returncode == 0
    report = engine.grade("hw", (tmp_path / name).read_bytes(), filename=name)
    assert not report.attempted
    assert (report.score, {each.verdict for each in report.checks}) == (0, {"error"})


def test_watching_reads_a_large_file_only_when_it_changes(tmp_path, monkeypatch):
    path, old, new = tmp_path / "hw.ipynb", b"a" * 10**6, b"b" * 10**6 + b"b"
    path.write_bytes(old)
    reads, ticks = [], iter(range(100))
    monkeypatch.setattr(check, "read_submission", lambda _: reads.append(1) or path.read_bytes())
    monkeypatch.setattr(check.time, "sleep", lambda _: next(ticks) == 20 and path.write_bytes(new))
    assert (check._next_version(str(path), old), len(reads)) == (new, 2)


@pytest.mark.slow
def test_the_bundled_notebooks_get_their_declared_verdicts():
    with Engine() as engine:
        results = list(proofs.verify_homework(engine, engine.exercise("hw1")))
    assert [problem for each in results for problem in each.problems] == []
    assert results[1].claim.endswith("2 run")
