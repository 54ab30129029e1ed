"""Reads a folder of a program's inputs and answers, such as `1.in` and `1.out`."""

import os
import pickle
import re
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from grader.authoring.importing.modules import add_modules
from grader.authoring.importing.moved import LeftTest, MovedCheck, MovedExercise, Source
from grader.authoring.importing.texts import MOST_BYTES, read_text
from grader.course.build.steps import StepCompiler
from grader.course.build.trusted import TrustedFile
from grader.errors import UsageError
from grader.judge.comparator import is_same_output, tidy_output
from grader.model.case import Case, Comparison
from grader.model.environment import Environment
from grader.model.limits import MIB, Limits
from grader.model.observation import Ending, Outcome
from grader.model.values.comparing import Equality
from grader.sandbox.launchers import Sandbox

_ANSWERS = (".out", ".ans")
_SAMPLE = re.compile(r"(?i)(^|/)(samples?|examples?|public)(?![a-z])")
_TOLERANCE = 1e-6  # as most contests have it
_AS_NUMBERS = Comparison(Equality(_TOLERANCE, _TOLERANCE, from_expect=True), numbers=True)
_LARGEST_EXAMPLE = 16 * 1024
_MOST_CHECKS = 20  # more tests than this in one folder share a check


class _Test(NamedTuple):
    name: str  # its path in the folder, without a suffix
    place: str
    stdin: str
    answer: str


def holds_inputs(folder: Path) -> bool:
    """Whether it is such a folder, and not one of Python tests with their data."""
    paths = list(_files(folder))
    has_tests = any(re.fullmatch(r"test_.*\.py|.*_test\.py", path.name) for path in paths)
    return not has_tests and any(path.suffix.lower() in (".in", *_ANSWERS) for path in paths)


def read(source: Source, sandbox: Sandbox) -> MovedExercise:
    """Runs the solution, to see how its output must be compared."""
    if not source.solution:
        raise UsageError("name the program that gives these answers, with --solution")
    moved = MovedExercise(source.id, read_text(source.solution), [])
    tests = list(_paired(source.tests, moved.left))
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


def _files(folder: Path) -> Iterator[Path]:
    """Without hidden files, and the litter of macOS."""
    for above, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith((".", "__"))]
        yield from (Path(above, name) for name in names if not name.startswith("."))


def _paired(folder: Path, left: list[LeftTest]) -> Iterator[_Test]:
    """In natural order, so that 2 comes before 10."""
    found: dict[str, list[Path]] = {}
    for path in sorted(_files(folder)):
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
        super().__init__(sandbox, environment, path, moved.reference.encode())
        self._steps = StepCompiler((), "").program()

    def outcome(self, test: _Test) -> Outcome:
        """How it runs on a test's input."""
        case = Case(self._steps, pickle.dumps(()), test.stdin, comparison=Comparison(printed=True))
        return self.observe([case])[0].last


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
    has_samples = any(_SAMPLE.search(test.name) for test in tests)

    def case(test: _Test) -> dict[str, Any]:
        keys: dict[str, Any] = {"stdin": test.stdin, "expect": test.answer}
        is_large = len(test.stdin) + len(test.answer) > _LARGEST_EXAMPLE
        if has_samples or is_large or "secret" in test.name.lower().split("/"):
            keys["public"] = bool(_SAMPLE.search(test.name))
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
