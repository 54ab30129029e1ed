"""Reads a folder of a program's inputs and answers, such as `1.in` and `1.out`."""

import ast
import os
import pickle
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from grader.authoring.importing.moved import LeftTest, MovedCheck, MovedExercise, Source
from grader.authoring.importing.proving import add_modules
from grader.authoring.importing.teachers_code import MOST_BYTES, files_in, parsed, read_text
from grader.course.build.steps import StepCompiler
from grader.course.build.trusted import TrustedFile
from grader.errors import UsageError
from grader.judge.comparator import is_same_output, tidy_output
from grader.model.case import Case, Comparison
from grader.model.environment import MIB, Environment, Limits, WorkFile, Workspace
from grader.model.observation import Ending, Outcome
from grader.model.values.comparing import Equality
from grader.sandbox.launchers import Sandbox

_ANSWERS = (".out", ".ans")
_SAMPLE = re.compile(r"(?i)(^|/)(samples?|examples?|public|visible)(?![a-z])")
_HIDDEN = re.compile(r"(?i)hidden|secret|private")
_TOLERANCE = 1e-6  # as most contests have it
_AS_NUMBERS = Comparison(Equality(_TOLERANCE, _TOLERANCE, from_expect=True), numbers=True)
_LARGEST_EXAMPLE = 16 * 1024
_MOST_CHECKS = 20  # more tests than this in one folder share a check


class _Test(NamedTuple):
    name: str  # its path in the folder, without a suffix
    place: str
    stdin: str
    answer: str


def holds_python_tests(folder: Path) -> bool:
    """Those may have such files as data, and a folder of inputs may have a `gen_test.py`."""
    paths = list(files_in(folder))
    tests = [each for each in paths if re.fullmatch(r"(test.*|.*_tests?)\.py", each.name)]
    if any(each.suffix.lower() == ".in" for each in paths):
        return any(re.search(rb"def test|unittest", each.read_bytes()) for each in tests)
    return bool(tests)


def read(source: Source, sandbox: Sandbox) -> MovedExercise:
    """Runs the solution, to see how its output must be compared."""
    if not source.solution:
        raise UsageError("name the program that gives these answers, with --solution")
    moved = MovedExercise(source.id, read_text(source.solution), [])
    tests = list(_paired(source.tests, moved.left))
    if not (tests or moved.left):
        raise UsageError(
            f"found no tests in {source.tests}. Name an input and its answer like 1.in and 1.out, "
            "and a file of Python tests like test_stack.py"
        )
    if data := dict(_mentioned_files(source.solution)):
        moved.keys["files"], moved.files = [*data], {**data}
    add_modules(moved, source.solution)
    program = _Program(moved, source.solution, sandbox)
    outcomes = {test: program.outcome(test) for test in tests}
    outputs = _outputs(moved, outcomes)
    for test, outcome in outcomes.items():
        if outcome.ending is not Ending.RETURNED:
            cause = program.describe("the solution", outcome)
        elif not _is_close(test.answer, outputs[test]):
            cause = _first_difference(test.answer, outputs[test])
        else:
            continue
        moved.left.append(LeftTest(test.name, test.place, cause))
        del outputs[test]
    if rounded := [test for test in outputs if test.answer != outputs[test]]:
        moved.keys["compare"] = [*moved.keys.get("compare", ()), "numbers", "expect"]
        moved.keys |= {"tolerance": _TOLERANCE, "relative_tolerance": _TOLERANCE}
        moved.notes.append(
            f"The answer of {rounded[0].name} has other digits than the solution prints, "
            f"so all numbers are compared within {_TOLERANCE}."
        )
    moved.checks = list(_checks(list(outputs), source.tests.name))
    return moved


def _mentioned_files(program: Path) -> Iterator[tuple[str, bytes]]:
    """The data in its folder that its strings name."""
    for node in ast.walk(parsed(program)):
        match node:
            case ast.Constant(str(text)) if not (Path(text).anchor or ".." in text):
                path = program.parent / text
                if os.path.isfile(path) and path.suffix != ".py":  # noqa: PTH113
                    yield Path(text).as_posix(), path.read_bytes()


