"""Points for some of a check's cases, and checks that wait for others."""

import csv
import json

import pytest

from grader import i18n
from grader.engine import Engine
from grader.render import gradescope, html, junit, text
from tests.helpers import check_of, cli, slow, unpassed, write_course, write_files

YAML = """
    function: f
    limits: {call_seconds: 0.1, total_seconds: 1, memory_mib: 64}
    mistakes: [{id: absolute, message: Keep the sign.}]
    checks:
      - {id: kept, rule: inputs_unchanged, depends_on: [large]}
      - {id: large, depends_on: sign, hint: Think big., cases: [{args: [-90], public: true}]}
      - {id: sign, title: The sign, cases: [{args: [-1], public: true}]}
      - id: some
        partial: true
        points: 2
        cases: [{args: [1], public: true}, {args: [2], public: true}, {args: [3]}, {args: [4]}]
      - {id: a, partial: true, cases: &three [{args: [5]}, {args: [6]}, {args: [7]}]}
      - {id: b, partial: true, cases: *three}
      - {id: c, partial: true, depends_on: sign, cases: *three}
"""


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    root = tmp_path_factory.mktemp("course")
    write_course(root, YAML, mistakes="def absolute(x): return abs(x)")
    write_files(root, {"cases/hw/homework.yaml": "exercises: {task: 16}"})
    with Engine(root) as warm:
        yield warm


def wrong_on(condition, fault="return 0"):
    return f"def f(x):\n    if {condition}:\n        {fault}\n    return x\n"


@pytest.mark.parametrize(
    ("fault", "verdict"),
    [
        ("return 0", "failed"),
        ("raise KeyError", "error"),
        ("return 'x' * 10**6", "failed"),
        slow("while True: pass", "timeout"),
        slow("return bytes(10**9)", "memory"),
    ],
)
def test_the_cases_after_any_fault_still_earn_their_share(engine, fault, verdict):
    report = engine.grade("task", wrong_on("x in (1, 3)", fault))
    some = check_of(report, "some")
    assert unpassed(report) == {"some": verdict}
    assert (some.cases_passed, some.case_count, some.score, report.score) == (2, 4, 1, 7)


@pytest.mark.slow
def test_the_skipped_cases_take_no_time_from_other_checks(tmp_path):
    cases = ", ".join(f"{{args: [{n}]}}" for n in range(1, 30))
    yaml = f"""
        function: f
        limits: {{call_seconds: 0.1, total_seconds: 0.55}}
        checks:
          - {{id: loops, partial: true, cases: [{cases}]}}
          - {{id: once, partial: true, points: 3, cases: [{{args: [1]}}, {{args: [0]}}]}}
          - {{id: last, cases: [{{args: [-1]}}]}}
    """
    with Engine(write_course(tmp_path, yaml)) as engine:
        report = engine.grade("task", wrong_on("x > 0", "while True: pass"))
    assert [check.score for check in report.checks] == [0, 1.5, 1]


def test_thirds_add_up_alone_and_in_a_homework(engine):
    reports = [engine.grade(each, wrong_on("x > 5")) for each in ("task", "hw")]
    assert [report.score for report in reports] == [6, 12]
    assert reports[1].tasks[0].score == 12
    assert json.loads(gradescope.render(reports[0]))["tests"][4]["score"] == pytest.approx(1 / 3)
    for form in (text, html, junit, gradescope):
        assert "1 of 3 cases passed, score 0.33/1" in form.render(reports[0])
    with i18n.language("ru"):
        assert "пройдено тестов: 1 из 3, баллы: 0.67/2" in text.render(reports[1])


def test_a_check_waits_for_those_that_it_depends_on_at_any_remove(engine):
    report = engine.grade("task", "f = abs", staff=True)
    waiting = dict.fromkeys(["kept", "large", "c"], "not_run")
    assert (unpassed(report), report.score) == (waiting | {"sign": "failed"}, 4)
    assert check_of(report, "sign").mistake == "absolute"
    for check in (check_of(report, each) for each in waiting):
        first = "large" if check.id == "kept" else "The sign"
        assert check.message == f"Some checks did not run: “{first}” must pass first."
        assert not any((check.example, check.hidden_case, check.same_as, check.case_count))
    assert "сначала нужно пройти «large»" in engine.grade("hw", "f = abs", "ru").checks[0].message


@pytest.mark.slow
def test_a_hint_repairs_a_solution_that_earns_part_of_the_points(engine):
    assert engine.hint("task", "def f(x):\n    return x if x < 5 else x + 1\n").lines == (2,)


@pytest.mark.slow
@pytest.mark.parametrize("first", ["small", "by_hand"])
def test_a_blocked_check_takes_no_time_from_other_checks(tmp_path, first):
    blocked = [{"id": f"b{n}", "depends_on": first, "cases": [{"args": [9]}]} for n in range(9)]
    checks = [
        *blocked,
        {"id": "small", "cases": [{"args": [1]}]},
        {"id": "by_hand", "rule": "source", "forbid": "while"},
        {"id": "next", "depends_on": "zero", "cases": [{"args": [0], "public": True}]},
        {"id": "zero", "cases": [{"args": [0]}]},
    ]
    limits = {"call_seconds": 0.1, "total_seconds": 0.4}
    yaml = json.dumps({"function": "f", "limits": limits, "checks": checks})
    with Engine(write_course(tmp_path, yaml)) as engine:
        report = engine.grade("task", "def f(x):\n    while x > 1: pass\n    return 0")
    assert [check.id for check in report.checks if check.score] == ["next", "zero"]


@pytest.mark.slow
def test_every_case_may_wait_for_a_rule(tmp_path):
    yaml = """
        function: f
        checks:
          - {id: kept, rule: inputs_unchanged}
          - {id: a, depends_on: kept, cases: [{args: [[1]]}]}
    """
    with Engine(write_course(tmp_path, yaml)) as engine:
        assert engine.grade("task", "def f(x): return x").score == 2
        report = engine.grade("task", "def f(x): return [x.pop()]")
    assert unpassed(report) == {"kept": "failed", "a": "not_run"}


@pytest.mark.slow
def test_a_class_gets_its_shares_and_a_blocked_check_is_no_failure(engine, tmp_path):
    write_files(tmp_path, {"in/Ann Lee_11_assignsubmission_file_/a.py": wrong_on("x in (-1, 5)")})
    book = "Identifier,Full name,Grade,Maximum Grade\nParticipant 11,Ann Lee,{},10.00\n"
    (tmp_path / "book.csv").write_text(book.format(""))
    words = "--exercise", "task", "--course", engine.course.root, "--gradebook", "book.csv"
    done = cli("batch", "in", *words, "--output", "out.csv", cwd=tmp_path)
    (row,) = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    cells = [row[each] for each in ("score", "a", "a score", "some score", "c score")]
    assert cells == ["3.333333333", "failed", "0.666666667", "2", "0"]
    assert book.format("4.17") in [each.read_text() for each in tmp_path.glob("book*.csv")]
    rates = {line.split()[0]: line.split()[1] for line in done.stderr.splitlines() if "%" in line}
    assert (rates["sign"], rates["large"], rates["c"]) == ("1", "0", "0")
