"""Finds answers that a right solution could miss in their last digits."""

import math
from collections.abc import Iterator

from grader.authoring.verification import Result, Verification
from grader.values.arrays import SCALAR_KINDS, Array, Scalar
from grader.values.comparing import parts

_NARROW = ("float16", "bfloat16", "float32", "complex64")
_EXACT_DENOMINATOR = 2**20  # halves, quarters and the like come out the same in any order


def tolerance_is_set(verification: Verification) -> Result:
    """Asks for a tolerance if an answer holds a rounded float that is not one of the arguments."""
    claim, document = "Computed floats have a tolerance", verification.files.document
    if document.data.keys() & {"tolerance", "relative_tolerance"}:
        return Result(claim, [])
    for case in verification.exercise.cases:
        answers = [outcome.value for outcome in case.expected.outcomes]
        if computed := _not_among(_rounded(answers), case.values):
            narrow = any(getattr(part, "dtype", "") in _NARROW for part in parts(answers))
            relative, absolute = ("1e-5", "1e-6") if narrow else ("1e-9", "1e-12")
            advice = (
                f"{case.origin}: a right solution may get other last digits than {min(computed)}. "
                f"Set `relative_tolerance: {relative}` and `tolerance: {absolute}` "
                "in exercise.yaml, or `tolerance: 0` if every digit must match"
            )
            return Result(claim, [advice])
    return Result(claim, [])


def _not_among(rounded: Iterator[float], arguments: object) -> set[float]:
    found = set(rounded)
    return found and found - set(_rounded(arguments))


def _rounded(value: object) -> Iterator[float]:
    """The magnitudes of the finite floats that look rounded, wherever a tolerance applies."""
    if isinstance(value, float) and math.isfinite(value):
        if value.as_integer_ratio()[1] > _EXACT_DENOMINATOR or abs(value) > 2**53:
            yield abs(value)
    elif isinstance(value, Scalar):
        yield from _rounded_elements(value.value, value.dtype)
    elif isinstance(value, Array):
        yield from _rounded_elements(value, value.dtype)
    elif isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _rounded(item)


def _rounded_elements(elements: object, dtype: str) -> list[float]:
    if SCALAR_KINDS.get(dtype, float) not in (float, complex):
        return []
    import numpy as np

    flat = np.asarray(elements).reshape(-1)
    sizes = abs(np.concatenate([flat.real, flat.imag]) if flat.dtype.kind == "c" else flat)
    sizes = sizes[np.isfinite(sizes)].astype(float)
    # A narrow float has so few digits that even a rounded one is a multiple of 2**-20.
    step = 1 / (2**8 if dtype in _NARROW else _EXACT_DENOMINATOR)
    rounded: list[float] = np.unique(sizes[(sizes % step != 0) | (sizes > 2**53)]).tolist()
    return rounded
