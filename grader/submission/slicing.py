"""Which of a notebook's statements an exercise has to run, and which it visibly depends on.

`connected` decides what runs. It goes by names alone, and knows nothing of what any function
or method does. `Needs` may miss a statement that acts through a module, as `random.seed` does, so
it serves where a miss changes no answer, such as in choosing the failed cells to tell of.
"""

import ast
import builtins
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise, takewhile

from grader.submission import cells
from grader.submission.own_tests import as_imported
from grader.submission.statements import (
    DEFINITIONS,
    NameGraph,
    Statement,
    dependencies,
    statements,
)

# MERGED: A notebook, or a homework's file, as the list of its top-level statements.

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


_SEE_EVERY_NAME = frozenset({"globals", "locals", "vars"})
_WRITING = frozenset({"pprint", "print", "sys", cells.RUN_FILE})  # these lead to the output
_STREAMS = _WRITING | {"exit", "input", "open", "quit"}
_STAR = "*"


def connected(book: Sequence[Entry], graded: Collection[str], given: set[str]) -> set[Entry]:
    """The statements that share a name with the graded code or with an import, at any remove.

    Any of them may change what the graded code sees, and so may what stands above one in its cell,
    since a failure ends the cell. With no graded names, the standard streams take their place.
    """
    statements = [each.statement for each in book]
    if any(_STAR in each.binds or each.reads & _SEE_EVERY_NAME for each in statements):
        return set(book)
    roots = {*(graded or _STREAMS), *given, cells.RUN_FILE, cells.RESET}
    shared = roots.union(*(each.binds for each in statements))
    links: list[tuple[list[Hashable], list[Hashable]]] = []
    for each in book:
        group = [each, *each.statement.binds, *(each.statement.reads & shared)]
        links.append((group, group))
    links += [([b], [a]) for a, b in pairwise(book) if a.piece.cell == b.piece.cell]
    importing = (each for each in book if each.piece.written or each.statement.imports)
    found = NameGraph(links).reached_from([*roots, *importing])
    return {each for each in book if each in found}


def last_uses(book: Sequence[Entry], kept: set[str]) -> dict[int, list[str]]:
    """For each cell, the variables that no later text and no function mentions, even in a string.

    A demonstration's images would otherwise hold the memory that the graded calls need.
    """
    if any(each.statement.reads & _SEE_EVERY_NAME for each in book):
        return {}
    variables, last, kept = set[str](), dict[str, int](), set(kept)
    for piece, group in groupby(book, lambda entry: entry.piece):
        statements = [each.statement for each in group]
        words = set(re.findall(r"\w+", piece.text)).union(*(s.reads | s.binds for s in statements))
        if piece.written or any(_may_read_later(each, "for" in words) for each in statements):
            kept |= words
        variables.update(*(each.binds for each in statements if not each.module))
        last |= dict.fromkeys(words, piece.cell)
    uses = defaultdict(list)
    for name in variables - kept:
        uses[last[name]].append(name)
    return uses


def _may_read_later(statement: Statement, has_for: bool) -> bool:
    if statement.has_function or isinstance(statement.node, DEFINITIONS):
        return True
    return has_for and any(type(each) is ast.GeneratorExp for each in ast.walk(statement.node))


def after_the_output(book: Sequence[Entry]) -> set[Entry]:
    """A program's statements that follow the last one that can print."""
    writing = _leading_to(_WRITING, book, dependencies(each.statement for each in book))
    trailing = set(takewhile(lambda each: writing.isdisjoint(each.statement.reads), book[::-1]))
    return trailing if len(trailing) < len(book) else set()


def _leading_to(streams: frozenset[str], book: Sequence[Entry], reads: NameGraph[str]) -> set[str]:
    imported = (each.statement.binds for each in book if each.statement.module in streams)
    return reads.leading_to(streams.union(*imported))


