"""Runs the generators of checks.py in a child, so that what they draw is the same at any start."""

import pickle
import sys
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from grader.course.build.trusted import CutOffRun, TrustedFile, calling
from grader.course.format.exercise_files import ExerciseFiles
from grader.course.format.spec import CheckSpec
from grader.errors import CourseError
from grader.model.case import Case
from grader.model.observation import Ending, Observation
from grader.model.values.arrays import Array
from grader.model.values.inputs import unpickle_inert
from grader.sandbox.child.trusted_calls import draw
from grader.sandbox.launchers import Sandbox

_ROOM = 4  # times a solution's memory, since the values are copied on their way
_VARIES = (
    "it draws another case each time: take all chance from `rng`, and not from the clock or the "
    "system. For NumPy, write `default_rng(rng.getrandbits(64))`"
)


class Call(NamedTuple):
    """One call of a check's generator."""

    check: CheckSpec
    size: int

    def __str__(self) -> str:
        return f"{self.check.generator} at size {self.size}"


class Generators:
    """Each request gets a fresh load of checks.py, so it cannot depend on an earlier one."""

    def __init__(self, files: ExerciseFiles, sandbox: Sandbox) -> None:
        self._files, self._sandbox = files, sandbox

    def draw(self, calls: Sequence[Call], seed: str) -> list[Any]:
        """What each call returns."""
        if not calls:
            return []
        return self._values(calls, self._file.observe(self._cases(calls, seed)))

    def draw_twice(self, calls: Sequence[Call], seed: str) -> tuple[list[Any], CutOffRun]:
        """The same, and what else they depend on. A generator that cannot repeat is refused."""
        if not calls:
            return [], CutOffRun(agrees=True, libraries=[])
        cases = self._cases(calls, seed)
        first, second, run = self._file.observe_twice(cases)
        values, pickles = self._values(calls, first), _results(first)
        agrees = pickles == _results(second)
        if not agrees:
            not_cut_off = _results(self._file.observe(cases))
            for call, one, other in zip(calls, pickles, not_cut_off, strict=False):
                if one != other:
                    raise self.fault(call, _VARIES)
        return values, run._replace(agrees=agrees)

    def fault(self, call: Call, cause: str) -> CourseError:
        """An error that blames the generator's first line."""
        code = getattr(self._files.generator(call.check), "__code__", None)
        line = getattr(code, "co_firstlineno", None)
        return CourseError.at(self._files.checks_path, line, f"{call}: {cause}")

    @cached_property
    def _file(self) -> TrustedFile:
        files, path = self._files, self._files.checks_path
        room = _ROOM * files.environment.limits.memory_mib
        environment = files.environment._replace(
            names=tuple({each.generator: None for each in files.spec.checks if each.generator}),
            functions=(),
            given="",
            limits=files.environment.limits._replace(memory_mib=room, answer_mib=room),
        )
        return TrustedFile(self._sandbox, environment, path, files.read(path))

    def _cases(self, calls: Sequence[Call], seed: str) -> list[Case]:
        cases, previous = [], None
        for check, size in calls:
            text = f"{seed}/{self._files.id}/{check.id}".encode(errors="surrogatepass")
            start = None if check is previous else text
            cases.append(calling(draw, size, start, first=check.generator))
            previous = check
        return cases

    def _values(self, calls: Sequence[Call], observations: list[Observation]) -> list[Any]:
        return [self._value(*pair) for pair in zip(calls, observations, strict=False)]

    def _value(self, call: Call, observation: Observation) -> Any:
        outcome = observation.last
        print(outcome.printed, end="", file=sys.stderr)
        if outcome.ending is not Ending.RETURNED:
            cause = self._file.describe(str(call), outcome)
            raise CourseError.at(self._file.path, outcome.line, cause)
        if type(pickled := outcome.value) is str:
            raise self.fault(call, pickled)
        try:
            return unpickle_inert(pickled.data if type(pickled) is Array else pickled)
        except (ImportError, AttributeError, pickle.UnpicklingError):
            cause = "a value of the course's own type cannot be used: convert it to a plain type"
            raise self.fault(call, cause) from None


def _results(observations: list[Observation]) -> list[object]:
    values = (each.last.value for each in observations)
    return [value.data if type(value) is Array else value for value in values]
