"""Checks what the graded code uses, such as loops, recursion or `sorted`, by reading its tree.

It runs in the child before any of the student's code does, so its findings can be believed.
"""

import ast
import builtins
import graphlib
import sys
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import reduce
from itertools import pairwise
from types import ModuleType
from typing import NamedTuple

from grader.model.environment import Environment
from grader.submission.linking import plain_name
from grader.submission.statements import (
    COMPREHENSIONS,
    DEFINITIONS,
    FUNCTIONS,
    STAR,
    NameGraph,
    Statement,
    as_imported,
    bound_by,
    local_names,
    read_by,
    statements,
)

_FOR = (ast.For, ast.AsyncFor, *COMPREHENSIONS)
_SYNTAX: dict[str, tuple[type[ast.AST], ...]] = {
    "loops": (*_FOR, ast.While),
    "for": _FOR,
    "while": (ast.While,),
    "lambda": (ast.Lambda,),
    "yield": (ast.Yield, ast.YieldFrom),
    "try": (ast.Try, ast.TryStar),
    "with": (ast.With, ast.AsyncWith),
}
_NOT_CODE = ("annotation", "returns")
_LONGEST_NAME = 200
_JUMPS = (ast.Return, ast.Raise, ast.Break, ast.Continue)


class _Part(NamedTuple):
    node: ast.AST
    functions: tuple[ast.AST, ...] = ()  # those around it, the outermost first
    scopes: tuple[tuple[ast.AST, set[str]], ...] = ()  # with their own names, the innermost first
    is_dead: bool = False  # it follows a jump, or a constant test rules it out

    def scope_of(self, name: str) -> ast.AST | None:
        """The function or comprehension that a name belongs to, or None for the module."""
        return next((scope for scope, names in self.scopes if name in names), None)


def source_faults(tree: ast.Module, environment: Environment) -> list[tuple[str, str, int]]:
    """Each broken rule's id, the feature, and the line that uses it, or 0 if it is absent.

    Recursion that is required is not looked for here: a run shows it.
    """
    if not environment.source_rules:
        return []
    code, faults = GradedCode(tree, environment.names), []
    for rule, forbidden, required in environment.source_rules:
        faults += [(rule, each, line) for each in forbidden if (line := code.line_of(each))]
        absent = (each for each in required if each != "recursion" and not code.uses(each))
        faults += [(rule, each, 0) for each in absent]
    return faults


