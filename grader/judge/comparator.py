"""The one place where what a solution did is compared with what it should have done.

An option of `compare:` is a field of the model's `Comparison`, which `_compare_step` reads, or
`compare` if it is about the end of a case. A new way to be wrong is an `Aspect`, and gets its words
in `feedback/explanations.py`. Two values are compared by `model/values/comparing.py`.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from enum import Enum, auto
from itertools import zip_longest
from typing import TYPE_CHECKING, Any, NamedTuple

from grader.model.case import Case, Comparison, ComparisonSite, Precedent
from grader.model.observation import FATAL, RAISED, Ending, Observation, Outcome
from grader.model.values.comparing import Difference, Equality, difference, parts
from grader.model.values.encoding import Foreign
from grader.model.values.inputs import author_accepts, is_vast
from grader.model.values.operands import DECIDING, STANDARD, TEXT_LENGTH, UNIVERSAL
from grader.model.values.standard import Standard

if TYPE_CHECKING:
    from grader.judge.files import WrongFile


# These say nothing of what went wrong, and so a slip in the code can be one of them.
_CATCH_ALLS = ("BaseException", "Exception", "RuntimeError")
_NO_PRECEDENT = Precedent((True, True), (), (False, False))


class Aspect(Enum):
    """The way in which a step can be wrong."""

    ENDING = auto()  # it failed in a way that the reference did not
    NO_EXCEPTION = auto()  # it returned, where the reference raised
    MESSAGE = auto()
    VALUE = auto()
    JUDGED = auto()  # the check's own judge refused the answer
    PRINTED = auto()
    ARGUMENTS = auto()
    FILES = auto()
    ASSERTION = auto()  # an `assert` of the step failed
    CLAIM = auto()  # a comparison in the step went by an object's own word


class ComparisonRecord(NamedTuple):
    """One comparison that a step's code made, such as `f(2) == 4`, as the child has recorded it."""

    number: int  # of its site
    site: ComparisonSite
    result: bool
    is_claim: bool  # plain copies of the sides give another result
    kinds: tuple[int, int]
    texts: tuple[str, str]


class Mismatch(NamedTuple):
    """The first thing that is wrong with an observation."""

    aspect: Aspect
    step: int
    difference: Difference | None = None
    compared: ComparisonRecord | None = None
    file: "WrongFile | None" = None


def compare(case: Case, actual: Observation, model: Observation | None = None) -> Mismatch | None:
    """Compares with the reference's observation; or exactly, with no judge, with a `model`."""
    if actual.outcomes[-1].ending in FATAL:
        return Mismatch(Aspect.ENDING, len(actual.outcomes) - 1)
    expected = model or case.expected
    record_steps = case.steps.record_steps
    for step, wanted in enumerate(expected.outcomes):
        if step in record_steps:
            continue
        got = actual.outcomes[step]
        records = actual.outcomes[step + 1].value if step + 1 in record_steps else None
        judged = bool(case.comparison.judge) and not model and step == case.steps.answer_step
        if mismatch := _compare_step(case, step, wanted, got, judged):
            if mismatch.aspect is Aspect.ENDING and _is_failed_assertion(wanted, got):
                return Mismatch(Aspect.ASSERTION, step, compared=_surprise(case, records))
            return mismatch
        if step + 1 in record_steps and (claim := _false_claim(case, records)):
            return Mismatch(Aspect.CLAIM, step, compared=claim)
    if case.comparison.arguments:
        equality = case.comparison.equality._replace(ignore_order=False)
        if found := difference(inputs_after(case, expected), inputs_after(case, actual), equality):
            return Mismatch(Aspect.ARGUMENTS, len(actual.outcomes) - 1, found)
    if case.comparison.files:
        from grader.judge.files import wrong_file  # few exercises need it

        if file := wrong_file(case, expected, actual):
            return Mismatch(Aspect.FILES, len(actual.outcomes) - 1, file=file)
    return None


def _compare_step(
    case: Case, step: int, wanted: Outcome, got: Outcome, judged: bool
) -> Mismatch | None:
    comparison = case.comparison
    if got.ending is not Ending.RETURNED:
        if mismatch := _compare_exceptions(comparison, step, wanted, got):
            return mismatch
    elif wanted.ending is not Ending.RETURNED:
        return Mismatch(Aspect.NO_EXCEPTION, step)
    elif case.steps.is_program and _looks_the_same(comparison, wanted, got):
        return None
    elif judged:
        if not _is_accepted(case, wanted, got):
            return Mismatch(Aspect.JUDGED, step)
        if case.steps.is_program:
            return None
    elif inside := difference(wanted.value, got.value, comparison.equality):
        return Mismatch(Aspect.VALUE, step, inside)
    return _compare_printed(comparison, step, wanted, got) if comparison.printed else None


