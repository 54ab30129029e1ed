"""The comparator and the verdicts, on observations that are made by hand. No process starts."""

import pickle
from types import SimpleNamespace

import pytest

from grader.judge.comparator import Aspect, compare
from grader.judge.verdicts import VerdictTally, judge
from grader.model.case import Case, Comparison, Steps
from grader.model.exercise import CaseCheck, FormatRule, UnchangedRule
from grader.model.observation import Ending, Observation, Outcome
from grader.model.values.comparing import Equality

UNCHANGED = UnchangedRule("unchanged", "", "", 1)
FORMAT = FormatRule("format", "", "", 1, lambda answer, *args: answer.is_integer())


def returned(value, printed=""):
    return Outcome(Ending.RETURNED, value, printed)


def raised(text, *classes):
    return Outcome(Ending.EXCEPTION, text=text, classes=classes)


def case(*expected, after=None, check="a", **options):
    steps = Steps(
        ("f(x)",) * len(expected), b"", ("x",), answer_step=len(expected) - 1, function="f"
    )
    return Case(
        steps,
        pickle.dumps(([1],)),
        check=check,
        comparison=Comparison(**options),
        expected=Observation([*expected], after),
    )


@pytest.mark.parametrize(
    ("outcome", "verdict"),
    [
        (returned(1), "passed"),
        (returned(True), "failed"),
        (raised("KeyError", "KeyError"), "error"),
        (Outcome(Ending.MISSING), "failed"),
        (Outcome(Ending.IMPORT), "error"),
        (Outcome(Ending.CRASHED), "error"),
        (Outcome(Ending.MEMORY), "memory"),
        (Outcome(Ending.CPU), "timeout"),
        (Outcome(Ending.IDLE), "timeout"),
        (Outcome(Ending.BUDGET), "timeout"),
    ],
)
def test_each_ending_has_its_verdict(outcome, verdict):
    assert judge(case(returned(1)), Observation([outcome])).verdict == verdict


REFUSAL = raised("ValueError: no", "ValueError")
STEPS = {
    "a subclass": (REFUSAL, raised("Mine: x", "ValueError", "Exception"), {}, None),
    "a namesake": (REFUSAL, raised("ValueError: no", "Exception"), {}, Aspect.ENDING),
    "no exception": (REFUSAL, returned(None), {}, Aspect.NO_EXCEPTION),
    "message": (REFUSAL, raised("Mine: x", "ValueError"), {"message": True}, Aspect.MESSAGE),
    "free prints": (returned(1, "a"), returned(1, "b"), {}, None),
    "prints": (returned(1, "a"), returned(1, "b"), {"printed": True}, Aspect.PRINTED),
    "blank ends": (returned(1, "a\n"), returned(1, "a \n\n"), {"printed": True}, None),
    "tolerance": (returned(1.0), returned(1.1), {"equality": Equality(0.2)}, None),
    "judged right": (returned(1), returned(3), {"judge": lambda a, e, x: a % 2 == e}, None),
    "judge trips": (returned(1), returned(None), {"judge": lambda a, e, x: a % 2}, Aspect.JUDGED),
}


@pytest.mark.parametrize("name", STEPS)
def test_a_step_is_compared_as_its_check_asks(name):
    expected, actual, options, aspect = STEPS[name]
    mismatch = compare(case(expected, **options), Observation([actual]))
    assert (mismatch and mismatch.aspect) == aspect


def test_the_first_wrong_step_is_named_unless_a_later_one_is_fatal():
    three = case(returned(1), returned(2), returned(3))
    assert compare(three, Observation([returned(1), returned(0), returned(0)])).step == 1
    assert judge(three, Observation([returned(0), Outcome(Ending.CPU)])).verdict == "timeout"


def test_arguments_that_must_change_are_compared_and_break_no_rule():
    in_place = case(returned(None), after=([2],), arguments=True)
    assert judge(in_place, Observation([returned(None)], ([2],)), [UNCHANGED])[:2] == ("passed", ())
    assert compare(in_place, Observation([returned(None)])).aspect is Aspect.ARGUMENTS


@pytest.mark.parametrize(
    ("observation", "broken"),
    [
        (Observation([returned(1.0)], ([1],)), ()),
        (Observation([returned(1.0)], ([1.0],)), (UNCHANGED,)),
        (Observation([returned(2.0)]), ()),
        (Observation([returned("1")]), (FORMAT,)),
        (Observation([raised("KeyError")], ([],)), ()),
    ],
)
def test_rules_look_at_cases_that_ran_to_their_end(observation, broken):
    assert judge(case(returned(1.0)), observation, [UNCHANGED, FORMAT]).broken_rules == broken


def test_a_check_gets_its_worst_verdict_and_passes_only_if_all_its_cases_ran():
    a, b = (CaseCheck(name, "", "", 1, (case(returned(1), check=name),) * 3) for name in "ab")
    checks = (UNCHANGED, a, b)
    card = VerdictTally(
        SimpleNamespace(checks=checks, rules=checks[:1], check_by_id={"a": a, "b": b})
    )
    for outcome in (Outcome(Ending.MEMORY), raised("KeyError")):
        card.record(a.cases[0], card.judge(a.cases[0], Observation([outcome])))
    assert [*card.verdicts().values()] == ["not_run", "memory", "not_run"]
    for each in b.cases:
        card.record(each, card.judge(each, Observation([returned(1)])))
    assert [*card.verdicts().values()] == ["passed", "memory", "passed"]
