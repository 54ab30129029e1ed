"""Grades the solution on an imported exercise, leaves out what it fails, and fits the limits."""

import ast
import io
import math
import re
from collections.abc import Iterator
from contextlib import redirect_stderr
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec

from grader.authoring.importing.moved import (
    LeftTest,
    MovedCheck,
    MovedExercise,
    check_ids,
    document,
    exercise_files,
    with_args,
    with_public,
    yaml_text,
)
from grader.authoring.importing.teachers_code import (
    body_of,
    defined_by,
    imported_packages,
    read_text,
)
from grader.authoring.scaffold import write_new
from grader.course import DEFAULT_SEED, Course
from grader.course.build.builder import Builder
from grader.course.format.annotations import Misfit, shape
from grader.course.format.exercise_files import is_installed
from grader.course.format.spec import CaseSpec, CheckSpec, LimitsSpec, as_tuple
from grader.course.format.yaml_dialect import Document
from grader.errors import CourseError
from grader.grading.grade import grade
from grader.model.environment import COMMON, DEFAULT_MODULES, FOR_FILES, MIB, Limits
from grader.model.exercise import Exercise
from grader.model.values.comparing import UNCHANGED, difference
from grader.model.values.printing import show
from grader.report import CheckResult
from grader.sandbox.launchers import Sandbox
from grader.sandbox.session import Session
from grader.submission.source import read_source
from grader.submission.statements import dependencies, read_by, statements

Causes = dict[int, str]  # why each check, by its index, must be left out

# The tests had no limits. These only end a run that has gone astray.
_ROOMY = {"total_seconds": 60, "memory_mib": 4096, "answer_mib": 256}
_HEADROOM = 20  # a solution ten times as slow passes, even while the computer is busy
# A plain algorithm can be far slower than the teacher's, and passed the tests while anyone waited.
_HEADROOM_IF_QUICK, _PATIENCE_SECONDS = 200, 20
_MOST_SECONDS = 600
_DEFAULT = Limits()
_OF_OWN_TESTS = {"doctest", "pytest", "unittest"}  # a solution is loaded without those tests
_ALONE = ". It may need what an earlier test has left, which a case cannot count on"


@dataclass
class Prover:
    sandbox: Sandbox
    public: str
    solution: Path
    is_task: bool

    def proved(self, moved: MovedExercise) -> MovedExercise:
        """A copy with only the checks that the solution passes in the sandbox, if any."""
        moved = replace(moved, checks=[*map(with_args, moved.checks)])
        checks = enumerate(moved.checks)
        moved = _without(moved, {at: cause for at, each in checks if (cause := _misread(each))})
        while moved.checks:
            trial, causes = self._tried(moved)
            for check_at, case_at in trial.refused_expects:
                del moved.checks[check_at].cases[case_at]["expect"]
            if not (causes or trial.refused_expects):
                return trial.moved
            if len(causes) == len(moved.checks):
                causes = self._by_setup(moved) or causes
            moved = _without(moved, causes)
        return moved

    def _tried(self, moved: MovedExercise) -> tuple["_Trial", Causes]:
        whole = with_public(replace(moved, keys={**moved.keys}, files={**moved.files}), self.public)
        add_modules(whole, self.solution)
        with TemporaryDirectory() as folder, redirect_stderr(io.StringIO()):
            trial = _Trial(whole, Path(folder).resolve(), self.sandbox, self.is_task)
            return trial, trial.run()

    def _by_setup(self, moved: MovedExercise) -> Causes:
        """A fault in `setup` fails every check, so each is tried with only the part it needs."""
        groups: dict[str, list[int]] = {}
        for at, check in enumerate(moved.checks):
            groups.setdefault(_keeping(moved, [check]).keys.get("setup", ""), []).append(at)
        causes: Causes = {}
        for group in groups.values() if len(groups) > 1 else ():
            _trial, own = self._tried(_keeping(moved, [moved.checks[at] for at in group]))
            causes |= {group[at]: cause for at, cause in own.items()}
        return causes


def _without(moved: MovedExercise, causes: Causes) -> MovedExercise:
    checks = list(enumerate(moved.checks))
    left = [LeftTest(each.name, each.place, causes[at]) for at, each in checks if at in causes]
    kept = [each for at, each in checks if at not in causes]
    return replace(_keeping(moved, kept), left=moved.left + left) if causes else moved


def _keeping(moved: MovedExercise, checks: list[MovedCheck]) -> MovedExercise:
    """Without the names, and the parts of `setup`, that only its other checks mention."""
    keys = dict(moved.keys)
    setup = statements(ast.parse(keys.get("setup", "")).body)
    reach = dependencies(setup).reached_from
    used = reach(_words(checks) | read_by(each for each in setup if not each.binds))
    unused = reach(_words(moved.checks)) - used
    if names := [name for name in keys.get("names", ()) if name not in unused]:
        keys["names"] = names
    if gone := [each for each in setup if each.binds and each.binds <= unused]:
        keys["setup"] = "\n".join(ast.unparse(each.node) for each in setup if each not in gone)
    return replace(moved, checks=checks, keys=keys)


