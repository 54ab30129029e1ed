"""Runs pytest until each test is traced or given up, and gathers the results."""

import inspect
import os
import sys
import traceback
from collections.abc import Generator
from contextlib import ExitStack, chdir
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import mkdtemp
from typing import Any
from unittest import mock

import pytest

from grader.authoring.importing.moved import LeftTest, MovedExercise, Source, Unmovable
from grader.authoring.importing.suites.cases import cases_of
from grader.authoring.importing.suites.checks import MovedTest, exercise_of
from grader.authoring.importing.suites.folding import with_shared
from grader.authoring.importing.suites.loading import Finder, load_solution, module_name
from grader.authoring.importing.suites.script import Step, Stop
from grader.authoring.importing.suites.surroundings import Surroundings
from grader.authoring.importing.suites.tracer import Marks, Tracer
from grader.authoring.importing.texts import read_text
from grader.errors import UsageError
from grader.model.values import printing

_OPTIONS = "-qq -s --assert=plain --tb=no -p no:cacheprovider --continue-on-collection-errors"


def move(source: Source) -> MovedExercise:
    """Runs in an interpreter of its own, which it leaves changed."""
    tests, solution = source.tests, source.solution
    if not solution:
        raise UsageError("give your own solution with --solution FILE")
    folder = tests if tests.is_dir() else tests.parent
    files = (
        [*folder.glob("**/*test*.py")] if tests.is_dir() else [tests, *folder.glob("conftest.py")]
    )
    os.environ.update(PYTEST_DISABLE_PLUGIN_AUTOLOAD="1", PYTEST_ADDOPTS="", PYTEST_PLUGINS="")
    printing.PASTEABLE_ELEMENTS = sys.maxsize  # so that an array of any size has a literal
    sys.path[:0] = [str(solution.parent), str(folder)]
    hints = {source.id.replace("-", "_"), tests.stem.removeprefix("test_").removesuffix("_test")}
    surroundings, marks, results = Surroundings(folder), Marks(), dict[str, Any]()
    used: set[str] = set()
    while True:
        with surroundings.around(loading := Step(None, "", [])):  # type: ignore[arg-type]
            defined, imported = load_solution(solution)
        name = module_name(files, solution, {*defined}, hints)
        surroundings.solution_files = {solution.name, f"{name.rpartition('.')[2]}.py"}
        tracer, marked = Tracer(defined, surroundings, marks), len(marks)
        tracer.solution_is_random = "rand" in read_text(solution)
        run = _Run(tracer, surroundings, results)
        run.run(tests, Finder(tracer, name, imported), name)
        used |= run.imported_names
        if len(marks) == marked or None not in results.values():
            break
    outcomes = [each for each in results.values() if each]
    exercise = exercise_of(source.id, outcomes, used, loading.files, surroundings.uses_folder)
    exercise.reference = read_text(solution)
    return exercise


