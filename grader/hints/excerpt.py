"""The part of a file that is searched for a repair: the definitions that the graded names reach."""

import ast
import difflib
from collections.abc import Collection, Iterator, Sequence

from grader.hints.edit import Code
from grader.submission.notebook import pieces, read_piece
from grader.submission.statements import NameGraph, Statement

_LARGEST = 8000  # bytes; the edits of more code could not be tried in the time
_MOST_LINES = 1000  # comparing two versions line by line is quadratic


class Excerpt:
    """Some of a file's lines, which can be edited and put back."""

    def __init__(self, source: str, numbers: list[int]) -> None:
        self.source = source
        self._lines = source.split("\n")
        self._numbers = numbers
        self.text = "\n".join(self._lines[number - 1] for number in self._numbers).encode()

    @property
    def is_searchable(self) -> bool:
        """Whether it is plain Python on its own, small enough, and more than a starter."""
        if len(self.text) > _LARGEST or len(self._numbers) > _MOST_LINES:
            return False
        try:
            return _is_begun(ast.parse(self.text.decode()))
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return False

    def plain_functions(self) -> set[str]:
        """The texts of the functions whose definition runs no code."""
        code = Code(self.text)
        functions = (each for each in code.tree.body if isinstance(each, ast.FunctionDef))
        return {code.text(f) for f in functions if not (f.decorator_list or f.args.defaults)}

    def line_in_file(self, line: int, text: bytes) -> int:
        """The file's number for a line of the excerpt, or of an edited `text` of it."""
        for _tag, start, end, first, last in self._changes(text):
            if first < line <= last:
                line = min(start + line - first, max(end, 1))
                break
        return self._numbers[min(line, len(self._numbers)) - 1]

    def put_back(self, text: bytes) -> str:
        """The whole file, with an edited text in the excerpt's place."""
        new, lines = text.decode().split("\n"), [[line] for line in self._lines]
        for tag, start, end, first, last in self._changes(text):
            if tag == "insert" and start and new[first][:1] in (" ", "\t"):
                lines[self._numbers[start - 1] - 1] += new[first:last]
            elif tag != "equal":
                at = self._numbers[min(start, len(self._numbers) - 1)] - 1
                kept = lines[at] if tag == "insert" else []
                for number in self._numbers[start:end]:
                    lines[number - 1] = []
                lines[at] = (
                    kept + new[first:last]
                    if start == len(self._numbers)
                    else new[first:last] + kept
                )
        return "\n".join(line for group in lines for line in group)

    def _changes(self, text: bytes) -> list[tuple[str, int, int, int, int]]:
        matcher = difflib.SequenceMatcher(None, self.text.split(b"\n"), text.split(b"\n"))
        return [*matcher.get_opcodes()]


def excerpts(source: str, tasks: Sequence[Collection[str]]) -> Iterator[Excerpt]:
    """One for each task, by the names that it requires. A program has none."""
    definitions = _last_definitions(source) if any(tasks) else {}
    for names in tasks:
        numbers = _graded_lines(definitions, names) if names else _program_lines(source)
        yield Excerpt(source, numbers)


def _is_begun(node: ast.AST) -> bool:
    match node:
        case ast.Module(body) | ast.FunctionDef(body=body) | ast.ClassDef(body=body):
            return any(map(_is_begun, body))
        case ast.Pass() | ast.Expr(ast.Constant()) | ast.Raise() | ast.Import() | ast.ImportFrom():
            return False
        case ast.Return(None | ast.Constant(None)):
            return False
    return True


def _program_lines(source: str) -> list[int]:
    """Every line but a notebook's magics and shell lines, which are not run."""
    plain = {
        number: line.strip()
        for piece in pieces(source)
        for number, line in enumerate(piece.text.split("\n"), piece.line)
    }
    return [
        number
        for number, line in enumerate(source.split("\n"), 1)
        if plain.get(number, "pass") != "pass" or line.strip() in ("", "pass")
    ]


def _last_definitions(source: str) -> dict[str, Statement]:
    """The last function, class or constant of each name."""
    last: dict[str, Statement] = {}
    tops = (top for piece in pieces(source) for top in read_piece(piece, as_main=True))
    for each in (part for top in tops for part in top.code):
        is_constant = isinstance(each.node, ast.Assign) and not each.reads
        if is_constant or each.is_definition or each.has_function:
            last |= dict.fromkeys(each.binds, each)
    return last


def _graded_lines(definitions: dict[str, Statement], names: Collection[str]) -> list[int]:
    graph = NameGraph(
        ([name for name in each.binds if definitions[name] is each], each.reads)
        for each in set(definitions.values())
    )
    numbers: set[int] = set()
    for each in {definitions[name] for name in graph.reached_from(names) & definitions.keys()}:
        node = vars(each.node)
        if isinstance(node.get("value"), ast.List | ast.Dict):
            continue  # other statements may fill it, and a patch would empty it again
        first = min([node["lineno"], *(d.lineno for d in node.get("decorator_list", ()))])
        numbers.update(range(first, node["end_lineno"] + 1))
    return sorted(numbers)
