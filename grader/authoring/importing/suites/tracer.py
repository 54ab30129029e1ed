"""What instrumented tests call. It does an operation of the teacher's, or makes it a step."""

import ast
import inspect
import io
import sys
import traceback
import unittest
from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, Sequence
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
from grader.authoring.importing.suites.script import (
    STREAMS,
    Live,
    Output,
    Script,
    Stop,
    Surroundings,
    substituted,
)

Marks = set[tuple[str, object]]  # for a test or a shared setup, the sites to be taken whole

_SCALARS = (int, float, str, bytes, bool, type(None))
_CONTAINERS = (list, tuple, set, frozenset, dict)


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
        self.calls, self.constructs = Calls(self), Constructs(self)
        self.embedder = Embedder(
            self.script, self.calls.stand_in, surroundings.files.as_argument, self._remake
        )
        self._made: dict[int, tuple[Any, Site, str]] = {}  # the teacher's objects, and by whom
        self.script.on_branch = self.calls.remake_innermost
        self.has_holders = False  # containers with a `Live` in them
        self.assertions = 0
        self.idle_assertion: list[FrameSummary] = []  # the stack at one on the test's own data
        self.output = Output(self.script, surroundings)

    def begin(self, owner: str) -> None:
        """Starts a test, which shares no value with earlier ones."""
        script, given = self.script, self.embedder.given
        for key in [key for key, (*_, giver) in given.items() if giver == script.owner != ""]:
            del given[key]
        script.owner, script.start, script.refusal = owner, len(script.steps), ""
        self.must_repeat, self.output = False, Output(script, self.surroundings)
        self.surroundings.reset()
        self.idle_assertion = []

    def repeat(self, site: Site, owner: str | None = None) -> NoReturn:
        """Marks a site, and ends this run of the test."""
        mark = self.script.owner if owner is None else owner, site.key
        if mark in self._marks:
            self.script.refuse("it uses an object that cannot be made in the sandbox")
        self._marks.add(mark)
        self.must_repeat = True
        raise Stop

    def is_marked(self, site: Site) -> bool:
        """Whether an earlier run has found that it must be a step."""
        return (self.script.owner, site.key) in self._marks

    def _remake(self, value: Any) -> None:
        if id(value) in self._made:
            self.repeat(*self._made[id(value)][1:])

    def note(self, value: Any, site: Site) -> Any:
        """Keeps the origin of a value that has no literal, or a long one."""
        if type(value) not in (*_CONTAINERS, *_SCALARS, Live) or is_long(value):
            self._made.setdefault(id(value), (value, site, self.script.owner))
        return value

    def is_live(self, value: Any) -> bool:
        """Whether it is the solution's, or the solution may have changed it."""
        return type(value) is Live or id(value) in self.embedder.given

    def involves(self, value: Any, depth: int = 20) -> bool:
        """Whether an operation on this value would depend on the solution."""
        if self.is_live(value):
            return True
        if self.has_holders and depth and isinstance(value, _CONTAINERS):
            items = [*value.items()] if isinstance(value, dict) else value
            return any(self.involves(each, depth - 1) for each in items)
        written = self.surroundings.files.written
        return bool(written) and isinstance(value, str | Path) and str(value) in written

    def step(self, node: Any, operands: Iterable[ast.expr], **facts: Any) -> Any:
        """Makes a step of an expression or a statement, and gives the value of the former."""
        self._label()
        self.output.follow()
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
            is_step = self.is_live(values[0])
            if part is not node and isinstance(values[0], ModuleType):
                self.patches(part.attr)
        elif isinstance(node, ast.Subscript) and values:
            is_step = self.is_live(values[0]) or any(map(self.involves, values[1:]))
        else:
            is_step = any(map(self.involves, values))
        if not (is_step or self.is_marked(site)):
            result = site.operation(*values)
            if isinstance(node, ast.Attribute) and values:
                self._note_attribute(values[0], node.attr, result)
            return self.note(result, site) if isinstance(node, ast.BinOp) else result
        is_change = isinstance(node, ast.stmt) or not is_step
        operands = {f"_{at}": self.embedder.embed(v, is_change) for at, v in enumerate(values)}
        if isinstance(node, ast.AugAssign):
            operands["_0"] = ast.Name((result := self.step(operands["_0"], [operands["_0"]])).name)
            self.step(substituted(deepcopy(node), operands), [operands["_1"]])
            return result
        return self.step(substituted(deepcopy(node), operands), operands.values())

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
        node, scope = self.sites[index].node, scope_of(sys._getframe(1))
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
        scope = scope_of(frame) if frame.f_locals is not frame.f_globals else frame.f_globals

        def note(value: Any) -> Any:
            self.embedder.defined[id(value)] = value, self.sites[index], scope
            return value

        return note

    def hold(self, value: Any, index: int | None = None) -> Any:
        """A container, or a generator, that the test has just made."""
        if isinstance(value, _CONTAINERS):
            items = [*value, *value.values()] if isinstance(value, dict) else value
            self.has_holders = self.has_holders or any(map(self.is_live, items))
        return value if index is None else self.note(value, self.sites[index])

    def drop(self, value: Any) -> None:
        """The value of a statement that is only an expression."""
        if type(value) is Live:
            self.script.dropped.add(value.name)

    def check(self, value: Any) -> None:
        """An `assert`."""
        if not self.involves(value):
            assert value
            return None if value is DEFINED else self.asserts_natively()
        self.assertions += 1
        test = self.embedder.embed(value)
        try:
            return self.step(ast.Assert(test), [test])  # type: ignore[no-any-return]
        except AssertionError as error:
            error.args = (self.script.with_values(self.script.steps[-2:][0]),)
            raise

    def asserts_natively(self) -> None:
        """Before the first step it is about the test's own data, and only it is left out."""
        if self.surroundings.files.is_in_step or not self.script.owner:
            return
        if any(each.owner == self.script.owner for each in self.script.steps[-1:]):
            self.script.refuse("it asserts something other than a value or output of the solution")
        self.idle_assertion = self.idle_assertion or traceback.extract_stack()


