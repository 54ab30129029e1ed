"""Which of several files is graded. It reads them, and runs none."""

import re
from collections.abc import Collection, Iterator, Sequence
from enum import IntEnum
from functools import cached_property

from grader.model.environment import Environment
from grader.submission.cells import runs_as_main
from grader.submission.module_tree import ModuleTree
from grader.submission.notebook import CellPiece, CellStatement, pieces, read_piece
from grader.submission.several_files import SourceFile
from grader.submission.statements import DEFINITIONS, NameGraph, at_any_depth, is_begun

_TEST_FILE = re.compile(r"(?:^|/)(?:tests?/|(?:conftest|tests?|test_[^/]*|[^/]*_tests?)\.\w+$)")
_PROGRAMS = ("main", "__main__", "solution")


class Ambiguous(Exception):
    """Several files could be the one. The text is the name that they define, if any is required."""

    def __init__(self, name: str, lines: list[int]) -> None:
        super().__init__(name)
        self.lines = lines  # one in each of the files


class _Binding(IntEnum):
    """How a file comes by a name. The greater one is more surely the solution."""

    IMPORTED = 1
    STUB = 2  # as in a starter
    ASSIGNED = 3
    DEFINED = 4


class _Candidate:
    def __init__(self, file: SourceFile, environment: Environment) -> None:
        self.file, self._environment = file, environment
        self.stem = file.path.rpartition("/")[2].rpartition(".")[0]
        self.is_test = bool(_TEST_FILE.search(file.path))
        self._bindings: dict[str, tuple[int, int]] = {}

    @cached_property
    def _pieces(self) -> list[CellPiece]:
        """It is read as a notebook is, so that a syntax error hides nothing else."""
        return [*pieces(self.file.text, self.file.line)]

    def statements(self, *words: str) -> Iterator[CellStatement]:
        """Those that may have one of the words, so that most of a long file is not parsed."""
        as_main = runs_as_main(self.file.text, self._environment)
        for piece in self._pieces if any(word in self.file.text for word in words) else ():
            if any(word in piece.text for word in words):
                yield from read_piece(piece, as_main)

    def binding(self, name: str) -> tuple[int, int]:
        """A `_Binding` and its line, or zeros."""
        if name not in self._bindings:
            self._bindings[name] = self._find_binding(name)
        return self._bindings[name]

    def _find_binding(self, name: str) -> tuple[int, int]:
        found = (0, 0)
        for each in self.statements(name):
            if name in each.binds:
                kind = _binding(each, name)
                found = (kind, each.line) if each.module else max(found, (kind, each.line))
        return found

    @property
    def does_something(self) -> bool:
        """Whether running it is more than defining things."""
        return any(
            each.error or (each.acts and each.reads_at_once) for each in self.statements("(")
        )


def _binding(statement: CellStatement, name: str) -> _Binding:
    node = statement.node
    if statement.piece.written:
        return _Binding.IMPORTED
    if statement.module:
        is_renamed = vars(node)["names"][0].name != name
        return _Binding.ASSIGNED if is_renamed else _Binding.IMPORTED
    if statement.error:
        is_defined = re.search(rf"\b(?:def|class) +{name}\b", statement.piece.text)
        return _Binding.DEFINED if is_defined else _Binding.ASSIGNED
    named = [e for e in at_any_depth([node]) if isinstance(e, DEFINITIONS) and e.name == name]
    if not named:
        return _Binding.ASSIGNED
    return _Binding.DEFINED if any(map(is_begun, named)) else _Binding.STUB


def graded_files(tree: ModuleTree, environment: Environment) -> dict[str, SourceFile]:
    """The file for each required name that any file has. A program's is under "".

    Raises `Ambiguous`.
    """
    every = [_Candidate(file, environment) for file in tree.files.values()]
    if not environment.names:
        return {"": _program(every, tree).file} if every else {}
    tried = environment.tried_names
    required = [name for name in environment.names if name not in tried]
    chosen = _homes(every, required, tree)
    if not chosen and (damaged := _damaged(every, required)):
        chosen = dict.fromkeys(required, damaged)
    # A student's own steps see what the graded file sees.
    chosen |= {name: home for home in [*chosen.values()][:1] for name in tried}
    return {name: each.file for name, each in chosen.items()}


def _homes(every: list[_Candidate], names: list[str], tree: ModuleTree) -> dict[str, _Candidate]:
    best = {name: found for name in names if (found := _surest(every, name))}
    chosen: dict[str, _Candidate] = {}
    # A name that only one file has may settle where the others come from.
    for name in sorted(best, key=lambda name: len(best[name])):
        if name not in chosen:
            chosen[name] = home = _among(best[name], name, every, tree)
            for other, rivals in best.items():
                if home in rivals or home.binding(other)[0] not in (0, _Binding.STUB):
                    chosen.setdefault(other, home)
    return chosen


def _surest(every: list[_Candidate], name: str) -> list[_Candidate]:
    """The files that most surely define the name. A file of tests comes after the others."""
    ranks = {}
    for each in every:
        if kind := each.binding(name)[0]:
            if kind == _Binding.ASSIGNED and each.stem in (name, "solution"):
                kind = _Binding.DEFINED
            ranks[each] = kind > _Binding.STUB, not each.is_test, kind
    top = max(ranks.values(), default=None)
    return [each for each, rank in ranks.items() if rank == top]


def _among(
    tied: list[_Candidate], name: str, every: list[_Candidate], tree: ModuleTree
) -> _Candidate:
    """The one that imports the others, or the one that is named for it, unless these disagree."""
    if len(tied) == 1:
        return tied[0]
    outermost = _not_imported(tied, every, tree)
    named = [
        each
        for each in every
        if each.stem in (name, "solution")
        and (each in tied or each.binding(name)[0] == _Binding.IMPORTED)
    ]
    if len(outermost) == 1 and (outermost[0] in named or not set(named) & set(tied)):
        return outermost[0]
    if len(named) == 1 and (named[0] in outermost or named[0] not in tied):
        return named[0]
    raise Ambiguous(name, [each.binding(name)[1] for each in tied])


def _program(every: list[_Candidate], tree: ModuleTree) -> _Candidate:
    """`main.py`, or else the file that no other imports."""
    tied = [each for each in every if not each.is_test] or every
    tied = [each for each in tied if each.does_something or not each.file.is_readable] or tied
    for stem in _PROGRAMS:
        if len(named := [each for each in tied if each.stem == stem]) == 1:
            return named[0]
    if len(outermost := _not_imported(tied, every, tree)) == 1:
        return outermost[0]
    raise Ambiguous("", [each.file.line for each in outermost or tied])


def _not_imported(
    tied: list[_Candidate], every: list[_Candidate], tree: ModuleTree
) -> list[_Candidate]:
    """Those that none of the others imports, at any remove."""
    links = []
    for each in every:
        tree.main = path = each.file.path
        nodes = at_any_depth(statement.node for statement in each.statements("import", "run"))
        links.append(([path], set(tree.imported_by(nodes, path))))
    graph, imported = NameGraph(links), set()
    for each in tied:
        imported |= graph.reached_from([each.file.path]) - {each.file.path}
    return [each for each in tied if each.file.path not in imported]


def _damaged(every: Sequence[_Candidate], names: Collection[str]) -> _Candidate | None:
    """A file in which the names may be, although they cannot be found."""
    for each in every:
        if not each.is_test and any(part.error for part in each.statements(*names)):
            return each
    return next((each for each in every if not each.file.is_readable), None)
