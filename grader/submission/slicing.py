"""Which of a hand-in's statements run.

A plain file loses only its student's own tests, and refused imports that no running code uses.
When in doubt, a statement stays.

In a notebook, `connected` decides. It goes by names alone, and knows nothing of what any function
or method does. `NeededStatements` may miss a statement that acts through a module, as
`random.seed` does, so it serves where a miss changes no answer, such as in choosing the failed
cells to tell of.
"""

import ast
import builtins
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from itertools import groupby, takewhile
from typing import NamedTuple, Self

from grader.model.environment import Environment
from grader.submission.layout import is_from_notebook
from grader.submission.linking import ModuleTree
from grader.submission.notebook import RESET, RUN_FILE, WORD, CellStatement
from grader.submission.statements import (
    DEFINITIONS,
    STAR,
    NameGraph,
    Statement,
    as_imported,
    bound_by,
    dependencies,
    is_main_guard,
    read_by,
    statements,
)

Notebook = Sequence[CellStatement]
_Link = tuple[list[Hashable], list[Hashable]]

_SEE_EVERY_NAME = frozenset({"globals", "locals", "vars"})
_WRITING = frozenset({"pprint", "print", "sys", RUN_FILE})  # these lead to the output
_STREAMS = _WRITING | {"exit", "input", "open", "quit"}

# The manual promises these. A rule for every refused module would miss `timeit`, and would have to
# guess whether a statement such as `numpy.random.seed(0)` matters.
_TEST_MODULES = frozenset({"doctest", "hypothesis", "pytest", "timeit", "unittest"})

Used = Callable[[], Collection[str]]  # gives the names that other files use, if they are needed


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
        words = {*WORD.findall(piece.text), *read_by(statements), *bound_by(statements)}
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


class Importable(NamedTuple):
    """What one file may import."""

    modules: ModuleTree
    path: str
    loads_late: bool  # otherwise a child has loaded all the libraries that it allows

    @classmethod
    def of(cls, environment: Environment, modules: ModuleTree, path: str) -> Self:
        """Only in a workspace can a child read a library's files."""
        return cls(modules, path, environment.workspace is not None)

    def is_own(self, node: ast.AST) -> bool:
        """Whether this imports, or runs, a file of the student's or of the course's."""
        return self.modules.is_own(node, self.path)


def without_own_tests(
    body: list[ast.stmt],
    graded: Collection[str],
    allowed: Importable,
    used: Used | None = None,
) -> list[ast.AST] | None:
    """The top-level statements to run, or None if the file is to run whole.

    With no graded names the file is a program, and loses only the imports that it does not use.
    In a file that others import, the names that they have `used` count as the graded ones.
    """
    if all(_is_plain(node, allowed) for node in body):
        return None
    is_program = not graded
    every = statements(body if is_program and not used else as_imported(body))
    if used:
        graded = used()
    elif graded and bound_by(every).isdisjoint(graded):
        return None
    trying = [each for each in every if each.module in _TEST_MODULES]
    if used and is_from_notebook(allowed.modules.files[allowed.path].text):
        trying += [each for each in every if would_fail(each.node, allowed)]  # as in a notebook
    tests, attempts = (set(), set()) if is_program else _tests(every, graded, bound_by(trying))
    rest = [each for each in every if each not in tests]
    tested = read_by(tests)
    acting = {each for each in rest if each.acts and not _keeps_answer(each, graded, tested)}
    reads = dependencies(rest)
    live = reads.reached_from([*graded, *read_by(acting)])
    if live - bound_by(rest) - vars(builtins).keys():
        live.add(STAR)
    tried = reads.reached_from(read_by(attempts))
    gone = bound_by(tests)
    kept: list[ast.AST] = []
    for each in every:
        if each.module:
            harmless = not would_fail(each.node, allowed)
        else:
            harmless = each.is_definition and gone.isdisjoint(each.reads_at_once)
        if each.module and not (is_program or each.binds & live) and allowed.is_own(each.node):
            kept.append(_attempted(each.node))  # the file may only draw, or read a demo's data
        elif each not in tests and (harmless or each in acting or each.binds & live):
            kept.append(each.node)
        elif each in attempts or each.binds & tried:
            kept.append(_attempted(each.node))
        else:
            gone |= each.binds
    return None if kept == [each.node for each in every] else kept


