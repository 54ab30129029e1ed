"""Compares the elements of two arrays of one shape, with no overflow and no loss of digits."""

from typing import Any, NamedTuple

from grader.values.arrays import Array

_BLOCK = 2**16  # elements at a time, so that the wide copies stay small


class Unequal(NamedTuple):
    """Which elements differ."""

    total: int
    place: tuple[int, ...]  # of the first
    expected: Any
    actual: Any


def unequal_elements(
    expected: Array, actual: Array, absolute: float, relative: float
) -> Unequal | None:
    """Goes by the rule of `math.isclose`, for integers too. NaN equals NaN."""
    if expected.dtype == actual.dtype and expected.data == actual.data:
        return None
    import numpy as np

    ours, theirs = np.asarray(expected).reshape(-1), np.asarray(actual).reshape(-1)
    total, first = 0, 0
    with np.errstate(all="ignore"):
        for start in range(0, len(ours), _BLOCK):
            block = slice(start, start + _BLOCK)
            wrong = ~are_close(ours[block], theirs[block], absolute, relative)
            if not total:
                first = start + int(wrong.argmax())
            total += int(np.count_nonzero(wrong))
    if not total:
        return None
    index = tuple(map(int, np.unravel_index(first, expected.shape)))
    return Unequal(total, index, ours[first].item(), theirs[first].item())


def are_close(ours: Any, theirs: Any, absolute: float, relative: float) -> Any:
    """For each pair of elements, whether they are equal within either tolerance."""
    import numpy as np

    kinds = ours.dtype.kind + theirs.dtype.kind
    if "b" in kinds:
        return ours == theirs
    wide = complex if "c" in kinds else float
    a, b = ours.astype(wide), theirs.astype(wide)
    close, larger = (a == b) | ((a != a) & (b != b)), np.maximum(abs(a), abs(b))
    if absolute or relative:
        close |= np.isfinite(larger) & (abs(a - b) <= np.maximum(absolute, relative * larger))
    if "i" in kinds or "u" in kinds:
        # A float cannot hold these integers, but Python's own numbers can.
        huge = np.isfinite(larger) & (larger >= 2**53)
        if huge.any() and wide is float:
            exact = np.frompyfunc(int, 1, 1)
            gap = abs(exact(ours[huge]) - exact(theirs[huge]))
            close[huge] = gap <= np.maximum(absolute, relative * larger[huge])
    return close
