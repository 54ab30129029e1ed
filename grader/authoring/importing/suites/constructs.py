"""Follows a test's branches and loops, or takes one whole if the solution decides its way."""

import ast
import io
import sys
from collections import ChainMap
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from types import FrameType
from typing import TYPE_CHECKING, Any

from grader.authoring.importing.suites.embedding import (
    Scope,
    unwrapped,
)
from grader.authoring.importing.suites.instrumenting import Site, header
from grader.authoring.importing.suites.raising import Raises

if TYPE_CHECKING:
    from grader.authoring.importing.suites.tracer import Tracer

_LONGEST_QUIET_LOOP = 30  # in steps; a longer one that asserts nothing stays a loop
# A `with` of these changes nothing that the steps cannot show. Patches are watched apart.
_SEEN_THROUGH = {"_GeneratorContextManager", "nullcontext", "_patch"}
_SEEN_THROUGH |= {"redirect_stdout", "redirect_stderr"}


class Constructs:
    """The part of a tracer that instrumented constructs call."""

    def __init__(self, tracer: "Tracer") -> None:
        self._tracer, self._script = tracer, tracer.script
        self._headers: dict[int, Any] = {}

    def takes(self, index: int, *first: Any) -> bool:
        """Whether a construct is taken whole. `first` is the value of its header."""
        site = self._tracer.sites[index]
        value = self._headers[index] = next(iter(first), None)
        targets = (part for each in getattr(site.node, "targets", ()) for part in ast.walk(each))
        # A `Live` can unpack itself into a fixed number of names.
        is_fixed = isinstance(site.node, ast.Assign) and ast.Starred not in map(type, targets)
        decides = self._tracer.is_live(value) and not is_fixed
        return decides or isinstance(value, Raises) or self._tracer.is_marked(site)

    def header(self, index: int) -> Any:
        """What `takes` was given."""
        return self._headers[index]

    def items(self, index: int) -> Iterator[Any]:
        """Those of a loop's header."""
        items = self._headers[index]
        steps, assertions = len(self._script.steps), self._tracer.assertions

        def each_one() -> Iterator[Any]:
            for item in items:
                is_long = len(self._script.steps) > steps + _LONGEST_QUIET_LOOP
                if is_long and self._tracer.assertions == assertions:
                    self._tracer.repeat(self._tracer.sites[index])
                yield item

        return each_one()

    def control(self, index: int, value: Any) -> Any:
        """A value, after the header, that decides which way a construct goes."""
        if self._tracer.is_live(value):
            self._tracer.repeat(self._tracer.sites[index])
        return value

    @contextmanager
    def around(self, index: int) -> Iterator[None]:
        """The body of a `with` or a `try`, which could have an effect on the steps in it."""
        manager, before = self._headers.get(index), len(self._script.steps)
        try:
            yield
        finally:
            is_seen = type(manager).__name__ in _SEEN_THROUGH or isinstance(manager, io.IOBase)
            if len(self._script.steps) > before and not (is_seen or self._tracer.must_repeat):
                self._script.refusal = ""  # taken whole, it may move after all
                self._tracer.repeat(self._tracer.sites[index])

    def whole(self, index: int) -> Any:
        """Makes one step of a construct. For a statement, it gives the variables that it binds."""
        site, scope = self._tracer.sites[index], scope_of(sys._getframe(1))
        node, first = deepcopy(site.node), self._headers.get(index)
        self._require_no_way_out(site)
        self._prefer_helper(site)
        if place := header(node):
            place[0][place[1]] = ast.Constant(None)
        binds = [] if isinstance(node, ast.expr) else site.binds
        # An `if` or a `try` may leave what it binds as it was.
        reads = binds if isinstance(node, ast.If | ast.Try) else _read_in(node)
        kept = {name: scope[name] for name in reads if name in scope}
        lives = {name: self._tracer.embedder.own_variable(name, kept) for name in binds}
        node = self._tracer.embedder.rewritten(node, scope, {n: v.name for n, v in lives.items()})
        self._tracer.assertions += 1  # it may hold some, and a loop around it must not become whole
        if isinstance(first, Raises):
            first.run(node.body)
            caught = getattr(site.node.items[0].optional_vars, "id", None)
            return [first if name == caught else live for name, live in lives.items()]
        operands = []
        if place := header(node):
            operands.append(self._tracer.embedder.embed(first))
            place[0][place[1]] = operands[0]
        value = self._tracer.step(node, operands)
        return value if isinstance(node, ast.expr) else lives.values()

    def _require_no_way_out(self, site: Site) -> None:
        """A step cannot leave the loop or the function around it, so that is taken whole too."""
        for way in _ways_out(site.node):
            if isinstance(way, ast.Break | ast.Continue) and site.loop:
                self._tracer.repeat(site.loop)
            self._tracer.calls.remake_innermost()
            self._script.refuse("whether it returns early depends on the solution")

    def _prefer_helper(self, site: Site) -> None:
        """A helper that recurses, or asserts nothing, reads better as a copy than in parts."""
        calls = self._tracer.calls
        if calls.running and isinstance(site.node, ast.stmt) and type(site.node) is not ast.With:
            function = unwrapped(calls.running[-1][1])
            helper = self._tracer.embedder.defined.get(id(getattr(function, "__func__", function)))
            is_recursive = getattr(function, "__name__", "") in _called(site.node)
            if is_recursive or (helper and "assert" not in ast.unparse(helper[1].node)):
                calls.remake_innermost()


def _read_in(node: ast.AST) -> set[str]:
    loads = (each for each in ast.walk(node) if isinstance(getattr(each, "ctx", 0), ast.Load))
    changed = (each.target for each in ast.walk(node) if isinstance(each, ast.AugAssign))
    return {getattr(each, "id", "") for each in (*loads, *changed)}


def _called(node: ast.AST) -> set[str]:
    calls = (each.func for each in ast.walk(node) if isinstance(each, ast.Call))
    return {getattr(each, "attr", None) or getattr(each, "id", "?") for each in calls}


def _ways_out(node: ast.AST, in_loop: bool = False) -> Iterator[ast.AST]:
    leaves_loop = isinstance(node, ast.Break | ast.Continue) and not in_loop
    if leaves_loop or isinstance(node, ast.Return | ast.Yield | ast.YieldFrom):
        yield node
    elif not isinstance(node, ast.FunctionDef | ast.Lambda):
        for child in ast.iter_child_nodes(node):
            yield from _ways_out(child, in_loop or isinstance(node, ast.For | ast.While))


def scope_of(frame: FrameType) -> Scope:
    """The variables that code in it can read."""
    return ChainMap(dict(frame.f_locals), frame.f_globals)