class GradedCode:
    """The code that the required names reach. For a program, it is all that can run."""

    def __init__(self, tree: ast.Module, names: Collection[str]) -> None:
        every = statements(as_imported(tree.body) if names else tree.body)
        self._bound = bound_by(every)
        self._defined = {plain_name(e.node.name) for e in every if isinstance(e.node, DEFINITIONS)}
        self._parts = [part for node in _graded(every, names) for part in _walk(node)]
        self._early = _called_before_assigned(self._parts)
        self._aliases: dict[str, str] = {}
        self._starred: dict[str, None] = {}
        for part in self._parts:
            self._note_alias(part.node)
        self._dotted: dict[ast.AST, str] = {}
        for part in reversed(self._parts):  # an attribute's owner comes first
            if dotted := self._full_name(part):
                self._dotted[part.node] = dotted
        self._mentions = self._find_mentions()

    def line_of(self, feature: str) -> int | None:
        """The first line that has a forbidden feature."""
        if feature == "recursion":
            return self._recursion()
        return min((vars(part.node)["lineno"] for part in self._having(feature)), default=None)

    def uses(self, feature: str) -> bool:
        """Whether a required feature is in code that can run, and is more than mentioned."""
        return any(
            not (part.is_dead or (part.node in self._mentions and self._is_code(part, feature)))
            for part in self._having(feature)
        )

    def _note_alias(self, node: ast.AST) -> None:
        match node:
            case ast.Import(names):
                for each in names:
                    package = each.name.partition(".")[0]
                    self._aliases[each.asname or package] = each.name if each.asname else package
            case ast.ImportFrom(str(module), [ast.alias("*")]):
                self._starred.pop(module, None)  # the last import wins
                if module in sys.modules:
                    self._starred[module] = None
            case ast.ImportFrom(str(module), names):
                self._aliases |= {e.asname or e.name: f"{module}.{e.name}" for e in names}
            case ast.Assign([ast.Name(name)], ast.Name(other)) if other in self._aliases:
                self._aliases[name] = self._aliases[other]

    def _full_name(self, part: _Part) -> str | None:
        """That of the module's member or the builtin that an expression stands for."""
        match part.node:
            case ast.Name(name, ast.Load()) if name in self._aliases:
                return self._aliases[name]
            case ast.Name(name, ast.Load()) if not part.scope_of(name) and (
                name not in self._bound or part.node in self._early
            ):
                name = plain_name(name)
                homes = (m for m in reversed(self._starred) if hasattr(sys.modules[m], name))
                return next((f"{module}.{name}" for module in homes), name)
            case ast.Attribute(owner, name) | ast.Call(
                ast.Name("getattr"), [owner, ast.Constant(str(name)), *_]
            ) if owner in self._dotted:
                return f"{self._dotted[owner]}.{name}"[:_LONGEST_NAME]
        return None

    def _find_mentions(self) -> set[ast.AST]:
        """The expressions that are only printed, compared or dropped, and so are not called."""
        found: set[ast.AST] = set()
        for part in self._parts:
            match part.node:
                case ast.Expr(value) | ast.FormattedValue(value):
                    found.add(value)
                case ast.Call(function, arguments) if self._dotted.get(function) == "print":
                    found.update(arguments)
                case ast.Compare(left, _, others):
                    found.update([left, *others])
                case ast.Attribute(owner, name) if part.node in found and (
                    part.node in self._dotted or name.startswith("__")
                ):
                    found.add(owner)
        return found

    def _is_code(self, part: _Part, feature: str) -> bool:
        """Whether it names a function or a module. To print a constant is to use it."""
        if not isinstance(part.node, ast.Name | ast.Attribute):
            return False
        named = _resolve(self._dotted.get(part.node, feature).partition(".__")[0])
        return callable(named) or isinstance(named, ModuleType) or feature in self._defined

    def _having(self, feature: str) -> Iterator[_Part]:
        if syntax := _SYNTAX.get(feature):
            yield from (part for part in self._parts if isinstance(part.node, syntax))
            return
        wanted, (owner, _dot, last) = _resolve(feature), feature.rpartition(".")
        # A method, as in `list.sort` or just `sort`. The type of its owner cannot be known.
        is_method = isinstance(_resolve(owner), type) if owner else not hasattr(builtins, last)
        is_own = wanted is None and feature in map(plain_name, self._bound)
        names = {
            name
            for name in set(self._dotted.values())
            if f"{name}.".startswith(f"{feature}.")
            or (callable(wanted) and wanted is _resolve(name))
        }
        for part in self._parts:
            match part.node:
                case node if self._dotted.get(node) in names:
                    yield part
                case ast.Attribute(_, name) as node if is_method and name == last:
                    yield from [] if node in self._dotted else [part]
                case ast.Name(name) if is_own and plain_name(name) == feature:
                    yield from [] if part.scope_of(name) else [part]

    def _recursion(self) -> int | None:
        """A line of a cycle, in which functions lead to names and names lead to functions."""
        nodes = [part.node for part in self._parts]
        classes = [node for node in nodes if isinstance(node, ast.ClassDef)]
        methods = {member for each in classes for member in each.body}
        # `self.left.insert()` may be a method of a list, so it does not count.
        owners = {"self", "cls", *(each.name for each in classes)}
        # `f.calls += 1` and `f.cache_clear()` name a function without calling it.
        not_called = self._mentions | {
            node.value
            for node in nodes
            if isinstance(node, ast.Attribute) and node.attr not in ("__call__", "__wrapped__")
        }
        leads: defaultdict[object, dict[object, int]] = defaultdict(dict)
        home: object
        named: set[ast.AST] = set()  # a lambda with no name is part of the function around it
        for part in self._parts:
            match part.node:
                case (ast.FunctionDef(name) as function) | ast.Assign(
                    [ast.Name(name)], ast.Lambda() as function
                ):
                    home = ast.ClassDef if part.node in methods else part.scope_of(name)
                    leads[home, name][function] = 0
                    named.add(function)
                    continue
                case ast.Name(name, ast.Load()) if part.node not in not_called:
                    home = part.scope_of(name)
                case ast.Call(ast.Attribute(ast.Name(owner), name)) if owner in owners:
                    home = ast.ClassDef
                case _:
                    continue
            if caller := next((f for f in reversed(part.functions) if f in named), None):
                leads[caller][home, name] = part.node.lineno
        try:
            graphlib.TopologicalSorter(leads).prepare()
        except graphlib.CycleError as error:
            return max(leads[start][end] for end, start in pairwise(error.args[1]))
        return None


