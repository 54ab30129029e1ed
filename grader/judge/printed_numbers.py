"""Compares printed text in which a number may be spelt in any way, or be within a tolerance."""

import re
from decimal import Decimal
from itertools import zip_longest

from grader.model.values.comparing import Equality, difference
from grader.model.values.standard import Standard

# A sign or a point right after a word or a number is punctuation, as in `1-2` or `No.5`.
_NUMERAL = re.compile(
    r"""(
        (?: (?<![\w.)]) [-+] )?
        (?: (?: \d+ | (?<![\w.]) \.\d+ ) (?: \.\d+ )* (?: \.? e [-+]? \d+ )?
          | \b (?: nan | inf | infinity ) \b )
    )""",
    re.ASCII | re.IGNORECASE | re.VERBOSE,
)
_BARE_POINT = re.compile(r"(?<=\d)\.(?= *[],]| +[-\d])")  # as in NumPy's `[1. 2.]`
_PADDED = re.compile(r"[-+]?0\d")  # a part of a date or an id, such as 007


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
    expected, actual = (_BARE_POINT.sub(".0", each) for each in (expected, actual))
    return _first_unequal_piece(expected, actual, equality)


def _first_unequal_piece(
    expected: str, actual: str, equality: Equality
) -> tuple[str, str, bool] | None:
    pairs = zip_longest(_NUMERAL.split(expected), _NUMERAL.split(actual), fillvalue="")
    for at, (ours, theirs) in enumerate(pairs):
        are_numerals = bool(at % 2 and ours and theirs)
        if ours != theirs and not (are_numerals and _are_equal(ours, theirs, equality)):
            return ours, theirs, are_numerals
    return None


def _are_equal(expected: str, actual: str, equality: Equality) -> bool:
    pair = expected, actual
    if any(map(_PADDED.match, pair)):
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
