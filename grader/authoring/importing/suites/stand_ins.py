"""What traced tests get in place of the solution's module, and of the helpers of test libraries."""

import ast
import inspect
import sys
from collections.abc import Sequence
from functools import partial
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, NoReturn
from unittest import TestCase

from grader.authoring.importing.suites.instrumenting import TRACER
from grader.authoring.importing.suites.script import Stop, call_of
from grader.authoring.importing.teachers_code import is_teachers, read_text

if TYPE_CHECKING:
    from grader.authoring.importing.suites.tracer import Tracer

_GRADESCOPE_DECORATORS = {"weight", "visibility", "number", "tags", "hide_errors"}
_GRADESCOPE_DECORATORS |= {"partial_credit", "leaderboard"}

# unittest's assertions as plain ones, by their parameters' numbers. These and the helpers below are
# source code, because they are traced, or copied into an exercise, as a teacher's helpers are.
_ASSERTIONS = {
    "assertEqual": "assert {0} == {1}",
    "assertNotEqual": "assert {0} != {1}",
    "assertTrue": "assert {0}",
    "assertFalse": "assert not {0}",
    "assertIs": "assert {0} is {1}",
    "assertIsNot": "assert {0} is not {1}",
    "assertIsNone": "assert {0} is None",
    "assertIsNotNone": "assert {0} is not None",
    "assertIn": "assert {0} in {1}",
    "assertNotIn": "assert {0} not in {1}",
    "assertIsInstance": "assert isinstance({0}, {1})",
    "assertNotIsInstance": "assert not isinstance({0}, {1})",
    "assertLess": "assert {0} < {1}",
    "assertLessEqual": "assert {0} <= {1}",
    "assertGreater": "assert {0} > {1}",
    "assertGreaterEqual": "assert {0} >= {1}",
    "assertRegex": "assert re.search({1}, {0})",
    "assertNotRegex": "assert not re.search({1}, {0})",
    "assertAlmostEqual": "assert_near({0}, {1}, margin(places, delta))",
    "assertNotAlmostEqual": "assert {0} != {1}; assert abs({0} - {1}) > margin(places, delta)",
    "assertCountEqual": "assert_same_items(list({0}), list({1}))",
    "assertListEqual": "assert_equal_of_type({0}, {1}, list)",
    "assertTupleEqual": "assert_equal_of_type({0}, {1}, tuple)",
    "assertDictEqual": "assert_equal_of_type({0}, {1}, dict)",
    "assertSetEqual": "assert_equal_of_type({0}, {1}, (set, frozenset))",
    "assertMultiLineEqual": "assert_equal_of_type({0}, {1}, str)",
}
NOT_ENTERED = ("assert_near", "assert_same_items", "assert_type")  # `assertions` knows their names
_HELPERS = """
import re
from collections import Counter
from contextlib import nullcontext, suppress

def assertSequenceEqual(seq1, seq2, msg=None):
    assert list(seq1[:]) == list(seq2[:])

def fail(msg=None, pytrace=None):
    raise AssertionError(msg)

def subTest(msg=None, **params):
    return nullcontext()

def margin(places, delta):
    if delta is not None:
        return delta
    return float(f"5e{-1 - (7 if places is None else places)}")

def assert_near(first, second, tolerance):
    assert first == second or abs(first - second) <= tolerance

def assert_same_items(first, second):
    assert len(first) == len(second)
    assert all(sum(x == y for y in first) == sum(x == y for y in second) for x in first)
    with suppress(TypeError):  # as in unittest, hashes count if there are any
        assert Counter(first) == Counter(second)

def assert_type(value, kind):
    if not isinstance(value, kind):
        raise TypeError(f"{type(value)} is not {kind}")

def assert_equal_of_type(first, second, kind):
    assert_type(first, kind)
    assert_type(second, kind)
    assert first == second
"""


def unittest_methods(tracer: "Tracer") -> dict[str, Any]:
    """Ours, by the names that they have in `TestCase`."""
    source = _HELPERS
    for name, body in _ASSERTIONS.items():
        signature = inspect.signature(getattr(TestCase(), name))
        source += f"def {name}{signature}: {body.format(*signature.parameters)}\n"
    names: dict[str, Any] = {"__name__": "stand_ins"}
    tracer.load(source, "<stand-ins>", names)

    def raises_regex(kind: Any, text: Any, /, *call: Any, **named: Any) -> Any:
        return _raises(tracer, kind, *call, match=text, **named)

    names |= {"assertRaises": partial(_raises, tracer), "assertRaisesRegex": raises_regex}
    names |= {f"{each}s": names[each] for each in ("assertEqual", "assertAlmostEqual")}  # in 3.11
    return {name: value for name, value in names.items() if callable(getattr(TestCase, name, None))}


