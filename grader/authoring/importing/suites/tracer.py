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
from pathlib import Path
from traceback import FrameSummary
from types import FrameType, ModuleType
from typing import Any, NoReturn

import pytest

from grader.authoring.importing.suites.embedding import Embedder, Scope, is_long, teachers_variables
from grader.authoring.importing.suites.instrumenting import TRACER, Site, instrumented, swap_header
from grader.authoring.importing.suites.script import (
    STREAMS,
    Live,
    Output,
    Script,
    Stop,
    substituted,
)
from grader.authoring.importing.suites.stand_ins import (
    NOT_ENTERED,
    LiveModule,
    Raises,
    unittest_methods,
)
from grader.submission.statements import statements

Marks = set[tuple[str, object]]  # for a test or a shared setup, the sites to be taken whole

_CONTAINERS = (list, tuple, set, frozenset, dict)
_DATA = (*_CONTAINERS, int, float, str, bytes, bool, type(None), Live)
_DEFINED = object()  # what `hasattr` says of a name that a step then asks for
_THREADS = ("threading", "concurrent", "multiprocessing")
# These only move the items of a container, whatever those are.
_ARRANGING = {"zip", "enumerate", "len", "list", "tuple", "reversed", "list.append", "list.extend"}
_ARRANGING |= {"dict.items", "dict.keys", "dict.values"}
_LONGEST_QUIET_LOOP = 30  # in steps; a longer one that asserts nothing stays a loop
# A `with` of these changes nothing that the steps cannot show. Patches are watched apart.
_SEEN_THROUGH = {"_GeneratorContextManager", "nullcontext", "_patch"}
_SEEN_THROUGH |= {"redirect_stdout", "redirect_stderr"}


