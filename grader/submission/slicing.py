"""Which of a notebook's statements an exercise has to run, and which it visibly depends on.

`connected` decides what runs. It goes by names alone, and knows nothing of what any function
or method does. `NeededStatements` may miss a statement that acts through a module, as
`random.seed` does, so it serves where a miss changes no answer, such as in choosing the failed
cells to tell of.
"""

import ast
import builtins
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from itertools import groupby, takewhile

from grader.submission.notebook import RESET, RUN_FILE, CellStatement
from grader.submission.statements import (
    STAR,
    NameGraph,
    Statement,
    bound_by,
    dependencies,
    read_by,
)

Notebook = Sequence[CellStatement]
_Link = tuple[list[Hashable], list[Hashable]]

_SEE_EVERY_NAME = frozenset({"globals", "locals", "vars"})
_WRITING = frozenset({"pprint", "print", "sys", RUN_FILE})  # these lead to the output
_STREAMS = _WRITING | {"exit", "input", "open", "quit"}


def connected(notebook: Notebook, graded: Collection[str], given: set[str]) -> set[CellStatement]:
    """The statements that share a name with the graded code or with an import, at any remove.

    Any of them may change what the graded code sees, and so may what stands above one in its cell,
    since a failure ends the cell. With no graded names, the standard streams take their place.
    """
    if any(STAR in each.binds or each.reads & _SEE_EVERY_NAME for each in notebook):
        return set(notebook)
    roots = {*(graded or _STREAMS), *given, RUN_FILE, RESET}
    shared = roots | bound_by(notebook)
    links: list[_Link] = []
    for above, each in zip([None, *notebook], notebook, strict=False):
        group: list[Hashable] = [each, *each.binds, *(each.reads & shared)]
        is_in_cell = above and above.piece.cell == each.piece.cell
        links.append((group, [*group, above] if is_in_cell else group))
    importing = (each for each in notebook if each.piece.written or each.imports)
    return _statements_among(NameGraph(links).reached_from([*roots, *importing]))


def last_uses(notebook: Notebook, kept: set[str]) -> dict[int, list[str]]:
    """For each cell, the variables that no later text and no function mentions, even in a string.

    A demonstration's images would otherwise hold the memory that the graded calls need.
    """
    if any(each.reads & _SEE_EVERY_NAME for each in notebook):
        return {}
    last, kept = dict[str, int](), set(kept)
    for piece, group in groupby(notebook, lambda each: each.piece):
        statements = list(group)
        words = {*re.findall(r"\w+", piece.text), *read_by(statements), *bound_by(statements)}
        if piece.written or any(_may_read_later(each, "for" in words) for each in statements):
            kept |= words
        last |= dict.fromkeys(words, piece.cell)
    uses = defaultdict(list)
    for name in _variables(notebook) - kept:
        uses[last[name]].append(name)
    return uses


def _may_read_later(statement: Statement, has_for: bool) -> bool:
    if statement.has_function or statement.is_definition:
        return True
    return has_for and any(type(each) is ast.GeneratorExp for each in ast.walk(statement.node))


def from_own_modules(notebook: Notebook, importing: Collection[CellStatement]) -> set[str]:
    """The names that may come from the files which these statements import."""
    names = bound_by(importing)
    if STAR in names:
        names |= read_by(notebook) - bound_by(notebook) - vars(builtins).keys()
    return names


def after_the_output(notebook: Notebook, own: set[str]) -> set[CellStatement]:
    """A program's statements that follow the last one that can print, as the `own` names may."""
    writing = dependencies(notebook).leading_to(_with_imports(_WRITING, notebook) | own)
    trailing = set(takewhile(lambda each: writing.isdisjoint(each.reads), notebook[::-1]))
    return trailing if len(trailing) < len(notebook) else set()


