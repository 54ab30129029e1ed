"""The keys of a course's YAML files. The published JSON Schema is made from these classes.

To add a key to exercise.yaml:

- Declare it as a field here. Check it in `faults` if its type is not enough, and add it to
  `_PUBLISHED` if a practice course needs it.
- Use it in `ExerciseFiles.environment` if a solution's child must know of it, in `CaseMaker` if it
  shapes a case or its comparison, and otherwise in `Builder`.
- If it names a file, keep that in `Sources.attachments` or `Sources.listings`, which the cache and
  the fingerprint cover.
"""

import difflib
import pkgutil
from collections.abc import Container, Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, Struct, json, structs

from grader.course.format.yaml_dialect import Where
from grader.model.environment import Limits
from grader.submission.statements import NameGraph

_DEFAULT = Limits()
_USUAL_ALIASES = {"np": "numpy", "pd": "pandas", "F": "torch.nn.functional", "nn": "torch.nn"}
_FOR_CASES = (
    *("reference_multiple", "function", "run", "raises", "partial"),
    *("compare", "ignore", "tolerance", "relative_tolerance", "judge"),
)

Text = str | Annotated[dict[Literal["en", "ru"], str], Meta(min_length=1)]
Id = Annotated[str, Meta(pattern=r"^\w[\w.-]*$", max_length=100)]
Name = Annotated[str, Meta(pattern=r"^\w+$")]
Module = Annotated[str, Meta(pattern=r"^\w+(\.\w+)*$")]
Seconds = Annotated[float, Meta(gt=0, le=600)]
Margin = Annotated[float, Meta(ge=0, le=1e300)]
Points = Annotated[int, Meta(ge=0, le=10**6)] | Annotated[float, Meta(ge=0, le=1e6)]
Names = Name | tuple[Name, ...]
_Compared = Literal[
    "printed", "message", "arguments", "dtype", "files", "python", "expect", "numbers", "prompts"
]
_Ignored = Literal["order", "number_types", "sequence_types"]
Compared = _Compared | tuple[_Compared, ...] | None
Files = str | tuple[str, ...] | dict[str, Any] | None
Ignored = _Ignored | tuple[_Ignored, ...] | None


def as_tuple(written: str | tuple[str, ...] | None) -> tuple[str, ...]:
    """One word may stand for a list of one."""
    return (written,) if isinstance(written, str) else written or ()


class Strict(Struct, forbid_unknown_fields=True, frozen=True):
    """A part of a course's YAML, in which an unknown key is a fault."""


class CourseSpec(Strict, frozen=True):
    """The optional cases/course.yaml."""

    default: Id | None = None
    hints: bool = True


class QuestionSpec(Strict, frozen=True):
    """A part of a homework that a teacher marks by hand. Its title is the question."""

    title: Text
    points: Points


class HomeworkSpec(Strict, frozen=True):
    """A homework.yaml: exercises with their points, or a list of them that keeps their own."""

    exercises: (
        Annotated[dict[str, Any], Meta(min_length=1)]
        | Annotated[tuple[str, ...], Meta(min_length=1)]
    )
    format: Literal[1] = 1
    title: Text = ""
    questions: dict[str, QuestionSpec] = {}


class InputSpec(Strict, frozen=True):
    """An input that is never graded, and may be shown to explain a failure."""

    args: list[Any] | dict[str, Any] | None = None
    run: str = ""
    inputs: dict[str, Any] = {}
    stdin: str | None = None
    files: Files = None
    raises: Names = ()
    expect: Any = UNSET
    then: str = ""
    compare: Compared = None
    ignore: Ignored = None
    tolerance: Margin | None = None
    relative_tolerance: Margin | None = None


class CaseSpec(InputSpec, frozen=True):
    """A graded call. `expect` is optional, and the reference must agree with it."""

    public: bool = False


class CheckSpec(Strict, frozen=True):
    """Either cases, or a rule over every call. Functions are named from checks.py."""

    id: Id
    title: Text = ""
    hint: Text = ""
    points: Points = 1
    partial: bool = False
    depends_on: Id | tuple[Id, ...] = ()
    rule: Literal["answer_format", "inputs_unchanged", "source"] | None = None
    forbid: Module | tuple[Module, ...] = ()
    require: Module | tuple[Module, ...] = ()
    property: Name | None = None
    function: Name | None = None
    run: str = ""
    raises: Names = ()
    compare: Compared = None
    ignore: Ignored = None
    tolerance: Margin | None = None
    relative_tolerance: Margin | None = None
    judge: Name | None = None
    generator: Name | None = None
    count: Annotated[int, Meta(ge=1, le=100_000)] | None = None
    reference_multiple: Annotated[float, Meta(ge=5, le=10_000)] | None = None
    cases: tuple[CaseSpec, ...] = ()
    feedback_cases: tuple[InputSpec, ...] = ()

    @classmethod
    def conflict(cls, written: dict[str, Any]) -> str | None:
        """What is wrong between those of these keys that a check has. Suggestions heed it."""
        known = {key: value for key, value in written.items() if key in cls.__struct_fields__}
        return _contradiction(cls(**{"id": "", **known}))