def _graded(every: list[Statement], names: Collection[str]) -> Collection[ast.AST]:
    """The statements that bind or change what the names reach. A program has no names."""
    running = [each for each in every if not each.is_definition]
    links = [(each.binds, each.reads) for each in every]
    links += [(each.changes, each.reads) for each in running]
    live = NameGraph(links).reached_from(names or read_by(running)) | {STAR}
    data = live - bound_by(each for each in every if each.module)
    return {
        each.node: None
        for each in every
        if each.binds & live or (not each.is_definition and (not names or each.changes & data))
    }


def _called_before_assigned(parts: list[_Part]) -> set[ast.AST]:
    """The names that still mean a builtin, as the second one does in `max = max(values)`."""
    own_from: dict[str, int] = {}  # the first line on which a name is the module's own
    called = []
    for part in parts:
        match node := part.node:
            case ast.Name(name, ast.Store()) if not part.scope_of(name):
                own_from[name] = min(own_from.get(name, sys.maxsize), node.lineno + 1)
            case ast.FunctionDef(name) | ast.ClassDef(name) if not part.functions:
                own_from[name] = min(own_from.get(name, sys.maxsize), node.lineno)
            case ast.Call(ast.Name() as function) if not part.functions:
                called.append(function)
    return {each for each in called if each.lineno < own_from.get(each.id, 0)}


def _walk(top: ast.AST) -> Iterator[_Part]:
    pending = [_Part(top)]
    while pending:
        yield (part := pending.pop())
        node, functions, scopes, is_dead = part
        if isinstance(node, FUNCTIONS):
            functions = (*functions, node)
        if names := local_names(node):
            scopes = ((node, names), *scopes)
        inner = []
        for field, value in ast.iter_fields(node):
            children = () if field in _NOT_CODE else value if isinstance(value, list) else [value]
            never_runs = is_dead or _is_ruled_out(node, field)
            for child in children:
                if isinstance(child, ast.AST) and (child._fields or isinstance(child, ast.stmt)):
                    inner.append(_Part(child, functions, scopes, never_runs))
                    never_runs |= isinstance(child, _JUMPS)
        pending += reversed(inner)


def _is_ruled_out(node: ast.AST, field: str) -> bool:
    """Whether this is the branch that a test such as `if False` never takes."""
    if not isinstance(node, ast.If | ast.IfExp | ast.While):
        return False
    return isinstance(node.test, ast.Constant) and field == (
        "orelse" if node.test.value else "body"
    )


def _resolve(dotted: str) -> object:
    """The object behind a full name, since one function may be known by several."""
    first, *rest = dotted.split(".")
    try:
        return reduce(getattr, rest, sys.modules.get(first) or getattr(builtins, first))
    except Exception:
        return None
