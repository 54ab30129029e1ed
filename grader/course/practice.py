"""An exercise that `grader export` wrote. Its recorded.json stands in for the author's code."""

import hashlib
import json
import os
from base64 import b64decode, b64encode
from collections import defaultdict, deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, ValidationError

from grader import i18n
from grader.course.build.steps import StepCompiler
from grader.course.format.author_code import AuthorModule, Condition
from grader.course.format.exercise_files import ExerciseFiles, is_installed
from grader.course.format.sources import read
from grader.course.format.spec import CheckSpec, as_tuple
from grader.errors import CourseError
from grader.i18n import _, localised
from grader.model.case import Case, Comparison, Precedent, Steps
from grader.model.environment import MAX_TIME_FACTOR, WorkFile
from grader.model.exercise import (
    CaseCheck,
    Check,
    Exercise,
    Mistake,
    SourceRule,
    Text,
    UnchangedRule,
)
from grader.model.file_contents import Image, changes
from grader.model.observation import FATAL, Ending, Observation, Outcome
from grader.model.values import standard
from grader.model.values.arrays import Array, Scalar
from grader.model.values.comparing import Equality, difference
from grader.model.values.encoding import MAPPINGS, Drained, Foreign, mapping_of
from grader.model.values.inputs import FACTORIES, pickle_inputs
from grader.model.values.records import Member, Named, Record, read_record
from grader.model.values.standard import Standard
from grader.model.values.tables import Column, Table, read_column, read_table
from grader.report import Fingerprints

FILE_NAME = "recorded.json"
COPIES = "recorded"  # the folder beside it, for the cases' large files
# In the first, the cases shared the setup in exercise.yaml. The third added files and tables.
# In the fourth, each case has its own comparison.
FORMAT = 4
_FLAGS = [name for name, default in Comparison._field_defaults.items() if default is False]
_COLLECTIONS = {kind.__name__: kind for kind in (list, tuple, set, frozenset, Drained)}


class RecordedObservation(Struct, array_like=True):
    """What the reference or a mistake did. Values are as `store` writes them."""

    outcomes: list[tuple[Ending, Any, str, str, tuple[str, ...]]]
    inputs_after: Any
    size: int
    with_prompts: tuple[str, ...] = ()  # for each outcome
    files: Any = None

    @classmethod
    def of(cls, observation: Observation, case: Case) -> "RecordedObservation":
        """Prints and messages could give the author's code away, so they stay only if compared."""
        comparison, own = case.comparison, _own_steps(case.steps)
        kept = [each for step, each in enumerate(observation.outcomes) if step not in own]
        outcomes = [
            (
                each.ending,
                store(each.value),
                each.printed if comparison.printed else "",
                each.text if comparison.message else each.exception_name,
                each.classes,
            )
            for each in kept
        ]
        with_prompts = tuple(each.with_prompts for each in kept)
        inputs_after, files = store(observation.inputs_after), store(observation.files)
        return cls(outcomes, inputs_after, observation.size, with_prompts, files)

    def restored(self, steps: Steps) -> Observation:
        """The observation, as far as comparing needs it."""
        outcomes = [
            Outcome(ending, restore(value), printed, text, classes)
            for ending, value, printed, text, classes in self.outcomes
        ]
        for outcome, text in zip(outcomes, self.with_prompts, strict=False):
            outcome.with_prompts = text
        for step in _own_steps(steps):
            if step < len(outcomes) or outcomes[-1].ending not in FATAL:
                outcomes.insert(step, Outcome(Ending.RETURNED))
        return Observation(
            outcomes, restore(self.inputs_after), restore(self.files), size=self.size
        )


def _own_steps(steps: Steps) -> list[int]:
    """Those that the grader adds for comparisons. They are no part of the format."""
    return [0, *steps.record_steps] if steps.sites else []


