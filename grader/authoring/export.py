"""Writes a practice course: a folder that is safe to publish."""

import ast
import hashlib
import json
import math
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from grader.authoring.advice import WHY_NO_EXAMPLE
from grader.course import practice
from grader.course.build.builder import Builder
from grader.course.format.author_code import Condition
from grader.course.format.exercise_files import refuse_practice
from grader.course.format.sources import PRACTICE_MARKER, read
from grader.course.format.spec import published
from grader.course.format.yaml_dialect import flow
from grader.course.handout import image_files
from grader.course.practice import (
    RecordedCase,
    RecordedCheck,
    RecordedFile,
    RecordedObservation,
    Recording,
    store,
)
from grader.engine import Engine
from grader.errors import CourseError, UsageError
from grader.i18n import LANGUAGES
from grader.judge.comparator import Aspect, compare, tidy_output
from grader.model.case import Case, as_shown
from grader.model.environment import WorkFile
from grader.model.exercise import CaseCheck
from grader.model.observation import Observation, Outcome
from grader.model.values.encoding import Foreign

_MOST_SECONDS = 600  # the most that `limits` accepts
_INLINE_BYTES = 4096  # a case's file that is larger is copied, once for all the cases that have it
_FOR_STUDENTS = ("starter.py", "statement.md", *(f"statement.{code}.md" for code in LANGUAGES))

_Content = bytes | Path  # a large file is copied without being held in memory


def export(engine: Engine, target: Path, ids: Sequence[str]) -> None:
    """Exports these exercises and homeworks. The target is touched only once all are recorded."""
    refuse_practice(engine.course.root)
    try:
        earlier = _earlier_export(target)
        _write(target, dict(_contents(engine, ids)), earlier)
    except OSError as error:
        raise UsageError(f"Cannot write {target}: {error.strerror}.") from None


def _contents(engine: Engine, ids: Sequence[str]) -> Iterator[tuple[str, _Content]]:
    course = engine.course
    exercises = dict.fromkeys(member for each in ids for member in course.members(each))
    for each in exercises:
        recorder = _Recorder(Builder(course.files(each), engine.sandbox), engine.seed)
        recorded = json.dumps(msgspec.to_builtins(recorder.recording()), separators=(",", ":"))
        yield f"cases/{each}/{practice.FILE_NAME}", recorded.encode()
        yield f"cases/{each}/exercise.yaml", recorder.spec()
        for name, file in recorder.copies.items():
            yield f"cases/{each}/{name}", file.original or file.content
    for each in dict.fromkeys([*ids, *exercises]):
        if homework := course.homework(each):
            yield f"cases/{each}/homework.yaml", _yaml(msgspec.to_builtins(homework.spec))
        for name in _FOR_STUDENTS:
            if (path := course.root / "cases" / each / name).is_file():
                yield f"cases/{each}/{name}", read(path)
        for name, path in image_files(engine.exercise(each)).items():
            yield f"cases/{each}/{name}", read(path)
    if (default := course.default()) in ids:
        yield "cases/course.yaml", _yaml({"default": default})


