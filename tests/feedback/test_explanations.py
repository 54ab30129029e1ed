import ast
import json
import re
import sys

import pytest

from grader import Grader
from grader.i18n import language
from grader.render import text, view
from tests.helpers import (
    RIGHT,
    SAMPLES,
    check_of,
    load,
    sample,
    slow_among,
    solution,
    unpassed,
    write_course,
)

SQUARED = RIGHT.replace("abs(value - optimal[axis])", "(value - optimal[axis]) ** 2")


def run(source, *calls):
    names = {}
    exec(source, names)
    try:
        return [repr(eval(call, names)) for call in calls if call][-1]
    except Exception as error:
        return f"{type(error).__name__}: {error}"


@pytest.mark.slow
def test_nine_in_ten_failures_get_a_tiny_true_example_on_topic(grade):
    exercise, examples = load(None, "pick_profile"), []
    for path in SAMPLES.glob("*.py"):
        source = sample(path.stem)
        for check, result in zip(exercise.checks, grade(source).checks, strict=True):
            if result.verdict != "passed":
                examples.append(example := result.example)
                if example and check.id == "inputs_unchanged":
                    assert example.expected != example.actual
                elif example and (example.after or "keeps state" not in result.message):
                    assert run(source, example.after, example.call) == example.actual, path.stem
                    assert run(RIGHT, example.call) == example.expected
                    arguments = ast.literal_eval(example.call.removeprefix("pick_profile"))
                    is_on_topic = getattr(check, "is_on_topic", None)
                    assert not is_on_topic or is_on_topic(*arguments)
    tiny = [example for example in examples if example and len(example.call) < 130]
    assert len(tiny) >= 0.9 * len(examples) > 100


def test_a_misconception_is_named_once_and_first(grade):
    report = grade(SQUARED)
    failed = [check for check in report.checks if check.verdict != "passed"]
    assert {check.mistake for check in failed} == {"squared_distance"}
    assert len(failed) > 1
    shown = text.render(report, text.Style(width=1000))
    assert shown.count(failed[0].message) == 1
    assert shown.index(failed[0].message) < shown.index("answer_format")
    call = failed[0].example.call
    assert ast.dump(ast.parse("\n".join(text.call_lines(call, 20)))) == ast.dump(ast.parse(call))


@pytest.mark.parametrize(
    "source",
    [
        solution("return 0"),
        RIGHT.replace("abs(value - optimal[axis])", "abs(value - optimal[axis]) ** 0.3"),
    ],
)
def test_an_undeclared_mistake_gets_no_guess(grade, source):
    report = grade(source)
    assert {check.mistake for check in report.checks} == {None}


def test_a_misconception_is_named_beside_an_unrelated_crash(grade):
    report = grade(SQUARED.replace("candidates = []", "candidates = []; profiles[0]"))
    assert check_of(report, "multi_axis_distance").mistake == "squared_distance"
    assert check_of(report, "empty_profiles").mistake is None


EXPLAINED = {
    "mutation": (
        "answer = right(profiles, shape)\nif profiles: profiles[0][2].append(0)\nreturn answer",
        "inputs_unchanged",
        r"profiles\[0\]\[2\] was \[(\d+)\], is now \[\1, 0\]",
    ),
    "type": ("return str(right(profiles, shape))", "single_match", "type str, but it must be int"),
    "print": ("return print('best:', right(profiles, shape))", "single_match", "Use `return`"),
    "no return": ("return", "single_match", "Is a `return` missing"),
    "no return, debug prints": (
        "for i, _ in enumerate(profiles): print('checking', i)\nreturn",
        "single_match",
        "Is a `return` missing",
    ),
    "look-alike": ("sh\u0430pe", "single_match", "mixes Latin and Cyrillic"),
    "several mutations": (
        "answer = right(profiles, shape)\nfor p in profiles: p[2].append(0)\nreturn answer",
        "inputs_unchanged",
        r"profiles\[0\]\[2\] was",
    ),
    "timeout": ("while not profiles: shape = shape", "empty_profiles", "stopped on line 3"),
    "timeout in C": ("if not profiles: sum(range(10**15))", "empty_profiles", "on line 3"),
}


@pytest.mark.parametrize("name", slow_among(EXPLAINED, "timeout in C", "several mutations"))
def test_a_failure_is_explained(grade, name):
    body, check_id, pattern = EXPLAINED[name]
    assert re.search(pattern, check_of(grade(solution(body)), check_id).message)


def test_a_debug_print_is_shown_and_not_taken_for_the_answer(grade):
    body = "print(right(profiles, shape))\nif len(shape) == 1: return None"
    result = check_of(grade(solution(body, "print('loading')")), "single_axis")
    assert result.example.printed == f"{result.example.expected}\n"
    assert "`return`" not in result.message


def test_an_exception_shows_only_the_students_lines(grade):
    source = solution(
        "mean(profiles)", "import statistics\ndef mean(x): statistics.mean(map(len, x))"
    )
    example = check_of(grade(source), "empty_profiles").example
    assert example.traceback.splitlines() == [
        "line 4: mean(profiles)",
        "line 2: def mean(x): statistics.mean(map(len, x))",
    ]
    assert (example.line, example.actual[:15]) == (2, "StatisticsError")