def _compare_exceptions(
    comparison: Comparison, step: int, wanted: Outcome, got: Outcome
) -> Mismatch | None:
    is_of_class = got.ending in RAISED and wanted.classes and wanted.classes[0] in got.classes
    if not is_of_class or (is_accident(wanted, got) and not comparison.equality.python):
        return Mismatch(Aspect.ENDING, step)
    if comparison.message and wanted.exception_message != got.exception_message:
        found = Difference((), wanted.exception_message, got.exception_message)
        return Mismatch(Aspect.MESSAGE, step, found)
    return None


def _compare_printed(
    comparison: Comparison, step: int, wanted: Outcome, got: Outcome
) -> Mismatch | None:
    texts = tidy_output(wanted.printed), tidy_output(got.printed)
    if is_same_output(*texts, comparison) or _looks_the_same(comparison, wanted, got):
        return None
    return Mismatch(Aspect.PRINTED, step, Difference((), *texts))


def is_same_output(expected: str, actual: str, comparison: Comparison) -> bool:
    """For two tidy texts."""
    if expected == actual or not comparison.numbers:
        return expected == actual
    return are_alike(expected, actual, comparison.equality)


def _looks_the_same(comparison: Comparison, wanted: Outcome, got: Outcome) -> bool:
    """Whether a terminal shows one text for both, though one prints what the other prompts."""
    if not (wanted.with_prompts or got.with_prompts):
        return False
    expected, actual = (tidy_output(each.with_prompts or each.printed) for each in (wanted, got))
    if comparison.judge:  # it alone says what is near enough
        return expected == actual
    return is_same_output(expected, actual, comparison)


def _is_accepted(case: Case, wanted: Outcome, got: Outcome) -> bool:
    judge = case.comparison.judge
    assert judge
    is_program = case.steps.is_program
    answers = (
        tidy_output(each.printed) if is_program else case.comparison.copy_of(each.value)
        for each in (got, wanted)
    )
    if case.comparison.then:  # it may ask about the answer's classes, so those stay its own
        answer, expected = answers
        return can_be_tested(answer, expected) and bool(judge(answer))
    return author_accepts(lambda *both: judge(*both, *case.args), *answers)


def can_be_tested(answer: Any, expected: Any) -> bool:
    """By a `then`. An object that has not crossed would pass `answer != 0`, whatever it is."""
    return not (is_vast(answer, expected) or Foreign in map(type, parts(answer)))


def inputs_after(case: Case, observation: Observation) -> Any:
    """The case's values as its steps left them."""
    return case.values if observation.inputs_after is None else observation.inputs_after


def tidy_output(text: str) -> str:
    """Printed text without what nobody can see: spaces at line ends, and final blank lines."""
    return "\n".join(line.rstrip(" \t\r") for line in text.split("\n")).rstrip("\n")


def is_accident(wanted: Outcome, got: Outcome) -> bool:
    """Whether an error of the wanted class is one that no `raise` asked for, such as a NameError.

    It is none if the reference gives the same error. An early practice course does not say.
    """
    if got.is_deliberate or wanted.exception_name in ("", got.exception_name):
        return False
    return wanted.classes[0] in _CATCH_ALLS and wanted.classes[0] in got.classes


def _is_failed_assertion(wanted: Outcome, got: Outcome) -> bool:
    """Whether the author's code, and none of the solution's, has raised an AssertionError."""
    return got.exception_name == "AssertionError" and not (got.lines or wanted.classes)


def with_expected(case: Case, expected: Observation) -> Case:
    """The case with the reference's observation, whose records are reduced to precedents."""
    precedents: dict[int, Precedent] = {}
    outcomes = list(expected.outcomes)
    for step in (step for step in case.steps.record_steps if step < len(outcomes)):
        for each in _records(case, outcomes[step].value):
            standard, results, universal = precedents.get(each.number, _NO_PRECEDENT)
            left, right = each.kinds
            precedents[each.number] = Precedent(
                (standard[0] and left == STANDARD, standard[1] and right == STANDARD),
                tuple({*results, each.result}),
                (universal[0] or left == UNIVERSAL, universal[1] or right == UNIVERSAL),
            )
        outcomes[step] = replace(outcomes[step], value=None)
    return replace(case, expected=replace(expected, outcomes=outcomes), precedents=precedents)


