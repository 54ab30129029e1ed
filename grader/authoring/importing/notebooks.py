"""Moves a source notebook of otter-grader or nbgrader, as a homework with a task for each question.

`notebook_marks` finds the questions, and `notebook_code` writes each test as a function, which
`suites` then moves as it does any other.
"""

import ast
import base64
import re
import textwrap
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import unquote

from grader.authoring.importing import suites
from grader.authoring.importing.moved import (
    LeftTest,
    MovedCheck,
    MovedExercise,
    MovedHomework,
    Source,
    Unmovable,
)
from grader.authoring.importing.notebook_code import (
    NAMESPACE,
    NotebookCode,
    TestFunction,
    as_functions,
    copy_files,
)
from grader.authoring.importing.notebook_marks import (
    Cell,
    Question,
    TestCell,
    read_code,
    read_marks,
)
from grader.course.handout import IMAGE_TYPES
from grader.errors import UsageError

_SEEDS = "The notebook's seeds do not move, since students' notebooks lack them"
_HEADING = re.compile(r"\A(?:---+\n\s*)?#+ +(.+)\n*")
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_HTML_IMAGE = re.compile(r"""<img\b[^>]*?\bsrc=["']([^"']+)[^>]*>""")
_IMAGE = re.compile(r"(!\[[^\]\n]*\]\()(attachment:[^)\n]+|[^)\s]+)")
_MAGIC_LINE = re.compile(r"\Apass\b\n?")


def read(source: Source) -> MovedHomework:
    """The notebook holds its own solution."""
    if source.solution:
        raise UsageError("a source notebook holds its own solution, so leave out --solution")
    path = source.tests
    notebook = read_marks(path)
    cells = [cell for question in notebook.questions for cell in question.cells]
    mover = _TaskMover(path, NotebookCode(cells, path), notebook.has_seeds)
    homework = MovedHomework(source.id, source.id, [])
    for test in notebook.by_hand:
        cause = f"it is graded by hand (points: {test.points:g})"
        cause += ": add it to `questions` in homework.yaml"
        homework.left.append(LeftTest(test.name, mover.place(test), cause))
    texts: list[list[Cell]] = [[]]  # the homework's own statement, and then each task's
    waiting: list[Cell] = []  # what the next task's statement begins with
    unstarted: list[Cell] = []  # and its starter
    for question in notebook.questions:
        unstarted += question.cells
        if not question.name:
            (waiting if homework.exercises else texts[0]).extend(question.cells)
            continue
        task_id = re.sub(r"[^\w-]+", "_", f"{source.id}_{question.name}")[:90]
        if any(each.id.lower() == task_id.lower() for each in homework.exercises):
            task_id += f"_{len(homework.exercises) + 1}"
        task = mover.move(question, task_id)
        if task.checks:
            task.keys["title"], task.files["starter.py"] = question.name, starter(unstarted)
            homework.exercises.append(task)
            # Without a text of its own, a heading that is added later would become its title.
            heading = replace(question.cells[0], kind="markdown", shown=f"# {question.name}")
            texts.append(_texts(waiting + question.cells) or [heading])
            unstarted = []
        else:
            homework.left += task.left
            texts[-1] += waiting + _labelled(question)  # so that the order is kept
        waiting = []
    texts[-1] += waiting
    title, homework.files = statement(texts[0], path.parent)
    homework.title = title or source.id
    for task, cells in zip(homework.exercises, texts[1:], strict=True):
        title, files = statement(cells, path.parent)
        task.keys["title"] = title or task.keys["title"]
        task.files |= files
    return homework


class _TaskMover:
    """Moves the questions of one notebook."""

    def __init__(self, path: Path, code: NotebookCode, has_seeds: bool) -> None:
        self._path, self._code, self._has_seeds = path, code, has_seeds

    def place(self, test: TestCell, line: int = 0) -> str:
        return f"{self._path.name}, cell {test.cell.number}" + f", line {line}" * (line > 0)

    def move(self, question: Question, task_id: str) -> MovedExercise:
        """It has no checks if none of the tests can move."""
        parts: dict[TestCell, list[TestFunction]] = {}
        causes: dict[TestCell, tuple[str, int]] = {}  # with the line
        for test in question.tests:
            try:
                parts[test] = as_functions(test, self._code)
            except Unmovable as error:
                causes[test] = str(error), 0
        task = self._move_functions(parts, task_id, causes) if parts else MovedExercise("", "", [])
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
        self,
        parts: dict[TestCell, list[TestFunction]],
        task_id: str,
        causes: dict[TestCell, tuple[str, int]],
    ) -> MovedExercise:
        """Adds to the causes those of the tests that `suites` leaves."""
        names = {name for each in parts.values() for name in each[-1].names}
        text, lines = _test_file(parts)
        namespace = f"{NAMESPACE} = globals()\n" * (NAMESPACE in text)
        reference = self._code.reference(names)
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
            notes = self._code.troubles(test.cell, own[-1].names) or [_SEEDS] * self._has_seeds
            line = lines.get(failure.place.rpartition(":")[2], 0)
            causes[test] = ". ".join([failure.cause, *notes]), line
        keys = moved.keys | {"names": sorted(graded)}
        if given := self._code.given(names, next(iter(parts)).cell) + namespace:
            keys["given"] = given
        return MovedExercise(task_id, reference, checks, [], keys, moved.files)

    def _run(self, tests: str, reference: str) -> MovedExercise:
        with TemporaryDirectory() as temporary:
            copy_files(self._code.files, folder := Path(temporary))
            paths = folder / "test_notebook.py", folder / "solution.py"
            for path, text in zip(paths, (tests, reference), strict=True):
                path.write_text(text, "utf-8")
            return suites.read(Source(*paths, "solution"))  # an id hints at the module's name

    def _check(
        self, test: TestCell, own: list[TestFunction], found: dict[str, MovedCheck]
    ) -> MovedCheck:
        """The cases of its visible part are public, and the whole adds the hidden ones."""
        keys = {"points": _tidy(test.points)} | ({"hint": test.hint} if test.hint else {})
        check = MovedCheck(test.name, self.place(test), _title(test), [], keys)
        if test.style == "doctest":
            check.keys["compare"] = "printed"  # a stray `print` fails a doctest
        for index, function in enumerate(own):
            if part := found.get(_name(test, index)):
                cases = map(_as_value, part.cases) if test.style == "doctest" else part.cases
                _add_cases(check, (case | {"public": function.is_public} for case in cases))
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