def test_kept_state_is_named_with_the_call_that_spoils_the_next(grade):
    source = solution("if seen: return seen[0]\nseen.append(right(profiles, shape))", "seen = []")
    result = check_of(grade(source), "no_match")
    example = result.example
    assert "keeps state" in result.message
    assert run(source, example.call) == example.expected
    assert run(source, example.after, example.call) == example.actual != example.expected


def test_state_that_only_the_hidden_run_brings_out_is_named(grade):
    source = solution("calls.append(1)\nif len(calls) == 80: return -5", "calls = []")
    results = [check for check in grade(source).checks if check.verdict != "passed"]
    assert ["keeps state" in check.message for check in results] == [True, True]


SECRET_COURSE = """
function: f
checks:
  - {id: unchanged, rule: inputs_unchanged}
  - id: a
    cases: [{args: [[hush1]]}, {args: [[open]], public: true}, {args: [[hush2]]}]
    feedback_cases: [{args: [[small]]}, {args: [[hush1]]}]
  - id: b
    cases: [{args: [[hush3]]}]
"""
LEAKS = [
    "print(seen); return 0",
    "raise ValueError(seen)",
    "raise type(str(seen), (Exception,), {})",
    "return seen",
    "return type(str(seen), (), {})()",
    "x.append(str(seen)); return x",
    "__import__(str(seen))",
    "raise SystemExit(seen)",
    'import random; random._os.write(3, b\'["raised",0.0,"syntax","%r",[],""]\\n\' % seen)',
]


@pytest.mark.parametrize("when", ["True", "'hush' in x[0]"])
@pytest.mark.parametrize("leak", LEAKS)
def test_no_hidden_input_reaches_a_student(leak, when, secret_grader):
    source = f"seen = []\ndef f(x):\n    seen.extend(x)\n    if {when}: {leak}\n    return x\n"
    report = secret_grader.grade("task", source)
    assert {"a", "b"} <= unpassed(report).keys()
    assert "hush" not in json.dumps(report.to_dict()) + text.render(report)
    for_staff = secret_grader.grade("task", source, staff=True)
    assert "f(['hush3'])" in text.render(for_staff)
    assert unpassed(for_staff) == unpassed(report)


@pytest.fixture(scope="module")
def secret_grader(tmp_path_factory):
    with Grader(write_course(tmp_path_factory.mktemp("course"), SECRET_COURSE)) as grader:
        yield grader


@pytest.mark.parametrize(
    "source",
    [
        solution(
            "print(EVIL); raise ValueError(EVIL)  # \x1b[2J", "EVIL = '\\x1b[2J\\r\\x9b\\u202e'"
        ),
        solution("return type('\\x1b[2J', (), {})()"),
        "x = ( # \x1b[2J",
        "__import__('\\x1b[2J')",
    ],
)
def test_control_characters_are_shown_as_escapes(grade, source):
    shown = text.render(grade(source))
    assert "\\x1b[2J" in shown
    assert not re.search("[\x1b\r\x9b\u202e]", shown)


@pytest.mark.parametrize("lang", ["en", "ru"])
def test_a_report_fits_80_columns(grade, lang):
    for source in (SQUARED, solution("return None"), "import os"):
        with language(lang):
            assert max(map(len, text.render(grade(source, lang=lang)).splitlines())) <= 80


def test_an_unnamed_mistake_is_led_by_the_first_topic_that_it_fails(grade):
    report = grade(RIGHT.replace("optimal[axis])", "(smallest[axis] + largest[axis]) // 2)"))
    assert [check.id for _, check, _ in view.failures(report)] == ["multi_axis_distance"]


def test_one_example_is_shown_once(grade):
    for source in (solution("return 0"), solution("if not profiles: return 0")):
        calls = [check.example.call for _, check, _ in view.failures(grade(source))]
        assert len(set(calls)) == len(calls)


def test_a_cache_is_shown_with_the_call_that_filled_it(grade):
    body = "return known.setdefault(tuple(shape), right(profiles, shape))"
    source = solution(body, "known = {}")
    example = view.failures(grade(source))[0][1].example
    assert run(source, example.after, example.call) == example.actual != example.expected


def test_a_memory_hog_is_shown_its_line(grade):
    report = grade(solution("if not profiles: x = [0] * 10**9"))
    assert check_of(report, "empty_profiles").example.line == 3


@pytest.mark.parametrize("lang", ["en", "ru"])
def test_a_report_can_fit_a_small_screen(grade, lang):
    report = grade(SQUARED, lang=lang)
    with language(lang):
        lines = text.render(report, height=22).splitlines()
    assert len(lines) <= 22
    assert view.failures(report)[0][1].message[:30] in "".join(lines)


@pytest.mark.parametrize(
    ("source", "wrong_advice"),
    [
        ("from typing import list", "__main__"),
        ("from typing import list", ".py"),
        pytest.param(
            "def pick_profile(\n    profiles: List, shape): pass",
            "__main__",
            marks=pytest.mark.skipif(sys.version_info >= (3, 14), reason="annotations are lazy"),
        ),
        ("Profile = tuple\ndef check_profile(): pass", "rename"),
        ('print("профиль «а» не подошёл)', "curly"),
    ],
)
def test_advice_that_does_not_apply_is_not_given(grade, source, wrong_advice):
    assert wrong_advice not in grade(source).problem.message
