"""More inputs than an exercise has, to tell a mutant from the reference."""

import contextlib
import itertools
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from grader.course.builder import Builder
from grader.course.case_keys import case_key
from grader.course.cases import Draft
from grader.course.spec import CheckSpec, InputSpec
from grader.course.written_arrays import WrittenArray, scalar_of
from grader.errors import CourseError
from grader.model.case import Case
from grader.model.exercise import CaseCheck, Exercise
from grader.values.arrays import Array, Scalar

_SIZES = [size for size in (1, 2, 3, 4, 6, 10, 20) for _ in range(8)]
_NEIGHBOURS_PER_CHECK = 300
_SMALL_BYTES = 2000  # a larger case is no use to paste


def further_inputs(builder: Builder, exercise: Exercise) -> list[Case]:
    """The smallest first. Without a generator, they are written cases with one part changed."""
    files, maker = builder.files, builder.maker
    has_generators = any(spec.generator for spec in files.spec.checks)
    found: dict[object, Case] = {}
    for spec, check in zip(files.spec.checks, exercise.checks, strict=True):
        if not isinstance(check, CaseCheck):
            continue
        drawn = files.guarded(partial(maker.drawn, spec, "further", _SIZES, True))
        cases = [*exercise.pool(check), *maker.answered(drawn)]
        if not spec.generator and (check.is_on_topic or not has_generators):
            drafts = files.guarded(partial(_neighbour_drafts, builder, spec, check))
            cases += maker.answered(drafts, or_drop=True)
        for case in cases:
            if case.size < _SMALL_BYTES:
                found.setdefault(case_key(case), replace(case, time_factor=check.time_factor))
    return sorted(found.values(), key=lambda case: case.size)


def as_written(case: Case, values: tuple[Any, ...]) -> InputSpec:
    """How an author would write the case, with these values."""
    steps = case.steps
    if steps.function:
        return InputSpec(args=list(values), stdin=case.stdin)
    run = "" if steps.is_program else "\n".join(filter(None, steps.sources))
    return InputSpec(run=run, inputs=dict(zip(steps.inputs, values, strict=True)), stdin=case.stdin)


def _neighbour_drafts(builder: Builder, spec: CheckSpec, check: CaseCheck) -> list[Draft]:
    drafts = []
    small = (case for case in check.cases if case.size < _SMALL_BYTES)
    neighbours = ((case, values) for case in small for values in _neighbours(case.values))
    for case, values in itertools.islice(neighbours, _NEIGHBOURS_PER_CHECK):
        with contextlib.suppress(Exception):  # the property or the annotations refuse it
            if not check.is_on_topic or check.is_on_topic(*values):
                written, origin = as_written(case, values), "a written case, changed"
                drafts.append(builder.maker.draft(spec, written, True, origin, CourseError))
    return drafts


def _array_neighbours(array: Array) -> Iterator[Array]:
    """With rows dropped, reversed or repeated, or with one element changed."""
    for data in _neighbours(array.tolist()) if array.size else ():
        written = WrittenArray(array.library, data, None, array.dtype)
        with contextlib.suppress(ValueError):  # it is ragged, or the dtype cannot hold it
            if len((other := written.build()).shape) == len(array.shape):
                yield replace(other, requires_grad=array.requires_grad)


def _neighbours(value: Any) -> Iterator[Any]:
    if type(value) is Array:
        yield from _array_neighbours(value)
    elif type(value) is Scalar and value.dtype != "str":
        for other in _neighbours(value.value):
            with contextlib.suppress(ValueError):  # the dtype cannot hold it
                yield scalar_of(value.dtype, other)
    elif type(value) is bool:
        yield not value
    elif type(value) in (int, float):
        yield from map(type(value), (value + 1, value - 1, 0, 1, 2, -1, -value))
    elif type(value) in (str, list):
        yield from (value[:0], value[:1], value[1:], value[::-1], value + value[:1])
    if type(value) in (list, tuple):
        for index, item in enumerate(value):
            for other in _neighbours(item):
                yield type(value)([*value[:index], other, *value[index + 1 :]])
