"""A check with `reference_multiple` has limits that follow the machine's speed."""

import pytest

from grader import Grader
from grader.course import Course
from tests.helpers import check_of, cli, unpassed

YAML = """
    function: f
    limits: {call_seconds: 0.1, total_seconds: 0.4}
    checks:
      - {id: speed, reference_multiple: 20, cases: [{args: [1]}, {args: [2]}, {args: [3]}]}
      - {id: plain, cases: [{args: [4]}]}
"""


def computing(seconds):
    """Takes the same CPU time on any machine, and so stands in for a machine of any speed."""
    return (
        "from time import thread_time\n"
        "def f(x):\n"
        f"    end = thread_time() + ({seconds})\n"
        "    while thread_time() < end: pass\n"
        "    return x\n"
    )


@pytest.mark.parametrize(
    ("reference_seconds", "stretch"),
    [(0, 1), (0.0071, 1.5), ("0.0196 * (x == 2)", 4), (0.12, 20)],
)
def test_the_limits_follow_the_references_slowest_call(make_course, reference_seconds, stretch):
    speed, plain = Course(make_course(YAML, computing(reference_seconds))).load("task").checks
    assert (speed.stretch, plain.stretch) == (pytest.approx(stretch), 1)


def test_a_reference_with_a_cache_is_timed_without_it(make_course):
    cached = computing(0.0196) + "from functools import cache\nf = cache(f)\n"
    assert Course(make_course(YAML, cached)).load("task").checks[0].stretch == 4


def test_only_that_check_gets_the_time_and_it_leaves_some_for_the_rest(make_course):
    with Grader(make_course(YAML, computing(0.0196))) as grader:
        assert unpassed(grader.grade("task", computing("0.25 * (x < 4)"))) == {}
        assert unpassed(grader.grade("task", computing(0.25))) == {"plain": "timeout"}
        report = grader.grade("task", computing("0.6 * (x < 4)"))
    assert unpassed(report) == {"speed": "timeout"}
    assert "0.4 s" in check_of(report, "speed").message


def test_shown_cases_get_the_time_too(make_course):
    yaml = YAML.replace("{args: [1]}", "{args: [1], public: true}")
    with Grader(make_course(yaml, computing(0.0196))) as grader:
        assert unpassed(grader.grade("task", computing("0.2 * (x == 1)"))) == {}
        speed = check_of(grader.grade("task", computing("9 * (x == 1)")), "speed")
    assert (speed.example.call, "0.4 s" in speed.message) == ("f(1)", True)


def test_an_example_within_the_time_is_not_blamed(make_course):
    yaml = YAML.replace("id: speed,", "id: speed, feedback_cases: [{args: [0]}],")
    with Grader(make_course(yaml, computing(0.0196))) as grader:
        report = grader.grade("task", computing("{0: 0.2, 3: 9}.get(x, 0)"))
    assert (unpassed(report), check_of(report, "speed").example) == ({"speed": "timeout"}, None)


def test_state_is_found_within_the_time(make_course):
    source = computing("0.2 * (x == 2)").replace("x\n", "-x if seen(x) else x\n")
    source += "calls = []\ndef seen(x):\n    calls.append(x)\n    return calls == [1, 2]\n"
    with Grader(make_course(YAML, computing(0.0196))) as grader:
        assert "keeps state" in check_of(grader.grade("task", source), "speed").message


def test_verify_gives_mutants_the_same_time(make_course):
    yaml = (
        "function: f\nlimits: {call_seconds: 0.02}\n"
        "checks: [{id: a, reference_multiple: 10, cases: [{args: [1]}]}]"
    )
    report = cli("verify", "--course", make_course(yaml, computing(0.03) + "unused = 7\n")).stdout
    assert "+ unused = 8" in report
    assert "-fold margin" not in report
    assert "This case kills it" not in report


def test_a_rule_cannot_be_timed(make_course):
    yaml = YAML + "      - {id: same, rule: inputs_unchanged, reference_multiple: 20}\n"
    done = cli("verify", "--course", make_course(yaml))
    assert (done.returncode, "`reference_multiple`" in done.stderr) == (2, True)
