"""Makes an exercise of one question, with a check for each of its tests."""

import ast
import textwrap
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from grader.authoring.importing import suites
from grader.authoring.importing.moved import (
    LeftTest,
    MovedCheck,
    MovedExercise,
    Source,
    Unmovable,
)
from grader.authoring.importing.notebooks.as_pytest import NAMESPACE, Function, functions
from grader.authoring.importing.notebooks.questions import Question, Test
from grader.authoring.importing.notebooks.solution import Solution
from grader.course.format.spec import as_tuple
from grader.errors import UsageError

_SEEDS = "The notebook's seeds do not move, since students' notebooks lack them"


class TaskMover:
    """Moves the questions of one notebook."""

    def __init__(self, path: Path, solution: Solution, has_seeds: bool) -> None:
        self._path, self._solution, self._has_seeds = path, solution, has_seeds

    def place(self, test: Test, line: int = 0) -> str:
        """Where the teacher finds it."""
        return f"{self._path.name}, cell {test.cell.number}" + f", line {line}" * (line > 0)

    def move(self, question: Question, task_id: str) -> MovedExercise:
        """It has no checks if none of the tests can move."""
        parts: dict[Test, list[Function]] = {}
        causes: dict[Test, tuple[str, int]] = {}  # with the line
        for test in question.tests:
            try:
                parts[test] = functions(test, self._solution)
            except Unmovable as error:
                causes[test] = str(error), 0
        task = MovedExercise(task_id, "", [])
        if parts:
            task = self._move_functions(parts, task_id, causes)
        task.left = [
            LeftTest(
                f"{question.name}: {test.name}",
                self.place(test, causes[test][1]),
                f"{causes[test][0]} (points: {test.points:g})",
            )
            for test in question.tests
            if test in causes
        ]
        if question.is_all_or_nothing and task.checks:
            task.checks = [_as_one(task.checks, sum(test.points for test in question.tests))]
        return task

    def _move_functions(
        self, parts: dict[Test, list[Function]], task_id: str, causes: dict[Test, tuple[str, int]]
    ) -> MovedExercise:
        """Adds to the causes those of the tests that `suites` leaves."""
        names = {name for each in parts.values() for name in each[-1].names}
        text, lines = _test_file(parts)
        namespace = f"{NAMESPACE} = globals()\n" * (NAMESPACE in text)
        reference = self._solution.reference(names)
        try:
            moved = self._run(text, reference + namespace)
        except UsageError as error:  # it must not cost the other questions
            causes |= dict.fromkeys(parts, (str(error), 0))
            return MovedExercise(task_id, reference, [])
        found, left = {e.name: e for e in moved.checks}, {e.name: e for e in moved.left}
        checks, graded = [], {*moved.keys["names"]} - {NAMESPACE}
        for test, own in parts.items():
            if (whole := _name(test, len(own) - 1)) in found:
                checks.append(self._check(test, own, found))
                graded |= own[-1].names
                continue
            failure = left.get(whole) or moved.left[0]  # which is the whole file's
            notes = self._solution.troubles(test.cell, own[-1].names) or [_SEEDS] * self._has_seeds
            line = lines.get(failure.place.rpartition(":")[2], 0)
            causes[test] = ". ".join([failure.cause, *notes]), line
        keys = moved.keys | {"names": sorted(graded)}
        if given := self._solution.given(names, next(iter(parts)).cell) + namespace:
            keys["given"] = given
        return MovedExercise(task_id, reference, checks, [], keys, moved.files)

    def _run(self, tests: str, reference: str) -> MovedExercise:
        with TemporaryDirectory() as temporary:
            self._solution.copy_files(folder := Path(temporary))
            paths = folder / "test_notebook.py", folder / "solution.py"
            for path, text in zip(paths, (tests, reference), strict=True):
                path.write_text(text, "utf-8")
            return suites.read(Source(*paths, "solution"))  # an id hints at the module's name

    def _check(self, test: Test, own: list[Function], found: dict[str, MovedCheck]) -> MovedCheck:
        """The cases of its visible part are public, and the whole adds the hidden ones."""
        keys = {"points": _tidy(test.points)} | ({"hint": test.hint} if test.hint else {})
        check = MovedCheck(test.name, self.place(test), _title(test), [], keys)
        if test.style == "doctest":
            check.keys["compare"] = "printed"  # a stray `print` fails a doctest
        for index, function in enumerate(own):
            if part := found.get(_name(test, index)):
                part.cases = (
                    [*map(_as_value, part.cases)] if test.style == "doctest" else part.cases
                )
                _add_cases(check, part, function.is_public)
        return check