class NeededStatements:
    """What the graded names visibly depend on. For a program, that is what reads or prints."""

    def __init__(self, notebook: Notebook, graded: Collection[str], own: set[str]) -> None:
        """The `own` names come from other files, which may read or print."""
        bindings = Counter(name for each in notebook for name in each.binds)
        sources = NameGraph(_links_to_sources(notebook, graded, bindings))
        roots = [*graded, *((name, bindings[name]) for name in graded)]
        used = sources.reached_from([*roots, *_roots(notebook, graded, own)])
        self.making = _statements_among(used)  # they bind, or plainly change, a name that is used
        self.read_by_calls = {*graded, *read_by(e for e in self.making if e.has_function)}
        self.only_definitions = _only_definitions(notebook, graded, self.making)
        touching = (each for each in _touching(notebook, graded, used) if each not in used)
        # With those that can reach the data behind a used name.
        self.all = self.making | _statements_among(sources.reached_from(touching))


def _roots(notebook: Notebook, graded: Collection[str], own: set[str]) -> list[CellStatement]:
    """A module that the notebook writes binds its names elsewhere, where it is run."""
    names = {RUN_FILE}
    if not graded:
        functions = dependencies(each for each in notebook if each.has_function)
        names = functions.leading_to(_with_imports(_STREAMS, notebook) | own)
    return [each for each in notebook if each.reads & names and not each.is_definition]


def _links_to_sources(
    notebook: Notebook, graded: Collection[str], bindings: Counter[str]
) -> Iterator[_Link]:
    """A statement leads to the names and values that it reads, and they lead to their makers.

    `(name, n)` is the value that a name has after `n` bindings. Functions see the last one.
    """
    written = {each.piece.written.module for each in notebook if each.piece.written}
    variables, so_far = _variables(notebook), Counter[str]()
    for each in notebook:
        if each.reads or each.module:
            at_once = each.reads_at_once | ({each.module} & written)
            later = each.reads if each.has_function else ()
            values = [(name, so_far[name]) for name in at_once]
            values += [(name, bindings[name]) for name in later]
            yield [each], [*at_once, *later, *values]
        for name in each.binds:
            earlier = [] if _replaces(each, name, written) else [(name, so_far[name])]
            so_far[name] += 1
            yield [(name, so_far[name])], [each, *earlier]
        if each.changes and each.acts:
            yield [*(each.changes & variables)], [each]
    unbound = {*graded, *read_by(notebook)} - bindings.keys() - vars(builtins).keys()
    yield [*unbound], [each for each in notebook if STAR in each.binds]


def _replaces(statement: Statement, name: str, written: set[str]) -> bool:
    """Whether the name's earlier values are gone after this statement."""
    if statement.module:
        return statement.module not in written
    return isinstance(statement.node, ast.Assign) or getattr(statement.node, "name", "") == name


def _touching(
    notebook: Notebook, graded: Collection[str], used: set[Hashable]
) -> list[CellStatement]:
    """What reads used data, also through other names. A graded name does not lead on."""
    data = bound_by(each for each in notebook if each.acts) & used
    data |= bound_by(each for each in notebook if each.declares_global & used)
    names = dependencies(e for e in notebook if e.binds.isdisjoint(graded)).leading_to(data)
    return [each for each in notebook if each.acts and each.reads & names]


def _only_definitions(
    notebook: Notebook, graded: Collection[str], making: set[CellStatement]
) -> set[CellStatement]:
    """The statements without which a graded name, or one that it reads, would have no value."""
    binders = [(name, each) for each in notebook if not each.error for name in each.binds]
    counts = Counter(name for name, _each in binders)
    only = {name: each for name, each in binders if counts[name] == 1}
    functions = (each for each in making if each.is_definition)
    needed = dependencies({*only.values(), *functions}).reached_from(graded)
    return {only[name] for name in needed & only.keys()}


def code_of(notebook: Notebook, chosen: Collection[CellStatement]) -> ast.Module:
    """The chosen statements as one tree, in their order."""
    nodes = (part.node for each in notebook if each in chosen for part in each.code)
    return ast.Module([node for node in nodes if isinstance(node, ast.stmt)], [])


def _variables(notebook: Notebook) -> set[str]:
    return bound_by(each for each in notebook if not each.module)


def _with_imports(names: frozenset[str], notebook: Notebook) -> frozenset[str]:
    """The names, and all that is imported from the modules among them."""
    return names | bound_by(each for each in notebook if each.module in names)


def _statements_among(points: Iterable[Hashable]) -> set[CellStatement]:
    return {each for each in points if isinstance(each, CellStatement)}
