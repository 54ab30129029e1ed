"""Reads the marks of nbgrader, which are in the cells' metadata."""

import re

import msgspec

from grader.authoring.importing.notebooks.questions import (
    Cell,
    Malformed,
    Notebook,
    Question,
    Test,
    without_regions,
)

_STUB = "# YOUR CODE HERE\nraise NotImplementedError()"


class _Marks(msgspec.Struct):
    grade_id: str = ""
    points: float | None = None
    grade: bool = False
    solution: bool = False
    task: bool = False


def is_used(cells: list[Cell]) -> bool:
    """Whether the notebook was written for this tool."""
    return any(_marks(cell).grade or _marks(cell).task for cell in cells)


def read(cells: list[Cell]) -> Notebook:
    """The tool has no questions. Here one is some answers, and the tests that follow them."""
    questions, by_hand, last_by_hand = [Question()], [], None
    for cell in cells:
        marks, question = _marks(cell), questions[-1]
        is_unnamed = re.fullmatch(r"(cell-\w+)?", marks.grade_id)  # as the editor leaves it
        name = f"cell {cell.number}" if is_unnamed else marks.grade_id
        test = Test(name, cell, marks.points or 0)
        is_by_hand = marks.task or (marks.grade and (marks.solution or cell.kind != "code"))
        cell.is_test = cell.stays = marks.grade and not is_by_hand
        _strip(cell, marks.solution)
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
        raise Malformed(cell, f"its metadata is faulty: {error}") from None


def _strip(cell: Cell, is_solution: bool) -> None:
    """An answer that has no marked region is all solution."""
    stub = _STUB if cell.kind == "code" else ""
    visible = without_regions(cell, without_regions(cell, cell.text, "HIDDEN TESTS"), "MARK SCHEME")
    cell.shown = without_regions(cell, visible, "SOLUTION", stub)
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
