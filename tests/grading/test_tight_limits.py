"""Tight time limits, and the short cut for answers that are known to be right."""

import os

import pytest

from grader import Grader
from grader.engine import Engine
from grader.model.environment import Limits
from grader.sandbox.budget import Budget, NeedsMoreTime, quick_try
from grader.sandbox.process import LinuxGauge
from tests.helpers import quick_only, slow, solution, unpassed

TIGHT = """
function: f
limits: {call_seconds: 0.02, seconds_per_kib: 1, total_seconds: 30}
checks:
  - {id: small, cases: [{args: [a]}, {args: [b]}]}
  - {id: large, cases: [{args: [%s]}]}
""" % ("x" * 2100)
BURN = """
import time
def burn(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end: pass
"""


def test_a_calls_limit_grows_with_each_whole_kib():
    limits = Limits(call_seconds=1, seconds_per_kib=10)
    assert [limits.call_seconds_for(size) for size in (0, 1023, 1024, 3000)] == [1, 1, 11, 21]


def test_a_large_case_has_more_time_than_a_small_one(make_course):
    with Grader(make_course(TIGHT)) as grader:
        report = grader.grade("task", f"{BURN}def f(x): return burn(0.2) or x")
    assert unpassed(report) == {"small": "timeout"}


@pytest.mark.parametrize(
    ("late", "failed"), [("b", {}), slow("a", {}), slow("ab", {"small": "timeout"})]
)
def test_calls_share_one_reserve(make_course, late, failed):
    course = make_course(TIGHT.replace("total_seconds", "reserve_seconds: 0.5, total_seconds"))
    source = f"{BURN}def f(x): return burn(0.3 * (x in {late!r})) or x"
    with Grader(course) as grader:
        assert unpassed(grader.grade("task", source)) == failed


def test_a_loop_costs_its_own_check_and_only_then_gives_way(grade, monkeypatch):
    priorities, give_way = [], LinuxGauge.give_way

    def spy(gauge):
        give_way(gauge)
        priorities.append(os.getpriority(os.PRIO_PROCESS, gauge.pid))

    monkeypatch.setattr(LinuxGauge, "give_way", spy)
    assert grade(solution()).status == "passed" and not priorities
    assert unpassed(grade(solution("while not profiles: pass"))) == {"empty_profiles": "timeout"}
    assert priorities and min(priorities) >= 10


def test_a_quick_try_gives_up_at_its_first_timeout(make_course):
    with Engine(make_course(TIGHT)) as engine, pytest.raises(NeedsMoreTime), quick_try(3600):
        engine.grade("task", "def f(x):\n    while True: pass")


@pytest.mark.parametrize(
    ("options", "body", "failed"),
    [
        ("", "return [len(x)]", {}),
        ("", "return (len(x),)", {"a"}),
        ("", "return [True]", {"a"}),
        ("", "x.append(0); return [1]", {"unchanged"}),
        ("compare: printed,", "return [1]", {"a"}),
        ("compare: printed,", "print('one'); return [1]", {}),
    ],
)
def test_the_right_value_excuses_nothing_else(make_course, options, body, failed):
    cases = ", ".join(f"{{args: [[{n}]]}}" for n in range(40))
    checks = f"[{{id: a, {options} cases: [{cases}]}}, {{id: unchanged, rule: inputs_unchanged}}]"
    course = make_course(f"{{function: f, checks: {checks}}}", "def f(x): print('one'); return [1]")
    with Grader(course) as grader:
        assert {*unpassed(grader.grade("task", f"def f(x): {body}"))} == {*failed}


@pytest.mark.slow
def test_a_quick_try_counts_neither_the_start_of_a_child_nor_the_graders_own_work(make_course):
    checks = "import time\ndef slow(answer, expected, x):\n    time.sleep(0.6)\n    return True"
    yaml = "function: f\nchecks: [{id: a, judge: slow, cases: [{args: [1], public: true}]}, "
    course = make_course(yaml + "{id: b, cases: [{args: [2]}]}]", checks=checks)
    with Engine(course, isolation="process") as engine:
        right = "def f(x):\n    return 5 if x == 1 else x"
        with quick_try(0.5):
            assert engine.grade("task", right).status == "passed"
        with pytest.raises(NeedsMoreTime), quick_try(0.5):
            engine.grade("task", "import time\ndef f(x): time.sleep(2)")