class RecordedFile(Struct, array_like=True):
    """A case's own file. A small one has its content here, and any other has a copy in `COPIES`."""

    name: str
    content: bytes = b""
    copy: str = ""
    digest: bytes = b""  # if the full course, too, left it on the disk

    def restored(self, folder: Path) -> WorkFile:
        """The file as the full course gave it to a solution."""
        copy = folder / COPIES / self.copy
        if not self.digest:
            return WorkFile(self.name, read(copy) if self.copy else self.content)
        if not copy.is_file():
            raise LookupError(copy)
        return WorkFile(self.name, original=copy, digest=self.digest)


class RecordedCase(Struct):
    """A case that may be shown. Its steps are source, because bytecode is not portable."""

    is_example: bool  # it is public in the full course, and so is part of the statement
    function: str | None
    run: str
    inputs: tuple[str, ...]
    values: Any
    stdin: str | None
    answer_bytes: int
    drains: bool
    expected: RecordedObservation
    mistakes: dict[str, RecordedObservation]
    refused: list[Any] | None  # if the check has a judge, answers that it is known to refuse
    setup: str | None = None  # in place of the exercise's
    precedents: tuple[tuple[int, Precedent], ...] = ()
    files: tuple[RecordedFile, ...] = ()
    options: dict[str, Any] = {}  # as `options_of` gives them
    then: tuple[str | None, str] | None = None  # any imports that stand in for checks.py; its text


def options_of(comparison: Comparison) -> dict[str, Any]:
    """Only those in use, so that a new option changes only the exports that use it."""
    options = comparison.equality._asdict() | {name: getattr(comparison, name) for name in _FLAGS}
    return {name: value for name, value in options.items() if value}


class RecordedCheck(Struct, omit_defaults=True):
    """A check's cases. Before the fourth format, it also said how they all compare."""

    is_timed: bool
    cases: list[RecordedCase]
    equality: dict[str, Any] = {}
    printed: bool = False
    message: bool = False
    arguments: bool = False
    files: bool = False

    def comparison_of(self, case: RecordedCase) -> Comparison:
        """Without any judge."""
        flags: dict[str, Any] = {name: getattr(self, name, False) for name in _FLAGS}
        options = flags | self.equality | case.options
        flags = {name: options.pop(name) for name in _FLAGS}
        return Comparison(Equality(**options), **flags)


class Recording(Struct):
    """All that loading would otherwise get from the author's code."""

    format: int
    declaration: str
    parameters: tuple[str, ...]
    checks: dict[str, RecordedCheck]  # those that have cases to show


def load_practice(files: ExerciseFiles) -> Exercise:
    """An ordinary exercise, which is graded on the cases that feedback may show anyway."""
    path = files.folder / FILE_NAME
    content = read(path)
    try:
        written = json.loads(content)
        if written["format"] not in range(1, FORMAT + 1) or _has_unknown_options(written):
            cause = _("Another version of grader exported this course. Update grader.")
            raise CourseError.at(path, None, cause)
        digest = hashlib.sha256(b"".join([files.content, content, *files.own_starter()]))
        return _Loader(files, msgspec.convert(written, Recording)).exercise(digest.hexdigest()[:16])
    except (ValueError, LookupError, TypeError, AttributeError, SyntaxError, ValidationError):
        cause = _("The file is damaged. Download the practice course again.")
        raise CourseError.at(path, None, cause) from None


def _has_unknown_options(written: Any) -> bool:
    checks = written.get("checks", {}).values()
    used = [each.get("equality", ()) for each in checks]
    used += [case.get("options", ()) for each in checks for case in each.get("cases", ())]
    return not set().union(*used) <= {*Equality._fields, *_FLAGS}


