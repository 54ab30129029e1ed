"""Checks what the graded code uses, such as loops, recursion or `sorted`, by reading its tree.

It runs in the child before any of the student's code does, so its findings can be believed.
"""

import ast
import builtins
import graphlib
import sys
from collections.abc import Collection, Iterator
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

from grader.model.environment import Environment
from grader.submission.own_tests import as_imported
from grader.submission.statements import DEFINITIONS, FUNCTIONS, local_names, reached, statements

_FOR = (ast.For, ast.AsyncFor, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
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


class _Part(NamedTuple):
    node: ast.AST
    functions: tuple[ast.AST, ...]  # those around it, the outermost first
    local: frozenset[str]  # the names that those functions bind


def source_faults(tree: ast.Module, environment: Environment) -> list[tuple[str, str, int]]:
    """Each broken rule's id, the feature, and the line that uses it, or 0 if it is absent."""
    if not environment.source_rules:
        return []
    code, faults = GradedCode(tree, environment.names), []
    for rule, forbidden, required in environment.source_rules:
        faults += [(rule, each, line) for each in forbidden if (line := code.line_of(each, True))]
        faults += [(rule, each, 0) for each in required if not code.line_of(each, False)]
    return faults


class GradedCode:
    """The code that the required names reach. For a program, it is all that can run."""

    def __init__(self, tree: ast.Module, names: Collection[str]) -> None:
        every = statements(as_imported(tree.body) if names else tree.body)
        reads: dict[str, set[str]] = {}
        for each in every:
            defines = isinstance(each.node, DEFINITIONS)
            for name in each.binds | (set() if defines else each.changes):
                reads.setdefault(name, set()).update(each.reads)
        acting = [] if names else [e for e in every if not isinstance(e.node, DEFINITIONS)]
        live = reached({*names, *(name for each in acting for name in each.reads)}, reads)
        self._bound = {name for each in every for name in each.binds}
        data = live - {name for each in every if each.module for name in each.binds}
        chosen = {
            each.node: None
            for each in every
            if each.binds & (live | {"*"})
            or (not isinstance(each.node, DEFINITIONS) and (not names or each.changes & data))
        }
        self._parts = [part for node in chosen for part in _walk(node)]
        self._early = _called_before_assigned(self._parts)
        self._aliases: dict[str, str] = {}
        self._starred: list[str] = []
        for part in self._parts:
            self._note_alias(part.node)

    def line_of(self, feature: str, surely: bool) -> int | None:
        """The first line that uses a feature. With `surely`, a doubtful use does not count."""
        if feature == "recursion":
            return self._recursion(surely)
        syntax = _SYNTAX.get(feature)
        found = (
            part.node
            for part in self._parts
            if (isinstance(part.node, syntax) if syntax else self._is(part, feature))
        )
        return min((vars(node)["lineno"] for node in found), default=None)

    def _note_alias(self, node: ast.AST) -> None:
        match node:
            case ast.Import(names):
                for each in names:
                    package = each.name.partition(".")[0]
                    self._aliases[each.asname or package] = each.name if each.asname else package
            case ast.ImportFrom(str(module), names):
                self._starred += [module for each in names if each.name == "*"]
                self._aliases |= {e.asname or e.name: f"{module}.{e.name}" for e in names}
            case ast.Assign([ast.Name(name)], ast.Name(other)) if other in self._aliases:
                self._aliases[name] = self._aliases[other]

    def _dotted(self, node: ast.AST, local: frozenset[str]) -> str | None:
        """The full name of the module's member or the builtin that an expression stands for."""
        match node:
            case ast.Name(name, ast.Load()) if name in self._aliases:
                return self._aliases[name]
            case ast.Name(name, ast.Load()) if name not in local and (
                name not in self._bound or node in self._early
            ):
                homes = (m for m in self._starred[::-1] if hasattr(sys.modules.get(m), name))
                return next((f"{module}.{name}" for module in homes), name)
            case ast.Attribute(owner, name) | ast.Call(
                ast.Name("getattr"), [owner, ast.Constant(str(name)), *_]
            ):
                start = self._dotted(owner, local)
                return start and f"{start}.{name}"
        return None

    def _is(self, part: _Part, feature: str) -> bool:
        if dotted := self._dotted(part.node, part.local):
            wanted = _resolve(feature)
            same_object = callable(wanted) and wanted is _resolve(dotted)
            if same_object or dotted == feature or dotted.startswith(f"{feature}."):
                return True
        owner, _dot, last = feature.rpartition(".")
        if isinstance(part.node, ast.Attribute) and part.node.attr == last and not dotted:
            # A method, as in `list.sort` or just `sort`. The type of its owner cannot be known.
            return isinstance(_resolve(owner), type) if owner else not hasattr(builtins, last)
        is_own = isinstance(part.node, ast.Name) and part.node.id == feature in self._bound
        return is_own and _resolve(feature) is None and feature not in part.local

    def _recursion(self, surely: bool) -> int | None:
        named: dict[str, list[ast.AST]] = {}
        methods: dict[str, list[ast.AST]] = {}
        for node, _functions, _local in self._parts:
            match node:
                case ast.ClassDef(body=body):
                    for member in body:
                        methods.setdefault(getattr(member, "name", ""), []).append(member)
                case ast.FunctionDef(name) if node not in methods.get(name, ()):
                    named.setdefault(name, []).append(node)
                case ast.Assign([ast.Name(name)], ast.Lambda() as function):
                    named.setdefault(name, []).append(function)
        homes = {part.node: part.functions for part in self._parts}
        defined = {f for each in (*named.values(), *methods.values()) for f in each}
        owners = {
            "self",
            "cls",
            *(p.node.name for p in self._parts if isinstance(p.node, ast.ClassDef)),
        }
        # `f.calls += 1` and `f.cache_clear()` name a function without calling it.
        only_owners = {
            p.node.value
            for p in self._parts
            if isinstance(p.node, ast.Attribute) and p.node.attr not in ("__call__", "__wrapped__")
        }
        calls: dict[ast.AST, dict[ast.AST, int]] = {}
        for node, functions, local in self._parts:
            targets: list[ast.AST] = []
            match node:
                case ast.Name(name, ast.Load()) if node not in only_owners:
                    visible = (f for f in named.get(name, ()) if {*homes[f]} <= {*functions})
                    targets = [f for f in visible if bool(homes[f]) == (name in local)]
                case ast.Call(ast.Attribute(owner, name)):
                    # `self.left.insert()` may be recursion, or a method of a list.
                    if not surely or getattr(owner, "id", "") in owners:
                        targets = methods.get(name, [])
            # A lambda with no name is part of the function that it stands in.
            for caller in [f for f in functions if f in defined][-1:]:
                calls.setdefault(caller, {}).update({f: vars(node)["lineno"] for f in targets})
        try:
            graphlib.TopologicalSorter(calls).prepare()
        except graphlib.CycleError as error:
            cycle = error.args[1]
            return max(calls[caller][called] for called, caller in pairwise(cycle))
        return None


def _called_before_assigned(parts: list[_Part]) -> set[ast.AST]:
    """The names that still mean a builtin, as the second one does in `max = max(values)`."""
    own_from: dict[str, int] = {}  # the first line on which a name is the module's own
    called = []
    for node, functions, local in parts:
        match node:
            case ast.Name(name, ast.Store()) if name not in local:
                own_from[name] = min(own_from.get(name, sys.maxsize), node.lineno + 1)
            case ast.FunctionDef(name) | ast.ClassDef(name) if not functions:
                own_from[name] = min(own_from.get(name, sys.maxsize), node.lineno)
            case ast.Call(ast.Name() as function) if not functions:
                called.append(function)
    return {each for each in called if each.lineno < own_from.get(each.id, 0)}


def _walk(top: ast.AST) -> Iterator[_Part]:
    pending = [_Part(top, (), frozenset())]
    while pending:
        yield (part := pending.pop())
        node, functions, local = part
        if isinstance(node, FUNCTIONS):
            functions = (*functions, node)
        local |= local_names(node)
        for field, value in ast.iter_fields(node):
            children = () if field in _NOT_CODE else value if isinstance(value, list) else [value]
            pending += [_Part(c, functions, local) for c in children if isinstance(c, ast.AST)][
                ::-1
            ]


def _resolve(dotted: str) -> object:
    """The object behind a full name, since one function may be known by several."""
    first, *rest = dotted.split(".")
    try:
        return reduce(getattr, rest, sys.modules.get(first) or getattr(builtins, first))
    except Exception:
        return None