class Tracer:
    """One run of the tests. A site that must be taken whole is marked, for the next run."""

    def __init__(self, script: Script, marks: Marks) -> None:
        self.script, self.surroundings, self._marks = script, script.surroundings, marks
        self.embedder = Embedder(script, self._stand_in, self._remake)
        self.must_repeat = False
        self.solution_is_random = False  # or else a test's seed is only for the test's own data
        self.imported_by_name: set[str] = set()  # from the solution
        self.assertions = 0
        self.idle_assertion: list[FrameSummary] = []  # the stack at one on the test's own data
        self._output = Output(script)
        self._sites: list[Site] = []
        self._made: dict[int, tuple[Any, Site, str]] = {}  # the teacher's objects, and by whom
        self._running: list[tuple[Site, Any]] = []  # calls, with their functions
        self._headers: dict[int, Any] = {}  # the last value of each construct's header
        self._has_holders = False  # containers with a `Live` in them
        script.on_branch = self._remake_innermost
        self.methods = unittest_methods(self)

    def load(self, source: str, path: str, names: dict[str, Any]) -> None:
        """Runs a file's code, instrumented to call the public methods below."""
        names[TRACER] = self
        exec(instrumented(source, path, self._sites), names)

    def begin(self, owner: str) -> None:
        """Starts a test, which shares no value with earlier ones."""
        script, given = self.script, self.embedder.given
        for key in [key for key, (*_, giver) in given.items() if giver == script.owner != ""]:
            del given[key]
        script.owner, script.start, script.refusal = owner, len(script.steps), ""
        self.must_repeat, self._output = False, Output(script)
        self.surroundings.reset()
        self.idle_assertion = []

    def _repeat(self, site: Site, owner: str | None = None) -> NoReturn:
        """Marks a site, and ends this run of the test."""
        mark = self.script.owner if owner is None else owner, site.key
        if mark in self._marks:
            self.script.refuse("it uses an object that cannot be made in the sandbox")
        self._marks.add(mark)
        self.must_repeat = True
        raise Stop

    def _is_marked(self, site: Site) -> bool:
        """Whether an earlier run has found that it must be a step."""
        return (self.script.owner, site.key) in self._marks

    def _remake(self, value: Any) -> None:
        if id(value) in self._made:
            self._repeat(*self._made[id(value)][1:])

    def _note(self, value: Any, site: Site) -> Any:
        """Keeps the origin of a value that has no literal, or a long one."""
        if type(value) not in _DATA or is_long(value):
            self._made.setdefault(id(value), (value, site, self.script.owner))
        return value

    def _is_live(self, value: Any) -> bool:
        """Whether it is the solution's, or the solution may have changed it."""
        return type(value) is Live or id(value) in self.embedder.given

    def _involves(self, value: Any, depth: int = 20) -> bool:
        """Whether an operation on this value would depend on the solution."""
        if self._is_live(value):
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
        site, node = self._sites[index], self._sites[index].node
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
            result = self.step(operands["_0"], [operands["_0"]])
            operands["_0"] = result.node
            self.step(substituted(deepcopy(node), operands), [operands["_1"]])
            return result
        return self.step(substituted(deepcopy(node), operands), operands.values())

    def _note_attribute(self, owner: Any, name: str, value: Any) -> None:
        imported = self.embedder.imported
        if id(owner) in imported and type(value) not in _DATA:
            _, statement, root, attributes = imported[id(owner)]
            imported.setdefault(id(value), (value, statement, root, f"{attributes}.{name}"))

    def patches(self, name: object) -> None:
        """A test replaces an attribute of this name."""
        if str(name).rpartition(".")[2] not in STREAMS:
            self.script.refuse(f"it patches `{name}`, which a case cannot do")

    def imported(self, index: int) -> None:
        """Notes how a step can get what a statement has imported."""
        scope = _scope_of(sys._getframe(1))
        for one in statements([self._sites[index].node]):
            (name,) = one.binds
            value = scope.get(name)
            if type(value) is Live:
                self.imported_by_name.add(value.name)
            module = value if isinstance(value, ModuleType) else inspect.getmodule(value)
            is_data = type(value) in _DATA
            if not is_data and TRACER not in getattr(module, "__dict__", ()):
                self.embedder.imported[id(value)] = value, ast.unparse(one.node), name, ""

    def noting(self, index: int) -> Callable[[Any], Any]:
        """A decorator that notes the code of a function or a class."""
        frame = sys._getframe(1)
        scope = _scope_of(frame) if frame.f_locals is not frame.f_globals else frame.f_globals

        def note(value: Any) -> Any:
            self.embedder.defined[id(value)] = value, self._sites[index], scope
            return value

        return note

    def hold(self, value: Any, index: int | None = None) -> Any:
        """A container, or a generator, that the test has just made."""
        if isinstance(value, _CONTAINERS):
            items = [*value, *value.values()] if isinstance(value, dict) else value
            self._has_holders = self._has_holders or any(map(self._is_live, items))
        return value if index is None else self._note(value, self._sites[index])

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

    # Calls are made now, are followed into, or become steps.

    def _remake_innermost(self) -> None:
        """Has the innermost running call, if there is one, made by a step."""
        if self._running:
            self._repeat(self._running[-1][0])

    def _stand_in(self, function: Any) -> Any:
        """Ours for an assertion of pytest's or unittest's. Any other function stays."""
        owner = _owner(function)
        if function is pytest.raises or function is pytest.fail:
            return self.methods["assertRaises" if function is pytest.raises else "fail"]
        if type(owner).__name__ == "Subtests":
            return self.methods["subTest"]
        if isinstance(owner, unittest.TestCase) and not self._is_teachers(function):
            ours = (e for name, e in self.methods.items() if getattr(owner, name) == function)
            return next(ours, function)
        return function

    def _is_teachers(self, function: Any) -> bool:
        return self.embedder.site_of(function) is not None

    def call(self, index: int, function: Any, /, *arguments: Any, **named: Any) -> Any:
        """A call of the solution, of a helper or of a library."""
        site, values = self._sites[index], [*arguments, *named.values()]
        function = self._stand_in(function)
        if type(function) is Live or self._is_marked(site):
            return self.as_step(function, arguments, named, may_change=True)
        if (result := self._on_surroundings(function, arguments, named)) is not NotImplemented:
            return result
        if self._is_step(function, values):
            return self.as_step(function, arguments, named)
        return self._call_natively(site, function, arguments, named)

    def _on_surroundings(self, function: Any, arguments: Any, named: Any) -> Any:
        """For a call about output, the folder or the solution's module, none of which is real."""
        output, surroundings = self._output, self.surroundings
        owner, name, first = _owner(function), _name(function), next(iter(arguments), None)
        if function is print and surroundings.files.is_in_step:
            surroundings.echoes_prompts = True
        elif function is print:
            return self.as_step(print, arguments, named) if output.is_captured else None
        elif name == "readouterr":
            return output.read_both()
        elif output.has_reached(owner):
            return output.use(owner, name)
        elif name == "chdir" and type(first) is Live:
            return None  # `tmp_path` is the current folder already
        elif type(first) is LiveModule and not self._is_teachers(function):
            if function is hasattr and type(found := getattr(first, arguments[1], None)) is Live:
                self.step(found.node, [])
                return _DEFINED
            if name not in ("getattr", "setattr", "object"):
                self.script.refuse("it looks into the solution's module, which a case cannot do")
        return NotImplemented

    def _is_step(self, function: Any, values: list[Any]) -> bool:
        name = _name(function)
        if self._is_teachers(function):
            return name in NOT_ENTERED and any(map(self._involves, values))
        if getattr(function, "__qualname__", "") in _ARRANGING:
            gets_live = any(map(self._is_live, values))
            self._has_holders |= gets_live
            return self._is_live(_owner(function)) or (gets_live and name != "append")
        if _runs_tests(function) and name != "approx":
            return False
        return any(map(self._involves, [function, _owner(function), *values]))

    def _call_natively(self, site: Site, function: Any, arguments: Any, named: Any) -> Any:
        name, before = _name(function), len(self.script.steps)
        is_library = not (_runs_tests(function) or self._is_teachers(function))
        if is_library and name.startswith("assert"):
            self._asserts_natively()
        if type(_owner(function)).__module__.startswith(_THREADS):
            self.script.refuse("it starts threads")
        is_seeding = name.endswith("seed") and id(function) in self.embedder.imported
        if (is_seeding and self.solution_is_random) or function is sys.setrecursionlimit:
            return self.as_step(function, arguments, named)
        self._running.append((site, function))
        try:
            result = function(*arguments, **named)
        finally:
            self._running.pop()
        if is_library and len(self.script.steps) > before:  # it has called the test's code back
            self._repeat(site)
        return self._note(result, site)

    def as_step(
        self, function: Any, arguments: Any, named: dict[str, Any], may_change: bool = False
    ) -> Any:
        """Makes a step of the call."""
        embed, values = self.embedder.embed, [*arguments, *named.values()]
        own = [each for each in (function, *values) if type(each) is Live]
        # A library that gets only plain values is taken to leave them alone.
        may_change = may_change or any(each.name not in self.script.plain for each in own)
        called, *operands = embed(function), *(embed(each, may_change) for each in values)
        keywords = [*map(ast.keyword, named, operands[len(arguments) :])]
        self.assertions += _name(function).startswith("assert")
        return self.step(
            ast.Call(called, operands[: len(arguments)], keywords), [called, *operands]
        )

    # Branches and loops are followed, or taken whole if the solution decides their way.

    def takes(self, index: int, *first: Any) -> bool:
        """Whether a construct is taken whole. `first` is the value of its header."""
        site = self._sites[index]
        value = self._headers[index] = next(iter(first), None)
        targets = (part for each in getattr(site.node, "targets", ()) for part in ast.walk(each))
        # A `Live` can unpack itself into a fixed number of names.
        is_fixed = isinstance(site.node, ast.Assign) and ast.Starred not in map(type, targets)
        decides = self._is_live(value) and not is_fixed
        return decides or isinstance(value, Raises) or self._is_marked(site)

    def header(self, index: int) -> Any:
        """What `takes` was given."""
        return self._headers[index]

    def items(self, index: int) -> Iterator[Any]:
        """Those of a loop's header."""
        items = self._headers[index]
        steps, assertions = len(self.script.steps), self.assertions

        def each_one() -> Iterator[Any]:
            for item in items:
                is_long = len(self.script.steps) > steps + _LONGEST_QUIET_LOOP
                if is_long and self.assertions == assertions:
                    self._repeat(self._sites[index])
                yield item

        return each_one()

    def control(self, index: int, value: Any) -> Any:
        """A value, after the header, that decides which way a construct goes."""
        if self._is_live(value):
            self._repeat(self._sites[index])
        return value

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
                self._repeat(self._sites[index])

    def whole(self, index: int) -> Any:
        """Makes one step of a construct. For a statement, it gives the variables that it binds."""
        site, scope = self._sites[index], _scope_of(sys._getframe(1))
        node, first = deepcopy(site.node), self._headers.get(index)
        self._require_no_way_out(site)
        self._prefer_helper(site)
        has_header = swap_header(node, ast.Constant(None)) is not None
        binds = [] if isinstance(node, ast.expr) else site.binds
        # An `if` or a `try` may leave what it binds as it was.
        reads = binds if isinstance(node, ast.If | ast.Try) else _read_in(node)
        kept = {name: scope[name] for name in reads if name in scope}
        lives = {name: self.embedder.own_variable(name, kept) for name in binds}
        node = self.embedder.rewritten(node, scope, {n: v.name for n, v in lives.items()})
        self.assertions += 1  # it may hold some, and a loop around it must not become whole
        if isinstance(first, Raises):
            first.run(node.body)
            caught = getattr(site.node.items[0].optional_vars, "id", None)
            return [first if name == caught else live for name, live in lives.items()]
        operands = [self.embedder.embed(first)] if has_header else []
        if has_header:
            swap_header(node, operands[0])
        value = self.step(node, operands)
        return value if isinstance(node, ast.expr) else lives.values()

    def _require_no_way_out(self, site: Site) -> None:
        """A step cannot leave the loop or the function around it, so that is taken whole too."""
        for way in _ways_out(site.node):
            if isinstance(way, ast.Break | ast.Continue) and site.loop:
                self._repeat(site.loop)
            self._remake_innermost()
            self.script.refuse("whether it returns early depends on the solution")

    def _prefer_helper(self, site: Site) -> None:
        """A helper that recurses, or asserts nothing, reads better as a copy than in parts."""
        if self._running and isinstance(site.node, ast.stmt) and type(site.node) is not ast.With:
            function = self._running[-1][1]
            helper = self.embedder.site_of(function)
            is_recursive = _name(function) in _called(site.node)
            if is_recursive or (helper and "assert" not in ast.unparse(helper.node)):
                self._remake_innermost()


def _sure_names(node: ast.AST) -> list[str]:
    """In the order in which they are read. A lambda's may never be."""
    if isinstance(node, ast.Name):
        return [node.id]
    children = () if isinstance(node, ast.Lambda) else ast.iter_child_nodes(node)
    return [name for child in children for name in _sure_names(child)]


def _name(function: Any) -> str:
    return str(getattr(function, "__name__", ""))


def _owner(function: Any) -> Any:
    return getattr(function, "__self__", None)


def _runs_tests(function: Any) -> bool:
    """Whether it is pytest's or ours, and so only passes the solution's values on."""
    module = getattr(getattr(function, "func", function), "__module__", "")
    return str(module).startswith(("_pytest", __package__))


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


def _scope_of(frame: FrameType) -> Scope:
    """The variables that code in it can read."""
    return ChainMap(dict(frame.f_locals), frame.f_globals)
