"""What instrumented tests call. It does an operation of the teacher's, or makes it a step."""

import ast
import inspect
import sys
import traceback
from collections.abc import Callable, Iterable
from copy import deepcopy
from pathlib import Path
from traceback import FrameSummary
from types import ModuleType
from typing import Any, NoReturn

from grader.authoring.importing.suites.calls import DEFINED, Calls
from grader.authoring.importing.suites.constructs import Constructs, scope_of
from grader.authoring.importing.suites.embedding import (
    Embedder,
    is_long,
    teachers_variables,
)
from grader.authoring.importing.suites.instrumenting import TRACER, Site
from grader.authoring.importing.suites.output import Output
from grader.authoring.importing.suites.script import Live, Script, Stop, substituted
from grader.authoring.importing.suites.surroundings import STREAMS, Surroundings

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
