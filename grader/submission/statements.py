"""What each top-level statement of a solution does with the module's names, and what they reach."""

import ast
import copy
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, TypeVar

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
STAR = "*"  # what `from module import *` binds
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_SCOPES = {*FUNCTIONS, ast.ClassDef, *COMPREHENSIONS}
_LOAD = ast.Load()  # what a name that was built with no context has, from Python 3.13 on
_Point = TypeVar("_Point", bound=Hashable)


@dataclass(eq=False)
class Statement:
    """A statement, or the body of a function in it. All the names are the module's own."""

    node: ast.AST
    module: str = ""  # the package that it imports, if it is an import
    binds: set[str] = field(default_factory=set)
    reads: set[str] = field(default_factory=set)  # at once, or when its functions are called
    reads_at_once: set[str] = field(default_factory=set)
    changes: set[str] = field(default_factory=set)  # as in `name[0] = 1` or `name.append(1)`
    declares_global: set[str] = field(default_factory=set)
    asserts: bool = False
    imports: bool = False  # anywhere in it
    has_function: bool = False  # so some of what it reads may be read later

    @property
    def is_definition(self) -> bool:
        """Whether it is a `def` or a `class`."""
        return isinstance(self.node, DEFINITIONS)

    @property
    def acts(self) -> bool:
        """Whether it is neither an import nor a definition."""
        return not (self.module or self.is_definition)


def statements(body: Iterable[ast.stmt]) -> list[Statement]:
    """What each statement does. An import of several names is split into one for each."""
    found = []
    for node in body:
        if not isinstance(node, ast.Import | ast.ImportFrom):
            found.append(_scope(node))
            continue
        for alias in node.names:
            single = copy.copy(node)
            single.names = [alias]
            found.append(_scope(single))
            package = (getattr(node, "module", alias.name) or "").partition(".")[0]
            found[-1].module = "." * getattr(node, "level", 0) + package
    return found


