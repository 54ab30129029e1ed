"""A check with `reference_multiple` has limits that follow the machine's speed."""

import pytest

from grader import Grader
from grader.course import Course
from grader.course.build.builder import time_factor
from tests.helpers import check_of, cli, unpassed

YAML = """
    function: f
    limits: {call_seconds: 0.05, total_seconds: 0.2}
    checks:
      - {id: speed, reference_multiple: 10000, cases: [{args: [1]}, {args: [2]}, {args: [3]}]}
      - {id: plain, cases: [{args: [4]}]}
"""
# With a multiple this large, any reference that computes at all gets the greatest factor, 20.
SLOW = 0.001


def computing(seconds):
    """Takes the same CPU time on any machine, and so stands in for a machine of any speed."""
    return (
        "from time import thread_time\n"
        "def f(x):\n"
        f"    end = thread_time() + ({seconds})\n"
        "    while thread_time() < end: pass\n"
        "    return x\n"
    )


@pytest.mark.parametrize(("wanted", "factor"), [(0, 1), (0.142, 1.5), (0.392, 4), (2.4, 20)])
def test_the_factor_is_the_wanted_time_in_tenths_of_the_limit(wanted, factor):
    assert time_factor(wanted, call_seconds=0.1) == pytest.approx(factor)


@pytest.mark.parametrize(
    "reference",
    [
        computing("0.02 * (x == 2)"),
        computing(0.02) + "from functools import cache\nf = cache(f)\n",
    ],
    ids=["one slow case", "a cache"],
)
def test_the_limits_follow_the_references_slowest_call(make_course, reference):
    yaml = YAML.replace("10000", "50")
    speed, plain = Course(make_course(yaml, reference)).load("task").checks
    assert (speed.time_factor, plain.time_factor) == (20, 1)


@pytest.mark.slow
def test_only_that_check_gets_the_time_and_it_leaves_some_for_the_rest(make_course):
    with Grader(make_course(YAML, computing(SLOW))) as grader:
        assert unpassed(grader.grade("task", computing(0.15))) == {"plain": "timeout"}
        report = grader.grade("task", computing("9 * (x < 4)"))
    assert unpassed(report) == {"speed": "timeout"}
    assert "compute for 1 s" in check_of(report, "speed").message


def test_shown_cases_get_the_time_too(make_course):
    yaml = YAML.replace("{args: [1]}", "{args: [1], public: true}")
    with Grader(make_course(yaml, computing(SLOW))) as grader:
        assert unpassed(grader.grade("task", computing("0.15 * (x == 1)"))) == {}


@pytest.mark.slow
def test_an_example_within_the_time_is_not_blamed(make_course):
    yaml = YAML.replace("id: speed,", "id: speed, feedback_cases: [{args: [0]}],")
    with Grader(make_course(yaml, computing(SLOW))) as grader:
        report = grader.grade("task", computing("{0: 0.15, 3: 9}.get(x, 0)"))
    assert (unpassed(report), check_of(report, "speed").example) == ({"speed": "timeout"}, None)


def test_state_is_found_within_the_time(make_course):
    source = computing("0.15 * (x == 2)").replace("x\n", "-x if seen(x) else x\n")
    source += "calls = []\ndef seen(x):\n    calls.append(x)\n    return calls == [1, 2]\n"
    with Grader(make_course(YAML, computing(SLOW))) as grader:
        assert "keeps state" in check_of(grader.grade("task", source), "speed").message


@pytest.mark.slow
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
