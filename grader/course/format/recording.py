"""The format of recorded.json: a practice exercise's cases, and what was observed on them."""

from base64 import b64decode, b64encode
from typing import Any

from msgspec import Struct

from grader.model.case import Case, Precedent, Steps
from grader.model.observation import FATAL, Ending, Observation, Outcome
from grader.model.values.arrays import Array, Scalar
from grader.model.values.encoding import Drained, Foreign

# MERGED: Values as JSON that any version of Python reads, with or without NumPy.
#
# The sandbox's encoding starts from live objects. This one keeps the inert ones that the grader
# holds, with all that an input needs: a tensor's gradient flag, and which parts are one object.

_COLLECTIONS: dict[str, type] = {
    kind.__name__: kind for kind in (list, tuple, set, frozenset, Drained)
}


def store(value: Any) -> Any:
    """The value in JSON's types. Raises TypeError for one that is not plain data."""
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
            return ["foreign", part.what]
        if id(part) in numbers:
            return ["same", numbers[id(part)]]
        if kind is Array:
            data = b64encode(part.data).decode()
            packed = ["array", part.library, part.dtype, part.shape, data, part.requires_grad]
        elif kind is dict:
            packed = ["dict", *(pack(each) for pair in part.items() for each in pair)]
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
            case "foreign", what:
                return Foreign(what)
            case "same", number:
                return made[number]
            case "array", library, dtype, shape, data, requires_grad:
                value: Any = Array(library, dtype, tuple(shape), b64decode(data), requires_grad)
            case "dict", *items:
                flat = [*map(unpack, items)]
                value = dict(zip(flat[::2], flat[1::2], strict=True))
            case _:
                value = _COLLECTIONS[part[0]](map(unpack, part[1:]))
        made.append(value)
        return value

    return unpack(stored)


FORMATS = (1, 2)  # in the second, each case has a setup of its own
FILE_NAME = "recorded.json"


class RecordedObservation(Struct, array_like=True):
    """What the reference or a mistake did. Values are as `store` writes them."""

    outcomes: list[tuple[Ending, Any, str, str, tuple[str, ...]]]
    inputs_after: Any
    size: int
    with_prompts: tuple[str, ...] = ()  # for each outcome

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
        return cls(outcomes, store(observation.inputs_after), observation.size, with_prompts)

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
        return Observation(outcomes, restore(self.inputs_after), size=self.size)


def _own_steps(steps: Steps) -> list[int]:
    """Those that the grader adds for comparisons. They are no part of the format."""
    return [0, *steps.record_steps] if steps.sites else []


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


class RecordedCheck(Struct):
    """How a check compares, and its cases."""

    equality: dict[str, Any]
    printed: bool
    message: bool
    arguments: bool
    is_timed: bool
    cases: list[RecordedCase]


class Recording(Struct):
    """All that loading would otherwise get from the author's code."""

    format: int
    declaration: str
    parameters: tuple[str, ...]
    checks: dict[str, RecordedCheck]  # those that have cases to show