@dataclass(eq=False)
class _Run:
    """A pytest plugin. `results` has each test in its order, with None while it is unsettled."""

    tracer: Tracer
    surroundings: Surroundings
    results: dict[str, MovedTest | LeftTest | None]
    imported_names: set[str] = field(default_factory=set)
    asserts_at_top: bool = False
    is_collected: bool = True
    fixtures: dict[str, str] = field(default_factory=dict)  # the owners of shared ones
    errors: list[BaseException] = field(default_factory=list)
    traced: list[MovedTest] = field(default_factory=list)

    def run(self, tests: Path, finder: Finder, module: str) -> None:
        tracer, script = self.tracer, self.tracer.script
        tracer.stand_ins = finder.stand_ins()
        self.surroundings.refuse = script.refuse
        library = sys.modules.pop(module, None)
        with mock.patch.object(sys, "meta_path", [finder, *sys.meta_path]), ExitStack() as stack:
            self._watch_patches(stack)
            options = [*_OPTIONS.split(), "-o", "addopts=", "-o", "required_plugins="]
            status = pytest.main([str(tests), *options, "--basetemp", mkdtemp(dir=".")], [self])
        for name in finder.loaded:
            sys.modules.pop(name, None)
        sys.modules.update({module: library} if library else {})
        if status in (
            pytest.ExitCode.USAGE_ERROR,
            pytest.ExitCode.INTERNAL_ERROR,
            pytest.ExitCode.INTERRUPTED,
        ):
            sys.exit(1)  # pytest has printed why
        if self.asserts_at_top and not self.results.get(""):
            self.traced.append(MovedTest("", "top_level", f"{tests.name}:1", None))
        steps: dict[str, list[Step]] = {}
        for step in script.steps:
            steps.setdefault(step.owner, []).append(step)
        for test in self.traced:
            own = steps.get(test.id, [])
            shared = [step for owner in test.shares for step in steps.get(owner, [])]
            try:
                if not own:
                    raise Unmovable("it never uses the solution")
                test.cases = cases_of(script, with_shared(script, own, shared))
                self.results[test.id] = test
            except Unmovable as cause:
                self.results[test.id] = LeftTest(test.name, test.place, str(cause))

    def _watch_patches(self, stack: ExitStack) -> None:
        def watched(owner: Any, method: str, name_of: Any) -> None:
            real = getattr(owner, method)

            def patch(*arguments: Any, **named: Any) -> Any:
                if self.surroundings.is_watching:
                    self.tracer.patches(name_of(*arguments))
                return real(*arguments, **named)

            setattr(owner, method, patch)
            stack.callback(setattr, owner, method, real)

        watched(mock._patch, "__enter__", lambda patch: patch.attribute)
        watched(mock._patch_dict, "_patch_dict", lambda patch: "a dictionary")
        for method in ("setattr", "delattr", "setitem", "delitem"):
            watched(pytest.MonkeyPatch, method, lambda _, *a: a[0] if type(a[0]) is str else a[1])

    @pytest.fixture
    def tmp_path(self) -> Any:
        """A case's working folder."""
        self.surroundings.uses_folder = True
        return self.tracer.folder()

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, Any]:
        self.tracer.script.refusal, self.tracer.must_repeat = "", False
        report = yield
        name = collector.nodeid
        if report.passed:
            self.results.pop(name or "/", None)
        else:
            self.is_collected = False
            error = report.call.excinfo.value
            error = error.__cause__ or error
            self.results[name] = self._left(f"all of {collector.name}", collector.path, 1, error)
        return report

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        self.imported_names = {*self.tracer.imported_by_name}
        self.asserts_at_top = self.tracer.assertions > 0 and self.is_collected
        items[:] = [each for each in items if self.results.setdefault(each.nodeid) is None]

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any, request: Any) -> Generator[None, Any, Any]:
        script = self.tracer.script
        test = script.owner
        self.fixtures.pop(fixturedef.argname, None)
        if fixturedef.scope != "function":
            script.owner = f"{request.node.nodeid} {fixturedef.argname} {request.param_index}"
            self.fixtures[fixturedef.argname] = script.owner
        try:
            return (yield)
        finally:
            script.owner = test

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self) -> Generator[None, Any, Any]:
        with self.surroundings.watching():
            return (yield)

    pytest_runtest_setup = pytest_runtest_call

    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> None:
        if call.excinfo:
            self.errors.append(call.excinfo.value)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Function) -> Generator[None, Any, Any]:
        tracer = self.tracer
        tracer.begin(item.nodeid)
        self.errors = []
        with chdir(mkdtemp(dir=".")):
            result = yield
        function = getattr(item, "function", None)
        start = getattr(getattr(inspect.unwrap(function), "__code__", 0), "co_firstlineno", 1)  # type: ignore[arg-type]
        name = item.nodeid.partition("::")[2]
        if item.get_closest_marker("skip") or item.get_closest_marker("xfail") or _is_skipped(item):
            cause = "the suite skips it, or expects it to fail"
            self.results[item.nodeid] = LeftTest(name, f"{item.path.name}:{start}", cause, True)
        elif self.errors or tracer.script.refusal or tracer.must_repeat:
            self.results[item.nodeid] = self._left(name, item.path, start, [*self.errors, None][0])
        else:
            shares = ["", *(owner for f, owner in self.fixtures.items() if f in item.fixturenames)]
            place = f"{item.path.name}:{start}"
            self.traced.append(MovedTest(item.nodeid, name, place, function, shares))
        return result

    def _left(
        self, name: str, path: Path, line: int, error: BaseException | None
    ) -> LeftTest | None:
        """None if the test is to be traced again."""
        refusal = self.tracer.script.refusal
        if not refusal and (self.tracer.must_repeat or (type(error) is Stop and not error.args)):
            return None
        frames = traceback.extract_tb(error.__traceback__ if error else None)
        line = next(
            (each.lineno or line for each in frames[::-1] if each.filename == str(path)), line
        )
        text = "".join(traceback.format_exception_only(error)).strip()
        if refusal or type(error) is Stop:
            cause = refusal or str(error)
        elif error is self.surroundings.error or type(error) is AssertionError:
            cause = f"your solution fails it, with {text}"
        else:
            cause = f"it stops with {text}"
        return LeftTest(name, f"{path.name}:{line}", cause)


def _is_skipped(item: pytest.Function) -> bool:
    owners = getattr(item, "cls", None), getattr(item, "function", None)
    marks = "__unittest_skip__", "__unittest_expecting_failure__"
    return any(getattr(owner, mark, False) for owner in owners for mark in marks)
