"""Joins an exercise's files into an Exercise, and refuses any that is faulty."""

import hashlib
import math
import pickle
from dataclasses import replace

from grader.course.build.cases import CaseMaker, Draft
from grader.course.build.example_pools import Pools, Replayer, with_factor
from grader.course.build.outline import declaration
from grader.course.build.trusted import Call, MistakePredictor, TrustedFile
from grader.course.format.exercise_files import ExerciseFiles, refuse_practice
from grader.course.format.sources import as_saved_anywhere
from grader.course.format.spec import CheckSpec, CourseSpec, as_tuple, faults
from grader.course.format.yaml_dialect import Document
from grader.errors import CourseError
from grader.model.case import Case
from grader.model.environment import MAX_TIME_FACTOR
from grader.model.exercise import (
    CaseCheck,
    Check,
    Exercise,
    FormatRule,
    SourceRule,
    UnchangedRule,
)
from grader.model.values.inputs import in_one_order
from grader.report import Fingerprints
from grader.sandbox.launchers import Sandbox

_DEFAULT_COUNT = 10
_TIMINGS = 3


class Builder:
    """Builds one exercise."""

    def __init__(self, files: ExerciseFiles, sandbox: Sandbox) -> None:
        self.files, self._spec, self._sandbox = files, files.spec, sandbox
        refuse_practice(files.root)
        for where, cause in faults(files.spec, files.environment.packages):
            raise files.document.fault(where, cause)
        # After a build: the libraries that it used, or None if it needed anything else.
        self.libraries: set[str] | None = None
        self._set_up()

    def _set_up(self) -> None:
        files, sandbox = self.files, self._sandbox
        sandbox.prepare(files.environment)  # it warms up while the files are loaded
        key = "reference" if self._spec.reference else "function"
        files.require(files.reference_path, self._spec.function or files.id, (key,))
        path = files.reference_path
        self.reference = TrustedFile(sandbox, files.environment, path, files.read(path))
        self.maker = CaseMaker(files, self.reference)

    def build(self, seed: str) -> Exercise:
        """The seed decides the generated hidden cases."""
        files, spec = self.files, self._spec
        outline = declaration(files)
        calls = self._calls()
        values, drawing = self.maker.generators.draw_twice(calls, f"hidden/{seed}")
        to_grade, to_show = self._drafts([*zip(calls, values, strict=True)])
        cases, answering = self.maker.answered_twice([*to_grade, *to_show])
        if answering.reads_library_data:
            files.environment = files.environment._replace(workspace=files.new_workspace())
            self._set_up()  # a solution will need that data too
            return self.build(seed)
        stands_alone = drawing.agrees and answering.agrees
        if stands_alone and drawing.libraries is not None and answering.libraries is not None:
            self.libraries = {*drawing.libraries, *answering.libraries}
        replay = Replayer(self.reference, spec.setup, cases[: len(to_grade)])
        cases = [replace(case, replay=replay) if case.public else case for case in cases]
        graded, for_feedback = cases[: len(to_grade)], cases[len(to_grade) :]
        checks = tuple(self._check(check, graded) for check in spec.checks)
        mistakes_file = self._mistakes_file()
        return Exercise(
            id=files.id,
            folder=files.folder,
            reference_path=files.reference_path,
            title=spec.title or files.id,
            declaration=outline,
            parameters=files.signature(spec.function).names if spec.function else (),
            environment=files.environment,
            absent_modules=files.absent_modules,
            checks=checks,
            mistakes=files.mistakes,
            fingerprints=self._fingerprints(seed, mistakes_file, [] if stands_alone else graded),
            pool=Pools(self.maker, graded, for_feedback, replay),
            predict=MistakePredictor(mistakes_file),
            hints=spec.hints and _course_spec(files).hints,
            in_order=spec.in_order,
        )

    def _fingerprints(
        self, seed: str, mistakes_file: TrustedFile | None, cases: list[Case]
    ) -> Fingerprints:
        """Of the files in use, and of `cases` too where the files alone do not decide them."""
        files = self.files
        used = files, self.reference, files.modules.get(files.checks_path), mistakes_file
        texts = [as_saved_anywhere(each.content) for each in used if each]
        attached = [each.content for each in files.attachments.values()]
        listed = (each for found in files.listings.values() for each in found.files)
        attached += [each.name.encode() + (each.digest or each.content) for each in listed]
        return Fingerprints(
            _digest(*texts, *attached, *map(_substance, cases), *files.own_starter()),
            _digest(seed.encode(errors="surrogatepass")),
        )

    def _calls(self) -> list[Call]:
        """The calls of generators that make the hidden cases."""
        calls = []
        for check in self._spec.checks:
            if check.generator:
                self.files.named_function(check, "generator")
                count = check.count or _DEFAULT_COUNT
                sizes = [100 - 90 * left // max(count - 1, 1) for left in reversed(range(count))]
                calls += [Call(check, size) for size in sizes]
        return calls

    def _drafts(self, drawn: list[tuple[Call, object]]) -> tuple[list[Draft], list[Draft]]:
        """The cases to grade, and those that are only for feedback."""
        graded: list[Draft] = []
        shown: list[Draft] = []
        for at, check in enumerate(self._spec.checks):
            with self.files.compiling(("checks", at, "run")):
                compile(check.run, "<step>", "exec", dont_inherit=True)
            if check.property:
                self.files.helper(check, "property")
            for index, case in enumerate(check.cases):
                where = ("checks", at, "cases", index)
                graded.append(self.maker.written(check, case, where, case.public))
            for call, value in drawn:
                if call.check is check:
                    graded.append(self.maker.generated(call, value, public=False))
            for index, spec in enumerate(check.feedback_cases):
                where = ("checks", at, "feedback_cases", index)
                shown.append(self.maker.written(check, spec, where, public=True))
        return graded, shown

    def _check(self, spec: CheckSpec, graded: list[Case]) -> Check:
        common = (spec.id, spec.title or spec.id, spec.hint, spec.points)
        needed = as_tuple(spec.depends_on)
        predicate = self.files.helper(spec, "property") if spec.property else None
        if spec.rule == "inputs_unchanged":
            return UnchangedRule(*common, depends_on=needed)
        if spec.rule == "source":
            return SourceRule(*common, depends_on=needed)
        if spec.rule and predicate:
            return FormatRule(*common, predicate, depends_on=needed)
        cases, factor = [case for case in graded if case.check == spec.id], 1.0
        if spec.reference_multiple:
            # Each timing has a module of its own, or a reference with a cache would seem instant.
            slowest = max(cases, key=lambda case: case.expected.seconds)
            timings = self.reference.observe([slowest] * _TIMINGS, reload_every=1)
            wanted = spec.reference_multiple * min(each.seconds for each in timings)
            factor = time_factor(wanted, self.files.environment.limits.call_seconds)
        timed = with_factor(cases, factor)
        return CaseCheck(*common, timed, predicate, factor, spec.partial, depends_on=needed)

    def _mistakes_file(self) -> TrustedFile | None:
        files, mistakes = self.files, self._spec.mistakes
        if not mistakes:
            return None
        files.require(files.mistakes_path, mistakes[0].id, ("mistakes", 0))
        environment = files.environment
        names = (*environment.names, *(mistake.id for mistake in mistakes))
        acting = environment._replace(names=names, functions=())
        # Unless a solution is one function, a mistake needs the rest of the reference.
        base = self.reference.source if self._spec.names or len(environment.names) > 1 else ""
        path = files.mistakes_path
        file = TrustedFile(self._sandbox, acting, path, files.read(path), base)
        try:
            defined = compile(file.source, file.path, "exec", dont_inherit=True).co_names
        except SyntaxError as error:
            raise CourseError.at(file.path, error.lineno, error.msg) from None
        for index, mistake in enumerate(mistakes):
            if mistake.id not in defined and "import *" not in file.source:
                cause = f"{file.path} has no function `{mistake.id}`"
                raise files.document.fault(("mistakes", index), cause)
            if mistake.replaces and mistake.replaces not in environment.names:
                cause = f"`{mistake.replaces}` is not one of `names`"
                raise files.document.fault(("mistakes", index, "replaces"), cause)
        return file


def _course_spec(files: ExerciseFiles) -> CourseSpec:
    path = files.course_path
    return Document(path, files.read(path)).convert(CourseSpec) if files.has(path) else CourseSpec()


def time_factor(wanted_seconds: float, call_seconds: float) -> float:
    """What the time limits are multiplied by, in tenths, so that a call gets the wanted time."""
    return min(max(math.ceil(10 * wanted_seconds / call_seconds) / 10, 1.0), MAX_TIME_FACTOR)


def _substance(case: Case) -> bytes:
    """A digest of what a case gives a solution, and of what it wants back."""
    comparison, expected = case.comparison, case.expected
    wanted = [
        (
            each.value,
            each.classes,
            each.printed * comparison.printed,
            each.text * comparison.message,
        )
        for each in expected.outcomes
    ]
    changed = comparison.arguments and expected.inputs_after
    substance: tuple[object, ...] = case.pickled, case.stdin, wanted, changed
    if case.files or comparison.files:
        substance += [each.content for each in case.files], expected.files
    return hashlib.sha256(pickle.dumps(in_one_order(substance), 5)).digest()


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:16]
