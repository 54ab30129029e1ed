import re

import pytest

from grader.authoring.advice import tolerance_is_set
from grader.authoring.mutation_testing import mutants, mutation_test
from grader.authoring.proofs import samples_get_verdicts
from grader.authoring.scaffold import scaffold
from grader.authoring.timing import time_margin
from grader.course import Course
from grader.engine import Engine
from tests.authoring.proving import each_problem, problems, problems_of
from tests.helpers import cli, slow_among


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


@pytest.mark.slow
@pytest.mark.parametrize("exercise", Course().exercise_ids())
def test_a_bundled_exercise_is_sound_and_its_samples_get_their_verdicts(exercise):
    assert problems(None, exercise) == ""


def test_a_new_exercise_verifies_and_is_never_overwritten(tmp_path):
    assert cli("new", "my-task", cwd=tmp_path).returncode == 0
    done = cli("verify", cwd=tmp_path)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "my-task is sound.")
    (tmp_path / "reference/my-task.py").write_text("mine")
    assert [cli("new", each, cwd=tmp_path).returncode for each in ("my-task", "../x")] == [2, 2]
    assert (tmp_path / "reference/my-task.py").read_text() == "mine"


YAML, CHECKS = "cases/task/exercise.yaml", "cases/task/checks.py"
UNSOUND = {
    "reference": ("reference/task.py", "def ", "import os\nos.sep\ndef ", "os cannot be imported"),
    "sample": ("submissions/task/verdicts.yaml", "[outside]", "[inside]", "declared as failed"),
    "undeclared": ("submissions/task/verdicts.yaml", "right.py: {}", "", "no entry"),
    "property": (YAML, "[-40, 10, 30]", "[10, 10, 30]", "lacks the property"),
    "hash order": (CHECKS, "gap = ", "gap = hash('a') % 9 + ", "differ between runs"),
    "translation": (YAML, ", ru: Значение в границах не меняется", "", "no `ru` translation"),
    "mistake": (
        "cases/task/mistakes.py",
        "min(value, high)",
        "max(low, min(value, high))",
        "passes every",
    ),
    "broken mistake": ("cases/task/mistakes.py", "min(value", "min(valeu", "raises NameError"),
    "return type": ("reference/task.py", "-> int", "-> float", "return type"),
    "stale mark": (
        YAML,
        "mistakes:",
        "equivalent_mutants: [{line: a, becomes: b, reason: c}]\nmistakes:",
        "remove it",
    ),
}


@pytest.mark.parametrize("name", slow_among(UNSOUND, "broken mistake", "stale mark"))
def test_an_unsound_exercise_is_told_why(tmp_path, name):
    path, old, new, words = UNSOUND[name]
    scaffold(tmp_path, "task")
    edit(tmp_path / path, old, new)
    assert any(words in problem for problem in each_problem(tmp_path))


def test_a_right_sample_must_pass_with_another_seed(make_course):
    draw = "def draw(rng, size):\n    return (rng.randrange(10**9),)\n"
    course = make_course("{function: f, checks: [{id: a, generator: draw}]}", checks=draw)
    with Engine(course) as engine:
        task = engine.exercise("task")
        (folder := course / "submissions/task").mkdir(parents=True)
        known = [case.values[0] for case in task.cases]
        (folder / "table.py").write_text(f"def f(x):\n    return x * (x in {known})\n")
        (folder / "verdicts.yaml").write_text("table.py: {}")
        (problem,) = samples_get_verdicts(engine, task).problems
    assert problem.endswith("with another seed, a is declared as passed, but gets failed")


def test_a_reference_close_to_the_limit_lacks_margin(make_course):
    reference = """
        from time import thread_time
        def f(x):
            end = thread_time() + 0.04
            while thread_time() < end: pass
            return x
    """
    yaml = "{function: f, limits: {call_seconds: 0.1}, checks: [{id: a, cases: [{args: [1]}]}]}"
    assert "4-fold margin" in problems_of(time_margin, make_course(yaml, reference))


@pytest.mark.slow
def test_what_verify_prints_can_be_pasted_until_it_is_content(make_course):
    reference = "def f(x: int) -> int:\n    if x < 3:\n        return 3\n    return x\n"
    yaml = "function: f\nchecks:\n- id: a\n  cases:\n  - args: [4]\n"
    done = cli("verify", "--course", make_course(yaml, reference))
    assert done.returncode == 1
    assert "- if x < 3:\n    + if x <= 3:" in done.stdout
    yaml += "".join(set(re.findall(r"  - \{args.*\n", done.stdout)))
    report = problems_of(mutation_test, make_course(yaml, reference))
    marks = "".join(
        f"{each}      reason: equal at 3\n" for each in re.findall(r"    - line.*\n.*\n", report)
    )
    assert problems(make_course(f"{yaml}equivalent_mutants:\n{marks}", reference)) == ""


@pytest.mark.parametrize(
    "body", ["if not x: x = x.copy()\n    return x", "return [each for each in x if each]"]
)
def test_a_branch_or_filter_that_no_case_needs_is_a_survivor(make_course, body):
    yaml = "{function: f, checks: [{id: a, cases: [{args: [[1]]}]}]}"
    course = make_course(yaml, f"def f(x):\n    {body}\n")
    assert re.search("if (True|False)", problems_of(mutation_test, course))


def test_a_mutant_keeps_precedence_and_spares_annotations():
    source = 'def f(я: list[int] | None):\n    """Doc."""\n    return 2 * abs(я - 1)\n'
    changed = {mutant.becomes for mutant in mutants(source, ["f"])}
    assert {"return 2 * (я - 1)", "return 2 + abs(я - 1)", "return 2 * abs(я + 1)"} <= changed
    assert all(each.startswith("return") for each in changed)


def test_mutants_reach_guards_and_called_functions_only():
    source = (
        "def dead(x): return deader(x)\ndef deader(x): return x + 1\ndef live(x): return x + 2\n"
        "def f(x):\n    if x < 0: raise ValueError('no')\n    return f'{live(x)}'\n"
    )
    assert {mutant.number for mutant in mutants(source, ["f"])} == {3, 5, 6}


@pytest.mark.parametrize(
    ("answer", "setting", "asked"),
    [("x / 3", "", True), ("x / 3", "tolerance: 0,", False), ("x", "", False), ("0.5", "", False)],
)
def test_computed_floats_need_a_tolerance(make_course, answer, setting, asked):
    yaml = f"{{function: f, {setting} checks: [{{id: a, cases: [{{args: [0.1]}}]}}]}}"
    found = problems_of(tolerance_is_set, make_course(yaml, f"def f(x): return [{answer}]"))
    assert ("last digits" in found) is asked


@pytest.mark.parametrize(
    ("of_check", "of_case", "is_asked_for"),
    [
        ("tolerance: 0,", "", False),
        ("", "relative_tolerance: 1e-9", False),
        ("", "then: assert answer > 0", False),
        ("", "}, {args: [2], tolerance: 0.1", True),
    ],
)
def test_a_tolerance_may_be_a_checks_or_a_cases_own(make_course, of_check, of_case, is_asked_for):
    yaml = f"function: f\nchecks: [{{id: a, {of_check} cases: [{{args: [1], {of_case}}}]}}]"
    found = problems_of(tolerance_is_set, make_course(yaml, "def f(x): return x / 3"))
    assert bool(found) == is_asked_for