def _as_value(case: dict[str, Any]) -> dict[str, Any]:
    """A doctest's `repr(f(2))` is plainer as `f(2)`, whose types must then match by default."""
    match ast.parse(case.get("run", "")).body, case.get("expect"):
        case [ast.Expr(ast.Call(ast.Name("repr"), [call]))], str(text) if "{" not in text:
            with suppress(ValueError, SyntaxError):
                if repr(value := ast.literal_eval(text)) == text:
                    case = case | {"run": ast.unparse(call), "expect": value}
                    case.pop("compare", None)
    return case


def _add_cases(check: MovedCheck, other: MovedCheck, is_public: bool | None = None) -> None:
    """Those that it lacks. A check has one `function`, so calls of another become steps."""
    seen = {repr(case | {"public": None}) for case in check.cases}
    function = other.keys.get("function")
    for case in map(dict, other.cases):
        if "args" in case and check.keys.setdefault("function", function) != function:
            case["inputs"] = {f"value_{at}": each for at, each in enumerate(case.pop("args"), 1)}
            case["run"] = f"{function}({', '.join(case['inputs'])})"
        if "compare" in other.keys:
            case["compare"] = [*as_tuple(case.get("compare")), other.keys["compare"]]
        if repr(case | {"public": None}) not in seen:
            check.cases.append(case | {"public": case.get("public", is_public)})


def _tidy(points: float) -> float:
    return int(points) if points % 1 == 0 else round(points, 12)


def _name(test: Test, part: int) -> str:
    return f"test_{test.cell.number}_{part}"


def _test_file(parts: dict[Test, list[Function]]) -> tuple[str, dict[str, int]]:
    """Its text, and for each of its lines the one in a cell."""
    imports = (line for each in parts.values() for line in each[-1].imports)
    lines = ["from solution import *", "from unittest import TestCase", *dict.fromkeys(imports)]
    origins = {}
    for test, own in parts.items():
        for index, function in enumerate(own):
            fixture = "capsys" if test.style == "doctest" and test.cell.stored.printed else ""
            lines.append(f"def {_name(test, index)}({fixture}):")
            for code, origin in function.body or [("pass", 0)]:
                for line in textwrap.indent(code, "    ").split("\n"):
                    lines.append(line)
                    origins[str(len(lines))] = origin
    return "\n".join(lines) + "\n", origins


def _title(test: Test) -> str:
    """A docstring that students see, or else its name."""
    match test.cell.statements and test.cell.statements[0].node:
        case ast.Expr(ast.Constant(str(text))) if text.strip() and text in test.cell.shown:
            return " ".join(text.split())
    return test.name.replace("_", " ").capitalize()


def _as_one(checks: list[MovedCheck], points: float) -> MovedCheck:
    """A check earns its points only if all its cases pass."""
    hint = " ".join(dict.fromkeys(each.keys["hint"] for each in checks if "hint" in each.keys))
    keys = {"points": _tidy(round(points, 6))} | ({"hint": hint} if hint else {})
    joined = MovedCheck("all tests", checks[0].place, "All tests", [], keys)
    for check in checks:
        _add_cases(joined, check)
    return joined
