"""The time limits that `verify` suggests, and its proofs under limits that grow with a case."""

import math
import re

import pytest

from grader.authoring.mutation_testing import mutation_test
from grader.authoring.timing import limits_line, tighter_limits, time_margin
from grader.course.format.spec import LimitsSpec
from tests.authoring.proving import problems_of, prove
from tests.helpers import cli, slow

KIB = 1024
YAML = "function: f\nlimits: {%s}\nchecks: [{id: a, %s cases: [{args: [%s]}]}]\n"
ECHO = "def f(x):\n    return x\n"
SLOW = """from time import thread_time
def f(x):
    end = thread_time() + 0.05
    while thread_time() < end: pass
    return x
"""


@pytest.mark.parametrize(
    ("limits", "needs", "keys"),
    [
        ({}, {10: 1e-6}, "call_seconds: 0.02, reserve_seconds: 0.2"),
        ({}, {10: 0.00041, 20: 0.0001}, "call_seconds: 0.05, reserve_seconds: 0.2"),
        ({}, {4 * KIB: 0.0013}, "call_seconds: 0.02, seconds_per_kib: 0.03, reserve_seconds: 0.2"),
        # A slope that suited the first case would give the second far more time than it has.
        ({}, {KIB: 0.00095, 900 * KIB: 1e-5}, "call_seconds: 0.1, reserve_seconds: 0.2"),
        ({"call_seconds": 0.1}, {10: 1e-6}, "call_seconds: 0.02, reserve_seconds: 0.05"),
        (
            {"call_seconds": 2, "memory_mib": 64, "reserve_seconds": 1},
            {10: 1e-6},
            "call_seconds: 0.02, reserve_seconds: 1, total_seconds: 8, wall_seconds: 4, "
            "memory_mib: 64",
        ),
        ({}, {10: 0.003}, None),
        ({}, {10: 1e-6, 50 * KIB: 0.006}, None),
        ({}, {10: math.inf}, None),
        ({"call_seconds": 0.03}, {10: 1e-6}, None),
    ],
)
def test_limits_are_suggested_only_if_clearly_tighter(limits, needs, keys):
    found = tighter_limits(LimitsSpec(**limits), needs)
    assert (found and limits_line(found)) == (keys and f"limits: {{{keys}}}")
    for size, seconds in needs.items() if found else ():
        assert found.resolve().call_seconds_for(size) >= 100 * seconds


def with_samples(course, **samples):
    """A sample is its source and its verdicts."""
    (folder := course / "submissions/task").mkdir(parents=True, exist_ok=True)
    for name, (source, declared) in samples.items():
        (folder / f"{name}.py").write_text(source)
        with (folder / "verdicts.yaml").open("a") as verdicts:
            print(f"{name}.py: {declared}", file=verdicts)
    return course


def suggestions(text):
    return re.findall(r"limits: \{(.*)\}", text)


def verify(course, **samples):
    """The exit status, any suggested limits, and the text."""
    done = cli("verify", "--course", with_samples(course, **samples))
    return done.returncode, suggestions(done.stdout), done.stdout


def advice(course, **samples):
    return prove(time_margin, with_samples(course, **samples)).advice


@pytest.mark.slow
def test_a_suggestion_has_room_for_the_slow_sample_and_can_be_pasted(make_course):
    course = make_course(YAML % ("call_seconds: 60", "", "a"), ECHO)
    status, [keys], text = verify(course, slow=(SLOW, {}))
    assert status == 0 and "total_seconds: 240" in keys and "cannot tell" not in text
    assert float(keys.split(",")[0].split()[1]) >= 5
    (course / "cases/task/exercise.yaml").write_text(YAML % (keys, "", "a"))
    assert verify(course)[0] == 0


@pytest.mark.parametrize(
    ("reference", "samples"),
    [
        (ECHO, {}),
        (ECHO, {"wrong": (SLOW.replace("return x", "return 1"), "{failed: [a]}")}),
        slow(SLOW, {"copy": (SLOW, {})}),
    ],
)
def test_without_a_slow_right_sample_it_cannot_tell(make_course, reference, samples):
    course = make_course(YAML % ("call_seconds: 60", "", "a"), reference)
    text = advice(course, **samples)
    assert not suggestions(text) and "cannot tell" in text


IMAGE = """
function: f
modules: [numpy]
limits: {call_seconds: 60}
checks: [{id: a, cases: [{run: "import numpy\\nf(numpy.ones((433, 310), 'uint8'))"}]}]
"""
BY_ROWS = "import numpy\ndef f(x): return numpy.array([numpy.sort(row) for row in x])"
BY_PIXELS = """def f(x):
    out = x.copy()
    for i in range(x.shape[0]):
        for j in range(x.shape[1]):
            out[i, j] = x[i, j]
    return out
"""


@pytest.mark.parametrize(("source", "is_slow"), [(BY_ROWS, False), (BY_PIXELS, True)])
def test_a_vectorised_sample_is_not_slow_whatever_its_time(make_course, source, is_slow):
    text = advice(make_course(IMAGE, ECHO), sample=(source, {}))
    assert ("cannot tell" not in text) == ("sample, sample.py, uses" in text) == is_slow


@pytest.mark.slow
def test_a_slow_sample_without_a_margin_is_pointed_out(make_course):
    course = make_course(YAML % ("call_seconds: 0.19", "", "a"), ECHO)
    status, suggested, text = verify(course, slow=(SLOW, {}))
    assert (status, suggested) == (0, []) and "may time out" in text


@pytest.mark.slow
def test_an_exercise_with_a_check_of_speed_gets_no_suggestion(make_course):
    course = make_course(YAML % ("call_seconds: 60", "reference_multiple: 10,", "a"), ECHO)
    assert verify(course)[:2] == (0, [])


@pytest.mark.slow
def test_the_margin_and_the_mutants_have_the_time_of_their_case(make_course):
    yaml = YAML % ("call_seconds: 0.01, seconds_per_kib: 0.2", "", "x" * 2100)
    course = make_course(yaml, SLOW + "unused = 7\n")
    assert problems_of(time_margin, course) == ""
    assert "+ unused = 8" in problems_of(mutation_test, course)


def test_the_reserve_is_no_margin(make_course):
    yaml = YAML % ("call_seconds: 0.1, reserve_seconds: 0.5", "", "a")
    assert "4-fold margin" in problems_of(time_margin, make_course(yaml, SLOW))