def _is_plain(node: ast.stmt, allowed: Importable) -> bool:
    """Spares most files the analysis."""
    match node:
        case ast.Import() | ast.ImportFrom():
            return not may_fail(node, allowed)
        case ast.Expr(ast.Constant()):
            return True
        case ast.If(orelse=[]):
            return is_main_guard(node)
    return isinstance(node, (*DEFINITIONS, ast.Assign, ast.AnnAssign))


def _keeps_answer(statement: Statement, graded: Collection[str], tested: set[str]) -> bool:
    """Whether it only gives a name to an answer, for a test to look at."""
    if not isinstance(statement.node, ast.Assign) or statement.changes:
        return False
    return bool(statement.binds & tested and statement.reads.intersection(graded))


def _tests(
    every: list[Statement], graded: Collection[str], for_testing: set[str]
) -> tuple[set[Statement], set[Statement]]:
    """What asserts or prints answers, or uses a module for testing.

    Second come those of them that can reach the solution's data. They may change it, so they run.
    """
    needed = dependencies(every).reached_from(graded)
    data = needed - bound_by(each for each in every if each.module)
    acting = [each for each in every if each.acts]
    others = dependencies(each for each in every if each.binds.isdisjoint(graded))
    to_data = others.leading_to((bound_by(acting) & data).difference(graded))

    unneeded = [each for each in every if not each.binds & needed]
    helpers = [each for each in unneeded if each.is_definition]
    uses = dependencies([*helpers, *(e for e in unneeded if isinstance(e.node, ast.Assign))])
    building = uses.leading_to(bound_by(e for e in helpers if (e.binds | e.changes) & data))
    reporting = uses.leading_to({"print", *bound_by(each for each in helpers if each.asserts)})
    answering = uses.leading_to(graded)
    testing = uses.leading_to(for_testing)

    def is_test(each: Statement) -> bool:
        if (each.binds | each.changes) & data or each.reads & building:
            return False
        if isinstance(each.node, ast.Assert) or each.reads & testing:
            return True
        return bool((each.asserts or each.reads & reporting) and each.reads & answering)

    tests = set(filter(is_test, acting))
    return tests, {each for each in tests if each.reads & to_data}


def _attempted(node: ast.AST) -> ast.stmt:
    attempt = ast.parse("try: pass\nexcept BaseException: pass").body[0]
    for part in ast.walk(attempt):
        ast.copy_location(part, node)
    vars(attempt)["body"] = [node]
    return attempt


def may_fail(node: ast.AST, allowed: Importable) -> bool:
    """Whether this is an import that is refused, or that runs a file which is not a library's."""
    return allowed.is_own(node) or would_fail(node, allowed)


def would_fail(node: ast.AST, allowed: Importable) -> bool:
    """Whether this is an import that is sure to be refused."""
    packages, loads_late = allowed.modules.allowed, allowed.loads_late
    match node:
        case ast.Import(names):
            return not all(
                allowed.is_own(ast.Import([each]))
                or (
                    each.name.partition(".")[0] in packages
                    and (loads_late or each.name in sys.modules)
                )
                for each in names
            )
        case ast.ImportFrom() if allowed.is_own(node):
            return False
        case ast.ImportFrom(str(module), names, 0) if module.partition(".")[0] in packages:
            loaded = sys.modules.get(module)
            if loads_late and (loaded is None or hasattr(loaded, "__path__")):
                return False
            return not all(each.name == "*" or hasattr(loaded, each.name) for each in names)
    return isinstance(node, ast.ImportFrom)


def drop_from_functions(tree: ast.AST, allowed: Importable) -> bool:
    """Removes refused imports from functions, if nothing reads their names. Says whether it did."""
    dropped = False
    functions = (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))
    for function in functions:
        if failing := {i: n for i, n in enumerate(function.body) if would_fail(n, allowed)}:
            read = {node.id for node in ast.walk(function) if isinstance(node, ast.Name)}
            shares = any(isinstance(node, ast.Global | ast.Nonlocal) for node in function.body)
            for index, node in failing.items():
                names = {each.asname or each.name.partition(".")[0] for each in vars(node)["names"]}
                if not shares and read.isdisjoint(names):
                    function.body[index] = ast.copy_location(ast.Pass(), node)
                    dropped = True
    return dropped