class MistakeSpec(Strict, frozen=True):
    """A misconception. Its id names the function in mistakes.py that acts it out."""

    id: Name
    message: Text
    replaces: Name | None = None


class EquivalentSpec(Strict, frozen=True):
    """A mutant of the reference that no valid input can tell from it, as `verify` prints it."""

    line: str
    becomes: str
    reason: Annotated[str, Meta(pattern=r"\S")]


class LimitsSpec(Strict, frozen=True):
    """CPU time for a call and for a submission, time asleep in a call, memory, and answer size."""

    call_seconds: Seconds = _DEFAULT.call_seconds
    seconds_per_kib: Annotated[float, Meta(ge=0, le=60)] = 0
    reserve_seconds: Annotated[float, Meta(ge=0, le=60)] = 0
    total_seconds: Seconds | None = None
    wall_seconds: Seconds | None = None
    memory_mib: Annotated[int, Meta(ge=16, le=65536)] = _DEFAULT.memory_mib
    answer_mib: Annotated[int, Meta(ge=1, le=256)] = _DEFAULT.answer_mib
    answer_depth: Annotated[int, Meta(ge=1, le=200)] = _DEFAULT.answer_depth
    disk_mib: Annotated[int, Meta(ge=1, le=4096)] = _DEFAULT.disk_mib
    file_count: Annotated[int, Meta(ge=1, le=100_000)] = _DEFAULT.file_count

    def resolve(self) -> Limits:
        """The limits, with those that are left out derived from the time of a call."""
        derived: dict[str, Any] = {
            "total_seconds": max(_DEFAULT.total_seconds, 4 * self.call_seconds),
            "wall_seconds": max(_DEFAULT.wall_seconds, 2 * self.call_seconds),
        }
        written = {key: each for key, each in structs.asdict(self).items() if each is not None}
        return Limits(**derived | written)


class ExerciseSpec(Strict, frozen=True):
    """An exercise: what a solution defines, and the checks that its solutions must pass."""

    checks: Annotated[tuple[CheckSpec, ...], Meta(min_length=1)]
    format: Literal[1] = 1
    function: Name | None = None
    names: tuple[Name, ...] = ()
    reference: Id | None = None
    files: Files = None
    given: str = ""
    setup: str = ""
    compare: Compared = None
    ignore: Ignored = None
    title: Text = ""
    modules: tuple[Module, ...] = ()
    optional_modules: tuple[Module, ...] = ()
    tolerance: Margin = 0.0
    relative_tolerance: Margin = 0.0
    limits: LimitsSpec = LimitsSpec()
    mistakes: tuple[MistakeSpec, ...] = ()
    equivalent_mutants: tuple[EquivalentSpec, ...] = ()
    in_order: bool = False
    hints: bool = True

    @property
    def functions(self) -> tuple[str, ...]:
        """The names that cases call with `args`."""
        named = self.function, *(check.function for check in self.checks)
        return tuple(dict.fromkeys(filter(None, named)))

    @property
    def all_names(self) -> tuple[str, ...]:
        """All that a solution must define. A program has none."""
        return tuple(dict.fromkeys([*as_tuple(self.function), *self.names, *self.functions]))

    @property
    def written_cases(self) -> list[InputSpec]:
        """Those of all checks, graded or not."""
        return [case for each in self.checks for case in (*each.cases, *each.feedback_cases)]

    @property
    def compares_files(self) -> bool:
        layers: list[Layer] = [self, *self.checks, *self.written_cases]
        return any("files" in as_tuple(each.compare) for each in layers)

    @property
    def uses_files(self) -> bool:
        """Whether it asks for a working folder."""
        keys = self.files, *(case.files for case in self.written_cases)
        return self.compares_files or any(each is not None for each in keys)


Layer = ExerciseSpec | CheckSpec | InputSpec  # each may say how to compare


def joined(key: Literal["compare", "ignore"], layers: Sequence[Layer]) -> set[str]:
    """Each layer's words add to those of the outer ones, but an empty list turns those off."""
    words: set[str] = set()
    for own in (getattr(each, key) for each in layers):
        words = set() if own == () else {*words, *as_tuple(own)}
    return words


