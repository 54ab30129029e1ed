import json
import math

import pytest

from grader import Grader
from grader.course import Course, handout
from grader.course.build.example_pools import case_key
from grader.course.handout import starter
from grader.course.practice import restore, store
from grader.model.values.arrays import Array, Scalar
from grader.model.values.encoding import Drained
from grader.render import gradescope, junit
from tests.helpers import ROOT, cli, slow, unpassed, write_course
from tests.kinds import write_kinds

YAML = """
    # SECRET comment
    function: f
    setup: |
      shown = 3
      unseen = ["SECRET setup"]
      unseen.append("SECRET too")
    checks:
      - id: small
        generator: numbers
        cases: [{run: f(shown), public: true}]
      - {id: written, cases: [{run: "f(len(unseen) + 424242)"}]}
      - {id: any_sign, judge: same_size, cases: [{args: [-500], public: true}]}
      - {id: form, rule: answer_format, property: is_int}
      - {id: no_loops, rule: source, forbid: loops}
    mistakes: [{id: halved, message: You halve it.}]
"""
CHECKS = """
    def numbers(rng, size):  # SECRET
        return (rng.randrange(1, 30),)
    def same_size(answer, expected, x):
        return abs(answer) == abs(expected)
    def is_int(answer, *args):
        return type(answer) is int
"""
RIGHT = "def f(x):\n    return 2 * abs(x)\n"
SEED = "SECRET-seed"


def export(out, *arguments):
    done = cli("export", out, *arguments)
    assert done.returncode == 0, done.stderr
    return out


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    reference = "def f(x):\n    print('SECRET print')\n    return 2 * x\n"
    mistakes = "def halved(x):  # SECRET\n    return x // 2\n"
    root = write_course(
        tmp_path_factory.mktemp("full"), YAML, reference, checks=CHECKS, mistakes=mistakes
    )
    (root / "cases/hw").mkdir()
    (root / "cases/hw/homework.yaml").write_text("exercises: {task: 10}  # SECRET\n")
    return root


@pytest.fixture(scope="module")
def practice(full, tmp_path_factory):
    return export(tmp_path_factory.mktemp("out"), "hw", "--course", full, "--seed", SEED)


def test_the_export_holds_no_secret_and_no_hidden_case(full, practice):
    text = "".join(path.read_text() for path in practice.rglob("*") if path.is_file())
    assert [word for word in ("SECRET", "424242", "same_size", "return ") if word in text] == []
    real, public = Course(full).load("task", SEED), Course(practice).load("task")
    assert len(public.cases) > 10
    hidden = {case_key(case) for case in real.cases if not case.public}
    assert hidden.isdisjoint(map(case_key, public.cases))
    assert handout.examples(public) == handout.examples(real)
    assert public.fingerprints.seed != real.fingerprints.seed


@pytest.mark.parametrize(("lang", "words"), [("en", "hidden checks"), ("ru", "скрытые проверки")])
def test_another_right_answer_passes_but_not_for_good(practice, lang, words):
    done = cli("check", "-", "--exercise", "hw", "--course", practice, "--lang", lang, stdin=RIGHT)
    assert (done.returncode, words in done.stdout) == (0, True)


def test_feedback_works_and_undecided_checks_are_marked(practice):
    with Grader(practice) as grader:
        report = grader.grade("task", "def f(x):\n    for _ in 'a':\n        return x // 2\n")
    assert unpassed(report) == dict.fromkeys(["small", "any_sign", "no_loops"], "failed")
    assert (report.checks[0].mistake, report.practice) == ("halved", True)
    assert report.checks[0].example
    assert all("hidden checks" in form.render(report) for form in (gradescope, junit))
    assert [c.id for c in report.checks if "practice" in c.title] == ["written", "any_sign", "form"]


