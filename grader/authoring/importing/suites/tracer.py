"""What instrumented tests call. It does an operation of the teacher's, or makes it a step."""

import ast
import inspect
import io
import sys
import traceback
import unittest
from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from functools import partial
from pathlib import Path
from traceback import FrameSummary
from types import FrameType, ModuleType
from typing import Any, NoReturn

import pytest

from grader.authoring.importing.suites.embedding import (
    Embedder,
    Scope,
    is_long,
    teachers_variables,
    unwrapped,
)
from grader.authoring.importing.suites.instrumenting import TRACER, Site, header
from grader.authoring.importing.suites.output import Output
from grader.authoring.importing.suites.raising import Raises, raises, raises_with_text
from grader.authoring.importing.suites.script import Live, Script, Stop
from grader.authoring.importing.suites.surroundings import STREAMS, Surroundings

Marks = set[tuple[str, object]]  # for a test or a shared setup, the sites to be taken whole

_LONGEST_QUIET_LOOP = 30  # in steps; a longer one that asserts nothing stays a loop
_THREADS = ("threading", "concurrent", "multiprocessing")
_DEFINED = object()  # what `hasattr` says of a name that a step then asks for
_SCALARS = (int, float, str, bytes, bool, type(None))
_CONTAINERS = (list, tuple, set, frozenset, dict)
# These only move the items of a container, whatever those are.
_ARRANGING = {"zip", "enumerate", "len", "list", "tuple", "reversed", "list.append", "list.extend"}
_ARRANGING |= {"dict.items", "dict.keys", "dict.values"}
# A `with` of these changes nothing that the steps cannot show. Patches are watched apart.
_SEEN_THROUGH = {"_GeneratorContextManager", "nullcontext", "_patch"}
_SEEN_THROUGH |= {"redirect_stdout", "redirect_stderr"}


