"""Writes traced tests as the cases and checks of an exercise."""

import ast
import builtins
import inspect
import io
import keyword
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field, replace
from itertools import groupby
from types import FunctionType
from typing import Any, NamedTuple
from unittest import mock

from grader.authoring.importing.moved import LeftTest, MovedCheck, MovedExercise, Unmovable, unique
from grader.authoring.importing.suites.assertions import (
    EQUAL,
    Observed,
    Splitter,
    folded,
)
from grader.authoring.importing.suites.embedding import is_long
from grader.authoring.importing.suites.script import (
    Script,
    Step,
    as_args,
    call_of,
    is_variable,
    names_in,
    source_of,
    variables,
)
from grader.authoring.importing.teachers_code import imported_packages
from grader.course.format.annotations import Signature
from grader.model.environment import FOR_FILES

_MOST_TOLERANCES = 5  # each needs a case of its own, which repeats the steps before it
_RESERVED = {*vars(builtins), *keyword.kwlist, "answer", "printed", "raised"}
_TEST_LIBRARIES = {"pytest", "unittest", "mock"}


class WrittenCase(NamedTuple):
    """A case, with all else that the exercise needs for it."""

    keys: dict[str, Any]
    names: set[str]  # the solution's
    setup: dict[str, str]  # imports and helpers for its steps, by name
    checks: dict[str, str]  # and those for its `then`
    files: dict[str, bytes]


class _Line(NamedTuple):
    step: Step
    observed: Observed | None
    judges: bool


def cases_of(script: Script, steps: list[Step]) -> list[WrittenCase]:
    """A solution passes them all just if it passes the test. Raises `Unmovable`."""
    steps, origins = folded(script, steps)
    splitter = Splitter(script, steps, origins)
    lines = []
    for step in steps:
        asserts = not step.raises and splitter.asserts(step.node)
        lines.append(_Line(step, splitter.split(step.node) if asserts else None, asserts))
    groups = [*_independent([each for each in lines if each.step.node not in splitter.moved_out])]
    if groups[1:] and not _passes_backwards(script, groups, splitter.moved_out):
        groups = [[line for group in groups for line in group]]
    groups = [_with_one_then(script, splitter, group) for group in groups]
    cuts = (group[: end + 1] for group in groups for end in _ends(group))
    return [_written(script, cut) for cut in cuts]


def _with_one_then(script: Script, splitter: Splitter, lines: list[_Line]) -> list[_Line]:
    """A case has one answer, so the values of several verdicts are kept, and sent together."""
    near = [at for at, e in enumerate(lines) if e.observed and "tolerance" in e.observed.options]
    for at in near if len(near) > _MOST_TOLERANCES else ():
        lines[at] = lines[at]._replace(observed=splitter.split(lines[at].step.node, False))
    judged = [at for at, each in enumerate(lines) if each.observed and each.observed.then]
    if not judged[1:]:
        return lines
    values: list[ast.expr] = []
    verdicts: list[tuple[int, ast.stmt]] = []
    joined: list[_Line] = []
    for at, line in enumerate(lines[: judged[-1] + 1]):
        if not (line.observed and line.observed.then):
            joined.append(line)
            continue
        value, earlier = line.observed.value, at and lines[at - 1].observed
        is_kept = earlier and earlier.then and ast.dump(value) == ast.dump(earlier.value)
        if not (is_kept and _is_name(value)):
            values.append(name := ast.Name(script.variable().name))
            latest = value
            if not splitter.is_constant(value):
                script.provide("deepcopy", "from copy import deepcopy")
                value = call_of("deepcopy", value)
            step = replace(line.step, node=ast.Assign([name], value))
            joined.append(_Line(step, None, judges=False))
        verdicts += [(len(values) - 1, code) for code in deepcopy(line.observed.then)]
    del joined[-1]  # no step can change the last value
    values[-1] = latest
    for index, code in verdicts if values[1:] else ():
        for part in ast.walk(code):
            if isinstance(part, ast.Name) and part.id.partition("[")[0] == "answer":
                part.id = part.id.replace("answer", f"answer[{index}]")
    answer = ast.Tuple(values) if values[1:] else values[0]
    observed = Observed(answer, EQUAL, then=[code for _, code in verdicts])
    last = _Line(Step(ast.Expr(answer), "", []), observed, judges=True)
    return [*joined, last, *lines[judged[-1] + 1 :]]


def _independent(lines: list[_Line]) -> Iterator[list[_Line]]:
    """Runs of lines that end in an assertion, and share nothing with the lines after them."""
    reach, last_use = 0, dict[str, int]()
    links: list[list[str]] = []
    exception = ""
    for at, line in enumerate(lines):
        exception = f"raised {at}" if line.step.raises else exception
        text, names = source_of(line.step.node), variables(line.step.node)
        is_bare_effect = not (names or line.judges or line.step.raises)
        if is_bare_effect or "printed(" in text or line.step.files:
            yield lines
            return
        links.append([*names, *[exception] * bool(line.step.raises or "raised()" in text)])
        last_use |= dict.fromkeys(links[-1], at)
    start = 0
    for at, line in enumerate(lines):
        reach = max([reach, *(last_use[name] for name in links[at])])
        if at == len(lines) - 1 or (reach <= at and (line.judges or line.step.raises)):
            yield lines[start : at + 1]
            start = at + 1