def _paired(folder: Path, left: list[LeftTest]) -> Iterator[_Test]:
    """In natural order, so that 2 comes before 10."""
    found: dict[str, list[Path]] = {}
    for path in sorted(files_in(folder)):
        if path.suffix.lower() in (".in", *_ANSWERS):
            found.setdefault(path.relative_to(folder).with_suffix("").as_posix(), []).append(path)
    if sum(p.stat().st_size for paths in found.values() for p in paths if p.exists()) > MOST_BYTES:
        raise UsageError(
            f"the tests in {folder} take more than {MOST_BYTES // MIB} MiB: "
            "leave out the largest, and let a generator make such inputs"
        )
    for name in sorted(found, key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(20), name)):
        inputs = {read_text(each) for each in found[name] if each.suffix.lower() == ".in"}
        answers = {tidy_output(read_text(e)) for e in found[name] if e.suffix.lower() in _ANSWERS}
        first = min(found[name], key=lambda path: path.suffix.lower() != ".in")
        place = first.relative_to(folder.parent).as_posix()
        if len(inputs) == len(answers) == 1:
            yield _Test(name, place, *inputs, *answers)
        elif inputs and answers:
            left.append(LeftTest(name, place, "it has several inputs or answers, which differ"))
        else:
            lacking = ".out or .ans" if inputs else ".in"
            left.append(LeftTest(name, place, f"there is no {lacking} file of this name"))


class _Program(TrustedFile):
    def __init__(self, moved: MovedExercise, path: Path, sandbox: Sandbox) -> None:
        limits = Limits(memory_mib=4096, answer_mib=64)
        environment = Environment(modules=tuple(moved.keys.get("modules", ())), limits=limits)
        contents = {n: c.encode() if isinstance(c, str) else c for n, c in moved.files.items()}
        self._files = tuple(WorkFile(*each) for each in contents.items())
        if self._files:
            code = tuple((n, c) for n, c in moved.files.items() if isinstance(c, str))
            environment = environment._replace(
                workspace=Workspace(self._files), course_modules=code
            )
        super().__init__(sandbox, environment, path, moved.reference.encode())
        self._steps = StepCompiler((), "").program()

    def outcome(self, test: _Test) -> Outcome:
        """How it runs on a test's input."""
        case = Case(self._steps, pickle.dumps(()), test.stdin, comparison=Comparison(printed=True))
        return self.observe([replace(case, common_files=self._files)])[0].last


def _outputs(moved: MovedExercise, outcomes: dict[_Test, Outcome]) -> dict[_Test, str]:
    """With the prompts of `input()`, if that suits more of the answers."""
    bare = {test: tidy_output(each.printed) for test, each in outcomes.items()}
    whole = {test: tidy_output(e.with_prompts or e.printed) for test, e in outcomes.items()}
    best = max(bare, whole, key=lambda texts: sum(_is_close(t.answer, texts[t]) for t in texts))
    if best is whole:
        moved.keys["compare"] = ["prompts"]
        moved.notes.append("The answers hold the prompts of input(), so those must match too.")
    return best


def _is_close(answer: str, output: str) -> bool:
    return is_same_output(answer, output, _AS_NUMBERS)


def _first_difference(answer: str, output: str) -> str:
    pairs = enumerate(zip_longest(answer.split("\n"), output.split("\n")), 1)
    line, pair = next((n, pair) for n, pair in pairs if None in pair or not _is_close(*pair))
    wanted, got = ("nothing" if text is None else repr(text[:200]) for text in pair)
    return f"line {line} of the answer has {wanted}, but the solution prints {got}"


def _checks(tests: list[_Test], folder: str) -> Iterator[MovedCheck]:
    """One for each inner folder, or else for each test. Either way, a test is worth a point."""
    groups: dict[str, list[_Test]] = {}
    for test in tests:
        groups.setdefault(test.name.rpartition("/")[0], []).append(test)
    hidden = {each for each in tests if _HIDDEN.search(each.name) or _HIDDEN.fullmatch(folder)}
    samples = {each for each in tests if _SAMPLE.search(each.name)} - hidden

    def case(test: _Test) -> dict[str, Any]:
        keys: dict[str, Any] = {"stdin": test.stdin, "expect": test.answer}
        is_large = len(test.stdin) + len(test.answer) > _LARGEST_EXAMPLE
        if samples or is_large or test in hidden:
            keys["public"] = test in samples
        return keys

    for group, members in groups.items():
        if not group and len(members) <= _MOST_CHECKS:
            for test in members:
                name = f"case_{test.name}" if test.name[0].isdigit() else test.name
                title = f"Test {test.name}" if test.name[0].isdigit() else test.name
                yield MovedCheck(name, test.place, title, [case(test)])
        else:
            name, cases = group or "tests", [*map(case, members)]
            keys = {"points": len(cases), "partial": True} if len(cases) > 1 else {}
            yield MovedCheck(
                name, f"{folder}/{group}", f"Tests in {name}" if group else "Tests", cases, keys
            )