def _add_cases(check: MovedCheck, cases: Iterable[dict[str, Any]]) -> None:
    """Those that it lacks."""
    seen = {repr(case | {"public": None}) for case in check.cases}
    check.cases += [case for case in cases if repr(case | {"public": None}) not in seen]


def _tidy(points: float) -> float:
    return int(points) if points % 1 == 0 else round(points, 12)


def _name(test: TestCell, part: int) -> str:
    return f"test_{test.cell.number}_{part}"


def _test_file(parts: dict[TestCell, list[TestFunction]]) -> tuple[str, dict[str, int]]:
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


def _title(test: TestCell) -> str:
    """A docstring that students see, or else its name."""
    match test.cell.statements and test.cell.statements[0].node:
        case ast.Expr(ast.Constant(str(text))) if text.strip() and text in test.cell.shown:
            return " ".join(text.split())
    return test.name.replace("_", " ").capitalize()


def _as_one(checks: list[MovedCheck], points: float) -> MovedCheck:
    """A check earns its points only if all its cases pass."""
    hint = " ".join(dict.fromkeys(each.keys["hint"] for each in checks if "hint" in each.keys))
    keys = {"points": _tidy(round(points, 6))} | ({"hint": hint} if hint else {})
    if "compare" in checks[0].keys:  # a notebook's tests all have one style
        keys["compare"] = checks[0].keys["compare"]
    joined = MovedCheck("all tests", checks[0].place, "All tests", [], keys)
    for check in checks:
        _add_cases(joined, check.cases)
    return joined


def statement(cells: list[Cell], folder: Path) -> tuple[str, dict[str, str | bytes]]:
    """The heading with which their text begins, if it does, and the files for the rest of it."""
    files: dict[str, str | bytes] = {}
    text = "\n\n".join(filter(None, (_with_images(cell, folder, files) for cell in _texts(cells))))
    heading = _HEADING.match(text)
    if text := _HEADING.sub("", text):
        files["statement.md"] = text + "\n"
    return heading[1].strip("#* ") if heading else "", files


def _labelled(question: Question) -> list[Cell]:
    """Its texts, for a place among others. Unless they have a heading, its name comes first."""
    own = _texts(question.cells)
    if own and not _HEADING.match(own[0].shown):
        own[0] = replace(own[0], shown=f"**{question.name}**\n\n{own[0].shown}")
    return own


def _texts(cells: list[Cell]) -> list[Cell]:
    """Those that show some Markdown."""
    return [cell for cell in cells if cell.kind == "markdown" and cell.shown.strip()]


def _with_images(cell: Cell, folder: Path, files: dict[str, str | bytes]) -> str:
    """A cell's Markdown, whose images are added to the files. A statement shows no HTML."""

    def moved(image: re.Match[str]) -> str:
        address = unquote(image[2])
        suffix = Path(address).suffix.lower()
        attached = (cell.stored.attachments or {}).get(address.removeprefix("attachment:"), {})
        if kinds := [(end, kind) for end, kind in IMAGE_TYPES.items() if kind in attached]:
            suffix, kind = kinds[0]
            text = "".join(attached[kind]).strip()
            content = text.encode() if text.startswith("<") else base64.b64decode(text)
        elif suffix in IMAGE_TYPES and (folder / address).is_file():
            content = (folder / address).read_bytes()
        else:
            return image[0]
        name = f"image_{len(files) + 1}{suffix}"
        files[name] = content
        return image[1] + name

    return _IMAGE.sub(moved, _HTML_IMAGE.sub(r"![](\1)", _COMMENT.sub("", cell.shown))).strip()


def starter(cells: list[Cell]) -> str:
    """Their code without magics. Of a test only the imports stay, since examples replace it."""
    parts = []
    for cell in (each for each in cells if each.kind == "code"):
        code = read_code(cell.shown, cell.number)
        pieces = dict.fromkeys(each.piece for each in code if each.module or not cell.is_test)
        comments = re.match(r"(?:\s*#.*\n?)*", "" if cell.is_test else cell.shown)
        texts = [_MAGIC_LINE.sub("", piece.text) for piece in pieces if not piece.written]
        parts.append("\n".join([comments[0].rstrip() if comments else "", *texts]).strip())
    return "\n\n\n".join(filter(None, parts)) + "\n"
