"""Makes the comparisons in a case's steps again, outside the child, on the sides that it sent.

The reference shows which sides are plain values. The others, as in `Vec(1) == Vec(1)`, test the
solution's own methods, and so there the child's result stands.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from grader.model.case import Case, Precedent, Site
from grader.model.observation import Observation
from grader.values.encoding import TOO_LARGE, Foreign
from grader.values.operands import INERT, OPAQUE, OPERATORS, OWN, PLAIN


class Compared(NamedTuple):
    """One comparison that a step made."""

    number: int  # of its site
    site: Site
    result: bool  # the child's word
    kinds: tuple[str, str]
    sides: tuple[Any, Any]

    def holds(self) -> bool | None:
        """The result on the plain copies, or None if they cannot be compared."""
        try:
            return bool(OPERATORS[self.site.operator](*self.sides))
        except (TypeError, ValueError):
            return None


def with_expected(case: Case, expected: Observation) -> Case:
    """The case with the reference's observation, whose records are reduced to precedents."""
    precedents: dict[int, Precedent] = {}
    outcomes = list(expected.outcomes)
    for step in (step for step in case.steps.record_steps if step < len(outcomes)):
        for each in _records(case, outcomes[step].value):
            plain, repeats, results = precedents.get(each.number, ((True, True), True, ()))
            precedents[each.number] = Precedent(
                (plain[0] and each.kinds[0] == PLAIN, plain[1] and each.kinds[1] == PLAIN),
                repeats and each.kinds == (PLAIN, PLAIN) and each.holds() == each.result,
                tuple({*results, each.result}),
            )
        outcomes[step] = replace(outcomes[step], value=None)
    return replace(case, expected=replace(expected, outcomes=outcomes), precedents=precedents)


def false_claim(case: Case, records: Any) -> Compared | None:
    """The first comparison whose result is only an object's own claim."""
    if case.precedents and type(records) is Foreign:
        lost = Foreign(TOO_LARGE)
        return Compared(0, case.steps.sites[0], False, (OPAQUE, OPAQUE), (lost, lost))
    for each in _records(case, records):
        if precedent := case.precedents.get(each.number):
            if (True, OPAQUE) in zip(precedent.plain_sides, each.kinds, strict=True):
                return each
            if precedent.is_repeatable and each.holds() != each.result:
                return each
    return None


def surprise(case: Case, records: Any) -> Compared | None:
    """The last comparison of plain values to give a result that the reference's never gave."""
    for each in [*_records(case, records)][::-1]:
        precedent = case.precedents.get(each.number)
        if precedent and precedent.is_repeatable and each.result not in precedent.results:
            return each
    return None


def _records(case: Case, records: Any) -> Iterator[Compared]:
    """They are the child's own word, so their form is checked."""
    sites = case.steps.sites
    for record in records if type(records) is list else ():
        match record:
            case int(number), bool(result), (str(one), left), (str(other), right) if (
                0 <= number < len(sites) and not sites[number].operator.startswith("is")
            ):
                sides = _side(one, left), _side(other, right)
                yield Compared(number, sites[number], result, (one, other), sides)


def _side(kind: str, sent: Any) -> Any:
    if kind in (PLAIN, OWN):
        return sent
    return Foreign(sent[:100] if type(sent) is str else INERT)
