"""The part of a file that is searched for a repair: the definitions that the graded names reach."""

import ast
import difflib
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from grader.hints.edit import Code, code_lines
from grader.model.environment import Environment
from grader.submission.choosing import Ambiguous, graded_files
from grader.submission.layout import SourceFile, files_of
from grader.submission.linking import Linked, ModuleTree, imported_bodies
from grader.submission.notebook import pieces, read_piece
from grader.submission.statements import NameGraph, Statement, is_begun, statements

_LARGEST = 8000  # bytes; the edits of more code could not be tried in the time
_MOST_LINKED = 64 * 1024  # characters in several files, whose names take long to follow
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
        """Whether it is plain Python on its own, small enough, and has code to edit."""
        if len(self.text) > _LARGEST or len(self._numbers) > _MOST_LINES:
            return False
        try:
            return is_begun(Code(self.text).tree)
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
        # What was inserted is known by the line before it, which may be blank or a comment.
        code = [n for n in self._numbers if code_lines(self._lines[n - 1].encode())]
        number = self._numbers[min(line, len(self._numbers)) - 1]
        return max((each for each in code if each <= number), default=code[0])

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


def excerpts(source: str, tasks: Sequence[Environment]) -> Iterator[Excerpt]:
    """One for each task."""
    if files := files_of(source):
        # The markers stay, and tell the child which file each part of a patch belongs to.
        markers = [file.line - 1 for file in files]
        for task in tasks:
            yield Excerpt(source, sorted({*markers, *_lines_across(files, task)}))
        return
    whole = SourceFile("", source)
    definitions = _last_definitions(_code(whole)) if any(task.names for task in tasks) else {}
    for task in tasks:
        numbers = _graded_lines(definitions, task.names) if task.names else _program_lines(whole)
        yield Excerpt(source, numbers)


def _lines_across(files: Sequence[SourceFile], task: Environment) -> list[int]:
    tree = ModuleTree(files, task)
    if sum(len(file.text) for file in tree.files.values()) > _MOST_LINKED:
        return []
    try:
        homes = graded_files(tree, task)
        tree.main = next((file.path for file in homes.values()), "")
        graded: dict[str, list[Any]] = {
            file.path: [each.node for each in _code(file)] for file in set(homes.values())
        }
        bodies = imported_bodies(tree, graded) | graded
        if not task.names:
            return [line for path in bodies for line in _program_lines(tree.files[path])]
        linked = Linked(tree, bodies)
        every = statements(node for body in linked.bodies.values() for node in body)
    except (Ambiguous, RecursionError):
        return []
    names = [linked.name(file.path, name) for name, file in homes.items()]
    return _graded_lines(_last_definitions(every), names)


def _code(file: SourceFile) -> Iterator[Statement]:
    tops = (top for piece in pieces(file.text, file.line) for top in read_piece(piece, True))
    return (part for top in tops for part in top.code)


def _program_lines(file: SourceFile) -> list[int]:
    """Every line but a notebook's magics and shell lines, which are not run."""
    plain = {
        number: line.strip()
        for piece in pieces(file.text, file.line)
        for number, line in enumerate(piece.text.split("\n"), piece.line)
    }
    return [
        number
        for number, line in enumerate(file.text.split("\n"), file.line)
        if plain.get(number, "pass") != "pass" or line.strip() in ("", "pass")
    ]


def _last_definitions(every: Iterable[Statement]) -> dict[str, Statement]:
    """The last function, class or constant of each name."""
    last: dict[str, Statement] = {}
    for each in every:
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