def _sure_names(node: ast.AST) -> list[str]:
    """In the order in which they are read. A lambda's may never be."""
    if isinstance(node, ast.Name):
        return [node.id]
    children = () if isinstance(node, ast.Lambda) else ast.iter_child_nodes(node)
    return [name for child in children for name in _sure_names(child)]


# Decides whether a call in a test is made now, is followed into, or becomes a step.

DEFINED = object()  # what `hasattr` says of a name that a step then asks for

_THREADS = ("threading", "concurrent", "multiprocessing")
_NOT_ENTERED = ("assert_near", "assert_same_items", "assert_type")
# These only move the items of a container, whatever those are.
_ARRANGING = {"zip", "enumerate", "len", "list", "tuple", "reversed", "list.append", "list.extend"}
_ARRANGING |= {"dict.items", "dict.keys", "dict.values"}


class Calls:
    """The part of a tracer that instrumented calls go to."""

    def __init__(self, tracer: "Tracer") -> None:
        self._tracer, self._script = tracer, tracer.script
        self.running: list[tuple[Site, Any]] = []  # with their functions

    def remake_innermost(self) -> None:
        """Has the innermost running call, if there is one, made by a step."""
        if self.running:
            self._tracer.repeat(self.running[-1][0])

    def stand_in(self, function: Any) -> Any:
        """Ours for an assertion of pytest's or unittest's. Any other function stays."""
        owner, name = _owner(function), _name(function)
        is_unittest = isinstance(owner, unittest.TestCase) and not self._is_teachers(function)
        if function is pytest.raises or (is_unittest and name == "assertRaises"):
            return partial(raises, self._tracer)
        if is_unittest and name == "assertRaisesRegex":
            return partial(raises_with_text, self._tracer)
        if type(owner).__name__ == "Subtests" or function is pytest.fail:
            return getattr(self._tracer.stand_ins, "subTest" if owner else "fail")
        return getattr(self._tracer.stand_ins, name, function) if is_unittest else function

    def _is_teachers(self, function: Any) -> bool:
        return (
            id(unwrapped(getattr(function, "__func__", function))) in self._tracer.embedder.defined
        )

    def call(self, index: int, function: Any, /, *arguments: Any, **named: Any) -> Any:
        """A call of the solution, of a helper or of a library."""
        site, values = self._tracer.sites[index], [*arguments, *named.values()]
        if type(function) is Live or self._tracer.is_marked(site):
            return self.as_step(self.stand_in(function), arguments, named, may_change=True)
        function = self.stand_in(function)
        if (result := self._on_surroundings(function, arguments, named)) is not NotImplemented:
            return result
        if self._is_step(function, values):
            return self.as_step(function, arguments, named)
        return self._call_natively(site, function, arguments, named)

    def _on_surroundings(self, function: Any, arguments: Any, named: Any) -> Any:
        """For a call about output, the folder or the solution's module, none of which is real."""
        output, surroundings = self._tracer.output, self._tracer.surroundings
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
        elif type(first).__name__ == "SolutionModule" and not self._is_teachers(function):
            if function is hasattr and type(found := getattr(first, arguments[1], None)) is Live:
                self._tracer.step(ast.Name(found.name), [])
                return DEFINED
            if name not in ("getattr", "setattr", "object"):
                self._script.refuse("it looks into the solution's module, which a case cannot do")
        return NotImplemented

    def _is_step(self, function: Any, values: list[Any]) -> bool:
        tracer, name = self._tracer, _name(function)
        if self._is_teachers(function):
            return name in _NOT_ENTERED and any(map(tracer.involves, values))
        if getattr(function, "__qualname__", "") in _ARRANGING:
            gets_live = any(map(tracer.is_live, values))
            tracer.has_holders |= gets_live
            return tracer.is_live(_owner(function)) or (gets_live and name != "append")
        if _runs_tests(function) and name != "approx":
            return False
        return any(map(tracer.involves, [function, _owner(function), *values]))

    def _call_natively(self, site: Site, function: Any, arguments: Any, named: Any) -> Any:
        name, before = _name(function), len(self._script.steps)
        is_library = not (_runs_tests(function) or self._is_teachers(function))
        if is_library and name.startswith("assert"):
            self._tracer.asserts_natively()
        if type(_owner(function)).__module__.startswith(_THREADS):
            self._script.refuse("it starts threads")
        is_seeding = name.endswith("seed") and id(function) in self._tracer.embedder.imported
        if (is_seeding and self._tracer.solution_is_random) or function is sys.setrecursionlimit:
            return self.as_step(function, arguments, named)
        self.running.append((site, function))
        try:
            result = function(*arguments, **named)
        finally:
            self.running.pop()
        if is_library and len(self._script.steps) > before:  # it has called the test's code back
            self._tracer.repeat(site)
        return self._tracer.note(result, site)

    def as_step(
        self, function: Any, arguments: Any, named: dict[str, Any], may_change: bool = False
    ) -> Any:
        """Makes a step of the call."""
        embed, values = self._tracer.embedder.embed, [*arguments, *named.values()]
        own = [each for each in (function, *values) if type(each) is Live]
        # A library that gets only plain values is taken to leave them alone.
        may_change = may_change or any(each.name not in self._script.plain for each in own)
        operands = [embed(function), *(embed(each, may_change) for each in values)]
        keywords = [*map(ast.keyword, named, operands[len(arguments) + 1 :])]
        self._tracer.assertions += _name(function).startswith("assert")
        return self._tracer.step(
            ast.Call(operands[0], operands[1 : len(arguments) + 1], keywords), operands
        )