def _yaml(keys: dict[str, Any]) -> bytes:
    """Written anew from the data, so that no comment survives. JSON is YAML too."""
    lines = (f"{key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in keys.items())
    return "".join(lines).encode()


def _earlier_export(target: Path) -> set[str]:
    """The files that an earlier export wrote here. Any other folder must be empty."""
    if not target.exists() or (target.is_dir() and not any(target.iterdir())):
        return set()
    with suppress(OSError, ValueError, LookupError, TypeError):
        return set(json.loads((target / PRACTICE_MARKER).read_bytes())["files"])
    raise UsageError(f"{target} exists and is not an earlier export, so it was left as it is.")


def _write(target: Path, contents: dict[str, _Content], earlier: set[str]) -> None:
    """Files that someone has added to an export, such as a README or a .git, stay."""
    present = {path.relative_to(target).as_posix() for path in target.glob("cases/**/*")}
    if foreign := sorted((present - earlier) & contents.keys()):
        raise UsageError(f"{target / foreign[0]} is not from an export, so nothing was written.")
    target.mkdir(parents=True, exist_ok=True)
    _mark(target, earlier | contents.keys())  # so that an interrupted export can be run again
    for name, content in contents.items():
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            shutil.copyfile(content, target / name)
        else:
            (target / name).write_bytes(content)
    for name in (present & earlier) - contents.keys():
        (target / name).unlink()
        with suppress(OSError):  # it is not empty yet
            os.removedirs((target / name).parent)
    _mark(target, set(contents))


def _mark(target: Path, files: set[str]) -> None:
    (target / PRACTICE_MARKER).write_text(json.dumps({"files": sorted(files)}, indent=2) + "\n")


class _Recorder:
    """Runs the reference and the mistakes on the cases that may be shown."""

    def __init__(self, builder: Builder, seed: str) -> None:
        self._builder, self._spec = builder, builder.files.spec
        self._exercise = builder.build(seed)
        self._has_setup = bool(ast.parse(self._spec.setup).body)
        candidates = {check: self._open_cases(check) for check in self._exercise.case_checks}
        shown = _all_as_shown([case for cases in candidates.values() for case in cases])
        self._examples = {shown[case] for case in self._exercise.cases if case.public}
        self._open = {check: [shown[c] for c in cases] for check, cases in candidates.items()}
        self._cases = [case for cases in self._open.values() for case in cases]
        self.copies: dict[str, WorkFile] = {}  # that `spec` and `recording` have named

    def spec(self) -> bytes:
        """The content of the published exercise.yaml."""
        spec, limits = self._spec, self._exercise.limits
        # Practice may have more cases than the full exercise, and that must not cause a timeout.
        seconds = limits.total_seconds * math.ceil(len(self._cases) / len(self._exercise.cases))
        total_seconds = min(seconds or limits.total_seconds, _MOST_SECONDS)
        written = limits._asdict() | {"total_seconds": total_seconds}
        keys = published(spec) | {
            "limits": written,
            "checks": [*map(published, spec.checks)],
            "mistakes": [*map(published, spec.mistakes)],
        }
        if not (workspace := self._exercise.environment.workspace):
            # An older grader then gets as far as the format's number, and asks to be updated.
            del written["disk_mib"], written["file_count"]
            return _yaml(keys)
        if not isinstance(spec.files, dict):
            self.copies |= {file.name: file for file in workspace.files}
        files = spec.files if isinstance(spec.files, dict) else [f.name for f in workspace.files]
        keys |= {"compare": "files"} if workspace.is_compared else {}
        return _yaml(keys) + f"files: {flow(files)}\n".encode()

    def recording(self) -> Recording:
        """The content of recorded.json."""
        exercise = self._exercise
        exercise.predict(exercise.mistakes, self._cases)  # in one child for them all
        recorded = {case: self._recorded(case) for case in self._cases}
        self._confirm()
        timed = {check.id for check in self._spec.checks if check.reference_multiple}
        checks = {
            check.id: RecordedCheck(check.id in timed, [recorded[case] for case in cases])
            for check, cases in self._open.items()
            if cases
        }
        return Recording(practice.FORMAT, exercise.declaration, exercise.parameters, checks)

    def _open_cases(self, check: CaseCheck) -> list[Case]:
        public = (case for case in check.cases if case.public)
        return list(dict.fromkeys([*public, *self._exercise.pool(check)]))

    def _recorded(self, case: Case) -> RecordedCase:
        exercise, steps, how = self._exercise, case.steps, case.comparison
        predicted = exercise.predict(exercise.mistakes, [case])
        acted = {mistake.id: predicted[mistake, case] for mistake in exercise.mistakes}
        try:
            values = store(case.values)
        except (TypeError, RecursionError) as error:
            raise CourseError(f"{case.origin}: the case cannot be exported: {error}") from None
        then, refused = None, None
        if isinstance(how.judge, Condition):
            then, refused = (how.judge.imports(), how.then), list[Any]()
            # A mistake may give the reference's answer on this case.
            right = [id for id, each in acted.items() if _gives_accepted_answer(case, each)]
            acted |= {id: case.without_answer(acted[id], Foreign("answer")) for id in right}
        elif how.judge:
            refused = _refused(case, [*acted.values()])
        return RecordedCase(
            is_example=case in self._examples,
            function=steps.function,
            run="" if steps.function or steps.is_program else "\n".join(steps.sources),
            inputs=steps.inputs,
            values=values,
            stdin=case.stdin,
            answer_bytes=case.answer_bytes,
            drains=case.drains,
            expected=RecordedObservation.of(case.for_students.expected, case),
            mistakes={id: RecordedObservation.of(each, case) for id, each in acted.items()},
            refused=refused,
            setup=(steps.setup or "pass") if self._has_setup else None,
            precedents=tuple(case.precedents.items()),
            files=tuple(map(self._recorded_file, case.files)),
            options=practice.options_of(how),
            then=then,
        )

    def _recorded_file(self, file: WorkFile) -> RecordedFile:
        if not file.original and len(file.content) <= _INLINE_BYTES:
            return RecordedFile(file.name, file.content)
        copy = (file.digest or hashlib.sha256(file.content).digest()).hex()
        self.copies[f"{practice.COPIES}/{copy}"] = file
        return RecordedFile(file.name, copy=copy, digest=file.digest)

    def _confirm(self) -> None:
        """The reference must pass the cases in the order in which practice runs them."""
        cases = self._cases
        for case, observation in zip(cases, self._builder.reference.observe(cases), strict=False):
            if compare(case, observation):
                raise CourseError(
                    f"{case.origin}: the case cannot be exported, because the reference answers it "
                    "differently in practice. It may depend on chance or on earlier cases"
                )


def _all_as_shown(cases: list[Case]) -> dict[Case, Case]:
    shown = as_shown(cases)
    for case in cases:
        if case not in shown:
            raise CourseError(f"{case.origin}: the case cannot be exported. {WHY_NO_EXAMPLE}")
    return shown


def _gives_accepted_answer(case: Case, acted: Observation) -> bool:
    """Whatever its other steps do."""
    outcomes, at = [*case.expected.outcomes], case.steps.answer_step
    if at >= len(acted.outcomes):
        return False
    outcomes[at] = acted.outcomes[at]
    mismatch = compare(case, Observation(outcomes, files=case.expected.files))
    return not mismatch or mismatch.aspect not in (Aspect.JUDGED, Aspect.ENDING)


def _refused(case: Case, acted: list[Observation]) -> list[Any]:
    """Asks the judge about the mistakes' answers, and about giving no answer at all."""
    at, refused = case.steps.answer_step, []
    outcomes = list(case.expected.outcomes)
    outcomes[at] = Outcome(outcomes[at].ending)
    for observation in (*acted, Observation(outcomes, files=case.expected.files)):
        if (mismatch := compare(case, observation)) and mismatch.aspect is Aspect.JUDGED:
            wrong = observation.outcomes[at]
            answer = tidy_output(wrong.printed) if case.steps.is_program else wrong.value
            refused.append(store(answer))
    return refused
