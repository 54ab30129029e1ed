"""Reads a source notebook into questions, by the marks of otter-grader or of nbgrader."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, TypeVar

import msgspec
import yaml

from grader.errors import UsageError
from grader.submission.notebook import CellStatement, read_notebook


@dataclass(eq=False)
class Cell:
    """Cells are counted from 1, as they are in a report."""

    number: int
    kind: str  # `code`, `markdown` or `raw`
    text: str  # as the teacher runs it
    shown: str  # as a student gets it
    stored: "StoredCell"
    is_answer: bool = False
    is_test: bool = False
    stays: bool = False  # it is a test that students' notebooks have too

    @cached_property
    def statements(self) -> list[CellStatement]:
        """Its code, without magics."""
        return read_code(self.text, self.number) if self.kind == "code" else []


@dataclass(eq=False)
class TestCell:
    """A cell that passes or fails as a whole."""

    name: str
    cell: Cell
    points: float = 0
    hint: str = ""
    # A script only has to run, a doctest must show its stored output, and a function's parameters
    # are the notebook's names.
    style: Literal["script", "doctest", "function"] = "script"


@dataclass
class Question:
    """Some cells in a row. Those between questions make one that has no name."""

    name: str = ""
    cells: list[Cell] = field(default_factory=list)
    tests: list[TestCell] = field(default_factory=list)
    is_all_or_nothing: bool = False


@dataclass
class Notebook:
    """All that is known of a homework before any of its code has run."""

    questions: list[Question]
    by_hand: list[TestCell]  # what a person grades
    has_seeds: bool = False  # that only the tool's own grading sets


class _Malformed(Exception):
    """The marks in a cell make no sense. The arguments are the cell and the cause."""


class _Output(msgspec.Struct):
    text: str | list[str] = ""
    data: dict[str, Any] = {}


class StoredCell(msgspec.Struct):
    """A cell as the file has it."""

    cell_type: str
    source: str | list[str] = ""
    metadata: dict[str, Any] = {}
    outputs: list[_Output] = []
    attachments: dict[str, dict[str, str | list[str]]] | None = None

    @property
    def printed(self) -> str:
        """What it printed when it was last run."""
        return "".join(_text(each.text) for each in self.outputs)

    @property
    def value(self) -> str:
        """And how it showed its last expression."""
        return "".join(_text(each.data.get("text/plain", "")) for each in self.outputs)


class _Kernel(msgspec.Struct):
    language: str = "python"


class _Metadata(msgspec.Struct):
    kernelspec: _Kernel = msgspec.field(default_factory=_Kernel)


class _File(msgspec.Struct):
    cells: list[StoredCell]
    metadata: _Metadata = msgspec.field(default_factory=_Metadata)


def read_marks(path: Path) -> Notebook:
    """By the tool that the notebook was written for."""
    cells = _cells(path)
    try:
        if any(cell.kind == "raw" and _BOUNDARY.match(cell.text) for cell in _unfenced(cells)):
            return _read_otter(cells, path.parent)
        if any(_marks(cell).grade or _marks(cell).task for cell in cells):
            return _read_nbgrader(cells)
    except _Malformed as error:
        cell, cause = error.args
        raise UsageError(f"{path}, cell {cell.number}: {cause}") from None
    raise UsageError(
        f"{path} has neither a raw `# BEGIN QUESTION` cell of otter-grader nor a graded cell of "
        "nbgrader. Give the notebook that has the solutions and the tests"
    )


def _cells(path: Path) -> list[Cell]:
    """Each is shown as it is, until a tool's marks say otherwise."""
    try:
        file = msgspec.json.decode(path.read_text("utf-8-sig"), type=_File)
    except (OSError, UnicodeError, msgspec.MsgspecError) as error:
        raise UsageError(f"{path} cannot be read as a notebook: {error}") from None
    if not (language := file.metadata.kernelspec.language).lower().startswith("python"):
        raise UsageError(f"{path} is in {language}, and only Python can be graded")
    return [
        Cell(number, each.cell_type, _text(each.source), _text(each.source), each)
        for number, each in enumerate(file.cells, 1)
    ]


