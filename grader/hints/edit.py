"""An edit, and the parsed text that edits are made on, for hints and for mutation testing."""

import ast
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from enum import Enum, auto
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

MOST_LINES = 4  # that a repair may change

_ATOMS = (ast.Name, ast.Constant, ast.Call, ast.Attribute, ast.Subscript, ast.List, ast.ListComp)
_BINDS_TIGHTLY = (ast.BinOp, ast.UnaryOp, ast.Attribute, ast.Starred, ast.Await)
_TESTS = (ast.BoolOp, ast.Compare)
_NOT_BEHAVIOUR = ("annotation", "returns", "decorator_list", "pattern", "type_params")
# Python's warnings would quote others' code. Unlike `catch_warnings`, a filter is safe in threads.
_FILENAME = "<edited>"
warnings.filterwarnings("ignore", module=_FILENAME)


class Kind(Enum):
    """What an edit is about. The likelier kinds of mistake come first."""

    NAME = auto()
    UNUSED_RESULT = auto()
    COMPARISON = auto()
    MISSING_RETURN = auto()
    EMPTY_INPUT = auto()
    ORDER = auto()
    INDENTATION = auto()
    CALL = auto()
    COPY = auto()
    OPERATOR = auto()
    CONSTANT = auto()
    OFF_BY_ONE = auto()
    CONDITION = auto()
    FIRST_VALUE = auto()
    ARGUMENTS = auto()
    VARIABLE = auto()
    CHANGED_INPUT = auto()
    LOOP = auto()
    RESULT = auto()
    VALUE = auto()
    STATEMENT = auto()
    MISSING = auto()


def kind_of_line(line: bytes) -> Kind:
    """What there is to look at in a line, whatever is wrong with it."""
    match re.split(rb"\W", line.strip(), maxsplit=1)[0]:
        case b"if" | b"elif":
            return Kind.CONDITION
        case b"for" | b"while":
            return Kind.LOOP
        case b"return":
            return Kind.RESULT
    return Kind.STATEMENT


def code_lines(text: bytes) -> list[str]:
    """Without their indentation and comments, and without those that are blank."""
    lines = (each.partition("#")[0].strip() for each in text.decode().split("\n"))
    return [each for each in lines if each]


class Edit(NamedTuple):
    """Replaces some bytes of a text. Python counts columns in bytes too."""

    start: int
    end: int
    text: str
    line: int  # the one to look at
    kind: Kind
    is_borrowed: bool = False  # from a right solution

    @property
    def growth(self) -> int:
        """By how many bytes it makes the text longer."""
        return len(self.text.encode()) - (self.end - self.start)

    def apply(self, source: bytes) -> bytes:
        """The edited text."""
        return b"".join((source[: self.start], self.text.encode(), source[self.end :]))


class Candidate(NamedTuple):
    """The code after some edits. Each edit's offsets are in the text that the last one left."""

    text: bytes
    edits: tuple[Edit, ...] = ()

    def then(self, edits: Iterable[Edit]) -> "Candidate":
        """The code after more edits."""
        text, done = self
        for edit in edits:
            text, done = edit.apply(text), (*done, edit)
        return Candidate(text, done)


class Code:
    """Python text with its tree. Edits change the text, so the rest stays as it was written."""

    def __init__(self, source: bytes) -> None:
        self.source = source
        self.tree = ast.parse(source.decode(), _FILENAME)
        self.lines = source.split(b"\n")
        self._starts = [0, *accumulate(len(line) + 1 for line in self.lines)]

    @cached_property
    def parent(self) -> dict[ast.AST, ast.AST]:
        """The node that holds each node."""
        return {each: node for node in ast.walk(self.tree) for each in ast.iter_child_nodes(node)}

    def span(self, node: Any) -> tuple[int, int]:
        """Where a node starts and ends."""
        start = self._starts[node.lineno - 1] + node.col_offset
        return start, self._starts[node.end_lineno - 1] + node.end_col_offset

    def line_span(self, first: int, last: int) -> tuple[int, int]:
        """Where some whole lines start and end, without the last line end."""
        return self._starts[first - 1], self._starts[last] - 1

    def text(self, node: ast.AST) -> str:
        """A node as it is written."""
        start, end = self.span(node)
        return self.source[start:end].decode()

    def operand(self, node: ast.AST) -> str:
        """The same, in brackets unless it is safe beside any operator."""
        return self.text(node) if isinstance(node, _ATOMS) else f"({self.text(node)})"

    def indent(self, node: Any) -> str:
        """The indentation of a statement's line."""
        return self.indent_of(node.lineno)

    def indent_of(self, number: int) -> str:
        """The indentation of a line."""
        line = self.lines[number - 1]
        return line[: len(line) - len(line.lstrip())].decode()

    def is_called(self, node: ast.AST) -> bool:
        """Whether the node is the function of a call."""
        return getattr(self.parent[node], "func", None) is node

    def replace(self, node: Any, text: str, kind: Kind) -> Edit:
        """Puts other text in a node's place, in brackets where its neighbours would tear it."""
        parent = self.parent[node]
        is_owner = isinstance(parent, ast.expr) and getattr(parent, "value", None) is node
        tight = isinstance(parent, _BINDS_TIGHTLY) or is_owner or self.is_called(node)
        loose = isinstance(parent, _TESTS) and isinstance(node, _TESTS)
        if (tight or loose) and (" " in text or text.startswith("-")):
            text = f"({text})"
        return Edit(*self.span(node), text, node.lineno, kind)


def behaviour(
    node: ast.AST, is_aside: Callable[[ast.AST], bool] = lambda _node: False
) -> Iterator[Any]:
    """The expressions and statements whose change could change what the code does."""
    if is_aside(node):
        return
    match node:
        case ast.Expr(ast.Constant()) | ast.Assert() | ast.Import() | ast.ImportFrom():
            return
        case ast.expr() | ast.stmt():
            yield node
    if isinstance(node, ast.JoinedStr):  # positions inside one are unreliable in Python 3.11
        return
    for field, value in ast.iter_fields(node):
        children = value if isinstance(value, list) else [value]
        for child in children if field not in _NOT_BEHAVIOUR else ():
            if isinstance(child, ast.AST):
                yield from behaviour(child, is_aside)