def _words(checks: list[MovedCheck]) -> set[str]:
    """Those in strings count too, since a step may look a name up."""
    parts = [part for check in checks for part in (check.keys, *check.cases)]
    texts = (str(part.get(key, "")) for part in parts for key in ("function", "run", "raises"))
    return {*re.findall(r"\w+", " ".join(texts))}


def _misread(check: MovedCheck) -> str | None:
    """Why a check's steps or inputs would not come back from the file as they are."""
    try:
        text = yaml_text(document(MovedExercise("", "", [check])))
        (written,) = Document(Path(), text.encode()).data["checks"]
        for case, back in zip(check.cases, written["cases"], strict=True):
            ast.parse(case.get("run", ""))
            for key in back.keys() & {"args", "stdin"}:
                if difference(shape(case[key]), shape(back[key]), UNCHANGED):
                    return f"YAML cannot hold {show(case[key], 200)} exactly"
    except (CourseError, Misfit, SyntaxError, RecursionError) as error:
        return f"it cannot be written down: {re.sub(r'^[.:0-9]+ ', '', str(error))}"
    return None


class _Trial:
    """One build of an exercise in a temporary course, and one grade of its solution."""

    def __init__(self, moved: MovedExercise, root: Path, sandbox: Sandbox, is_task: bool) -> None:
        self.moved, self._root, self._sandbox, self._is_task = moved, root, sandbox, is_task
        self._ids = check_ids(moved.checks)
        self.refused_expects: list[tuple[int, int]] = []  # true, but not as the loader reads them

    def run(self) -> Causes:
        """If the solution passes, `moved` gains its limits."""
        roomy = replace(self.moved, keys=self.moved.keys | {"limits": _ROOMY})
        write_new(self._root, exercise_files(roomy))
        try:
            builder = Builder(Course(self._root).files(self.moved.id), self._sandbox)
        except CourseError as error:
            return self._for_all(self._cause(error))
        try:
            exercise = builder.build(DEFAULT_SEED)
        except CourseError as error:
            causes = dict(self._faults(builder))
            return causes if causes or self.refused_expects else self._blamed(builder, error)
        return self._grade(exercise)

    def _for_all(self, cause: str) -> Causes:
        return dict.fromkeys(range(len(self._ids)), cause)

    def _cause(self, error: CourseError) -> str:
        """Without places in the temporary course, or advice on files that nobody will see."""
        root, text = re.escape(str(self._root)), str(error).partition(". If that is meant")[0]
        text = re.sub(rf"(on the case from )?{root}\S*exercise\.yaml[:,\d]* ", "", text)
        text = re.sub(rf"{root}.reference\S*\.py:(\d+)", r"line \1 of the solution", text)
        return re.sub(rf"{root}\S*[/\\]", "", text)

    def _faults(self, builder: Builder) -> Iterator[tuple[int, str]]:
        """Tries each case alone, since a build stops at its first fault."""
        for check_at, check in enumerate(builder.files.spec.checks):
            try:
                for case_at, case in enumerate(check.cases):
                    if not self._loads(builder, check, case):
                        self.refused_expects.append((check_at, case_at))
            except CourseError as error:
                cause = self._cause(error)
                yield check_at, cause + _ALONE * (check_at > 0 and "`expect` is" in cause)

    def _loads(self, builder: Builder, check: CheckSpec, case: CaseSpec) -> bool:
        """False if only its `expect` is in the way, and nothing is lost without that."""
        maker = builder.maker
        try:
            return bool(maker.answered([maker.written(check, case, (), case.public)]))
        except CourseError:
            levels = builder.files.spec, check, case
            is_needed = any("expect" in as_tuple(getattr(each, "compare", ())) for each in levels)
            if case.expect is msgspec.UNSET or is_needed:
                raise
            bare = msgspec.structs.replace(case, expect=msgspec.UNSET)
            (made,) = maker.answered([maker.written(check, bare, (), case.public)])
            equalities = made.comparison.equality, UNCHANGED
            if all(difference(made.answer, case.expect, each) for each in equalities):
                raise
            return False

    def _blamed(self, builder: Builder, error: CourseError) -> Causes:
        """For a fault that no case has alone."""
        named = re.search(r"exercise\.yaml:(\d+)", str(error))
        starts = (builder.files.document.line(("checks", at)) for at in range(len(self._ids)))
        if earlier := sum(start <= int(named[1]) for start in starts) if named else 0:
            return {earlier - 1: f"after the other tests, {self._cause(error)}"}
        return self._for_all(self._cause(error))

    def _grade(self, exercise: Exercise) -> Causes:
        """The solution gets half the memory that students will have."""
        source = read_source(self.moved.reference)
        if not isinstance(source, str):
            return self._for_all(source.message)
        environment = exercise.environment._replace(shares_file=self._is_task)
        with Session(self._sandbox, environment, source) as session:
            limits = _fitted_limits(exercise, session.start().seconds)
        memory = _DEFAULT.memory_mib
        while True:
            halved = LimitsSpec(**limits | {"memory_mib": memory // 2}).resolve()
            tight = replace(exercise, environment=environment._replace(limits=halved))
            problem, checks, *_ = grade(tight, self._sandbox, source, staff=True)
            endings = [problem.kind] if problem else [check.verdict for check in checks]
            if "memory" not in endings or memory >= _ROOMY["memory_mib"]:
                break
            limits["memory_mib"] = memory = 4 * memory
        if problem:
            line = f" at line {problem.line}" if problem.line else ""
            return self._for_all(f"the sandbox refuses the solution{line}: {problem.message}")
        if limits := limits | self.moved.keys.get("limits", {}):
            self.moved = replace(self.moved, keys=self.moved.keys | {"limits": limits})
        failed = [check for check in checks if check.verdict != "passed"]
        own_faults = [check for check in failed if check.verdict != "not_run"] or failed
        return {self._ids.index(check.id): _failure(check) for check in own_faults}


def _failure(check: CheckResult) -> str:
    cause = f"in the sandbox, the solution gets the verdict `{check.verdict}`."
    if case := check.hidden_case or check.example:
        return f"{cause} Expected {case.expected[:200]}, got {case.actual[:200]}"
    return f"{cause} {check.message or ''}".rstrip()


def _fitted_limits(exercise: Exercise, loading_seconds: float) -> dict[str, Any]:
    """Those that must be above their defaults, by what the reference has needed."""
    seconds = [case.expected.seconds for case in exercise.cases]
    needs = {"call_seconds": max(seconds), "total_seconds": loading_seconds + sum(seconds)}
    limits: dict[str, Any] = {}
    for key, need in needs.items():
        if _HEADROOM * need > getattr(LimitsSpec(**limits).resolve(), key):
            room = max(_HEADROOM * need, min(_HEADROOM_IF_QUICK * need, _PATIENCE_SECONDS))
            limits[key] = min(math.ceil(room), _MOST_SECONDS)
    answer_mib = math.ceil(4 * max(case.expected.size for case in exercise.cases) / MIB)
    if answer_mib > _DEFAULT.answer_mib:
        limits["answer_mib"] = min(answer_mib, _ROOMY["answer_mib"])
    return limits


def add_modules(exercise: MovedExercise, solution: Path) -> None:
    """Lists installed ones in `modules`, and copies those beside the solution into `files`."""
    keys = exercise.keys
    parts = [keys, *(part for check in exercise.checks for part in (check.keys, *check.cases))]
    steps = {part.get(key, "") for part in parts for key in ("given", "setup", "run")}
    graded = {*keys.get("names", ()), *(part["function"] for part in parts if "function" in part)}
    of_solution = imported_packages(exercise.reference, is_program=not graded) - _OF_OWN_TESTS
    of_steps = {name for code in steps for name in imported_packages(code)}
    pending, seen = sorted(of_solution | of_steps), {solution.stem}
    for name in pending:
        for file, code in _beside(solution, name) if name not in seen else ():
            if name not in of_solution and graded & defined_by(statements(body_of(code))):
                continue  # it may be a copy of the solution, and `files` are public
            keys["files"] = list(dict.fromkeys([*keys.get("files", ()), file]))
            exercise.files.setdefault(file, code)
            of_solution |= (inner := imported_packages(code))
            pending += sorted(inner)
        seen.add(name)
    wanted = (of_solution - DEFAULT_MODULES) | (of_steps - COMMON)
    if any("files" in part for part in parts):
        wanted -= FOR_FILES | DEFAULT_MODULES
    wanted -= {Path(file).parts[0].removesuffix(".py") for file in exercise.files}
    if modules := sorted({*keys.get("modules", ()), *filter(is_installed, wanted)}):
        keys["modules"] = modules


def _beside(solution: Path, name: str) -> Iterator[tuple[str, str]]:
    """The files of a module or a package in the solution's folder, with their code."""
    folder = solution.parent
    paths = [folder / f"{name}.py"]
    if (folder / name / "__init__.py").is_file() or not is_installed(name):
        paths += sorted(folder.glob(f"{name}/**/[!.]*.py"))
    for path in filter(Path.is_file, paths):
        yield path.relative_to(folder).as_posix(), read_text(path)
