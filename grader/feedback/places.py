"""Words for a place in a solution."""

from grader.report import line_name
from grader.submission.notebook import locate


def line_in(source: str, line: int) -> str:
    """The same for a line of the whole source."""
    cell, number = locate(source, line)
    return line_name(number, cell)
