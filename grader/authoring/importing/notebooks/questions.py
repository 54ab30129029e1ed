"""A source notebook's cells, and the questions that either tool's marks make of them."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import msgspec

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
class Test:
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
    tests: list[Test] = field(default_factory=list)
    is_all_or_nothing: bool = False


@dataclass
class Notebook:
    """All that is known of a homework before any of its code has run."""

    questions: list[Question]
    by_hand: list[Test]  # what a person grades
    has_seeds: bool = False  # that only the tool's own grading sets


class Malformed(Exception):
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


def read_cells(path: Path) -> list[Cell]:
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


def without_regions(cell: Cell, text: str, name: str, stub: str | None = None) -> str:
    """Puts the stub in place of the lines from each `BEGIN name` to its `END name`.

    With no stub they become blank, so that the other lines keep their numbers.
    """
    kept, is_inside = [], False
    for line in text.split("\n"):
        mark = re.search(rf"\b(BEGIN|END) {name}\b( NO PROMPT)?", line)
        if mark and is_inside == (mark[1] == "BEGIN"):
            raise Malformed(cell, f"`{mark[0]}` is out of place")
        if not (mark or is_inside):
            kept.append(line)
        elif stub is None:
            kept.append("")
        elif mark and not is_inside and not mark[2]:
            kept += [line.removesuffix(line.lstrip()) + each for each in stub.splitlines()]
        is_inside ^= bool(mark)
    if is_inside:
        raise Malformed(cell, f"`BEGIN {name}` has no `END {name}`")
    return "\n".join(kept)
