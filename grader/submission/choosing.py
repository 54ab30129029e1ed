"""Finds the student's work in a hand-in, by reading it. It runs no code, and does not guess.

Tests, starters and copies aside, the rivals for a name are the files that define it. One wins if
its definition reaches all the others, or if a plainly named file only imports it from there.
"""

import ast
import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from enum import IntEnum
from functools import cache, cached_property, lru_cache
from typing import Any

from grader.model.environment import Environment
from grader.submission.layout import SourceFile, files_of, runs_as_main
from grader.submission.linking import Linked, ModuleTree, folder_of, run_by
from grader.submission.notebook import CellPiece, CellStatement, pieces, read_notebook, read_piece
from grader.submission.statements import (
    DEFINITIONS,
    STAR,
    NameGraph,
    Statement,
    at_any_depth,
    bound_by,
    dependencies,
    is_begun,
    is_idle,
    read_by,
    statements,
)

_TEST_FILE = re.compile(r"(?:^|/)(?:tests?/|(?:conftest|tests?|test_[^/]*|[^/]*_tests?)\.\w+$)")
_MAY_BE_FUNCTION = (ast.Lambda, ast.Name, ast.Attribute, ast.Call, ast.Subscript, ast.IfExp)

_Code = list[CellStatement]
_ASSIGNMENTS = (ast.Assign, ast.AnnAssign, ast.AugAssign)


class Ambiguous(Exception):
    """Several files could be the one. The text is the name that they define, if any is required."""

    def __init__(self, name: str, lines: list[int]) -> None:
        super().__init__(name)
        self.lines = lines  # one in each of the files


class _Binding(IntEnum):
    """How a file comes by a name. Only the files with the greatest one are rivals."""

    NONE = 0
    IMPORTED = 1
    VARIABLE = 2  # such as for an answer in a demonstration
    STUB = 3  # as in a starter
    UNKNOWN = 4  # the file is a damaged notebook
    OWN = 5


def is_named_after(exercise: str, name: str) -> bool:
    """Whether a file's name has the exercise's id as a word of its own."""
    word = rf"(?<![^\W_]){re.escape(exercise)}(?![^\W_])"
    return bool(exercise and re.search(word, name, re.IGNORECASE))


class _Candidate:
    def __init__(self, file: SourceFile, environment: Environment) -> None:
        self.file, self._environment = file, environment
        self.stem = file.path.rpartition("/")[2].rpartition(".")[0]
        self.is_test = bool(_TEST_FILE.search(file.path))
        self.is_notebook = file.path.lower().endswith(".ipynb")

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

    @cached_property
    def body(self) -> list[Any]:
        """All its statements."""
        return [each.node for each in self.statements("")]

    @cached_property
    def code(self) -> str:
        """The same for a copy, and for a notebook and the script that was exported from it."""
        try:
            return "\n".join(
                each.piece.text if each.error else ast.dump(each.node)
                for each in self.statements("")
                if each.error or not is_idle(each.node)
            )
        except RecursionError:
            return self.file.text

    def overwrites(self, path: str) -> bool:
        """Whether it is a notebook that writes this file anew."""
        written = (each.written for each in self._pieces if each.written)
        paths = (f"{folder_of(self.file.path)}{e.module}.py" for e in written if not e.appends)
        return path in paths

    def binding(self, name: str) -> _Binding:
        """What a notebook imports from a module that it writes is its own."""
        if self.is_notebook and not self.file.is_readable:
            return _Binding.UNKNOWN if name in self.file.text else _Binding.NONE
        found, is_function = _Binding.NONE, name in self._environment.functions
        written: dict[str | None, _Binding] = {}
        for each in self.statements(name, "import *", "run") if name in self.file.text else ():
            if each.module and each.binds & {name, STAR} and each.module in written:
                found = written[each.module]
            elif run_by(each.node) in written:
                found = written[run_by(each.node)]
            elif name in each.binds:
                kind = _binding(each, name, is_function)
                if each.piece.written:
                    written[each.piece.written.module], kind = kind, _Binding.IMPORTED
                found = kind if each.module else max(found, kind)
        return found

    @property
    def does_something(self) -> bool:
        """Whether running it is more than defining things."""
        return not self.file.is_readable or any(
            each.error or (each.acts and each.reads_at_once) for each in self.statements("(")
        )


def _binding(statement: CellStatement, name: str, is_function: bool) -> _Binding:
    if statement.error:
        return _Binding.OWN
    found, pending = [], [statement.node]
    while pending:
        match node := pending.pop():
            case _ if isinstance(node, DEFINITIONS):
                if node.name == name:
                    found.append(_Binding.OWN if is_begun(node) else _Binding.STUB)
            case ast.ImportFrom(names=names):
                taken = (each.name for each in names if (each.asname or each.name) == name)
                found += [_Binding.IMPORTED if each == name else _Binding.OWN for each in taken]
            case ast.Assign() | ast.AnnAssign() if name in statements([node])[0].binds:
                found.append(_assigned(node.value, name, is_function))
            case _:
                for block in ("body", "orelse", "handlers", "finalbody", "cases"):
                    pending += getattr(node, block, ())
    return max(found, default=_Binding.VARIABLE)


