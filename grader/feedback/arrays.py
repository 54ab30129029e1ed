"""Words for an array that is not the expected one, and for the classic reasons why."""

from itertools import permutations
from typing import Any

from grader.i18n import _
from grader.model.values.arrays import Array, inert
from grader.model.values.comparing import Difference, Equality, are_alike_dtypes, difference
from grader.model.values.printing import shortest, show

_MOST_PERMUTED_AXES = 4


def are_arrays(found: Difference) -> bool:
    return type(found.expected) is type(found.actual) is Array


def element_place(where: str, index: tuple[int, ...]) -> str:
    """One element, as in `image[0, 2]`."""
    return f"{where}[{', '.join(map(str, index))}]" if index else where


def wrong_array(found: Difference, where: str, equality: Equality) -> str:
    """For two arrays: the shape, the dtype, the elements that differ, and a likely cause."""
    expected, actual = found.expected, found.actual
    message = _("`{place}` has the shape {shape} and the dtype {dtype}.")
    sentences = [message.format(place=where, shape=actual.shape, dtype=actual.dtype)]
    if expected.shape != actual.shape:
        sentences.append(_("The shape must be {shape}.").format(shape=expected.shape))
    if not are_alike_dtypes(expected, actual, equality):
        if equality.exact_dtype or expected.kind is bool:
            message = _("The dtype must be {dtype}.")
        else:
            message = _("The dtype must be of the same kind as {dtype}.")
        sentences.append(message.format(dtype=expected.dtype))
    loose = equality.by_value()
    in_values = found if found.elements else _in_numbers(expected, actual, loose)
    if in_values and (unequal := in_values.elements):
        message = _(
            "Elements that differ: {count} of {size}. "
            "The first is `{place}`: it is {actual}, but it must be {expected}."
        )
        sentences.append(
            message.format(
                count=unequal.total,
                size=expected.size,
                place=element_place(where, unequal.place),
                actual=show(shortest(unequal.actual, actual.dtype)),
                expected=show(shortest(unequal.expected, expected.dtype)),
            )
        )
    elif in_values and equality.ignore_order and len(sentences) == 1:
        sentences.append(_("Its items are not the expected ones, in any order."))
    if in_values:
        sentences.append(_likely_cause(expected, actual, loose))
    return " ".join(filter(None, sentences))


def _in_numbers(expected: Array, actual: Array, equality: Equality) -> Difference | None:
    """Beside numbers, a mask counts as zeros and ones."""
    if (expected.kind is bool) != (actual.kind is bool):
        import numpy as np

        expected, actual = (
            inert(np.asarray(each).astype("uint8")) if each.kind is bool else each
            for each in (expected, actual)
        )
    return difference(expected, actual, equality)


def _likely_cause(expected: Array, actual: Array, equality: Equality) -> str:
    """Names a mistake only if the values show it."""
    if expected.size != actual.size or not expected.size:
        return ""
    import numpy as np

    wanted, got = np.asarray(expected), np.asarray(actual)

    def is_right(candidate: Any) -> bool:
        fits = candidate.shape == wanted.shape
        return fits and not difference(expected, inert(candidate), equality)

    if got.ndim != wanted.ndim and is_right(got.reshape(wanted.shape)):
        if got.squeeze().shape != wanted.squeeze().shape:
            return _("The values are right, but they are arranged along other axes.")
        if got.ndim > wanted.ndim:
            return _("The values are right, but there is an extra axis of length 1.")
        return _("The values are right, but an axis of length 1 is missing.")
    orders = permutations(range(got.ndim)) if got.ndim <= _MOST_PERMUTED_AXES else ()
    if any(is_right(got.transpose(order)) for order in [*orders][1:]):
        return _("The array is transposed: its axes are in another order.")
    if got.shape == wanted.shape and _has_wrapped(wanted, got, equality.tolerance):
        return _(
            "This looks like uint8 wrap-around: past 255 it starts again from 0, and below 0 "
            "from 255. Convert to a wider dtype before the arithmetic."
        )
    return ""


def _has_wrapped(wanted: Any, got: Any, tolerance: float) -> bool:
    import numpy as np

    if got.dtype.kind not in "iuf" or wanted.dtype.kind not in "iuf":
        return False
    if not (got.min() >= 0 and got.max() <= 255 and np.isfinite(wanted).all()):
        return False
    with np.errstate(all="ignore"):
        wrong = abs(wanted.astype("f") - got.astype("f")) > tolerance
        ours, theirs = wanted[wrong].astype(float), got[wrong].astype(float)
        gap = abs(ours - theirs)
        if not gap.size or np.isin(theirs, (0, 255)).all():  # a mask, or a clipped value
            return False
        modulo = (gap % 256 == 0).all()
    if got.dtype != np.uint8:
        return bool(modulo)
    halved = (gap == 128).all()  # the mean of two values whose sum has wrapped
    negated = (ours + theirs == 256).all()  # the size of a difference that was below zero
    unclipped = np.isin(ours, (0, 255)).all() and np.median(gap) > 128 and theirs.max() > 1
    return bool(modulo or halved or negated or unclipped)