class _Loader:
    def __init__(self, files: ExerciseFiles, recording: Recording) -> None:
        self._files, self._recording = files, recording
        self._compiler = cache(partial(StepCompiler, files.environment.names))
        self._pools: dict[str, tuple[Case, ...]] = {}
        self._predictions: dict[tuple[Mistake, Case], Observation] = {}

    def exercise(self, digest: str) -> Exercise:
        files, spec = self._files, self._files.spec
        return Exercise(
            id=files.id,
            folder=files.folder,
            reference_path=Path(os.devnull),
            title=spec.title or files.id,
            declaration=self._recording.declaration,
            parameters=self._recording.parameters,
            environment=files.environment,
            absent_modules=files.absent_modules,
            checks=tuple(map(self._check, spec.checks)),
            mistakes=files.mistakes,
            fingerprints=Fingerprints(digest, "0" * len(digest)),
            pool=lambda check: self._pools.get(check.id, ()),
            predict=lambda _mistakes, _cases: self._predictions,
            practice=True,
        )

    def _check(self, spec: CheckSpec) -> Check:
        title, rest = spec.title or spec.id, (spec.hint, spec.points)
        needs = as_tuple(spec.depends_on)
        recorded = self._recording.checks.get(spec.id)
        if spec.rule in ("source", "inputs_unchanged") and self._recording.checks:
            rule = SourceRule if spec.rule == "source" else UnchangedRule
            return rule(spec.id, title, *rest, depends_on=needs)
        if not recorded:
            title = _marked(title, lambda: _("{title} (not checked in practice)"))
            return CaseCheck(spec.id, title, *rest, (), depends_on=needs)
        factor = MAX_TIME_FACTOR if recorded.is_timed else 1  # this machine is not the grading one
        shown, graded = [], []
        for each in recorded.cases:
            case = replace(self._case(spec.id, recorded, each), time_factor=factor)
            shown.append(case)
            # A pool's cases take the place of the hidden ones, and so stay out of the statement.
            graded.append(case if each.is_example else replace(case, public=False))
            for mistake in self._files.mistakes:
                observation = each.mistakes[mistake.id].restored(case.steps)
                self._predictions |= {(mistake, c): observation for c in (case, graded[-1])}
        judges = (case.comparison.judge for case in shown)
        is_guessed = any(each and not isinstance(each, Condition) for each in judges)
        if recorded.is_timed or is_guessed:
            title = _marked(title, lambda: _("{title} (only partly checked in practice)"))
        self._pools[spec.id] = tuple(sorted(shown, key=lambda case: case.size))
        cases = tuple(graded)
        return CaseCheck(spec.id, title, *rest, cases, None, factor, spec.partial, depends_on=needs)

    def _case(self, check_id: str, check: RecordedCheck, case: RecordedCase) -> Case:
        judge = None if case.refused is None else _refusing([*map(restore, case.refused)])
        steps, workspace = self._steps(case), self._files.environment.workspace
        expected = case.expected.restored(steps)
        left = (changes(expected.files) or {}).values()
        if any(isinstance(each, Image) for each in left) and not is_installed("PIL"):
            raise self._files.not_installed(["PIL"])
        made = Case(
            steps,
            pickle_inputs(restore(case.values)),
            case.stdin,
            check_id,
            public=True,
            comparison=check.comparison_of(case)._replace(judge=judge),
            expected=expected,
            answer_bytes=case.answer_bytes,
            drains=case.drains,
            precedents=dict(case.precedents),
            files=tuple(each.restored(self._files.folder) for each in case.files),
            common_files=workspace.files if workspace else (),
        )
        return self._with_then(made, *case.then) if case.then else made

    def _with_then(self, case: Case, imports: str | None, text: str) -> Case:
        """It may need checks.py, or a library that a student lacks. Any answer will then do."""
        path, judge = self._files.folder / FILE_NAME, case.comparison.judge
        if imports is not None:
            with suppress(CourseError):
                judge = Condition(AuthorModule(path, imports.encode()), text, path)
        return replace(case, comparison=case.comparison._replace(judge=judge, then=text))

    def _steps(self, case: RecordedCase) -> Steps:
        """They are compiled here, for this version of Python."""
        compiler = self._compiler(case.setup or self._files.spec.setup)
        if case.function:
            return compiler.call(case.function, case.inputs)
        return compiler.run(case.run, case.inputs) if case.run else compiler.program()


def _refusing(wrong: list[object]) -> Callable[..., bool]:
    """A judge that gives the benefit of the doubt to any answer that the real one has not seen."""
    return lambda answer, *_rest: all(difference(each, answer) for each in wrong)


