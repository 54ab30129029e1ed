"""Runs pytest until each test is traced or given up, and gathers the results."""

import inspect
import os
import re
import sys
import traceback
from collections.abc import Generator
from contextlib import ExitStack, chdir
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, cast
from unittest import mock

import pytest
from pytest import ExitCode

from grader.authoring.importing.moved import LeftTest, MovedExercise, Source, Unmovable
from grader.authoring.importing.suites.assertions import with_shared
from grader.authoring.importing.suites.cases import MovedTest, cases_of, exercise_of
from grader.authoring.importing.suites.script import Script, Step, Stop, Surroundings, replaced
from grader.authoring.importing.suites.stand_ins import Finder
from grader.authoring.importing.suites.tracer import Marks, Tracer
from grader.authoring.importing.teachers_code import (
    imported_packages,
    loaded,
    module_name,
    parsed,
    read_text,
    stub_of,
)
from grader.course.format.exercise_files import PACKAGES
from grader.errors import UsageError
from grader.model.values import printing
from grader.submission.statements import bound_by, statements

_OPTIONS = "-qq -s --assert=plain --tb=no -p no:cacheprovider --continue-on-collection-errors"
# The last one adds the files that unittest finds.
_SETTINGS = "addopts=", "required_plugins=", "python_files=test*.py *_test.py *_tests.py"
_LOST_SKIPS = ("could not import", "got empty parameter set")  # the teacher's own run may differ


def move(source: Source) -> MovedExercise:
    """Runs in an interpreter of its own, which it leaves changed."""
    tests, solution = source.tests, source.solution
    if not solution:
        raise UsageError("give your own solution with --solution FILE")
    folder = tests if tests.is_dir() else tests.parent
    beside = [tests, *folder.glob("conftest.py")]
    files = [*folder.glob("**/*test*.py")] if tests.is_dir() else beside
    os.environ.update(PYTEST_DISABLE_PLUGIN_AUTOLOAD="1", PYTEST_ADDOPTS="", PYTEST_PLUGINS="")
    printing.PASTEABLE_ELEMENTS = sys.maxsize  # so that an array of any size has a literal
    sys.path[:0] = [str(folder), str(solution.parent)]
    hints = {source.id.replace("-", "_"), tests.stem.removeprefix("test_").removesuffix("_test")}
    surroundings, marks, results = Surroundings(folder), Marks(), dict[str, Any]()
    reference, texts, trees = read_text(solution), [*map(read_text, files)], [*map(parsed, files)]
    used: set[str] = set()
    while True:
        with surroundings.around(loading := Step(None, "", [])):  # type: ignore[arg-type]
            defined, imported = _solutions_names(solution)
        name = module_name(trees, solution, {*defined}, hints)
        surroundings.solution_files = {solution.name, f"{name.rpartition('.')[2]}.py"}
        tracer, marked = Tracer(Script(defined, surroundings), marks), len(marks)
        tracer.solution_is_random = "rand" in reference
        run = _Run(tracer, surroundings, results)
        run.run(tests, Finder(tracer, name, imported))
        used |= run.imported_names
        if len(marks) == marked or None not in results.values():
            break
    outcomes = [each for each in results.values() if each]
    exercise = exercise_of(source.id, outcomes, used, loading.files, surroundings.files.are_used)
    exercise.reference = reference
    if stub := stub_of(name):
        exercise.files["starter.py"] = read_text(stub)
        exercise.notes.append(f"{stub.name}, whose functions are empty, has become the starter.")
    libraries_used = {name for text in texts for name in imported_packages(text)}
    if libraries := sorted(PACKAGES.keys() & libraries_used):
        exercise.keys["modules"] = libraries  # students will have counted on those of the tests
    if not surroundings.files.is_whole:
        exercise.notes.append("The tests' folder is so large that they saw only a part of it.")
    if any("timeout" in text for text in texts):
        exercise.notes.append("The exercise's limits replace any timeouts of the tests.")
    return exercise