def _text(stored: str | list[str]) -> str:
    return "".join(stored).replace("\r\n", "\n")


def read_code(text: str, number: int) -> list[CellStatement]:
    """A statement's `piece.cell` is the cell's number, and its `line` is counted on from that."""
    return read_notebook(f"# %% cell {number}\n{text}\n", as_main=True, line=number)


def _without_regions(cell: Cell, text: str, name: str, stub: str | None = None) -> str:
    """Puts the stub in place of the lines from each `BEGIN name` to its `END name`.

    With no stub they become blank, so that the other lines keep their numbers.
    """
    kept, is_inside = [], False
    for line in text.split("\n"):
        mark = re.search(rf"\b(BEGIN|END) {name}\b( NO PROMPT)?", line)
        if mark and is_inside == (mark[1] == "BEGIN"):
            raise _Malformed(cell, f"`{mark[0]}` is out of place")
        if not (mark or is_inside):
            kept.append(line)
        elif stub is None:
            kept.append("")
        elif mark and not is_inside and not mark[2]:
            kept += [line.removesuffix(line.lstrip()) + each for each in stub.splitlines()]
        is_inside ^= bool(mark)
    if is_inside:
        raise _Malformed(cell, f"`BEGIN {name}` has no `END {name}`")
    return "\n".join(kept)


# The marks of otter-grader are in raw cells and in comments.

_FENCED = re.compile(r"^ *```otter *\n(.*?)^ *``` *$", re.MULTILINE | re.DOTALL)
_BOUNDARY = re.compile(r"#\s+(begin|end)\s+(question|prompt|solution|tests)", re.IGNORECASE)
_CONFIG = re.compile(r"#\s+assignment\s+config", re.IGNORECASE)
_IGNORED = re.compile(r"## *ignore *##|# *ignore", re.IGNORECASE)
_HIDDEN = re.compile(r" *#.*\bhidden\b", re.IGNORECASE)
_TEST_CONFIG = re.compile(
    r"(?is)[^\n]*# *BEGIN *TEST *CONFIG(.*?)\n[^\n]*# *END *TEST *CONFIG[^\n]*"
)
_ONLY_THE_TEACHERS = re.compile(r"(?m)^.*# (?:SOLUTION NO PROMPT|BEGIN PROMPT|END PROMPT) *$\n?")
_SOLVED_LINE = re.compile(r"(?m)^([ \t]*)((?:[\w.]+(?:\[.*?\])*,? *)+=(?!=))?.*# ?SOLUTION.*")
_SEED_LINE = re.compile(r"(?m)^([ \t]*).*# SEED *$")
_T = TypeVar("_T")


class _Seed(msgspec.Struct):
    variable: str | None = None
    student_value: int | None = None


class _Settings(msgspec.Struct):
    config_file: str | None = None
    tests: dict[str, Any] = {}
    seed: _Seed | None = None


class _QuestionConfig(msgspec.Struct):
    name: str | int | float
    points: float | list[float] | dict[str, float] | None = None
    manual: bool = False
    all_or_nothing: bool = False


class _TestConfig(msgspec.Struct):
    points: float | None = None
    hidden: bool = False
    failure_message: str | None = None


def _read_otter(cells: list[Cell], folder: Path) -> Notebook:
    """`folder` is where a file of settings is looked for."""
    notebook = Notebook([Question()], [])
    settings = _Settings()
    blocks: list[tuple[str, Cell]] = []  # those that are open, and where each began
    for cell in _unfenced(cells):
        if _IGNORED.match(cell.text):
            continue
        if cell.kind != "raw":
            inside = blocks[-1][0] if blocks else ""
            cell.is_test = inside == "tests" and cell.kind == "code"
            if inside != "tests":
                notebook.has_seeds |= _strip_otter(
                    cell, inside == "solution", settings.seed or _Seed()
                )
            if inside != "tests" or cell.is_test:
                notebook.questions[-1].cells.append(cell)
        elif _CONFIG.match(cell.text):
            settings = _settings(cell, folder)
        elif boundary := _BOUNDARY.match(cell.text):
            block = boundary[2].lower()
            if boundary[1].lower() == "begin" and len(blocks) == (block != "question"):
                blocks.append((block, cell))
            elif boundary[1].lower() == "end" and blocks and blocks[-1][0] == block:
                _block, opening = blocks.pop()
                if block == "question":
                    _finish(notebook, opening, settings.tests.get("ok_format", True))
            else:
                raise _Malformed(cell, f"`{boundary[0]}` is out of place")
            if block == "question":
                notebook.questions.append(Question())
    if blocks:
        raise _Malformed(blocks[-1][1], f"no `# END {blocks[-1][0].upper()}` follows")
    return notebook