def _assigned(value: ast.expr | None, name: str, is_function: bool) -> _Binding:
    match value:
        case None | ast.Constant(None):
            return _Binding.STUB
        case ast.Attribute(attr=member) if member == name:
            return _Binding.IMPORTED
        case _ if is_function and not isinstance(value, _MAY_BE_FUNCTION):
            return _Binding.VARIABLE
    called = (vars(each).get("attr") or vars(each).get("id") for each in _called(value))
    return _Binding.VARIABLE if name in called else _Binding.OWN


def _called(top: ast.AST) -> Iterator[ast.expr]:
    """What an expression calls at once."""
    pending = [top]
    while pending:
        if isinstance(node := pending.pop(), ast.Call):
            yield node.func
        if not isinstance(node, ast.Lambda):
            pending += ast.iter_child_nodes(node)


def graded_files(tree: ModuleTree, environment: Environment) -> dict[str, SourceFile]:
    """The file for each required name that any file has. A program's is under "".

    Raises `Ambiguous`.
    """
    if marked := [file for file in tree.files.values() if file.is_chosen]:
        return dict.fromkeys(environment.names or [""], marked[0])
    files = _Files(tree, environment)
    if not environment.names:
        return {"": files.program().file} if files.every else {}
    tried = environment.tried_names
    required = [name for name in environment.names if name not in tried]
    chosen = files.homes(required)
    if not chosen and (damaged := files.damaged(required)):
        chosen = dict.fromkeys(required, damaged)
    # A student's own steps see what the graded file sees.
    chosen |= {name: home for home in [*chosen.values()][:1] for name in tried}
    return {name: each.file for name, each in chosen.items()}


class _Files:
    def __init__(self, tree: ModuleTree, environment: Environment) -> None:
        self._tree, self._exercise = tree, environment.exercise
        self._by_path = {path: _Candidate(file, environment) for path, file in tree.files.items()}
        self.every = [*self._by_path.values()]
        self._identity = cache(self._find_identity)

    def homes(self, names: list[str]) -> dict[str, _Candidate]:
        """A name with no definition of substance, as of an exception, stays with the others."""
        bindings = {name: {each: each.binding(name) for each in self.every} for name in names}
        homes: dict[str, _Candidate] = {}
        for name in sorted(names, key=lambda name: _Binding.OWN not in bindings[name].values()):
            kinds = bindings[name]
            ranks = {e: (k >= _Binding.UNKNOWN, not e.is_test, k) for e, k in kinds.items() if k}
            top = max(ranks.values(), default=None)
            if not (rivals := [each for each, rank in ranks.items() if rank == top]):
                continue
            if kinds[rivals[0]] == _Binding.OWN:
                importers = [each for each in kinds if kinds[each] == _Binding.IMPORTED]
                homes[name] = self._winner(rivals, importers, name)
            else:
                homes[name] = min(rivals, key=lambda each: each not in homes.values())
        return homes

    def _winner(
        self, rivals: list[_Candidate], importers: list[_Candidate], name: str
    ) -> _Candidate:
        rivals = self._not_overwritten(rivals)
        if len(rivals) == 1 or len(self._without_copies(rivals)) == 1:
            return min(rivals, key=lambda each: not each.is_notebook)
        named = [each for each in importers if each.stem in (name, "solution", self._exercise)]
        if len(named) == 1:
            return named[0]
        every = {*map(self._identity, rivals)}
        # Files that import each other are in a circle, and then neither wraps the other.
        outer = self._without_copies(
            each
            for each in rivals
            if {self._identity(e) for e in self._imported(each) if e in rivals} == every
        )
        if (
            len(outer) == 1
            and {*map(self._identity, self._wrapped(outer[0], rivals, name))} == every
        ):
            return outer[0]
        raise Ambiguous(name, [each.file.line for each in rivals])

    def _wrapped(self, outer: _Candidate, rivals: list[_Candidate], name: str) -> list[_Candidate]:
        """The rivals whose definition this one's reaches, with itself."""
        self._tree.main = outer.file.path
        linked = Linked(self._tree, {each.file.path: each.body for each in self._imported(outer)})
        graph = NameGraph((each.binds, _kept_by(each)) for each in statements(linked.body))
        start = linked.name(outer.file.path, name)
        reached = graph.reached_from([start])
        # A file that imports the name and defines it too has one linked name for both.
        own = statements(linked.bodies[outer.file.path])
        if not any(start in each.binds & each.reads for each in own):
            reached.remove(start)
        return [e for e in rivals if e is outer or linked.name(e.file.path, name) in reached]

    def program(self) -> _Candidate:
        """The one that imports all other programs, or else the one named after the exercise."""
        rivals = [each for each in self.every if not each.is_test] or self.every
        rivals = self._not_overwritten([each for each in rivals if each.does_something] or rivals)
        if len(rivals) == 1 or len(rivals := self._without_copies(rivals)) == 1:
            return rivals[0]
        named = [each for each in rivals if is_named_after(self._exercise, each.stem)]
        inner = {part for each in rivals for part in self._imported(each) if part is not each}
        outer = [each for each in rivals if each not in inner]
        # A file with such a name may as well be imported by its demonstration.
        doubted = inner.intersection(named or (each for each in rivals if each.stem == "main"))
        if not doubted and len(winners := named or outer) == 1:
            return winners[0]
        raise Ambiguous("", [each.file.line for each in (not doubted and outer) or rivals])

    def damaged(self, names: Sequence[str]) -> _Candidate | None:
        """A file in which the names may be, although they cannot be found."""
        for each in self.every:
            if not each.is_test and any(part.error for part in each.statements(*names)):
                return each
        return next((each for each in self.every if not each.file.is_readable), None)

    def _not_overwritten(self, rivals: list[_Candidate]) -> list[_Candidate]:
        writers = [each for each in rivals if each.is_notebook]
        return [e for e in rivals if not any(each.overwrites(e.file.path) for each in writers)]

    def _without_copies(self, files: Iterable[_Candidate]) -> list[_Candidate]:
        """A notebook stands for its exported script."""
        distinct: dict[Hashable, _Candidate] = {}
        for each in sorted(files, key=lambda each: not each.is_notebook):
            distinct.setdefault(self._identity(each), each)
        return sorted(distinct.values(), key=lambda each: each.file.line)

    def _find_identity(self, file: _Candidate) -> Hashable:
        """Two files are copies only if what they import is too."""
        others = frozenset((e.stem, e.code) for e in self._imported(file) if e is not file)
        return file.code, others

    def _imported(self, file: _Candidate) -> list[_Candidate]:
        """The file, and those that it imports at any remove."""
        found = self._imports.reached_from([file.file.path])
        return [self._by_path[path] for path in sorted(found)]

    @cached_property
    def _imports(self) -> NameGraph[str]:
        links = []
        for path, each in self._by_path.items():
            self._tree.main = path
            nodes = at_any_depth(statement.node for statement in each.statements("import", "run"))
            links.append(([path], set(self._tree.imported_by(nodes, path))))
        return NameGraph(links)


