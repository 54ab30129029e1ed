"""More inputs than an exercise has, to tell a mutant from the reference."""

import contextlib
import itertools
from collections.abc import Iterator
from typing import Any

from grader.course.builder import Builder
from grader.course.exercise import Case, Check, Exercise

_SIZES = [size for size in (1, 2, 3, 4, 6, 10, 20) for _ in range(8)]
_NEIGHBOURS_PER_CHECK = 300
_SMALL_BYTES = 2000  # a larger case is no use to paste


def further_inputs(builder: Builder, exercise: Exercise) -> list[tuple[Check, Case]]:
    """The smallest first. Without a generator, they are written cases with one part changed."""
    found: dict[bytes, tuple[Check, Case]] = {}
    for spec, check in zip(builder.spec.checks, exercise.checks, strict=True):
        cases = [*exercise.pool(check), *builder.draw(spec, "further", _SIZES, public=True)]
        if not spec.generator and (check.property or not _has_generators(builder)):
            cases += _neighbour_cases(builder, check)
        for case in cases:
            if len(case.pickled) < _SMALL_BYTES:
                found.setdefault(case.pickled, (check, case))
    return sorted(found.values(), key=lambda each: len(each[1].pickled))


def _has_generators(builder: Builder) -> bool:
    return any(spec.generator for spec in builder.spec.checks)


def _neighbour_cases(builder: Builder, check: Check) -> Iterator[Case]:
    small = (case.args for case in check.cases if len(case.pickled) < _SMALL_BYTES)
    neighbours = itertools.chain.from_iterable(map(_neighbours, small))
    for arguments in itertools.islice(neighbours, _NEIGHBOURS_PER_CHECK):
        with contextlib.suppress(Exception):  # the property or the reference refuses it
            if not check.property or check.property(*arguments):
                yield builder.answered(arguments, public=True, origin="a written case, changed")


def _neighbours(value: Any) -> Iterator[Any]:
    if type(value) is bool:
        yield not value
    elif type(value) in (int, float):
        yield from map(type(value), (value + 1, value - 1, 0, 1, 2, -1, -value))
    elif type(value) in (str, list):
        yield from (value[:0], value[:1], value[1:], value[::-1], value + value[:1])
    if type(value) in (list, tuple):
        for index, item in enumerate(value):
            for other in _neighbours(item):
                yield type(value)([*value[:index], other, *value[index + 1 :]])