def _unfenced(cells: list[Cell]) -> Iterator[Cell]:
    """Where an editor has no raw cells, a fenced part of a text stands for one."""
    for cell in cells:
        parts = _FENCED.split(cell.text) if cell.kind == "markdown" else [cell.text]
        for index, text in enumerate(parts):
            yield replace(cell, kind="raw" if index % 2 else cell.kind, text=text, shown=text)


def _config(cell: Cell, text: str, kind: type[_T]) -> _T:
    try:
        return msgspec.convert(yaml.safe_load(text) or {}, kind)
    except (yaml.YAMLError, msgspec.ValidationError) as error:
        raise _Malformed(cell, f"its settings are faulty: {error}") from None


def _settings(cell: Cell, folder: Path) -> _Settings:
    """Of two equal keys, YAML takes the later, so the cell's own replace the file's."""
    name = _config(cell, cell.text, _Settings).config_file
    try:
        shared = (folder / name).read_text("utf-8-sig") if name else ""
    except (OSError, UnicodeError) as error:
        raise _Malformed(cell, f"`config_file` cannot be read: {error}") from None
    return _config(cell, f"{shared}\n{cell.text}", _Settings)


def _strip_otter(cell: Cell, is_solution: bool, seed: _Seed) -> bool:
    """Says whether the cell had a seed. The reference loses it, since students' cells lack it."""
    cell.text = re.sub(r"(?m)^.*# IGNORE *$", "", _without_regions(cell, cell.text, "IGNORE"))
    if cell.kind != "code":
        is_included = "otter_include" in cell.stored.metadata.get("tags", ())
        cell.shown = "" if is_solution and not is_included else cell.text
        return False
    cell.text, seeds = _SEED_LINE.subn(r"\1pass", cell.text)
    if seed.variable:
        assignment = rf"(?m)^( *{re.escape(seed.variable)} *=)(?!=).*"
        cell.text, count = re.subn(assignment, rf"\1 {seed.student_value}", cell.text)
        seeds += count
    shown = _ONLY_THE_TEACHERS.sub("", _without_regions(cell, cell.text, "SOLUTION", "..."))
    cell.shown = _SOLVED_LINE.sub(lambda m: f"{m[1]}{m[2]} ..." if m[2] else f"{m[1]}...", shown)
    cell.is_answer = is_solution or cell.shown != cell.text
    return seeds > 0


def _finish(notebook: Notebook, opening: Cell, is_doctest: bool) -> None:
    """Gives the last question its name, its tests and their points."""
    question, config = notebook.questions[-1], _config(opening, opening.text, _QuestionConfig)
    question.name, question.is_all_or_nothing = str(config.name), config.all_or_nothing
    cells = [cell for cell in question.cells if cell.is_test]
    configs = [_test_config(cell) for cell in cells]
    shares = _shares(opening, config.points, [each.points for each in configs])
    for number, (cell, own, points) in enumerate(zip(cells, configs, shares, strict=True), 1):
        # A hidden test's message may tell its input, and the tool holds it back too.
        hint = "" if own.hidden else own.failure_message or ""
        name = f"{'hidden ' * own.hidden}test {number}"
        test = TestCell(name, cell, points, hint, "doctest" if is_doctest else "function")
        question.tests.append(test)
    if config.manual:
        points = config.points if isinstance(config.points, float) else 0
        notebook.by_hand.append(TestCell(question.name, opening, points))


