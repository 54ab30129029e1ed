import platform
import sys

import msgspec
import pytest

from grader import Grader
from grader.feedback.answers import subtle_difference
from grader.feedback.errors import explain_error, version_note
from grader.render import text, view
from grader.report import Report
from tests.helpers import RIGHT, ROOT, check_of, cli_in_new_process, solution, write_course


def only_finding(report):
    [(_, check, _)] = view.failures(report)
    return check


@pytest.mark.slow
def test_a_fault_that_spoils_many_topics_gets_no_hint_and_a_mutation_shows_its_argument():
    with Grader() as grader:
        batches, scan = (
            only_finding(grader.grade(task, (ROOT / "submissions" / task / name).read_bytes()))
            for task, name in [
                ("make_batches", "clears_batch.py"),
                ("diagonal_scan", "shallow_copy.py"),
            ]
        )
    assert batches.message == "`answer[0][0]` has 0 items, but it must have 1."
    assert scan.example.expected == "image = [[1, 2], [3, 4]]"
    assert scan.example.actual == "image = [[1, 2], [3, 5]]"


def test_a_fault_in_one_topic_gets_its_hint(grade):
    report = grade(solution("if not profiles: return 0"))
    assert "With an empty list" in check_of(report, "empty_profiles").message


def test_an_exception_is_one_finding_in_the_students_language(grade):
    message = only_finding(grade(solution("return profiles[99]"), lang="ru")).message
    assert "IndexError: list index out of range\nЭлемента с таким индексом нет" in message


def test_answers_that_mislead(tmp_path):
    course = write_course(
        tmp_path, "function: f\nchecks: [{id: a, cases: [{args: [[cat]], public: true}]}]"
    )
    with Grader(course) as grader:
        none, twin = (
            only_finding(grader.grade("task", f"def f(x): return [{item!r}]")).message
            for item in (None, "\u0441at")
        )
    assert none == "answer[0] has the type None, but it must be str."
    assert "U+0441 CYRILLIC" in twin


@pytest.mark.parametrize(
    ("expected", "actual", "words"),
    [
        ("ab", "a\u200bb", "ZERO WIDTH SPACE"),
        ("a b", "a\xa0b", "NO-BREAK SPACE"),
        ("a", "a ", "an ordinary space (U+0020 SPACE), where the end"),
        ("a\nb", "a\n\nb", "Line 2 of your text is an extra blank line"),
        ("a\n  b", "a\n  \n  b", "Line 2 of your text is an extra blank line"),
        ("a", "\na", "Line 1 of your text is an extra blank line"),
        ("a\nb\n\nc", "a\nb\nc", "Line 3 of your text must be a blank line"),
        ("a b", "a\nb", "Line 1 of your text ends in a line break that must not"),
        ("a", "a\n", "Line 1 of your text ends in a line break that must not"),
        ("a\nb c\nd", "a\nb c d", "Line 2 of your text lacks a line break after 'c'"),
        ("Name: Hi", "Name:Hi", "Line 1 of your text lacks a space before 'Hi'"),
        ("a b", "a\tb", "a tab (U+0009), where an ordinary space"),
        ("a\nb", "a\r\nb", "a carriage return (U+000D), where a line break"),
        ("й", "и\u0306", "normalisation"),
        ({("cat", 1): 1}, {("\u0441at", 1): 1}, "Cyrillic"),
        ({frozenset({"cat"})}, {frozenset({"\u0441at"})}, "Cyrillic"),
        ("3", "\u0417", "Cyrillic"),
        (0.0, 0.1 + 0.2 - 0.3, "last digits"),
        (0.3, 0.1 + 0.2, "last digits"),
    ],
)
def test_values_that_look_the_same(expected, actual, words):
    assert words in subtle_difference(expected, actual)


def test_nothing_is_said_where_it_does_not_apply():
    assert subtle_difference("cat", "dog") == subtle_difference(0.3, 0.4) == ""
    assert explain_error("ValueError: mine") == subtle_difference(1e-13, 5e-13) == ""
    assert explain_error("KeyError: 'pop from an empty set'") == ""
    assert version_note("SyntaxError: f-string: single '}' is not allowed", 'f"a}"') == ""
    assert version_note("SyntaxError: expected ':'", 'if x == f"{a}"') == ""


@pytest.mark.parametrize(
    ("source", "since"),
    [('print(f"{"a"}")', 12), ("type X = int", 12), ("def f[T](x): pass", 12), ("x = t'a'", 14)],
)
def test_newer_syntax_names_the_python(grade, source, since):
    named = platform.python_version() in grade(source).problem.message
    assert named == (sys.version_info < (3, since))


@pytest.mark.parametrize("coding", ["cp1251", "ascii", "nope"])
def test_a_stale_coding_line_costs_nothing(grade, coding):
    assert grade(f"# coding: {coding}\nИмя = 1\n{RIGHT}".encode()).status == "passed"


def test_a_true_coding_line_is_obeyed(grade):
    assert grade(f"# coding: cp1251\nИмя = 1\n{RIGHT}".encode("cp1251")).status == "passed"


def test_the_report_names_its_python_and_loads_without_it(grade):
    report = grade(RIGHT)
    assert f"Python {platform.python_version()}" in text.render(report)
    stored = report.to_dict()
    del stored["python"]
    assert "Python" not in text.render(msgspec.convert(stored, Report))


def test_an_ascii_terminal_gets_plain_marks():
    shown = cli_in_new_process(
        "check", "-", stdin=solution("return 0"), env={"PYTHONIOENCODING": "ascii"}
    ).stdout
    assert "\n+ passed" in shown
    assert "\nx failed" in shown
