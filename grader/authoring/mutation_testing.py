"""Mutation testing: would the cases notice a small mistake in the reference?"""

import contextlib
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from grader.authoring.mutants import ComparedEffects, Mutant, mutants
from grader.authoring.sharing import Sharing
from grader.authoring.verification import Result, Verification
from grader.course.build.builder import Builder
from grader.course.build.cases import Draft
from grader.course.build.example_pools import case_key
from grader.course.format.spec import CheckSpec, InputSpec
from grader.course.format.written_arrays import WrittenArray, scalar_of
from grader.course.format.yaml_dialect import flow
from grader.errors import CourseError
from grader.model.case import Case
from grader.model.exercise import CaseCheck, Exercise
from grader.model.values.arrays import Array, Scalar

_SIZES = [size for size in (1, 2, 3, 4, 6, 10, 20) for _ in range(8)]
_NEIGHBOURS_PER_CHECK = 300
_SMALL_BYTES = 2000  # a larger case is no use to paste


def mutation_test(verification: Verification) -> Result:
    """Runs each mutant on the cases. For one that survives, it looks for a case to add."""
    exercise, files, sharing = verification.exercise, verification.files, Sharing(verification)
    graded = sorted(exercise.cases, key=lambda case: case.size)  # most mutants die on a small one

    def killers(stage: str, tried: list[Mutant], cases: list[Case]) -> dict[Mutant, Case | None]:
        run = partial(verification.killer, verification.for_reference, cases=cases)
        found = verification.each(stage, run, [mutant.source for mutant in tried])
        return dict(zip(tried, found, strict=True))

    every = mutants(verification.reference, exercise.environment.names, _observed(graded))
    used = [*filter(sharing.is_used, every)]
    survivors = [mutant for mutant, case in killers("mutants", used, graded).items() if not case]
    further = _further_inputs(verification.builder, exercise) if survivors else []
    marks = [(mark.line, mark.becomes) for mark in files.spec.equivalent_mutants]
    problems, equivalent = [], 0
    for mutant, killer in killers("survivors", survivors, further).items():
        marked = (mutant.line, mutant.becomes) in marks
        if marked and not killer:
            equivalent += 1
        elif killer or not sharing.is_anothers(mutant):
            problems.append("\n".join(_survivor(verification, mutant, killer, marked)))
    killed = len(used) - len(survivors)
    counts = f"{killed} of {killed + equivalent + len(problems)} killed"
    changes = {(mutant.line, mutant.becomes) for mutant in survivors}
    for index, mark in enumerate(marks):
        if mark not in changes:
            cause = "no surviving mutant matches this mark: remove it"
            problems.append(str(files.document.fault(("equivalent_mutants", index), cause)))
    return Result(f"Mutants of the reference: {counts}, {equivalent} marked equivalent", problems)


def _observed(cases: list[Case]) -> ComparedEffects:
    def raising_lines(among: Iterable[Case]) -> set[int]:
        return {line for case in among for each in case.expected.outcomes for line in each.lines}

    return ComparedEffects(
        prints=any(c.comparison.printed or "printed" in c.steps.recalls for c in cases),
        raising_lines=raising_lines(cases),
        message_lines=raising_lines(
            case for case in cases if case.comparison.message or "raised" in case.steps.recalls
        ),
        prompts=any(case.comparison.prompts for case in cases),
        files=any(case.comparison.files for case in cases),
    )


def _yaml(case: Case) -> str:
    written = _as_written(case, case.values)
    keys: dict[str, Any] = {"args": written.args, "run": written.run or None}
    keys |= {"inputs": written.inputs or None, "stdin": written.stdin, "files": written.files}
    keys = {key: value for key, value in keys.items() if value is not None}
    if raised := sorted({name for each in case.expected.outcomes for name in each.classes}):
        keys["raises"] = raised
    elif case.steps.function and not case.comparison.judge:
        keys["expect"] = case.answer
    return "{" + ", ".join(f"{key}: {flow(value)}" for key, value in keys.items()) + "}"


def _survivor(
    verification: Verification, mutant: Mutant, killer: Case | None, marked: bool
) -> Iterator[str]:
    but = " (it is marked as equivalent, but is not)" if marked else ""
    yield f"{verification.exercise.reference_path}:{mutant.number}: this mutant survives{but}"
    yield f"- {mutant.line}"
    yield f"+ {mutant.becomes}"
    if killer:
        yield f"This case kills it. If the input is valid, add it to the cases of `{killer.check}`:"
        yield f"  - {_yaml(killer)}"
    else:
        yield "No generated input kills it. Write a case that does, or mark it in exercise.yaml:"
        yield "  equivalent_mutants:"
        yield f"    - line: {flow(mutant.line)}"
        yield f"      becomes: {flow(mutant.becomes)}"
        yield "      reason:  # why no valid input can tell them apart"


def _further_inputs(builder: Builder, exercise: Exercise) -> list[Case]:
    """More cases than the exercise has, the smallest first.

    Without a generator, they are written cases with one part changed.
    """
    files, maker = builder.files, builder.maker
    has_generators = any(spec.generator for spec in files.spec.checks)
    found: dict[object, Case] = {}
    for spec, check in zip(files.spec.checks, exercise.checks, strict=True):
        if not isinstance(check, CaseCheck):
            continue
        cases = [*exercise.pool(check), *maker.drawn(check.id, "further", _SIZES)]
        if not spec.generator and (check.is_on_topic or not has_generators):
            drafts = files.guarded(partial(_neighbour_drafts, builder, spec, check))
            cases += maker.answered(drafts, or_drop=True)
        for case in cases:
            if case.size < _SMALL_BYTES:
                found.setdefault(case_key(case), replace(case, time_factor=check.time_factor))
    return sorted(found.values(), key=lambda case: case.size)


def _as_written(case: Case, values: tuple[Any, ...]) -> InputSpec:
    """How an author would write the case, with these values."""
    steps, files = case.steps, {each.name: _text_if_any(each.read()) for each in case.files} or None
    if steps.function:
        return InputSpec(args=list(values), stdin=case.stdin, files=files)
    run = "" if steps.is_program else "\n".join(filter(None, steps.sources))
    inputs = dict(zip(steps.inputs, values, strict=True))
    return InputSpec(run=run, inputs=inputs, stdin=case.stdin, files=files)


def _text_if_any(content: bytes) -> str | bytes:
    try:
        return content.decode()
    except UnicodeDecodeError:
        return content


def _neighbour_drafts(builder: Builder, spec: CheckSpec, check: CaseCheck) -> list[Draft]:
    drafts = []
    # A `then` is about its own case, so it cannot judge a changed one.
    small = (c for c in check.cases if c.size < _SMALL_BYTES and not c.comparison.then)
    neighbours = ((case, values) for case in small for values in _neighbours(case.values))
    for case, values in itertools.islice(neighbours, _NEIGHBOURS_PER_CHECK):
        with contextlib.suppress(Exception):  # the property or the annotations refuse it
            if not check.is_on_topic or check.is_on_topic(*values):
                written, origin = _as_written(case, values), "a written case, changed"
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