def _kept_by(statement: Statement) -> set[str]:
    """What the names that it binds may call later. An assignment keeps nothing that it calls."""
    if not isinstance(statement.node, ast.Assign | ast.AnnAssign):
        return statement.reads
    return statement.reads - {getattr(each, "id", "") for each in _called(statement.node)}


def is_starter(
    source: str, environment: Environment, starters: Iterable[str], others: tuple[str, ...] = ()
) -> bool:
    """Whether all that the required names reach is as in a starter, but for other tasks' names.

    Comments, docstrings and layout do not count. Nor do the statements that define nothing, such as
    a cell that tries the task out: if one changes what the task does, running the cases shows it.
    """
    tree = ModuleTree(several := files_of(source), environment)
    homes = graded_files(tree, environment).values() if several else [SourceFile("", source)]
    code: _Code = []
    for file in dict.fromkeys(homes):
        code += _relevant(file.text, runs_as_main(file.text, environment), environment, others)
    as_main, plain = runs_as_main(source, environment), _plain(code)
    return any(plain == _plain(_relevant(e, as_main, environment, others)) for e in starters)


@lru_cache(maxsize=256)
def read_by_starter(
    starter: str, required: tuple[str, ...], given: str, others: tuple[str, ...]
) -> frozenset[str]:
    """Names that every untouched copy of the task reads, such as `NotImplementedError`."""
    return frozenset(read_by(_relevant(starter, False, Environment(required, given=given), others)))


def _relevant(
    script: str, as_main: bool, environment: Environment, others: tuple[str, ...]
) -> _Code:
    """The definitions that the task's names reach, even those that later ones replace."""
    own = [each for each in read_notebook(script, as_main) if each.error or not is_idle(each.node)]
    if not environment.names:
        checking = bound_by(each for each in own if each.module == "grader")  # a notebook's end
        return [each for each in own if checking.isdisjoint(each.binds | each.reads)]
    own = [each for each in own if _defines(each) and not each.binds <= {*others}]
    # Cases may call the given code, and that the student's.
    roots = {*environment.names, *read_by(read_notebook(environment.given, False))}
    reached = dependencies(own).reached_from(roots)
    return [each for each in own if each.binds & reached]


def _defines(statement: CellStatement) -> bool:
    is_unread = statement.error or statement.piece.written
    return bool(is_unread or not statement.acts or isinstance(statement.node, _ASSIGNMENTS))


def _plain(code: _Code) -> tuple[set[str], list[str]]:
    """Imports and definitions may be moved, or repeated. The order of all else counts."""
    acting = (each for each in code if each.acts)
    return {*_dumps(each for each in code if not each.acts)}, _dumps(acting)


def _dumps(code: Iterable[CellStatement]) -> list[str]:
    return [e.piece.text.strip() if e.error or e.piece.written else _dump(e.node) for e in code]


def _dump(top: ast.AST) -> str:
    for node in ast.walk(top):
        if isinstance(body := getattr(node, "body", None), list):
            body[:] = [each for each in body if not is_idle(each)]
    return ast.dump(top)
