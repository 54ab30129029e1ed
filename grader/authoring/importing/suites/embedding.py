"""Writes a teacher's values, helpers and statements as code for a step."""

import ast
import builtins
import inspect
import re
import traceback
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from copy import deepcopy
from pathlib import PurePath
from types import BuiltinMethodType, CellType, FunctionType, MethodDescriptorType, MethodType
from typing import Any, NoReturn

import pytest

from grader.authoring.importing.suites.instrumenting import TRACER, Site
from grader.authoring.importing.suites.script import (
    Live,
    Script,
    crossed,
    is_plain,
    is_same,
    names_in,
    source_of,
    variables,
)
from grader.model.values.printing import literal
from grader.submission.statements import bound_by, local_names, statements

Scope = Mapping[str, Any]
ApproxBase: Any = type(pytest.approx(0)).__base__

_MOST_ITEMS = 500
_MOST_EXPECTED_ITEMS = 50_000  # more, since an expected value is better kept out of the steps
_DISPLAYS: dict[type, Callable[[Any], ast.expr]] = {list: ast.List, tuple: ast.Tuple, set: ast.Set}
_UNKNOWN = object()
_BUILT_IN = {id(value): name for name, value in vars(builtins).items() if name[0] != "_"}
_COLLECTIONS = ("Counter", "OrderedDict", "defaultdict", "deque")
_IMPORTS = {
    **{name: f"import {name}" for name in ("datetime", "re", "torch")},
    **{n: f"from collections import {n}" for n in _COLLECTIONS},
    "np": "import numpy as np",
    "pd": "import pandas as pd",
    "Fraction": "from fractions import Fraction",
    "Decimal": "from decimal import Decimal",
    "Path": "from pathlib import Path",
    "approx": "from pytest import approx",
}


