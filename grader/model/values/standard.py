"""The standard library's fractions, decimals, complex numbers, ranges, dates and times.

Each is written as a few numbers or a text, from which the grader makes a new one. `fractions` and
`decimal` are imported only for that, since most exercises never need them.
"""

import sys
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, timezone
from typing import Any

NUMBERS = ("Fraction", "Decimal", "complex")
KINDS = (*NUMBERS, "range", "datetime", "date", "time", "timedelta")

_RANGE_BITS = 1024  # a range divides its bounds, which takes quadratic time
_MICROSECOND = timedelta(microseconds=1)
_DAY = ("year", "month", "day")
_CLOCK = ("hour", "minute", "second", "microsecond")
_ATTRIBUTES: dict[Any, tuple[str, ...]] = {
    complex: ("real", "imag"),
    range: ("start", "stop", "step"),
    datetime: (*_DAY, *_CLOCK),  # before `date`, of which it is a subclass
    date: _DAY,
    time: _CLOCK,
    timedelta: ("days", "seconds", "microseconds"),
}


@dataclass(unsafe_hash=True)
class Standard:
    """One such value. Two of different kinds are unequal at once, whatever their size."""

    kind: str
    value: Any

    @property
    def type_name(self) -> str:
        """Its class, as a student knows it."""
        return self.kind


def written(value: Any) -> list[Any] | None:
    """The kind of a real value, and what it is made of. A subclass counts as its base."""
    kind = type(value)
    fractions, decimal = sys.modules.get("fractions"), sys.modules.get("decimal")
    if fractions and fractions.Fraction in kind.__mro__:
        return ["Fraction", *_read_off(value, fractions.Fraction, ("_numerator", "_denominator"))]
    if decimal and issubclass(kind, decimal.Decimal):
        return ["Decimal", decimal.Decimal.__str__(value)]
    for base, names in _ATTRIBUTES.items():
        if issubclass(kind, base):
            words = [base.__name__, *_read_off(value, base, names)]
            if base in (datetime, time) and (offset := base.utcoffset(value)) is not None:
                words.append(offset // _MICROSECOND)
            return None if base is range and _is_vast(words[1:]) else words
    return None


def _read_off(value: Any, base: type, names: tuple[str, ...]) -> list[Any]:
    found = [getattr(base, name).__get__(value) for name in names]
    return found if base is complex else [*map(int, found)]  # a Fraction may hold NumPy's ints


def _is_vast(bounds: list[int]) -> bool:
    return any(each.bit_length() > _RANGE_BITS for each in bounds)


def read(words: list[Any]) -> Standard:
    """From a child's word. Raises ValueError, TypeError or ArithmeticError if it is impossible."""
    kind, *rest = words
    part = {"Decimal": str, "complex": float}.get(kind, int)
    if any(type(each) is not part for each in rest):
        raise ValueError("a part of the wrong type")
    return Standard(kind, _made(kind, rest))


def _made(kind: str, parts: list[Any]) -> Any:
    match kind, parts:
        case "Fraction", [numerator, denominator] if denominator > 0:
            from fractions import Fraction

            # The constructor would look for a common divisor, which takes quadratic time.
            made: Any = Fraction()
            made._numerator, made._denominator = numerator, denominator
            return made
        case "Decimal", [text]:
            from decimal import Decimal

            return Decimal("NaN" if Decimal(text).is_nan() else text)  # a signalling one raises
        case "complex", _:
            return complex(*parts)
        case "range", _ if not _is_vast(parts):
            return range(*parts)
        case "date", _:
            return date(*parts)
        case "timedelta", _:
            return timedelta(*parts)
        case "datetime" | "time", _:
            base: Any = datetime if kind == "datetime" else time
            count = len(_ATTRIBUTES[base])
            zone = timezone(parts[count] * _MICROSECOND) if parts[count:] else None
            return base(*parts[:count], tzinfo=zone)
    raise ValueError("unknown kind")


def as_standard(value: Any) -> Standard | None:
    """The inert copy of a real value, if it is of one of these kinds."""
    words = written(value)
    return read(words) if words else None


def range_length(numbers: range) -> int:
    """Like `len`, which refuses a long range."""
    return max(0, -((numbers.start - numbers.stop) // numbers.step))
