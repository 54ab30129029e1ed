"""Chooses the images among a failing case's values, and has them drawn."""

import re
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import islice
from typing import Any

from grader.escaping import one_line
from grader.feedback.answers import place
from grader.judge.comparator import Aspect, Mismatch, inputs_after
from grader.model.case import Case
from grader.model.observation import Observation
from grader.report import Picture
from grader.values.arrays import Array
from grader.values.comparing import STRICT, difference

_MOST_INPUTS = 3
_MOST_ITEMS = 8  # looked at in each list, tuple or dict
_CHANNELS = (1, 3, 4)
_IMAGE_NAME = re.compile(r"image|img|mask|pixel|gr[ae]y|frame|kernel", re.I)
_TABLE_NAME = re.compile(r"box|point|coord|score|logit|prob|label|anchor|embed|table|rows", re.I)


def pictures_of(
    case: Case, observation: Observation, mismatch: Mismatch | None
) -> tuple[Picture, ...]:
    """With no mismatch, the fault is that the arguments were changed."""
    values, names = case.values, case.steps.inputs
    given = {
        place(name, path): array
        for name, value in zip(names, values, strict=True)
        for path, array in _arrays(value)
    }
    inputs = {name: each for name, each in given.items() if _is_image(name, each)}
    equality = case.comparison.equality if mismatch else STRICT
    if mismatch and mismatch.aspect is not Aspect.ARGUMENTS:
        ours, theirs = (each.outcomes[mismatch.step].value for each in (case.expected, observation))
        wanted, got = ({place("", p): a for p, a in _arrays(each)} for each in (ours, theirs))
    else:
        ours = inputs_after(case, case.expected) if mismatch else values
        theirs = inputs_after(case, observation)
        wanted, got = (_named(names, each) for each in (ours, theirs))
    shapes = {each.shape for each in inputs.values()}
    # Floats that are computed from tables alone are a table too.
    from_tables = bool(given) and not inputs
    answers = [
        name
        for name, each in wanted.items()
        if each.shape in shapes or (_is_image(name, each) and not (from_tables and _is_grid(each)))
    ]
    if not (inputs or answers) or not (find_spec("PIL") and find_spec("numpy")):
        return ()
    from grader.feedback import drawing

    pictures = [
        drawing.alone(one_line(name), each, channel_axis(each))
        for name, each in islice(inputs.items(), _MOST_INPUTS)
    ]
    if answers:
        name = next((n for n in answers if difference(wanted[n], got.get(n), equality)), answers[0])
        pair = [each for each in (wanted[name], got.get(name)) if each]
        # Where other answers are right too, a pixel that differs need not be wrong.
        is_open = mismatch and (mismatch.aspect is Aspect.JUDGED or equality.ignore_order)
        axes = [channel_axis(each) for each in pair]
        pictures += drawing.compared(one_line(name), pair, axes, None if is_open else equality)
    return tuple(pictures)


def channel_axis(array: Array) -> int | None:
    """Where both ends could be the channels, each library's own habit decides."""
    axes = (0, 2) if array.library == "torch" else (2, 0)
    return next((a for a in axes if len(array.shape) == 3 and array.shape[a] in _CHANNELS), None)


def _named(names: tuple[str, ...], values: Any) -> dict[str, Array]:
    pairs = zip(names, values if type(values) is tuple else (), strict=False)
    return {place(name, path): array for name, value in pairs for path, array in _arrays(value)}


def _arrays(value: Any, path: tuple[Any, ...] = ()) -> Iterator[tuple[tuple[Any, ...], Array]]:
    if type(value) is Array and _can_be_drawn(value):
        yield path, value
    elif type(value) in (list, tuple, dict) and len(path) < 2:
        items = value.items() if type(value) is dict else enumerate(value)
        for key, item in islice(items, _MOST_ITEMS):
            yield from _arrays(item, (*path, key))


def _can_be_drawn(array: Array) -> bool:
    has_the_shape = len(array.shape) == 2 or channel_axis(array) is not None
    return has_the_shape and array.size > 0 and array.kind is not complex


def _is_grid(array: Array) -> bool:
    """Whether it could as well be a table of numbers."""
    return len(array.shape) == 2 and array.dtype not in ("uint8", "bool")


def _is_image(name: str, array: Array) -> bool:
    if _IMAGE_NAME.search(name):
        return True
    if (array.kind is int and array.dtype != "uint8") or _TABLE_NAME.search(name):
        return False
    return not (_is_grid(array) and _looks_like_a_table(array))


def _looks_like_a_table(array: Array) -> bool:
    """Many short rows, or rows that each begin with two corners of a box."""
    height, width = array.shape
    if width > 6 or height > 3 * width:
        return width <= 6
    rows = array.tolist()
    return width >= 4 and all(r[0] < r[2] and r[1] < r[3] and r[3] > 1 for r in rows)
