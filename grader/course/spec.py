"""The format of exercise.yaml. The published JSON Schema is made from these classes."""

from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, Struct, json

from grader.limits import Limits

_DEFAULT = Limits()

Text = str | Annotated[dict[Literal["en", "ru"], str], Meta(min_length=1)]
Id = Annotated[str, Meta(pattern=r"^\w[\w.-]*$", max_length=100)]
Name = Annotated[str, Meta(pattern=r"^\w+$")]
Module = Annotated[str, Meta(pattern=r"^\w+(\.\w+)*$")]
Seconds = Annotated[float, Meta(gt=0, le=600)]
Margin = Annotated[float, Meta(ge=0, le=1e300)]
Points = Annotated[int, Meta(ge=0, le=10**6)] | Annotated[float, Meta(ge=0, le=1e6)]


class Strict(Struct, forbid_unknown_fields=True, frozen=True):
    pass


class InputSpec(Strict, frozen=True):
    """An input that is never graded, and may be shown to explain a failure."""

    args: list[Any] | dict[str, Any]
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
    rule: Literal["answer_format", "inputs_unchanged"] | None = None
    property: Name | None = None
    generator: Name | None = None
    count: Annotated[int, Meta(ge=1, le=100_000)] | None = None
    reference_multiple: Annotated[float, Meta(ge=5, le=10_000)] | None = None
    cases: tuple[CaseSpec, ...] = ()
    feedback_cases: tuple[InputSpec, ...] = ()


class MistakeSpec(Strict, frozen=True):
    """A misconception. Its id names the function in mistakes.py that acts it out."""

    id: Name
    message: Text


class EquivalentSpec(Strict, frozen=True):
    """A mutant of the reference that no valid input can tell from it, as `verify` prints it."""

    line: str
    becomes: str
    reason: Annotated[str, Meta(pattern=r"\S")]


class LimitsSpec(Strict, frozen=True):
    """CPU time for a call and for a submission, time asleep in a call, memory, and answer size."""

    call_seconds: Seconds = _DEFAULT.call_seconds
    total_seconds: Seconds | None = None
    wall_seconds: Seconds | None = None
    memory_mib: Annotated[int, Meta(ge=16, le=65536)] = _DEFAULT.memory_mib
    answer_mib: Annotated[int, Meta(ge=1, le=256)] = _DEFAULT.answer_mib
    answer_depth: Annotated[int, Meta(ge=1, le=200)] = _DEFAULT.answer_depth

    def resolve(self) -> Limits:
        return Limits(
            self.call_seconds,
            self.total_seconds or max(_DEFAULT.total_seconds, 4 * self.call_seconds),
            self.wall_seconds or max(_DEFAULT.wall_seconds, 2 * self.call_seconds),
            self.memory_mib,
            self.answer_mib,
            self.answer_depth,
        )


class ExerciseSpec(Strict, frozen=True):
    """An exercise: a function, and the checks that its solutions must pass."""

    function: Name
    checks: Annotated[tuple[CheckSpec, ...], Meta(min_length=1)]
    format: Literal[1] = 1
    title: Text = ""
    modules: tuple[Module, ...] = ()
    optional_modules: tuple[Module, ...] = ()
    tolerance: Margin = 0.0
    relative_tolerance: Margin = 0.0
    limits: LimitsSpec = LimitsSpec()
    mistakes: tuple[MistakeSpec, ...] = ()
    equivalent_mutants: tuple[EquivalentSpec, ...] = ()


def json_schema() -> str:
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return json.format(json.encode(schema | json.schema(ExerciseSpec))).decode() + "\n"