@pytest.mark.parametrize("looping", quick_only(["a", "b", "ac", "bc"], "a"))
def test_work_on_the_first_call_is_paid_for_again_after_a_loop(make_course, looping):
    checks = ", ".join(f"{{id: {name}, cases: [{{args: [{name}]}}]}}" for name in "abcd")
    limits = "{call_seconds: 0.02, reserve_seconds: 0.3}"
    source = f"""{BURN}import functools
@functools.cache
def table(): burn(0.08)
def f(x):
    table()
    while x in {looping!r}: pass
    return x
"""
    with Grader(make_course(f"{{function: f, limits: {limits}, checks: [{checks}]}}")) as grader:
        assert unpassed(grader.grade("task", source)) == dict.fromkeys(looping, "timeout")


def test_a_check_of_speed_is_charged_alike_when_its_replies_pile_up(make_course, monkeypatch):
    cases = ", ".join(f"{{args: [{n}]}}" for n in range(20))
    yaml = (
        "{function: f, limits: {call_seconds: 0.05, total_seconds: 0.2}, "
        f"checks: [{{id: fast, reference_multiple: 500, cases: [{cases}]}}]}}"
    )
    course = make_course(yaml, f"{BURN}def f(x): return burn(0.002) or x")
    with Engine(course) as engine:
        engine.exercise("task")
        monkeypatch.setattr("grader.sandbox.channel._NAP", 0.2)
        assert engine.grade("task", f"{BURN}def f(x): return burn(0.02) or x").status == "passed"


def test_repeated_work_is_charged_once_when_its_replies_pile_up():
    budget = Budget(Limits(total_seconds=10))
    for _child in range(3):
        budget.allow_loading()
        budget.charge_quick_case(0.5)
    assert budget.seconds == 9.5


def with_table(seconds, body=""):
    top = f"{BURN}import functools\n@functools.cache\ndef table(): burn({seconds})"
    return solution(f"table()\n{body}", top)


@pytest.mark.parametrize("seconds", quick_only([0.22, 0.3, 0.4], 0.22))
def test_a_tight_limit_lets_the_first_call_build_a_table(grade, seconds):
    assert unpassed(grade(with_table(seconds))) == {}


@pytest.mark.slow
def test_a_table_is_built_again_after_a_loop(grade):
    report = grade(with_table(0.3, "while len(shape) == 1: pass"))
    without = grade(solution("while len(shape) == 1: pass"))
    assert unpassed(report) == unpassed(without) and 0 < report.score < 14


@pytest.mark.slow
@pytest.mark.parametrize("work", ["burn(0.25)", "table = functools.cache(lambda: burn(0.25))"])
def test_work_that_a_new_process_repeats_is_charged_once(make_course, work):
    checks = ", ".join(
        f"{{id: {name}, cases: [{{args: [_]}}, {{args: [{name}]}}]}}" for name in "abcde"
    )
    source = f"""{BURN}import functools, random
table = int
{work}
def f(x):
    table()
    return random._os.abort() if x in "abcd" else x
"""
    course = make_course(f"{{function: f, limits: {{total_seconds: 0.6}}, checks: [{checks}]}}")
    with Grader(course) as grader:
        assert unpassed(grader.grade("task", source)) == dict.fromkeys("abcd", "error")


@pytest.mark.parametrize("place", [slow("pause()\nf = str"), "def f(x): return pause() or x"])
@pytest.mark.parametrize(("pauses", "status"), [(1, {"passed"}), (9, {"failed", "rejected"})])
def test_one_slow_measurement_decides_no_timeout(make_course, tmp_path, place, pauses, status):
    """A file counts the runs, which only the process level allows."""
    (count := tmp_path / "count").write_text("")
    source = f"""{BURN}import io
def pause():
    with io.open({str(count)!r}, "r+") as file:
        is_slow = len(file.read()) < {pauses}
        file.write("x")
    burn(is_slow)
{place}
"""
    yaml = "{function: f, limits: {call_seconds: 0.1, total_seconds: 0.2}, checks: [%s]}"
    with Grader(make_course(yaml % "{id: a, cases: [{args: [a]}]}"), isolation="process") as grader:
        assert grader.grade("task", source).status in status