def _solutions_names(path: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """What it defines, and what it only imports."""
    names = {k: v for k, v in vars(loaded(path, "_solution_")).items() if not k.startswith("__")}
    imports = bound_by(each for each in statements(parsed(path).body) if each.module)
    imported = {name: names.pop(name) for name in imports & names.keys()}
    return names, imported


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
    skip: str = ""  # why the present test does not count
    traced: list[MovedTest] = field(default_factory=list)

    def run(self, tests: Path, finder: Finder) -> None:
        script, module = self.tracer.script, finder.name
        library = sys.modules.pop(module, None)
        with mock.patch.object(sys, "meta_path", [finder, *sys.meta_path]), ExitStack() as stack:
            self._watch_patches(stack)
            options = [*_OPTIONS.split(), *(f"-o{each}" for each in _SETTINGS)]
            status = pytest.main([str(tests), *options, "--basetemp", mkdtemp(dir="..")], [self])
        for name in finder.loaded:
            sys.modules.pop(name, None)
        sys.modules.update({module: library} if library else {})
        if status not in (ExitCode.OK, ExitCode.TESTS_FAILED, ExitCode.NO_TESTS_COLLECTED):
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

            stack.enter_context(replaced(owner, method, patch))

        watched(mock._patch, "__enter__", lambda patch: patch.attribute)
        watched(mock._patch_dict, "_patch_dict", lambda patch: "a dictionary")
        for method in ("setattr", "delattr", "setitem", "delitem"):
            watched(pytest.MonkeyPatch, method, lambda _, *a: a[0] if type(a[0]) is str else a[1])

    @pytest.fixture
    def tmp_path(self) -> Any:
        """A case's working folder."""
        self.surroundings.files.are_used = True
        return self.tracer.step(self.tracer.embedder.expression("Path()"), [])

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

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if hasattr(report, "wasxfail"):
            self.skip = "it is expected to fail"
        elif report.skipped:
            self.skip = str(cast(tuple[Any, ...], report.longrepr)[-1])

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Function) -> Generator[None, Any, Any]:
        tracer = self.tracer
        tracer.begin(item.nodeid)
        self.errors, self.skip = [], ""
        with chdir(mkdtemp(dir="..") if "tmp_path" in item.fixturenames else "."):
            result = yield
        function = getattr(item, "function", None)
        start = getattr(getattr(inspect.unwrap(function), "__code__", 0), "co_firstlineno", 1)  # type: ignore[arg-type]
        name = item.nodeid.partition("::")[2]
        place = f"{item.path.name}:{start}"
        if any(each.args[0].startswith("error") for each in item.iter_markers("filterwarnings")):
            tracer.script.refusal = "it turns warnings into errors, which a case cannot do"
        if hasattr(function, "__partial_credit__") or hasattr(function, "__leaderboard__"):
            tracer.script.refusal = "it computes its own score: give its check `partial: true`"
        if self.skip and not tracer.must_repeat:
            was_skipped = not any(words in self.skip for words in _LOST_SKIPS)
            self.results[item.nodeid] = LeftTest(name, place, self.skip, was_skipped)
        elif self.errors or tracer.script.refusal or tracer.must_repeat:
            self.results[item.nodeid] = self._left(name, item.path, start, [*self.errors, None][0])
        else:
            shares = ["", *(owner for f, owner in self.fixtures.items() if f in item.fixturenames)]
            self.traced.append(MovedTest(item.nodeid, name, place, function, shares))
            if (stack := tracer.idle_assertion) and tracer.script.steps[tracer.script.start :]:
                cause = "this assertion does not involve the solution, and is left out of the test"
                left = LeftTest(name.partition("[")[0], _place(item.path, stack, start), cause)
                self.results[left.place] = left
        return result

    def _left(
        self, name: str, path: Path, line: int, error: BaseException | None
    ) -> LeftTest | None:
        """None if the test is to be traced again."""
        refusal = self.tracer.script.refusal
        if not refusal and (self.tracer.must_repeat or (type(error) is Stop and not error.args)):
            return None
        frames = traceback.extract_tb(error.__traceback__ if error else None)
        text = "".join(traceback.format_exception_only(error)).strip()
        if refusal or type(error) is Stop:
            cause = refusal or str(error)
        elif error is self.surroundings.error:
            cause = f"your solution fails it, with {text}"
        elif type(error) is AssertionError:
            cause = (
                "it fails an assertion on something other than a value or output of the solution"
            )
        elif re.search(r"\b(Live|Finder)\b", text):
            cause = "it uses the solution in a way that cannot be followed"
        else:
            cause = f"it stops with {text}"
        return LeftTest(name, _place(path, frames, line), cause)


def _place(path: Path, stack: list[traceback.FrameSummary], otherwise: int) -> str:
    lines = [each.lineno for each in stack if each.filename == str(path)]
    return f"{path.name}:{lines[-1] if lines else otherwise}"