class Embedder:
    """Knows where each of the teacher's objects has come from. Objects are kept by their ids."""

    def __init__(
        self, script: Script, stand_in: Callable[[Any], Any], remake: Callable[[Any], None]
    ) -> None:
        """`remake` has the steps make a value from its beginning, or returns if they cannot."""
        self._script, self.stand_in, self._remake = script, stand_in, remake
        self.imported: dict[int, tuple[Any, str, str, str]] = {}  # a statement, name and attributes
        self.defined: dict[int, tuple[Any, Site, Scope]] = {}
        # What steps have been given, and may change. The teacher's object now stands for theirs.
        self.given: dict[int, tuple[Any, Live, str]] = {}
        self._defining: dict[int, ast.Name] = {}

    def embed(self, value: Any, may_change: bool = False) -> ast.expr:
        """An expression for a value. One that a step `may_change` gets a variable."""
        if found := self.given.get(id(value)):
            value = found[1]
        if type(value) is Live:
            return value.node
        if callable(value) or id(value) in self.imported:
            return self._named(self.stand_in(value))
        if is_long(value, _MOST_ITEMS if may_change else _MOST_EXPECTED_ITEMS):
            self._remake(value)
        node = self._data(self._script.surroundings.files.as_argument(value), may_change)
        if not may_change or _is_constant(value):
            return node
        operands = variables(node)
        return self._give(value, self._script.value(node, operands, is_literal=not operands))

    def _give(self, value: Any, live: Live) -> ast.expr:
        self.given[id(value)] = value, live, self._script.owner
        return live.node

    def expression(self, text: str) -> ast.expr:
        """For code of our own, which may use the names of `_IMPORTS`."""
        node = ast.parse(text, mode="eval").body
        for name in _IMPORTS.keys() & names_in(node):
            self._script.provide(name, _IMPORTS[name])
        return node

    def _data(self, value: Any, may_change: bool) -> ast.expr:
        def embed(item: Any) -> ast.expr:
            """A part that the test has a name for must stay the same object."""
            return self.embed(item, id(item) in named)

        kind, named = type(value), {id(e) for _, e in teachers_variables()} if may_change else ()
        if kind in _DISPLAYS and value:
            return _DISPLAYS[kind]([*map(embed, value)])
        if kind is dict:
            return ast.Dict([*map(embed, value)], [*map(embed, value.values())])
        if kind in (str, bytes, bool, type(None)) or (kind is int and 0 <= value < 2**64):
            return ast.Constant(value)
        if kind is re.Pattern:
            flags = f", {bits}" if (bits := value.flags & ~re.UNICODE.value) else ""
            return self.expression(f"re.compile({value.pattern!r}{flags})")
        if isinstance(value, PurePath):
            return self.expression(f"Path({value.as_posix()!r})")
        if isinstance(value, ApproxBase):
            options = {key: getattr(value, key) for key in ("rel", "abs")}
            options["nan_ok"] = value.nan_ok or None
            keywords = [ast.keyword(k, embed(v)) for k, v in options.items() if v is not None]
            return ast.Call(self.expression("approx"), [embed(value.expected)], keywords)
        if kind is int or is_plain(value):
            text = literal(value if kind is int else crossed(value))
            with suppress(Exception):
                node = self.expression(text)
                copy = value if kind is int else eval(text, self._script.names)
                if is_same(value, copy):
                    return node
        return self._unwritable(value)

    def _unwritable(self, value: Any) -> NoReturn:
        self._remake(value)
        name = getattr(value, "__name__", None) or f"a {type(value).__name__}"
        self._script.refuse(f"it needs {name} beside the solution, which a case cannot have")

    def site_of(self, function: Any) -> Site | None:
        """Where a function, a method or a class is defined, if it is the teacher's."""
        found = self.defined.get(id(_unwrapped(getattr(function, "__func__", function))))
        return found[1] if found else None

    def _named(self, value: Any) -> ast.expr:
        if id(value) in _BUILT_IN:
            return ast.Name(_BUILT_IN[id(value)], ast.Load())
        if id(value) in self.imported:
            _, statement, name, attributes = self.imported[id(value)]
            own, alias = name, statement
            while _IMPORTS.get(own, alias) != alias or not self._script.provide(own, alias):
                own += "_"
                alias = f"{statement.partition(' as ')[0]} as {own}"
            return ast.parse(own + attributes, mode="eval").body
        if self.site_of(value):
            function = getattr(value, "__func__", value)
            return self._definition(function, getattr(value, "__self__", _UNKNOWN))
        if isinstance(value, MethodType | BuiltinMethodType):
            return ast.Attribute(self.embed(value.__self__, may_change=True), value.__name__)
        if isinstance(value, MethodDescriptorType):  # such as `str.upper`
            return ast.Attribute(self.embed(value.__objclass__), value.__name__)
        return self.expression("type(None)") if value is type(None) else self._unwritable(value)

    def _definition(self, value: Any, owner: Any) -> ast.expr:
        """A helper that needs no variable is provided to all cases. Another is a step."""
        if id(value) in self._defining:
            return self._defining[id(value)]
        bare, site, scope = self.defined[id(_unwrapped(value))]
        node, renamed = deepcopy(site.node), {}
        if isinstance(bare, FunctionType):
            scope = ChainMap(_closure(bare), dict(scope), bare.__globals__)
            renamed = self._shared_variables(node, bare, scope)
            if owner is not _UNKNOWN:
                scope.maps[0][node.args.args.pop(0).arg] = owner
            if value is bare:
                node.decorator_list = []
            node.args.defaults = []
        name = self._defining[id(value)] = ast.Name(getattr(node, "name", ""), ast.Load())
        try:
            node = self.rewritten(node, scope, renamed)
            if isinstance(bare, FunctionType):
                node.args.defaults = [self.embed(e, True) for e in bare.__defaults__ or ()]
        finally:
            del self._defining[id(value)]
        if isinstance(node, ast.Lambda):
            return node
        if not variables(node) and self._script.provide(name.id, source_of(node)):
            return name
        live = self._script.variable()
        self._script.labels[live.name] = name.id
        name.id = vars(node)["name"] = live.name
        self._script.run(node, [])
        return self._give(value, live)

    def _shared_variables(self, node: ast.AST, function: Any, scope: Scope) -> dict[str, str]:
        """Those that a function binds outside itself become variables of the steps."""
        renamed, cells = {}, _cells(function)
        for each in ast.iter_child_nodes(node):
            for name in each.names if isinstance(each, ast.Global | ast.Nonlocal) else ():
                live = self.own_variable(name, scope)
                renamed[name] = live.name
                if name in cells:
                    cells[name].cell_contents = live
                else:
                    function.__globals__[name] = live
        return renamed

    def own_variable(self, name: str, scope: Scope) -> Live:
        """A new variable for code that binds a name, with the value that the name has now."""
        live = self._script.variable()
        self._script.labels[live.name] = name
        if name in scope:
            start = self.embed(scope[name], may_change=True)
            self._script.run(ast.Assign([ast.Name(live.name)], start), names_in(start))
        return live

    def rewritten(self, node: Any, scope: Scope, renamed: dict[str, str]) -> Any:
        """The teacher's code, with a value or a variable in place of each name from outside it."""
        return _Rewriter(self, scope, renamed).visit(node)