def _test_config(cell: Cell) -> _TestConfig:
    """Also takes it out of the cell."""
    config = _TestConfig(hidden=bool(_HIDDEN.match(cell.text)))
    if found := _TEST_CONFIG.match(cell.text):
        config = _config(cell, found[1], _TestConfig)
        cell.text = "\n" * found[0].count("\n") + cell.text[found.end() :]
    cell.shown = "" if config.hidden else cell.text
    return config


def _shares(
    opening: Cell, total: float | list[float] | dict[str, float] | None, own: list[float | None]
) -> list[float]:
    """Tests with no points of their own share what is left of the question's."""
    if isinstance(total, list):
        if len(total) != len(own):
            raise _Malformed(opening, f"`points` has {len(total)} items, for {len(own)} tests")
        return total
    taken = sum(filter(None, own))
    if isinstance(total, dict):
        total = total.get("each", 1) * len(own)
    elif total is None:
        total = taken or 1
    if round(taken - total, 9) > 0:
        raise _Malformed(opening, f"its tests have {taken:g} points, which is more than {total:g}")
    return [max(total - taken, 0) / own.count(None) if each is None else each for each in own]


# The marks of nbgrader are in the cells' metadata.

_STUB = "# YOUR CODE HERE\nraise NotImplementedError()"


class _Marks(msgspec.Struct):
    grade_id: str = ""
    points: float | None = None
    grade: bool = False
    solution: bool = False
    task: bool = False


def _read_nbgrader(cells: list[Cell]) -> Notebook:
    """The tool has no questions. Here one is some answers, and the tests that follow them."""
    questions, by_hand, last_by_hand = [Question()], [], None
    for cell in cells:
        marks, question = _marks(cell), questions[-1]
        is_unnamed = re.fullmatch(r"(cell-\w+)?", marks.grade_id)  # as the editor leaves it
        name = f"cell {cell.number}" if is_unnamed else marks.grade_id
        test = TestCell(name, cell, marks.points or 0)
        is_by_hand = marks.task or (marks.grade and (marks.solution or cell.kind != "code"))
        cell.is_test = cell.stays = marks.grade and not is_by_hand
        _strip_nbgrader(cell, marks.solution)
        # An answer may take several cells.
        is_open = question.name and not question.tests and question is not last_by_hand
        if (cell.is_answer or is_by_hand) and not is_open:
            title = f"question {len(questions)}" if is_unnamed else name
            questions.append(question := Question(title, _introduction(question, cell)))
        question.cells.append(cell)
        if is_by_hand:
            by_hand.append(test)
            last_by_hand = question
        elif cell.is_test:
            question.name = question.name or name
            question.tests.append(test)
    return Notebook(questions, by_hand)


def _marks(cell: Cell) -> _Marks:
    try:
        return msgspec.convert(cell.stored.metadata.get("nbgrader", {}), _Marks, strict=False)
    except msgspec.ValidationError as error:
        raise _Malformed(cell, f"its metadata is faulty: {error}") from None


def _strip_nbgrader(cell: Cell, is_solution: bool) -> None:
    """An answer that has no marked region is all solution."""
    stub = _STUB if cell.kind == "code" else ""
    visible = _without_regions(
        cell, _without_regions(cell, cell.text, "HIDDEN TESTS"), "MARK SCHEME"
    )
    cell.shown = _without_regions(cell, visible, "SOLUTION", stub)
    cell.is_answer = not cell.is_test and (is_solution or cell.shown != cell.text)
    if is_solution and cell.shown == visible:
        cell.shown = stub


def _introduction(previous: Question, answer: Cell) -> list[Cell]:
    """Takes the cells that lead up to an answer: those since the last test or the last heading."""
    start = len(previous.cells)
    cell = answer
    while start and not (cell.kind == "markdown" and "\n#" in "\n" + cell.shown):
        cell = previous.cells[start - 1]
        if cell.is_test or cell.is_answer:
            break
        start -= 1
    taken, previous.cells = previous.cells[start:], previous.cells[:start]
    return taken