def innermost(key: Literal["tolerance", "relative_tolerance"], layers: Sequence[Layer]) -> float:
    """The value in the last layer that has one."""
    values: list[float | None] = [getattr(each, key) for each in reversed(layers)]
    return next(each for each in values if each is not None)


# What `grader export` gives to students as it is written. Any other key is a secret.
_PUBLISHED = {
    ExerciseSpec: ("title", "function", "names", "given", "modules", "optional_modules"),
    CheckSpec: (
        *("id", "title", "hint", "points", "partial", "depends_on"),
        *("rule", "forbid", "require", "function"),
    ),
    MistakeSpec: ("id", "message", "replaces"),
}


def faults(spec: ExerciseSpec, packages: Container[str]) -> Iterator[tuple[Where, str]]:
    """What is wrong between keys, which their types cannot say. `packages` may be imported."""
    for key in ("checks", "mistakes"):
        seen = set()
        for index, each in enumerate(getattr(spec, key)):
            if each.id in seen:
                yield (key, index, "id"), f"duplicate id `{each.id}`"
            seen.add(each.id)
    if all(check.rule for check in spec.checks):
        yield ("checks",), "no check has cases"
    for index, check in enumerate(spec.checks):
        if cause := _contradiction(check):
            yield ("checks", index), f"the check `{check.id}` {cause}"
        for key in ("forbid", "require"):
            for feature in as_tuple(getattr(check, key)):
                if cause := _misspelling(feature, packages):
                    yield ("checks", index, key), f"`{feature}` can never match: {cause}"
    if spec.setup and not spec.all_names:
        yield ("setup",), "a program has no steps to set up: use `given`"
    yield from _dependency_faults(spec.checks)


def _dependency_faults(checks: Sequence[CheckSpec]) -> Iterator[tuple[Where, str]]:
    needs = {check.id: as_tuple(check.depends_on) for check in checks}
    places = {check.id: ("checks", index, "depends_on") for index, check in enumerate(checks)}
    for check, needed in needs.items():
        if check in needed:
            yield places[check], f"the check `{check}` depends on itself"
        for unknown in (each for each in needed if each not in needs):
            dependents = NameGraph(({*ids}, {each}) for each, ids in needs.items())
            possible = needs.keys() - dependents.reached_from([check]) - {check, *needed}
            close = difflib.get_close_matches(unknown, possible, 1)
            advice = f": did you mean `{close[0]}`?" if close else ""
            yield places[check], f"there is no check `{unknown}`{advice}"
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        chain = " -> ".join(f"`{each}`" for each in cycle)
        yield places[cycle[0]], f"these checks depend on each other: {chain}"


def _contradiction(check: CheckSpec) -> str | None:
    if check.rule and (check.cases or check.generator or check.feedback_cases):
        return "is a rule over every call, and cannot have cases of its own"
    if check.rule and (check.rule == "answer_format") != bool(check.property):
        return "needs a `property` if, and only if, its rule is answer_format"
    if (check.rule == "source") != bool(check.forbid or check.require):
        return "needs `forbid` or `require` if, and only if, its rule is source"
    if not (check.rule or check.cases or check.generator):
        return "needs `cases`, a `generator` or a `rule`"
    for key in _FOR_CASES:
        if check.rule and _is_set(getattr(check, key)):
            return f"is a rule, and has no cases for `{key}` to apply to"
    if check.count and not check.generator:
        return "has a `count` but no `generator`"
    return None


def _misspelling(feature: str, packages: Container[str]) -> str | None:
    """Of a name in a source rule. One from a package that is not allowed may be anything."""
    package, dot, rest = feature.partition(".")
    if dot and package in _USUAL_ALIASES:
        return f"write the module's full name, as in `{_USUAL_ALIASES[package]}.{rest}`"
    close = difflib.get_close_matches(feature, ("loops", "recursion"), 1, 0.75)
    if close and close != [feature]:
        return f"did you mean `{close[0]}`?"
    if dot and package in packages:
        try:
            pkgutil.resolve_name(feature)
        except (ImportError, AttributeError, ValueError):
            return f"`{package}` has no `{rest}`"
    return None


def published(part: ExerciseSpec | CheckSpec | MistakeSpec) -> dict[str, Any]:
    """The keys of a part that a practice course gets, unless they are empty."""
    values = {key: getattr(part, key) for key in _PUBLISHED[type(part)]}
    return {key: value for key, value in values.items() if _is_set(value)}


def _is_set(value: object) -> bool:
    """A zero is."""
    return value is not False and value not in (None, "", ())


def json_schema() -> str:
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return json.format(json.encode(schema | json.schema(ExerciseSpec))).decode() + "\n"