def _false_claim(case: Case, records: Any) -> ComparisonRecord | None:
    """The first comparison whose result is only an object's own claim.

    Where the reference has objects of its own, as in `Vec(1) == Vec(1)`, a step tests the
    solution's methods. Anywhere else, those must not change what the plain values give. Nor may
    an object equal just anything, unless the reference's does.
    """
    for each in _records(case, records):
        if each.is_claim and (precedent := case.precedents.get(each.number)):
            sides = zip(
                each.kinds, precedent.standard_sides, precedent.universal_sides, strict=True
            )
            for kind, was_standard, was_universal in sides:
                if (kind >= DECIDING and was_standard) or (kind == UNIVERSAL and not was_universal):
                    return each
    return None


def _surprise(case: Case, records: Any) -> ComparisonRecord | None:
    """The last comparison of standard values to give a result that the reference's never gave."""
    for each in [*_records(case, records)][::-1]:
        precedent = case.precedents.get(each.number)
        if precedent and all(precedent.standard_sides) and each.result not in precedent.results:
            return each
    return None


def _records(case: Case, records: Any) -> Iterator[ComparisonRecord]:
    """They are the child's own word, so their form is checked."""
    sites = case.steps.sites
    for record in records if type(records) is list else ():
        match record:
            case int(at), bool(result), bool(claim), int(one), int(other), str(left), str(right):
                if 0 <= at < len(sites) and not sites[at].operator.startswith("is"):
                    texts = left[: TEXT_LENGTH + 1], right[: TEXT_LENGTH + 1]
                    yield ComparisonRecord(at, sites[at], result, claim, (one, other), texts)


# Printed text in which a number may be spelt in any way, or be within a tolerance

# A sign or a point right after a word or a number is punctuation, as in `1-2` or `No.5`.
_NUMERAL = r"""(?aix)(
    (?: (?<![\w.)]) [-+] )?
    (?: (?: \d+ | (?<![\w.]) \.\d+ ) (?: \.\d+ )* (?: \.? e [-+]? \d+ )?
      | \b (?: nan | inf | infinity ) \b )
)"""
_BARE_POINT = r"(?<=\d)\.(?= *[],]| +[-\d])"  # as in NumPy's `[1. 2.]`
_PADDED = r"[-+]?0\d"  # a part of a date or an id, such as 007


def are_alike(expected: str, actual: str, equality: Equality) -> bool:
    """Whether two texts differ only in numbers that count as equal."""
    ours, theirs = expected.split("\n"), actual.split("\n")
    if len(ours) != len(theirs):
        return False
    return not any(first_unequal(*pair, equality) for pair in zip(ours, theirs, strict=True))


def first_unequal(expected: str, actual: str, equality: Equality) -> tuple[str, str, bool] | None:
    """The first pieces of two lines that really differ, and whether both are numerals."""
    if expected == actual or not _first_unequal_piece(expected, actual, equality):
        return None
    # Such a point may be a full stop too, so either reading will do.
    expected, actual = (re.sub(_BARE_POINT, ".0", each) for each in (expected, actual))
    return _first_unequal_piece(expected, actual, equality)


def _first_unequal_piece(
    expected: str, actual: str, equality: Equality
) -> tuple[str, str, bool] | None:
    pairs = zip_longest(re.split(_NUMERAL, expected), re.split(_NUMERAL, actual), fillvalue="")
    for at, (ours, theirs) in enumerate(pairs):
        are_numerals = bool(at % 2 and ours and theirs)
        if ours != theirs and not (are_numerals and _are_equal_numbers(ours, theirs, equality)):
            return ours, theirs, are_numerals
    return None


def _are_equal_numbers(expected: str, actual: str, equality: Equality) -> bool:
    from decimal import Decimal

    pair = expected, actual
    if any(re.match(_PADDED, each) for each in pair):
        return False
    try:
        ours, theirs = (Standard("Decimal", Decimal(each)) for each in pair)
    except ArithmeticError:  # such as the version 1.2.3
        return False
    # A relative tolerance is for rounded numbers, and must not cover a large count.
    are_whole = all(each.lstrip("+-").isdigit() for each in pair)
    relative = 0 if are_whole else equality.relative_tolerance
    margins = Equality(equality.tolerance, relative, from_expect=equality.from_expect)
    return not difference(ours, theirs, margins)