@pytest.mark.parametrize("bundled", [slow(True), False])
def test_every_kind_passes_its_reference_and_fails_its_starter(tmp_path, bundled):
    root = ROOT if bundled else write_kinds(tmp_path / "full")
    ids = [each for each in Course(root).ids() if not Course(root).missing_modules(each)]
    ids = ["convolve", "make_batches"] if bundled else ids
    course = Course(export(tmp_path / "out", *ids, "--course", root))
    assert course.ids() == ids
    with Grader(course.root) as grader:
        for each in course.exercise_ids():
            report = grader.grade(each, (root / "reference" / f"{each}.py").read_bytes())
            assert (each, report.status) == (each, "passed")
            assert grader.grade(each, starter(course.load(each))).status == "failed"


@pytest.mark.parametrize("command", [["verify"], ["gradescope", "task"], ["export", "again"]])
def test_authors_commands_refuse_it(practice, tmp_path, command):
    done = cli(*command, "--course", practice, cwd=tmp_path)
    assert (done.returncode, "is a practice course" in done.stderr) == (2, True)
    assert list(tmp_path.iterdir()) == []


def test_only_an_earlier_export_is_replaced(full, tmp_path):
    assert "not an earlier export" in cli("export", full, "--course", full).stderr
    export(tmp_path, "--course", full)
    (tmp_path / "README").write_text("mine")
    export(tmp_path, "task", "--course", full)
    assert (Course(tmp_path).ids(), (tmp_path / "README").read_text()) == (["task"], "mine")
    new_option = '{"format": 2, "checks": {"a": {"equality": {"ignore_colour": true}}}}'
    newer = dict.fromkeys(['{"format": 99}', new_option], "Update grader")
    for content, words in (newer | {"{": "damaged", "[]": "damaged"}).items():
        (tmp_path / "cases/task/recorded.json").write_text(content)
        assert words in cli("show", "--course", tmp_path).stderr


def test_stored_values_keep_their_types_and_shared_parts():
    row = [Array("torch", "uint8", (2,), b"ab", True), Scalar("complex64", 1j), Drained([b"x"])]
    value = (row, row, {(1,): {2**70}}, frozenset(["\ud800"]), -math.inf, math.nan, True, None)
    back = restore(json.loads(json.dumps(store(value))))
    assert (repr(back), back[0]) == (repr(value), row)
    assert back[0] is back[1]
    assert type(back[0][2]) is Drained


def test_the_export_carries_only_the_images_that_a_statement_names(tmp_path):
    root = write_course(
        tmp_path / "full", "function: f\nchecks: [{id: a, cases: [{args: [1], public: true}]}]"
    )
    folder = root / "cases/task"
    (folder / "figures").mkdir()
    for name in ("figures/схема 1.png", "hidden.png", "../outside.png"):
        (folder / name).write_bytes(b"picture")
    names = ("./figures/схема%201.png", "../outside.png", "exercise.yaml", "absent.png")
    (folder / "statement.ru.md").write_text(" ".join(f"![]({name})" for name in names))
    for _again in range(2):
        out = export(tmp_path / "out", "--course", root)
    assert list(out.rglob("*.png")) == [out / "cases/task/figures/схема 1.png"]
    assert (out / "cases/task/figures/схема 1.png").read_bytes() == b"picture"


@pytest.mark.parametrize("keys", ["", "seconds_per_kib: 0.25, reserve_seconds: 0.5"])
def test_the_limits_are_carried(make_course, tmp_path, keys):
    checks = "[{id: a, cases: [{args: [1], public: true}]}]"
    full = make_course(f"{{function: f, limits: {{call_seconds: 0.1, {keys}}}, checks: {checks}}}")
    out = export(tmp_path / "out", "--course", full)
    assert Course(out).load("task").limits == Course(full).load("task").limits


@pytest.mark.slow
def test_a_class_graded_on_a_practice_course_is_told_so(full, practice, tmp_path):
    (tmp_path / "ann.py").write_text(RIGHT)
    runs = [cli("batch", tmp_path, "--exercise", "task", "--course", c) for c in (full, practice)]
    told = [(done.returncode, "This is practice" in done.stdout) for done in runs]
    assert told == [(0, False), (0, True)]