def teachers_variables() -> Iterator[tuple[str, Any]]:
    """Those of the test, with the attributes of `self`, and then those of its running helpers."""
    frames = [frame for frame, _ in traceback.walk_stack(None) if TRACER in frame.f_globals]
    for frame in frames[::-1]:
        if frame.f_globals["__name__"] != "stand_ins":
            yield from frame.f_locals.items()
            yield from getattr(frame.f_locals.get("self"), "__dict__", {}).items()


def _unwrapped(function: Any) -> Any:
    """What is inside a library's decorators."""
    with suppress(ValueError):  # a mock has every attribute
        return inspect.unwrap(function)
    return function


def is_long(value: Any, most: int = _MOST_ITEMS) -> bool:
    """Whether the code that has made a value is better to read than its literal."""
    size = len(value) if type(value) in (list, tuple, str, bytes, set, dict) else 0
    return (value.size if type(value).__name__ == "ndarray" else size) > most


def _is_constant(value: Any) -> bool:
    with suppress(TypeError):
        return hash(value) is not None
    return False


def _cells(function: FunctionType) -> dict[str, CellType]:
    return dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))


def _closure(function: FunctionType) -> dict[str, Any]:
    found = {}
    for name, cell in _cells(function).items():
        with suppress(ValueError):  # it has no value yet
            found[name] = cell.cell_contents
    return found


class _Rewriter(ast.NodeTransformer):
    def __init__(self, embedder: Embedder, scope: Scope, renamed: dict[str, str]) -> None:
        self._embedder, self._scope, self._renamed = embedder, scope, renamed
        self._local: set[str] = set()

    def visit(self, node: Any) -> Any:
        if (value := self._resolved(node)) is not _UNKNOWN:
            return self._embedder.embed(value, may_change=True)
        if isinstance(node, ast.Global | ast.Nonlocal) and self._renamed.keys() >= {*node.names}:
            return ast.Global([self._renamed[each] for each in node.names])
        key = "id" if isinstance(node, ast.Name) else "name"
        if (name := getattr(node, key, None)) in self._renamed and name not in self._local:
            setattr(node, key, self._renamed[name])
        outer = self._local
        is_class = isinstance(node, ast.ClassDef)
        inner = bound_by(statements(node.body)) if is_class else local_names(node)
        shared = (e for e in ast.iter_child_nodes(node) if isinstance(e, ast.Nonlocal))
        first = getattr(node, "generators", None)
        if first:  # it is evaluated outside the comprehension
            source, first[0].iter = self.visit(first[0].iter), ast.Constant(None)
        self._local = outer | inner.difference(*(each.names for each in shared))
        self.generic_visit(node)
        self._local = outer
        if first:
            first[0].iter = source
        return node

    def _resolved(self, node: ast.AST) -> Any:
        """The teacher's value at a name, or at a path such as `self.rows[0]`."""
        match node:
            case ast.Name(name) if isinstance(getattr(node, "ctx", None), ast.Load):
                is_free = name not in self._local and name not in self._renamed
                return self._scope.get(name, _UNKNOWN) if is_free else _UNKNOWN
            case ast.Attribute(base, _, ast.Load()) | ast.Subscript(
                base, ast.Constant(), ast.Load()
            ):
                owner = self._resolved(base)
                if owner is _UNKNOWN or type(owner) is Live or id(owner) in self._embedder.given:
                    return _UNKNOWN
                with suppress(Exception):
                    if isinstance(node, ast.Subscript):
                        return owner[vars(node.slice)["value"]]
                    value = getattr(owner, node.attr)
                    is_library = id(owner) in self._embedder.imported
                    is_as_written = is_library and self._embedder.stand_in(value) is value
                    return _UNKNOWN if is_as_written else value
        return _UNKNOWN