class Tracer:
    """One run of the tests. A site that must be taken whole is marked, for the next run."""

    def __init__(self, solution: dict[str, Any], surroundings: Surroundings, marks: Marks) -> None:
        self.script = Script(solution, surroundings.around)
        self.script.names.update(printed=surroundings.printed, raised=lambda: surroundings.error)
        self.sites: list[Site] = []
        self.must_repeat = False
        self.solution_is_random = False  # or else a test's seed is only for the test's own data
        self.stand_ins: Any = None  # the instrumented module
        self.imported_by_name: set[str] = set()  # from the solution
        self.surroundings, self._marks = surroundings, marks
        self.embedder = Embedder(
            self.script, self._stand_in, surroundings.files.as_argument, self._remake
        )
        self._made: dict[int, tuple[Any, Site, str]] = {}  # the teacher's objects, and by whom
        self._headers: dict[int, Any] = {}
        self._calls: list[tuple[Site, Any]] = []  # those that are running, with their functions
        self.script.on_branch = self._remake_call
        self._has_holders = False  # containers with a `Live` in them
        self.assertions = 0
        self.idle_assertion: list[FrameSummary] = []  # the stack at one on the test's own data
        self._output = Output(self.script, surroundings)

    def begin(self, owner: str) -> None:
        """Starts a test, which shares no value with earlier ones."""
        script, given = self.script, self.embedder.given
        for key in [key for key, (*_, giver) in given.items() if giver == script.owner != ""]:
            del given[key]
        script.owner, script.start, script.refusal = owner, len(script.steps), ""
        self.must_repeat, self._output = False, Output(script, self.surroundings)
        self.surroundings.reset()
        self.idle_assertion = []

    def _repeat(self, site: Site, owner: str | None = None) -> NoReturn:
        mark = self.script.owner if owner is None else owner, site.key
        if mark in self._marks:
            self.script.refuse("it uses an object that cannot be made in the sandbox")
        self._marks.add(mark)
        self.must_repeat = True
        raise Stop

    def _is_marked(self, site: Site) -> bool:
        return (self.script.owner, site.key) in self._marks

    def _remake(self, value: Any) -> None:
        if id(value) in self._made:
            self._repeat(*self._made[id(value)][1:])

    def _remake_call(self) -> None:
        """Has the innermost call made by a step, with a copy of the function."""
        if self._calls:
            self._repeat(self._calls[-1][0])

    def _note(self, value: Any, site: Site) -> Any:
        """Keeps the origin of a value that has no literal, or a long one."""
        if type(value) not in (*_CONTAINERS, *_SCALARS, Live) or is_long(value):
            self._made.setdefault(id(value), (value, site, self.script.owner))
        return value

    def _is_live(self, value: Any) -> bool:
        return type(value) is Live or id(value) in self.embedder.given

    def _involves(self, value: Any, depth: int = 20) -> bool:
        """Whether an operation on this value would depend on the solution."""
        if type(value) is Live or id(value) in self.embedder.given:
            return True
        if self._has_holders and depth and isinstance(value, _CONTAINERS):
            items = [*value.items()] if isinstance(value, dict) else value
            return any(self._involves(each, depth - 1) for each in items)
        written = self.surroundings.files.written
        return bool(written) and isinstance(value, str | Path) and str(value) in written

    def step(self, node: Any, operands: Iterable[ast.expr], **facts: Any) -> Any:
        """Makes a step of an expression or a statement, and gives the value of the former."""
        self._label()
        self._output.follow()
        names = [name for each in operands for name in _sure_names(each)]
        if isinstance(node, ast.expr):
            return self.script.value(node, names)
        return self.script.run(node, names, **facts)

    def _label(self) -> None:
        """Learns the teacher's names for the variables. Those of the test itself come first."""
        for name, value in teachers_variables():
            live = self.embedder.given.get(id(value), (None, value))[1]
            if type(live) is Live and name.isidentifier() and name[0] != "_":
                self.script.labels.setdefault(live.name, name)

    def operate(self, index: int, *values: Any) -> Any:
        """An operator, an attribute, an item, or a change to one of the last two."""
        site, node = self.sites[index], self.sites[index].node
        part = node.targets[0] if isinstance(node, ast.Assign | ast.Delete) else node
        if isinstance(part, ast.Attribute) and values:
            is_step = self._is_live(values[0])
            if part is not node and isinstance(values[0], ModuleType):
                self.patches(part.attr)
        elif isinstance(node, ast.Subscript) and values:
            is_step = self._is_live(values[0]) or any(map(self._involves, values[1:]))
        else:
            is_step = any(map(self._involves, values))
        if not (is_step or self._is_marked(site)):
            result = site.operation(*values)
            if isinstance(node, ast.Attribute) and values:
                self._note_attribute(values[0], node.attr, result)
            return self._note(result, site) if isinstance(node, ast.BinOp) else result
        is_change = isinstance(node, ast.stmt) or not is_step
        operands = {f"_{at}": self.embedder.embed(v, is_change) for at, v in enumerate(values)}
        if isinstance(node, ast.AugAssign):
            operands["_0"] = ast.Name((result := self.step(operands["_0"], [operands["_0"]])).name)
            self.step(_Filler(operands).visit(deepcopy(node)), [operands["_1"]])
            return result
        return self.step(_Filler(operands).visit(deepcopy(node)), operands.values())

    def _note_attribute(self, owner: Any, name: str, value: Any) -> None:
        imported = self.embedder.imported
        if id(owner) in imported and type(value) not in (*_CONTAINERS, *_SCALARS):
            _, statement, root, attributes = imported[id(owner)]
            imported.setdefault(id(value), (value, statement, root, f"{attributes}.{name}"))

    def patches(self, name: object) -> None:
        """A test replaces an attribute of this name."""
        if str(name).rpartition(".")[2] not in STREAMS:
            self.script.refuse(f"it patches `{name}`, which a case cannot do")

    def folder(self) -> Any:
        """The path of the working folder."""
        return self.step(self.embedder.expression("Path()"), [])

    def imported(self, index: int) -> None:
        """Notes how a step can get what a statement has imported."""
        node, scope = self.sites[index].node, _scope(sys._getframe(1))
        for alias in node.names:
            name = alias.asname or alias.name.partition(".")[0]
            value, one = scope.get(name), deepcopy(node)
            one.names = [alias]
            if type(value) is Live:
                self.imported_by_name.add(value.name)
            module = value if isinstance(value, ModuleType) else inspect.getmodule(value)
            is_data = type(value) in (*_CONTAINERS, *_SCALARS, Live)
            if not is_data and TRACER not in getattr(module, "__dict__", ()):
                self.embedder.imported[id(value)] = value, ast.unparse(one), name, ""

    def noting(self, index: int) -> Callable[[Any], Any]:
        """A decorator that notes the code of a function or a class."""
        frame = sys._getframe(1)
        scope = _scope(frame) if frame.f_locals is not frame.f_globals else frame.f_globals

        def note(value: Any) -> Any:
            self.embedder.defined[id(value)] = value, self.sites[index], scope
            return value

        return note

    def hold(self, value: Any, index: int | None = None) -> Any:
        """A container, or a generator, that the test has just made."""
        if isinstance(value, _CONTAINERS):
            items = [*value, *value.values()] if isinstance(value, dict) else value
            self._has_holders = self._has_holders or any(map(self._is_live, items))
        return value if index is None else self._note(value, self.sites[index])

    def _stand_in(self, function: Any) -> Any:
        owner, name = getattr(function, "__self__", None), getattr(function, "__name__", "")
        is_unittest = isinstance(owner, unittest.TestCase) and not self._is_teachers(function)
        if function is pytest.raises or (is_unittest and name == "assertRaises"):
            return partial(raises, self)
        if is_unittest and name == "assertRaisesRegex":
            return partial(raises_with_text, self)
        if type(owner).__name__ == "Subtests" or function is pytest.fail:
            return getattr(self.stand_ins, "subTest" if owner else "fail")
        return getattr(self.stand_ins, name, function) if is_unittest else function

    def _is_teachers(self, function: Any) -> bool:
        return id(unwrapped(getattr(function, "__func__", function))) in self.embedder.defined

    def call(self, index: int, function: Any, /, *arguments: Any, **named: Any) -> Any:
        """A call of the solution, of a helper or of a library."""
        site, values = self.sites[index], [*arguments, *named.values()]
        if type(function) is Live or self._is_marked(site):
            return self.call_step(self._stand_in(function), arguments, named, may_change=True)
        function = self._stand_in(function)
        owner, name = getattr(function, "__self__", None), getattr(function, "__name__", "")
        if function is print and self.surroundings.files.is_in_step:
            self.surroundings.echoes_prompts = True
        elif function is print:
            return self.call_step(print, arguments, named) if self._output.is_captured else None
        if name == "readouterr":
            return self._output.read_both()
        if self._output.has_reached(owner):
            return self._output.use(owner, name)
        if name == "chdir" and values and type(values[0]) is Live:
            return None  # `tmp_path` is the current folder already
        if (
            values
            and type(values[0]).__name__ == "SolutionModule"
            and not self._is_teachers(function)
        ):
            if function is hasattr and type(found := getattr(values[0], values[1], None)) is Live:
                self.step(ast.Name(found.name), [])
                return _DEFINED
            if name not in ("getattr", "setattr", "object"):
                self.script.refuse("it looks into the solution's module, which a case cannot do")
        is_ours = str(getattr(getattr(function, "func", function), "__module__", "")).startswith(
            ("_pytest", __package__)
        )
        if self._is_teachers(function):
            is_step = name in ("assert_near", "assert_same_items") and any(
                map(self._involves, values)
            )
        elif getattr(function, "__qualname__", "") in _ARRANGING:
            self._has_holders |= any(map(self._is_live, values))
            is_step = self._is_live(owner) or (name != "append" and any(map(self._is_live, values)))
        else:
            is_step = not is_ours or name == "approx"
            is_step = is_step and any(map(self._involves, [function, owner, *values]))
        if is_step:
            return self.call_step(function, arguments, named)
        return self._call_natively(site, function, arguments, named, is_ours)

    def _call_natively(
        self, site: Site, function: Any, arguments: Any, named: Any, is_ours: bool
    ) -> Any:
        name, before = getattr(function, "__name__", ""), len(self.script.steps)
        is_library = not (is_ours or self._is_teachers(function))
        if is_library and str(name).startswith("assert"):
            self._asserts_natively()
        if type(getattr(function, "__self__", None)).__module__.startswith(_THREADS):
            self.script.refuse("it starts threads")
        is_seeding = str(name).endswith("seed") and id(function) in self.embedder.imported
        if (is_seeding and self.solution_is_random) or function is sys.setrecursionlimit:
            return self.call_step(function, arguments, named)
        self._calls.append((site, function))
        try:
            result = function(*arguments, **named)
        finally:
            self._calls.pop()
        if is_library and len(self.script.steps) > before:  # it has called the test's code back
            self._repeat(site)
        return self._note(result, site)

    def call_step(
        self, function: Any, arguments: Any, named: dict[str, Any], may_change: bool = False
    ) -> Any:
        embed, values = self.embedder.embed, [*arguments, *named.values()]
        own = [each for each in (function, *values) if type(each) is Live]
        # A library that gets only plain values is taken to leave them alone.
        may_change = may_change or any(each.name not in self.script.plain for each in own)
        operands = [embed(function), *(embed(each, may_change) for each in values)]
        keywords = [*map(ast.keyword, named, operands[len(arguments) + 1 :])]
        self.assertions += str(getattr(function, "__name__", "")).startswith("assert")
        return self.step(
            ast.Call(operands[0], operands[1 : len(arguments) + 1], keywords), operands
        )

    def drop(self, value: Any) -> None:
        """The value of a statement that is only an expression."""
        if type(value) is Live:
            self.script.dropped.add(value.name)

    def check(self, value: Any) -> None:
        """An `assert`."""
        if not self._involves(value):
            assert value
            return None if value is _DEFINED else self._asserts_natively()
        self.assertions += 1
        test = self.embedder.embed(value)
        try:
            return self.step(ast.Assert(test), [test])  # type: ignore[no-any-return]
        except AssertionError as error:
            error.args = (self.script.with_values(self.script.steps[-2:][0]),)
            raise

    def _asserts_natively(self) -> None:
        """Before the first step it is about the test's own data, and only it is left out."""
        if self.surroundings.files.is_in_step or not self.script.owner:
            return
        if any(each.owner == self.script.owner for each in self.script.steps[-1:]):
            self.script.refuse("it asserts something other than a value or output of the solution")
        self.idle_assertion = self.idle_assertion or traceback.extract_stack()

    def takes(self, index: int, *first: Any) -> bool:
        """Whether a construct is taken whole. `first` is the value of its header."""
        site = self.sites[index]
        if not first:
            return self._is_marked(site)
        value = self._headers[index] = first[0]
        if isinstance(site.node, ast.Assign):
            is_open = any(isinstance(e, ast.Starred) for e in ast.walk(site.node.targets[0]))
            return self._is_marked(site) or (is_open and self._is_live(value))
        return self._is_marked(site) or self._is_live(value) or isinstance(value, Raises)

    def header(self, index: int) -> Any:
        """What `takes` was given."""
        return self._headers[index]

    def items(self, index: int) -> Iterator[Any]:
        """Those of a loop's header."""
        items, steps, assertions = self._headers[index], len(self.script.steps), self.assertions

        def each_one() -> Iterator[Any]:
            for item in items:
                is_long = len(self.script.steps) > steps + _LONGEST_QUIET_LOOP
                if is_long and self.assertions == assertions:
                    self._repeat(self.sites[index])
                yield item

        return each_one()

    def control(self, index: int, value: Any) -> Any:
        """A value, after the header, that decides which way a construct goes."""
        return self._repeat(self.sites[index]) if self._is_live(value) else value

    @contextmanager
    def around(self, index: int) -> Iterator[None]:
        """The body of a `with` or a `try`, which could have an effect on the steps in it."""
        manager, before = self._headers.get(index), len(self.script.steps)
        try:
            yield
        finally:
            is_seen = type(manager).__name__ in _SEEN_THROUGH or isinstance(manager, io.IOBase)
            if len(self.script.steps) > before and not (is_seen or self.must_repeat):
                self.script.refusal = ""  # taken whole, it may move after all
                self._repeat(self.sites[index])

    def whole(self, index: int) -> Any:
        """Makes one step of a construct. For a statement, it gives the variables that it binds."""
        site, scope = self.sites[index], _scope(sys._getframe(1))
        node, first = deepcopy(site.node), self._headers.get(index)
        self._require_no_way_out(site)
        if place := header(node):
            place[0][place[1]] = ast.Constant(None)
        binds = [] if isinstance(node, ast.expr) else site.binds
        reads = {
            e.id for e in ast.walk(node) if isinstance(e, ast.Name) and type(e.ctx) is ast.Load
        }
        reads |= {getattr(e.target, "id", "") for e in ast.walk(node) if type(e) is ast.AugAssign}
        if isinstance(node, ast.If | ast.Try):
            reads |= {*binds}  # it may leave them as they are
        kept = {name: scope[name] for name in reads if name in scope}
        lives = {name: self.embedder.own_variable(name, kept) for name in binds}
        node = self.embedder.rewritten(node, scope, {n: v.name for n, v in lives.items()})
        self.assertions += 1  # it may hold some, and a loop around it must not become whole
        if isinstance(first, Raises):
            first.run(node.body)
            caught = getattr(site.node.items[0].optional_vars, "id", None)
            return [first if name == caught else live for name, live in lives.items()]
        operands = []
        if place := header(node):
            operands.append(self.embedder.embed(first))
            place[0][place[1]] = operands[0]
        value = self.step(node, operands)
        return value if isinstance(node, ast.expr) else lives.values()

    def _require_no_way_out(self, site: Site) -> None:
        """A step cannot leave the loop or the function around it, so that is taken whole too."""
        for way in _ways_out(site.node):
            if isinstance(way, ast.Break | ast.Continue) and site.loop:
                self._repeat(site.loop)
            self._remake_call()
            self.script.refuse("whether it returns early depends on the solution")
        if self._calls and isinstance(site.node, ast.stmt) and not isinstance(site.node, ast.With):
            function = unwrapped(self._calls[-1][1])
            helper = self.embedder.defined.get(id(getattr(function, "__func__", function)))
            is_recursive = getattr(function, "__name__", "") in _called(site.node)
            if is_recursive or (helper and "assert" not in ast.unparse(helper[1].node)):
                self._remake_call()  # a copy of the helper reads better than its parts


class _Filler(ast.NodeTransformer):
    def __init__(self, operands: dict[str, ast.expr]) -> None:
        self._operands = operands

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self._operands[node.id]


def _sure_names(node: ast.AST) -> list[str]:
    """In the order in which they are read. A lambda's may never be."""
    if isinstance(node, ast.Name):
        return [node.id]
    children = () if isinstance(node, ast.Lambda) else ast.iter_child_nodes(node)
    return [name for child in children for name in _sure_names(child)]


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


def _scope(frame: FrameType) -> Scope:
    return ChainMap(dict(frame.f_locals), frame.f_globals)