def _passes_backwards(script: Script, groups: list[list[_Line]], literals: set[ast.stmt]) -> bool:
    """They may still share the state of the solution's module, and only running them shows that."""
    names, caught = dict(script.names), [None]
    names["raised"] = lambda: caught[-1]
    steps = [line.step for group in reversed(groups) for line in group]
    with mock.patch.object(sys, "stdin", io.StringIO("".join(each.stdin for each in steps))):
        for step in [*(Step(node, "", []) for node in literals), *steps]:
            try:
                exec(source_of(step.node), names)
            except BaseException as error:
                caught.append(error)  # type: ignore[arg-type]
                if not step.raises:
                    return False
    return True


def _ends(lines: list[_Line]) -> list[int]:
    """A case has one way to compare and one answer, so other assertions need cases of their own."""
    ends: dict[object, int] = {}
    for at, (_, observed, _) in enumerate(lines):
        options = observed.options if observed else EQUAL
        is_alone = observed and (observed.then or "tolerance" in options)
        if observed or at == len(lines) - 1:
            ends[at if is_alone else str(options)] = at
        if observed and observed.then:  # its case compares the values before it too
            ends.pop(str(EQUAL), None)
    return sorted(ends.values())


def _is_name(node: ast.expr) -> bool:
    return isinstance(node, ast.Name)


def _written(script: Script, lines: list[_Line]) -> WrittenCase:
    last, steps = lines[-1].observed, [each.step for each in lines]
    keys: dict[str, Any] = deepcopy(last.options if last else EQUAL)
    inside, outside = [*_statements(lines, keys)], (last and last.then) or []
    names = _readable_names(script, [*(each.node for each in steps), *outside])
    keys["run"] = _text(inside, names)
    if outside:
        keys["then"] = _text(outside, names)
    elif last:
        keys["expect"] = last.expect
    if raises := [*dict.fromkeys(each.raises for each in steps if each.raises)]:
        keys["raises"] = raises
    if stdin := "".join(each.stdin for each in steps):
        keys["stdin"] = stdin
    if call := _call(script, inside, keys):
        keys["call"] = call
    reached = [script.reached(ast.Module(code, [])) for code in (inside, outside)]
    setup, checks = ({n: code for n, code in script.provided.items() if n in e} for e in reached)
    for code in setup.values():
        if code.startswith(("import", "from")) and imported_packages(code) & _TEST_LIBRARIES:
            raise Unmovable(f"its steps would need `{code}`, which the sandbox does not have")
    files = {name: content for each in steps[::-1] for name, content in each.files.items()}
    return WrittenCase(keys, script.asked & {*reached[0], *raises}, setup, checks, files)


def _statements(lines: list[_Line], options: dict[str, Any]) -> Iterator[ast.stmt]:
    """A value that the case's options cannot judge goes to `_`, which nothing compares."""
    for step, observed, _ in lines:
        is_shared = observed and observed.options == options and "tolerance" not in options
        if observed and (observed is lines[-1].observed or (is_shared and not observed.then)):
            yield ast.Expr(observed.value)
        elif observed or (isinstance(step.node, ast.Expr) and not step.raises):
            value = observed.value if observed else vars(step.node)["value"]
            if not observed or not all(map(_is_name, getattr(value, "elts", [value]))):
                yield ast.Assign([ast.Name("_")], value)
        else:
            yield step.node


def _readable_names(script: Script, nodes: list[ast.stmt]) -> dict[str, str]:
    """For each variable, the teacher's name for it, or one like it that means nothing else."""
    mentioned = [name for node in nodes for name in names_in(node)]
    parameters = {e.arg for node in nodes for e in ast.walk(node) if isinstance(e, ast.arg)}
    wanted = {name: script.labels.get(name, "value") for name in filter(is_variable, mentioned)}
    taken = {*_RESERVED, *mentioned, *parameters, *script.provided}
    return dict(zip(wanted, unique(wanted.values(), taken), strict=True))


def _text(nodes: list[ast.stmt], names: dict[str, str]) -> str:
    module = deepcopy(ast.Module(nodes, []))
    for part in ast.walk(module):
        for key in ("id", "name"):
            if (name := getattr(part, key, None)) in names:
                setattr(part, key, names[name])
        if isinstance(part, ast.Global):
            part.names = [names.get(each, each) for each in part.names]
    return source_of(module)


def _call(script: Script, code: list[ast.stmt], keys: dict[str, Any]) -> tuple[str, Any] | None:
    """The function and the `args`, if the steps are one call with the teacher's own values."""
    match code:
        case [ast.Expr(ast.Call(ast.Name(name), arguments, []))] if name in script.asked:
            function, listed = script.solution[name], ast.List(arguments)
            is_literal = not (script.asked & script.reached(listed) or variables(listed))
            with suppress(Exception):
                if "tolerance" in keys:
                    Signature(function).answer(keys["expect"])
                if type(function) is FunctionType and is_literal:
                    values = eval(source_of(listed), script.names)
                    args = None if any(map(is_long, values)) else as_args(function, values)
                    return None if args is None else (name, args)
    return None


