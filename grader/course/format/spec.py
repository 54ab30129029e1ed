"""The format of exercise.yaml. The published JSON Schema is made from these classes."""

from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, Struct, json

from grader.model.limits import Limits

_DEFAULT = Limits()

Text = str | Annotated[dict[Literal["en", "ru"], str], Meta(min_length=1)]
Id = Annotated[str, Meta(pattern=r"^\w[\w.-]*$", max_length=100)]
Name = Annotated[str, Meta(pattern=r"^\w+$")]
Module = Annotated[str, Meta(pattern=r"^\w+(\.\w+)*$")]
Seconds = Annotated[float, Meta(gt=0, le=600)]
Margin = Annotated[float, Meta(ge=0, le=1e300)]
Points = Annotated[int, Meta(ge=0, le=10**6)] | Annotated[float, Meta(ge=0, le=1e6)]
Names = Name | tuple[Name, ...]
_Compared = Literal["printed", "message", "arguments", "dtype"]
_Ignored = Literal["order", "number_types", "sequence_types"]
Compared = _Compared | tuple[_Compared, ...] | None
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


class HomeworkSpec(Strict, frozen=True):
    """A homework.yaml: exercises with their points, or a list of them that keeps their own."""

    exercises: (
        Annotated[dict[str, Any], Meta(min_length=1)]
        | Annotated[tuple[str, ...], Meta(min_length=1)]
    )
    format: Literal[1] = 1
    title: Text = ""


class InputSpec(Strict, frozen=True):
    """An input that is never graded, and may be shown to explain a failure."""

    args: list[Any] | dict[str, Any] | None = None
    run: str = ""
    inputs: dict[str, Any] = {}
    stdin: str | None = None
    raises: Names = ()
    expect: Any = UNSET


class CaseSpec(InputSpec, frozen=True):
    """A graded call. `expect` is optional, and the reference must agree with it."""

    public: bool = False


class CheckSpec(Strict, frozen=True):
    """Either cases, or a rule over every call. Functions are named from checks.py."""

    id: Id
    title: Text = ""
    hint: Text = ""
    points: Points = 1
    rule: Literal["answer_format", "inputs_unchanged", "source"] | None = None
    forbid: Module | tuple[Module, ...] = ()
    require: Module | tuple[Module, ...] = ()
    property: Name | None = None
    function: Name | None = None
    run: str = ""
    raises: Names = ()
    compare: Compared = None
    ignore: Ignored = None
    judge: Name | None = None
    generator: Name | None = None
    count: Annotated[int, Meta(ge=1, le=100_000)] | None = None
    reference_multiple: Annotated[float, Meta(ge=5, le=10_000)] | None = None
    cases: tuple[CaseSpec, ...] = ()
    feedback_cases: tuple[InputSpec, ...] = ()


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

    def resolve(self) -> Limits:
        """The limits, with those that are left out derived from the time of a call."""
        return Limits(
            self.call_seconds,
            self.total_seconds or max(_DEFAULT.total_seconds, 4 * self.call_seconds),
            self.wall_seconds or max(_DEFAULT.wall_seconds, 2 * self.call_seconds),
            self.memory_mib,
            self.answer_mib,
            self.answer_depth,
            self.seconds_per_kib,
            self.reserve_seconds,
        )


class ExerciseSpec(Strict, frozen=True):
    """An exercise: what a solution defines, and the checks that its solutions must pass."""

    checks: Annotated[tuple[CheckSpec, ...], Meta(min_length=1)]
    format: Literal[1] = 1
    function: Name | None = None
    names: tuple[Name, ...] = ()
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
    hints: bool = True


def json_schema() -> str:
    """The JSON Schema of exercise.yaml."""
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return json.format(json.encode(schema | json.schema(ExerciseSpec))).decode() + "\n"