def _name(function: Any) -> str:
    return str(getattr(function, "__name__", ""))


def _owner(function: Any) -> Any:
    return getattr(function, "__self__", None)


def _runs_tests(function: Any) -> bool:
    """Whether it is pytest's or ours, and so only passes the solution's values on."""
    module = getattr(getattr(function, "func", function), "__module__", "")
    return str(module).startswith(("_pytest", __package__))


# Stands for `pytest.raises` and `assertRaises`, and then for what they have caught.


class Raises:
    """The tracer takes a `with` of this whole, and gives its body to `run`."""

    def __init__(self, tracer: "Tracer", kind: Any, pattern: Any) -> None:
        self._tracer, self._kind, self._pattern = tracer, kind, pattern

    def run(self, body: list[ast.stmt], operands: Sequence[ast.expr] = ()) -> None:
        """Another solution may raise in a later statement, so all of them are one step."""
        tracer, script = self._tracer, self._tracer.script
        kind = ast.unparse(tracer.embedder.embed(self._kind))
        is_declarable = kind.isidentifier() and kind not in script.provided
        node = ast.If(ast.Constant(True), body, []) if body[1:] else body[0]
        try:
            tracer.step(node, operands, raises=kind if is_declarable else "BaseException")
        except BaseException as error:
            if isinstance(error, Stop) or not isinstance(error, eval(kind, script.names)):
                raise
        else:
            tracer.surroundings.error = AssertionError(f"nothing raises {kind}")
            raise tracer.surroundings.error
        self.value = self.exception = tracer.step(ast.Call(ast.Name("raised"), [], []), [])
        script.labels[self.value.name] = "error"
        tracer.assertions += 1
        if not is_declarable:
            tracer.check(tracer.calls.as_step(isinstance, [self.value, self._kind], {}))
        self.type = tracer.calls.as_step(type, [self.value], {})
        if self._pattern is not None:
            self.match(self._pattern)

    def match(self, pattern: Any) -> None:
        """As pytest's."""
        self._tracer.stand_ins.assertRegex(
            self._tracer.calls.as_step(str, [self.value], {}), pattern
        )

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        self._tracer.script.refuse(f"it uses `{name}` of what `raises` gives: use its exception")


def raises(tracer: "Tracer", kind: Any, /, *call: Any, match: Any = None, **named: Any) -> Raises:
    """For a `with`, or with a function to call and its arguments."""
    made = Raises(tracer, kind, match)
    if "check" in named and not call:
        tracer.script.refuse("it gives `raises` a `check`: assert on the exception instead")
    if call:
        function, *arguments = (tracer.embedder.embed(each, True) for each in call)
        keywords = [ast.keyword(k, tracer.embedder.embed(v, True)) for k, v in named.items()]
        made.run([ast.Expr(ast.Call(function, arguments, keywords))], [function])
    return made


def raises_with_text(tracer: "Tracer", kind: Any, text: Any, /, *call: Any, **named: Any) -> Raises:
    """As `assertRaisesRegex`."""
    return raises(tracer, kind, *call, match=text, **named)


# Follows a test's branches and loops, or takes one whole if the solution decides its way.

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