@dataclass
class MovedTest:
    """A test function with one set of its parameters."""

    id: str
    name: str
    place: str
    function: Any
    shares: list[str] = field(default_factory=list)  # the owners of steps that come before it
    cases: list[WrittenCase] = field(default_factory=list)


def exercise_of(
    exercise_id: str,
    results: list[MovedTest | LeftTest],
    imported: set[str],
    common_files: dict[str, bytes],
    uses_folder: bool,
) -> MovedExercise:
    """`imported` are the solution's names without which the tests would not even load."""
    tests = [each for each in results if isinstance(each, MovedTest)]
    cases = [case for test in tests for case in test.cases]
    exercise = MovedExercise(exercise_id, "", [], [e for e in results if isinstance(e, LeftTest)])
    exercise.files |= common_files
    for case in cases:
        case.keys.update(_own_files(case, common_files, exercise.files))
    # Gradescope gives nothing for a test without a weight.
    usual_points = int(not any(hasattr(each.function, "__weight__") for each in tests))
    for name, variants in groupby(tests, lambda test: test.name.partition("[")[0]):
        exercise.checks += _checks(name, [*variants], usual_points)
    _tell_apart(exercise.checks)
    names = dict.fromkeys(name for case in cases for name in sorted(case.names))
    if (unused := sorted(imported - names.keys())) and tests and not exercise.left:
        place, case_keys = tests[0].place.partition(":")[0], {"run": f"_ = {', '.join(unused)}"}
        title = f"Defines {', '.join(unused)}"
        exercise.checks.append(MovedCheck("names", place, title, [case_keys], {"points": 0}))
        names |= dict.fromkeys(unused)
    exercise.keys = {"names": [*names], "setup": (setup := _joined([e.setup for e in cases]))}
    if uses_folder or FOR_FILES & imported_packages(setup):
        exercise.keys["files"] = [*common_files]
    if helpers := _joined([case.checks for case in cases]):
        exercise.files["checks.py"] = helpers
    return exercise


def _checks(name: str, variants: list[MovedTest], usual_points: int) -> Iterator[MovedCheck]:
    """Each set of parameters was a test of its own, and keeps its share of the points."""
    test = variants[0]
    visibility = getattr(test.function, "__visibility__", None)
    is_hidden = visibility not in (None, "visible") or hasattr(test.function, "__hide_errors__")
    points = getattr(test.function, "__weight__", usual_points)
    # A hidden test's docstring often states its case.
    docstring = inspect.getdoc(test.function) if test.function and not is_hidden else ""
    title = docstring.splitlines()[0].rstrip(".") if docstring else _words(name.split("::")[-1])
    is_joint = all(len(each.cases) == 1 for each in variants)
    for number, group in enumerate([variants] if is_joint else [[e] for e in variants], 1):
        written = [case for each in group for case in each.cases]
        keys: dict[str, Any] = {"partial": True} if group[1:] else {}
        keys |= {"points": points * len(group)} if points * len(group) != 1 else {}
        for case in written if visibility or is_hidden else ():
            case.keys["public"] = not is_hidden
        numbered = title if len(group) == len(variants) else f"{title} ({number})"
        yield MovedCheck(name, test.place, numbered, [case.keys for case in written], keys)


def _words(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", "_", name) if "_" not in name else name
    words = [word for word in spaced.split("_") if word]
    words = [word for word in words if word.lower() not in ("test", "tests")] or words
    text = " ".join(words).lower() if spaced != name else " ".join(words)
    return text[:1].upper() + re.sub(r"n t\b", "n't", text[1:])


def _tell_apart(checks: list[MovedCheck]) -> None:
    """Tests of one name in several classes get the class in their titles."""
    titles = [check.title for check in checks]
    for check in checks:
        if titles.count(check.title) > 1 and "::" in check.name:
            check.title = f"{_words(check.name.split('::')[-2])}: {check.title}"


def _own_files(
    case: WrittenCase, common: dict[str, bytes], stored: dict[str, str | bytes]
) -> dict[str, Any]:
    """They stay as hidden as the case. Another case may have another file of the same name."""
    own = {name: content for name, content in case.files.items() if common.get(name) != content}
    if all(stored.setdefault(name, content) == content for name, content in own.items()):
        return {"files": [*own]} if own else {}
    return {"files": {name: content.decode() for name, content in own.items()}}


def _joined(parts: list[dict[str, str]]) -> str:
    """Imports first, and then helpers."""
    codes = dict.fromkeys(code for part in parts for code in part.values())
    imports = sorted(code for code in codes if code.startswith(("import ", "from ")))
    blocks = ["\n".join(imports), *(code for code in codes if code not in imports)]
    return "\n\n\n".join(filter(None, blocks)) + "\n" * bool(codes)