class Needs:
    """What the graded names visibly depend on. For a program, that is what reads or prints."""

    def __init__(self, book: Sequence[Entry], graded: Collection[str]) -> None:
        self._book, self._graded = book, frozenset(graded)
        self._binders = self._index(each.statement.binds for each in book)
        self._changers = self._index(each.statement.changes for each in book)
        self._readers = self._index(each.statement.reads for each in book)
        self._chosen: set[int] = set()
        self._seen: set[tuple[str, int]] = set()
        self._used: set[str] = set()
        self._written = {each.piece.written.module for each in book if each.piece.written}
        self._choose(self._roots(), [(name, len(book)) for name in graded])
        self.making = self._entries()  # they bind, or plainly change, a name that is used
        self.read_by_calls = self._graded.union(
            *(each.statement.reads for each in self.making if each.statement.has_function)
        )
        self.sole = self._sole_definitions()
        self._choose(self._touching(), [])
        self.all = self._entries()  # with those that can reach the data behind such a name

    @staticmethod
    def _index(names: Iterable[set[str]]) -> dict[str, list[int]]:
        places = defaultdict(list)
        for index, each in enumerate(names):
            for name in each:
                places[name].append(index)
        return places

    def _entries(self) -> set[Entry]:
        return {self._book[index] for index in self._chosen}

    def _roots(self) -> list[int]:
        """A module that the notebook writes binds its names elsewhere, where it is run."""
        names = {cells.RUN_FILE}
        if not self._graded:
            definitions = (e.statement for e in self._book if e.statement.has_function)
            names = _leading_to(_STREAMS, self._book, dependencies(definitions))
        acting = {index for name in names for index in self._readers[name]}
        return [i for i in acting if not isinstance(self._book[i].statement.node, DEFINITIONS)]

    def _choose(self, indexes: list[int], wanted: list[tuple[str, int]]) -> None:
        """Adds statements, and what binds each wanted name before its place, with their sources."""
        while indexes or wanted:
            if wanted:
                indexes += self._sources(*wanted.pop())
            elif (index := indexes.pop()) not in self._chosen:
                self._chosen.add(index)
                statement = self._book[index].statement
                wanted += [(name, index) for name in statement.reads_at_once]
                late = statement.reads if statement.has_function else ()
                wanted += [(name, len(self._book)) for name in late]
                if statement.module in self._written:
                    wanted.append((statement.module, index))

    def _sources(self, name: str, place: int) -> list[int]:
        found, binders = [], self._binders[name]
        if name not in self._used:
            self._used.add(name)
            if not binders and name not in vars(builtins) and _STAR not in self._used:
                self._used.add(_STAR)
                found += self._binders[_STAR]
            if not all(self._book[index].statement.module for index in binders):
                found += [i for i in self._changers[name] if not self._only_defines(i)]
        for at in reversed(range(bisect_left(binders, place))):
            if (name, at) in self._seen:
                break
            self._seen.add((name, at))
            found.append(index := binders[at])
            if self._replaces(index, name):
                break
        return found

    def _only_defines(self, index: int) -> bool:
        statement = self._book[index].statement
        return bool(statement.module) or isinstance(statement.node, DEFINITIONS)

    def _replaces(self, index: int, name: str) -> bool:
        """Whether the name's earlier values are gone after this statement."""
        statement = self._book[index].statement
        if isinstance(statement.node, DEFINITIONS):
            return statement.node.name == name
        return isinstance(statement.node, ast.Assign) or bool(
            statement.module and statement.module not in self._written
        )

    def _touching(self) -> list[int]:
        """What reads used data, also through other names. A graded name does not lead on."""
        book, graded = self._book, self._graded
        data = {n for n in self._used if not all(map(self._only_defines, self._binders[n]))}
        data.update(*(e.statement.binds for e in book if e.statement.declares_global & self._used))
        others = (each.statement for each in book if each.statement.binds.isdisjoint(graded))
        names = dependencies(others).leading_to(data)
        readers = {index for name in names for index in self._readers[name]}
        return [index for index in readers if not self._only_defines(index)]

    def _sole_definitions(self) -> set[Entry]:
        """The statements without which a graded name, or one that it reads, would have no value."""
        book, sole = self._book, {}
        for name, binders in self._binders.items():
            if len(readable := [i for i in binders if not book[i].error]) == 1:
                sole[name] = book[readable[0]]
        functions = {each for each in self.making if isinstance(each.statement.node, DEFINITIONS)}
        reads = dependencies(each.statement for each in {*sole.values(), *functions})
        return {sole[name] for name in reads.reached_from(self._graded) & sole.keys()}


def code_of(book: Sequence[Entry], chosen: Collection[Entry]) -> ast.Module:
    """The chosen statements as one tree, in their order."""
    nodes = (each.node for entry in book if entry in chosen for each in entry.code)
    return ast.Module([node for node in nodes if isinstance(node, ast.stmt)], [])


def needed_code(book: Sequence[Entry], graded: Collection[str]) -> ast.Module:
    """The statements that an exercise visibly depends on. Raises if one cannot be read."""
    needs = Needs(book, graded)
    if error := next((each.error for each in book if each.error and each in needs.making), None):
        raise error
    return code_of(book, needs.all)
