"""A notebook, or a homework's file, as the list of its top-level statements."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from grader.submission import cells
from grader.submission.own_tests import as_imported
from grader.submission.statements import Statement, statements

_BINDS = re.compile(r"^(?:(?:async +)?def +(\w+)|class +(\w+)|(\w+) *(?::[^=\n]+)?=(?!=))", re.M)


@dataclass(eq=False, slots=True)
class Entry:
    """A statement, a piece that Python cannot read, or a cell that writes a module."""

    statement: Statement
    piece: cells.Piece
    error: Exception | None = None
    module: Sequence[Statement] = ()  # the statements that it writes

    @property
    def line(self) -> int:
        """The line of the script on which it begins."""
        return getattr(self.statement.node, "lineno", self.piece.line)

    @property
    def code(self) -> Sequence[Statement]:
        """The statements that it holds."""
        return [] if self.error else self.module if self.piece.written else [self.statement]


def read_book(script: str, as_main: bool) -> list[Entry]:
    """Unless the script runs `as_main`, what stands under a main guard is left out."""
    return [entry for piece in cells.pieces(script) for entry in _read(piece, as_main)]


def _read(piece: cells.Piece, as_main: bool) -> Iterator[Entry]:
    try:
        body = cells.parse(piece)
        found = statements(body if as_main or piece.written else as_imported(body))
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        binds = {"".join(groups) for groups in _BINDS.findall(piece.text)}
        reads = set(re.findall(r"\w+", piece.text))
        yield Entry(Statement(ast.Pass(), binds=binds, reads=reads), piece, error)
        return
    if piece.written:
        (whole,) = statements([ast.If(ast.Constant(True), body, [])])
        whole.binds.add(piece.written.module)
        yield Entry(whole, piece, module=found)
    else:
        yield from (Entry(each, piece) for each in found)