def _marked(title: Text, template: Callable[[], str]) -> Text:
    marked = {}
    for code in i18n.LANGUAGES:
        with i18n.language(code):
            marked[code] = template().format(title=localised(title))
    return marked


def store(value: Any) -> Any:
    """The value in JSON's types. Raises TypeError for one that is not plain data.

    Unlike the sandbox's encoding, this one starts from inert objects, stays the same in every
    version, and keeps all that an input needs: a gradient flag, and which parts are one object.
    """
    numbers: dict[int, int] = {}

    def pack(part: Any) -> Any:
        kind = type(part)
        if part is None or kind in (bool, float, str) or (kind is int and abs(part) < 2**63):
            return part
        if kind is int:
            return ["int", hex(part)]
        if kind is complex:
            return ["complex", part.real, part.imag]
        if kind is bytes:
            return ["bytes", b64encode(part).decode()]
        if kind is Scalar:
            return ["scalar", part.dtype, pack(part.value)]
        if kind is Foreign:
            return ["foreign", part.what, pack(part.plain)]
        if kind is Standard:
            return ["standard", *map(pack, standard.written(part.value) or ())]
        if kind is Member:
            return ["member", part.type_name, part.name, pack(part.value), pack(part.plain)]
        if kind is Record or kind is Named:
            tag = "named" if kind is Named else "record"
            return [tag, part.type_name, part.fields, *map(pack, part.values)]
        if kind is Column:
            return ["column", *map(pack, part.held())]
        if id(part) in numbers:
            return ["same", numbers[id(part)]]
        if kind is Array:
            data = b64encode(part.data).decode()
            packed = ["array", part.library, part.dtype, part.shape, data, part.requires_grad]
        elif kind is Table:
            packed = ["table", *map(pack, part.held())]
        elif kind in MAPPINGS:
            packed = [kind.__name__, *(pack(each) for pair in part.items() for each in pair)]
            if kind is defaultdict:
                packed.insert(1, getattr(part.default_factory, "__name__", None))
        elif kind is deque:
            packed = ["deque", part.maxlen, *map(pack, part)]
        elif kind in _COLLECTIONS.values():
            packed = [kind.__name__, *map(pack, part)]
        else:
            raise TypeError(f"a {kind.__name__} is not plain data")
        numbers[id(part)] = len(numbers)
        return packed

    return pack(value)


def restore(stored: Any) -> Any:
    """The value that `store` was given. Raises ValueError or LookupError for anything else."""
    made: list[Any] = []

    def pairs(items: list[Any]) -> dict[Any, Any]:
        flat = [*map(unpack, items)]
        return dict(zip(flat[::2], flat[1::2], strict=True))

    def unpack(part: Any) -> Any:
        if type(part) is not list:
            return part
        match part:
            case "int", digits:
                return int(digits, 16)
            case "complex", real, imaginary:
                return complex(real, imaginary)
            case "bytes", data:
                return b64decode(data)
            case "scalar", dtype, item:
                return Scalar(dtype, unpack(item))
            case "foreign", what, *plain:
                return Foreign(what, *map(unpack, plain))
            case "standard", *words:
                return standard.read([*map(unpack, words)])
            case "member", kind, name, *held:
                return Member(kind, name, *map(unpack, held))
            case "record" | "named" as tag, name, fields, *values:
                return read_record(tag, name, fields, [*map(unpack, values)])
            case "column", *held:
                return read_column([*map(unpack, held)])
            case "same", number:
                return made[number]
            case "array", library, dtype, shape, data, requires_grad:
                value: Any = Array(library, dtype, tuple(shape), b64decode(data), requires_grad)
            case "table", *held:
                value = read_table([*map(unpack, held)])
            case "dict" | "Counter" | "OrderedDict" as name, *items:
                value = mapping_of(name, pairs(items))
            case "defaultdict", factory, *items:
                value = defaultdict(FACTORIES.get(factory), pairs(items))
            case "deque", most, *items:
                value = deque(map(unpack, items), most)
            case _:
                value = _COLLECTIONS[part[0]](map(unpack, part[1:]))
        made.append(value)
        return value

    return unpack(stored)
