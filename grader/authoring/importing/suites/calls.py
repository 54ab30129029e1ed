"""Decides whether a call in a test is made now, is followed into, or becomes a step."""

import ast
import sys
import unittest
from functools import partial
from typing import TYPE_CHECKING, Any

import pytest

from grader.authoring.importing.suites.embedding import (
    unwrapped,
)
from grader.authoring.importing.suites.instrumenting import Site
from grader.authoring.importing.suites.raising import raises, raises_with_text
from grader.authoring.importing.suites.script import Live

if TYPE_CHECKING:
    from grader.authoring.importing.suites.tracer import Tracer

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
