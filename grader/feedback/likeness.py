"""Says how two unequal values differ when the eye cannot tell."""

import math
import unicodedata
from itertools import zip_longest
from typing import Any

from grader.i18n import _
from grader.values.arrays import Scalar
from grader.values.printing import show

# Cyrillic and Greek letters and typographic signs, and the ASCII that each passes for.
_TWINS = str.maketrans(
    "аеорсухіјѕАВЕКМНОРСТУХІЗοΑΒΕΖΗΙΚΜΝΟΡΤΥΧ‐‑‒–—−‘’“”×",
    "aeopcyxijsABEKMHOPCTYXI3oABEZHIKMNOPTYX------''\"\"x",
)


def subtle_difference(expected: Any, actual: Any) -> str:
    """For two unequal values, what sets them apart. It is "" if that is plain to see."""
    kind = type(expected)
    if kind is not type(actual):
        return ""
    if kind is Scalar:
        return subtle_difference(expected.value, actual.value)
    if kind is float and _differ_by_rounding(expected, actual):
        return _(
            "The numbers differ only in their last digits, by {gap:.1e}. Floats are rounded"
            " at each step, so the order of operations matters."
        ).format(gap=abs(expected - actual))
    if kind is str and _looks(expected) == _looks(actual):
        return _between_texts(expected, actual)
    if kind in (dict, set, frozenset):
        extra = {_looks(key): key for key in actual if key not in expected}
        for key in expected:
            if key not in actual and _looks(key) in extra:
                return subtle_difference(key, extra[_looks(key)])
    if kind is tuple and len(expected) == len(actual):
        pairs = (pair for pair in zip(expected, actual, strict=True) if pair[0] != pair[1])
        return next((subtle_difference(*pair) for pair in pairs), "")
    return ""


def _differ_by_rounding(expected: float, actual: float) -> bool:
    """Zero has no digits of its own, so only there is the gap taken absolutely."""
    return math.isclose(expected, actual, abs_tol=0 if expected and actual else 1e-12)


def _looks(value: Any) -> Any:
    """Equal for values that are easy to take for each other."""
    if type(value) in (tuple, frozenset):
        return type(value)(map(_looks, value))
    if type(value) is float:
        return float(f"{value:.9g}")
    if type(value) is not str:
        return value
    plain = unicodedata.normalize("NFKD", value).translate(_TWINS)
    return "".join(filter(_has_ink, plain))


def _has_ink(character: str) -> bool:
    is_selector = "\ufe00" <= character <= "\ufe0f"
    return character.isprintable() and character != " " and not is_selector


def _between_texts(expected: str, actual: str) -> str:
    index = next(i for i, (a, b) in enumerate(zip_longest(expected, actual)) if a != b)
    if about_lines := _line_breaks(expected, actual, index):
        return about_lines
    message = _(
        "The texts look alike, but at index {index} yours has {actual}, where "
        "{expected} is expected."
    ).format(index=index, actual=_named(actual, index), expected=_named(expected, index))
    if unicodedata.normalize("NFC", expected) == unicodedata.normalize("NFC", actual):
        message += " " + _("They are one text in different Unicode normalisation forms.")
    return message


def _line_breaks(expected: str, actual: str, index: int) -> str:
    """For texts that first differ in a gap between words, if it has another number of breaks."""
    before = expected[:index].rstrip()
    gaps = (text[len(before) :] for text in (expected, actual))
    wanted, got = (gap[: len(gap) - len(gap.lstrip())].count("\n") for gap in gaps)
    if wanted == got:
        return ""
    if min(wanted, got) or not before:
        extra = _("Line {line} of your text is an extra blank line.")
        missing = _("Line {line} of your text must be a blank line.")
    else:
        extra = _("Line {line} of your text ends in a line break that must not be there.")
        missing = _("Line {line} of your text lacks a line break after {word}.")
    line = before.count("\n") + min(wanted, got) + 1
    word = show("".join(before.rsplit(maxsplit=1)[-1:]), 40)
    return (extra if got > wanted else missing).format(line=line, word=word)


def _named(text: str, index: int) -> str:
    if index == len(text):
        return _("the end of the text")
    character = text[index]
    name = unicodedata.name(character, "")
    if character == " ":
        words = _("an ordinary space")
    elif character == "\t":
        words = _("a tab")
    elif character == "\n":
        words = _("a line break")
    elif character == "\r":
        words = _("a carriage return")
    elif character == "\xa0":
        words = _("a no-break space")
    elif unicodedata.category(character) == "Zs":
        words = _("a typographic space")
    elif not _has_ink(character):
        words = _("an invisible character")
    elif name.startswith("CYRILLIC"):
        words = _("the Cyrillic “{letter}”")
    elif name.startswith("LATIN"):
        words = _("the Latin “{letter}”")
    else:
        words = "“{letter}”"
    code = f"U+{ord(character):04X} {name}".strip()
    return f"{words.format(letter=character)} ({code})"
