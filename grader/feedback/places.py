"""Words for a place in a solution."""

from grader.i18n import _
from grader.submission.notebook import locate


def line_name(line: int, cell: int | None = None) -> str:
    """What follows the word "line": the number, and in a notebook the cell."""
    return _("{line} of cell {cell}").format(line=line, cell=cell) if cell else str(line)


def line_in(source: str, line: int) -> str:
    """The same for a line of the whole source."""
    cell, number = locate(source, line)
    return line_name(number, cell)