def _raises(tracer: "Tracer", kind: Any, /, *call: Any, match: Any = None, **named: Any) -> Any:
    """For a `with`, or with a function to call and its arguments."""
    made = Raises(tracer, kind, match)
    if "check" in named and not call:
        tracer.script.refuse("it gives `raises` a `check`: assert on the exception instead")
    if call:
        function, *arguments = (tracer.embedder.embed(each, True) for each in call)
        keywords = [ast.keyword(k, tracer.embedder.embed(v, True)) for k, v in named.items()]
        made.run([ast.Expr(ast.Call(function, arguments, keywords))], [function])
    return made


class Raises:
    """Stands for `pytest.raises` and `assertRaises`, and then for what they have caught."""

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
        self.value = self.exception = tracer.step(call_of("raised"), [])
        script.labels[self.value.name] = "error"
        tracer.assertions += 1
        if not is_declarable:
            tracer.check(tracer.as_step(isinstance, [self.value, self._kind], {}))
        self.type = tracer.as_step(type, [self.value], {})
        if self._pattern is not None:
            self.match(self._pattern)

    def match(self, pattern: Any) -> None:
        """As pytest's."""
        self._tracer.methods["assertRegex"](self._tracer.as_step(str, [self.value], {}), pattern)

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        self._tracer.script.refuse(f"it uses `{name}` of what `raises` gives: use its exception")


class LiveModule(ModuleType):
    """Gives a `Live` for each name. Only its `input` can be patched, as a case's `stdin`."""

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("__"):
            super().__setattr__(name, value)
        elif name == "input":
            vars(self)[TRACER].surroundings.replace_input(value)
        else:
            vars(self)[TRACER].script.refuse(f"it replaces `{name}` in the solution's module")

    def __delattr__(self, name: str) -> None:
        setattr(self, name, None)


class Finder:
    """Stands first in `sys.meta_path` for one run of pytest, and instruments a teacher's files."""

    def __init__(self, tracer: "Tracer", name: str, imported: dict[str, Any]) -> None:
        """`name` is the solution's module, and `imported` has what that only imports."""
        self._tracer, self.name, self._imported = tracer, name, imported
        self.loaded: list[str] = []

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        """None for a library."""
        found = PathFinder.find_spec(name, path)
        package = sys.modules.get(name.rpartition(".")[0])
        is_relative = name.endswith(f".{self.name}") and TRACER in getattr(package, "__dict__", ())
        if name == self.name or is_relative:
            return ModuleSpec(name, self, origin="solution")  # type: ignore[arg-type]
        if found and found.origin and is_teachers(Path(found.origin)):
            found.loader = self  # type: ignore[assignment]
            return found
        is_package = self.name.startswith(f"{name}.") or name.startswith("gradescope_utils")
        if is_package and not found:
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> ModuleType | None:
        return LiveModule(spec.name) if spec.origin == "solution" else None

    def exec_module(self, module: Any) -> None:
        self.loaded.append(module.__name__)
        names, script = vars(module), self._tracer.script
        if isinstance(module, LiveModule):
            public = [name for name in (*script.solution, *self._imported) if name[0] != "_"]
            names.update(self._imported, __getattr__=script.ask, __all__=public)
            names[TRACER] = self._tracer
        elif path := module.__spec__.origin:
            self._tracer.load(read_text(Path(path)), path, names)
        elif module.__name__ == "gradescope_utils.autograder_utils.decorators":
            names.update({name: _marker(f"__{name}__") for name in _GRADESCOPE_DECORATORS})
        elif module.__name__.startswith("gradescope_utils.autograder_utils."):
            for name in ("check_submitted_files", "JSONTestRunner"):
                names[name] = lambda *_: script.refuse("it needs Gradescope's own machine")


def _marker(attribute: str) -> Any:
    """One of Gradescope's decorators, for a machine that lacks its package."""

    def marked(test: Any, value: Any) -> Any:
        setattr(test, attribute, value)
        return test

    return lambda value=True, *_: partial(marked, value=value)
