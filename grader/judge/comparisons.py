"""Judges the comparisons in a case's steps, by the child's records of them.

Where the reference has objects of its own, as in `Vec(1) == Vec(1)`, a step tests the solution's
methods. Anywhere else, those must not change what the plain values give.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from grader.model.case import Case, Precedent, Site
from grader.model.observation import Observation
from grader.values.operands import DECIDING, STANDARD, TEXT_LENGTH


class Compared(NamedTuple):
    """One comparison that a step made."""

    number: int  # of its site
    site: Site
    result: bool
    is_claim: bool  # plain copies of the sides give another result
    kinds: tuple[int, int]
    texts: tuple[str, str]


def with_expected(case: Case, expected: Observation) -> Case:
    """The case with the reference's observation, whose records are reduced to precedents."""
    precedents: dict[int, Precedent] = {}
    outcomes = list(expected.outcomes)
    for step in (step for step in case.steps.record_steps if step < len(outcomes)):
        for each in _records(case, outcomes[step].value):
            (left, right), results = precedents.get(each.number, ((True, True), ()))
            precedents[each.number] = Precedent(
                (left and each.kinds[0] == STANDARD, right and each.kinds[1] == STANDARD),
                tuple({*results, each.result}),
            )
        outcomes[step] = replace(outcomes[step], value=None)
    return replace(case, expected=replace(expected, outcomes=outcomes), precedents=precedents)


def false_claim(case: Case, records: Any) -> Compared | None:
    """The first comparison whose result is only an object's own claim."""
    for each in _records(case, records):
        precedent = case.precedents.get(each.number)
        sides = zip(precedent.standard_sides, each.kinds, strict=True) if precedent else ()
        if each.is_claim and (True, DECIDING) in sides:
            return each
    return None


def surprise(case: Case, records: Any) -> Compared | None:
    """The last comparison of standard values to give a result that the reference's never gave."""
    for each in [*_records(case, records)][::-1]:
        precedent = case.precedents.get(each.number)
        if precedent and all(precedent.standard_sides) and each.result not in precedent.results:
            return each
    return None


def _records(case: Case, records: Any) -> Iterator[Compared]:
    """They are the child's own word, so their form is checked."""
    sites = case.steps.sites
    for record in records if type(records) is list else ():
        match record:
            case int(at), bool(result), bool(claim), int(one), int(other), str(left), str(right):
                if 0 <= at < len(sites) and not sites[at].operator.startswith("is"):
                    texts = left[: TEXT_LENGTH + 1], right[: TEXT_LENGTH + 1]
                    yield Compared(at, sites[at], result, claim, (one, other), texts)