def as_imported(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """The statements that run in a module, which those under a main guard do not."""
    for node in body:
        is_guard = isinstance(node, ast.If) and is_main_guard(node)
        yield from as_imported(vars(node)["orelse"]) if is_guard else [node]


def at_any_depth(body: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """The statements, and those in them. It is far quicker than a walk of every expression."""
    pending = [*body][::-1]
    while pending:
        yield (node := pending.pop())
        for block in ("finalbody", "orelse", "handlers", "cases", "body"):
            pending += getattr(node, block, ())[::-1]


def is_idle(node: ast.AST) -> bool:
    """Whether a statement does nothing, as `pass`, `...` and a docstring do."""
    return isinstance(node.value if isinstance(node, ast.Expr) else node, ast.Pass | ast.Constant)


def is_begun(node: ast.AST) -> bool:
    """Whether it has more than empty definitions."""
    match node:
        case ast.Module(body) | ast.FunctionDef(body=body) | ast.ClassDef(body=body):
            return any(map(is_begun, body))
        case ast.Raise() | ast.Import() | ast.ImportFrom():
            return False
        case ast.Return(None | ast.Constant(None)):
            return False
    return not is_idle(node)


def is_main_guard(node: ast.stmt) -> bool:
    """Whether this is `if __name__ == "__main__":`, alone or before an `and`."""
    match node:
        case ast.If(ast.BoolOp(ast.And(), [test, *_])) | ast.If(test):
            return _asks_for_main(test)
    return False


def _asks_for_main(test: ast.expr) -> bool:
    match test:
        case ast.Compare(left, [ast.Eq()], [right]):
            sides = {getattr(each, "id", getattr(each, "value", None)) for each in (left, right)}
            return sides == {"__name__", "__main__"}
    return False


class NameGraph(Generic[_Point]):
    """Which names, or statements, lead to which. A link leads from all its starts to all its ends.

    A walk crosses each link once, so its time is linear however many names a statement has.
    """

    def __init__(self, links: Iterable[tuple[Collection[_Point], Collection[_Point]]]) -> None:
        self._links = list(links)

    @cached_property
    def _leaving(self) -> dict[_Point, list[int]]:
        leaving = defaultdict(list)
        for number, (starts, _ends) in enumerate(self._links):
            for start in starts:
                leaving[start].append(number)
        return leaving

    def reached_from(self, starts: Iterable[_Point]) -> set[_Point]:
        """The starts, and all that they lead to at any remove."""
        found, crossed, pending = set[_Point](), set[int](), list(starts)
        while pending:
            if (point := pending.pop()) in found:
                continue
            found.add(point)
            for number in self._leaving.get(point, ()):
                if number not in crossed:
                    crossed.add(number)
                    pending += self._links[number][1]
        return found

    def leading_to(self, ends: Iterable[_Point]) -> set[_Point]:
        """The ends, and all that leads to them at any remove."""
        return NameGraph((link[1], link[0]) for link in self._links).reached_from(ends)


def dependencies(among: Iterable[Statement]) -> NameGraph[str]:
    """Each name leads to what the statements that bind it read."""
    return NameGraph((each.binds, each.reads) for each in among)


def bound_by(among: Iterable[Statement]) -> set[str]:
    """The names that any of the statements binds."""
    return {name for each in among for name in each.binds}


def read_by(among: Iterable[Statement]) -> set[str]:
    """The names that any of the statements reads."""
    return {name for each in among for name in each.reads}


def local_names(node: ast.AST) -> set[str]:
    """The names that a function or a comprehension keeps to itself. Other nodes have none."""
    if not isinstance(node, (*FUNCTIONS, *COMPREHENSIONS)):
        return set()
    return _locals(node, _scope(node, _sides(node)[1]))


def _locals(node: ast.AST, inner: Statement) -> set[str]:
    if isinstance(node, FUNCTIONS):
        parameters = {each.arg for each in ast.iter_child_nodes(node.args) if type(each) is ast.arg}
        return (inner.binds | parameters) - inner.declares_global
    if isinstance(node, COMPREHENSIONS):
        return _scope(node, [each.target for each in node.generators]).binds
    return set()  # a class may read the module's name before it binds its own


def _scope(node: ast.AST, parts: Iterable[ast.AST] | None = None) -> Statement:
    """Walks with a loop, since CPython accepts far longer `elif` chains than recursion would."""
    scope = Statement(node)
    pending: list[Any] = [node] if parts is None else list(parts)
    while pending:
        part = pending.pop()
        if (kind := type(part)) is ast.Name and type(getattr(part, "ctx", _LOAD)) is ast.Load:
            _read(part.id, scope)  # by far the commonest
        elif kind in _SCOPES:
            _note(part, scope)
            outside, inside = _sides(part)
            pending += outside
            _absorb(scope, part, _scope(part, inside))
        elif kind is not ast.Constant and (fields := getattr(kind, "_fields", ())):
            _note(part, scope)
            for name in fields:  # twice as quick as `ast.iter_child_nodes`
                value = getattr(part, name, None)
                pending += value if type(value) is list else (value,)
    return scope


def _sides(node: ast.AST) -> tuple[list[ast.AST], list[ast.AST]]:
    """The parts of a scope's node that run around the scope, and those that run in it."""
    children = list(ast.iter_child_nodes(node))
    if isinstance(node, COMPREHENSIONS):
        first = node.generators[0]
        children.remove(first)
        return [first.iter], [first.target, *first.ifs, *children]
    body = vars(node)["body"]
    inside = body if isinstance(body, list) else [body]
    return list(set(children).difference(inside)), inside


def _absorb(outer: Statement, node: ast.AST, inner: Statement) -> None:
    local = _locals(node, inner)
    if not isinstance(node, FUNCTIONS):
        outer.reads_at_once |= inner.reads_at_once - local
    if isinstance(node, COMPREHENSIONS):
        outer.binds |= inner.binds - local  # by `:=`
    outer.binds |= inner.declares_global
    outer.declares_global |= inner.declares_global
    outer.reads |= inner.reads - local
    outer.changes |= inner.changes - local
    outer.has_function |= inner.has_function or isinstance(node, FUNCTIONS)
    outer.asserts |= inner.asserts
    outer.imports |= inner.imports


def _read(name: str, scope: Statement) -> None:
    scope.imports |= name == "__import__"
    scope.reads.add(name)
    scope.reads_at_once.add(name)


def _note(node: ast.AST, scope: Statement) -> None:
    match node:
        case ast.AugAssign(ast.Name(name)):
            _read(name, scope)
        case ast.alias(name, alias):
            scope.binds.add(alias or name.partition(".")[0])
            scope.imports = True
        case ast.Name(name) | ast.MatchMapping(rest=str(name)):
            scope.binds.add(name)
        case ast.Global(names):
            scope.declares_global.update(names)
        case ast.Assert():
            scope.asserts = True
        case ast.Call(ast.Attribute(owner)):
            scope.changes.add(_root(owner))
        case ast.Attribute(owner, ctx=context) | ast.Subscript(owner, ctx=context):
            if not isinstance(context, ast.Load):
                scope.changes.add(_root(owner))
        case _ if isinstance(label := getattr(node, "name", None), str):  # as in def and class
            scope.binds.add(label)


def _root(node: ast.expr) -> str:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""
