"""Runs the reference, the generators and the mistakes through the same runner as a solution.

They see the same modules and string hashes. Since a course is trusted, their child is not confined,
and its time limit only catches code that never ends. An exercise with modules of its own, which may
work on large arrays, holds them to the memory limit too.
"""

import marshal
import os
import pickle
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property, lru_cache
from importlib.util import decode_source
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from grader.course.build.steps import with_stand_in
from grader.course.format.author_code import loading_seconds
from grader.errors import CourseError
from grader.model.case import Case, Steps
from grader.model.environment import MIB, Environment
from grader.model.exercise import Mistake, Predictions
from grader.model.observation import TIMEOUTS, Ending, Observation, Outcome
from grader.model.values.arrays import Array
from grader.model.values.inputs import unpickle_inert
from grader.sandbox.launchers import Sandbox
from grader.sandbox.messages import Trust
from grader.sandbox.session import Session, kept_sessions

if TYPE_CHECKING:  # a cached exercise does without these
    from grader.course.format.exercise_files import ExerciseFiles
    from grader.course.format.spec import CheckSpec

_TOTAL_SECONDS = 600
_IMPATIENT_SECONDS = 0.25
_SLOWDOWN = 20  # an impatient run may also take this many times as long as the case first did
_ROOM = 4  # times a solution's memory, since the values are copied on their way
_VARIES = (
    "it draws another case each time: take all chance from `rng`, and not from the clock or the "
    "system. For NumPy, write `default_rng(rng.getrandbits(64))`"
)


class CutOffRun(NamedTuple):
    """What came of running code a second time, cut off from its surroundings."""

    agrees: bool  # the results were as before
    libraries: list[str] | None  # that it used, or None if it looked for anything else
    reads_library_data: bool = False


def calling(function: Callable[..., object], *values: object, first: str | None = None) -> Case:
    """A case that calls a function of the grader. `first` names an argument that the file has."""
    steps = _call_steps(f"{first}, " if first else "")
    return Case(steps, pickle.dumps((function, values), pickle.HIGHEST_PROTOCOL))


@lru_cache(maxsize=64)
def _call_steps(first: str) -> Steps:
    source = f"_function_({first}*_values_)"
    code = compile(source, "<step>", "eval", dont_inherit=True)
    return Steps((source,), marshal.dumps((("_function_", "_values_"), (), (code,))))


class TrustedFile:
    """One Python file of a course, which is loaded afresh each time that it is asked."""

    def __init__(
        self, sandbox: Sandbox, environment: Environment, path: Path, content: bytes, base: str = ""
    ) -> None:
        """`base` is trusted code that runs first in the same module."""
        self.path, self.content, self._base = path, content, base
        try:
            self.source = decode_source(self.content)
        except (SyntaxError, UnicodeError):
            raise CourseError.at(path, None, "save the file as UTF-8") from None
        self.sandbox, self.environment = sandbox, environment
        self._seconds_to_load = 0.0

    def observe(
        self, cases: Iterable[Case], reload_every: int = 0, impatient: bool = False
    ) -> list[Observation]:
        """In order, up to the first case that ends the child.

        An `impatient` run soon gives up. It is for cases that were changed, and may be endless.
        """
        if not (listed := list(cases)):
            return []
        kept, key = kept_sessions(), (self, impatient)
        earlier = kept.pop(key, None) if kept else None
        with ExitStack() as stack:
            session = stack.enter_context(earlier or self._loaded(impatient))
            every = reload_every or (len(listed) if earlier else 0)
            observations = self._run(session, listed, every, impatient)
            if kept is not None and not observations[-1].is_fatal:
                kept[key] = session
                stack.pop_all()
            return observations

    def observe_twice(
        self, cases: Sequence[Case]
    ) -> tuple[list[Observation], list[Observation], CutOffRun]:
        """As usual, and then in a fresh load that is cut off. The caller sets `agrees`."""
        from grader.sandbox.child import trusted_calls  # a cached exercise does without it

        with self._loaded() as session:
            first = self._run(session, cases)
            if first[-1].is_fatal:
                return first, [], CutOffRun(False, None)
            asking = calling(trusted_calls.has_read_library_data)
            cutting_off = calling(trusted_calls.cut_off, bool(self.environment.workspace))
            has_read, cutting = self._run(session, [asking, cutting_off])
            run = CutOffRun(False, None, has_read.last.value is True)
            if cutting.last.ending is not Ending.RETURNED:
                return first, [], run
            second = self._run(session, cases, reload_every=len(cases))
            if second[-1].is_fatal:
                return first, second, run
            (used,) = self._run(session, [calling(trusted_calls.libraries_used)])
            return first, second, run._replace(libraries=used.last.value)

    def _loaded(self, impatient: bool = False) -> Session:
        limits = self.environment.limits
        seconds = loading_seconds(limits)
        limits = limits._replace(
            call_seconds=_IMPATIENT_SECONDS if impatient else seconds,
            total_seconds=seconds + _TOTAL_SECONDS,
            wall_seconds=seconds,
        )
        folder = os.curdir if self.environment.workspace else str(_current_folder())
        trust = Trust(str(self.path), self._base, folder, dict(os.environ))
        session = Session(self.sandbox, self.environment, self.source, limits=limits, trusted=trust)
        with ExitStack() as on_failure:
            loading = on_failure.enter_context(session).start()
            if (last := loading.last).ending is not Ending.RETURNED:
                raise CourseError.at(self.path, last.line, self.describe("the file", last))
            on_failure.pop_all()
        self._seconds_to_load = loading.seconds
        return session

    def _run(
        self,
        session: Session,
        cases: Sequence[Case],
        reload_every: int = 0,
        impatient: bool = False,
    ) -> list[Observation]:
        def factor(case: Case) -> float:
            known = case.expected.seconds + self._seconds_to_load
            return 1 + _SLOWDOWN * known / _IMPATIENT_SECONDS if impatient else 1

        room = self.environment.limits.answer_mib * MIB
        roomy = [replace(c, answer_bytes=room, drains=True, time_factor=factor(c)) for c in cases]
        observations = []
        for _case, sealed in session.run_hidden(roomy, reload_every, for_staff=True):
            observations.append(sealed.for_staff())
            if observations[-1].is_fatal:
                break
        return observations

    def describe(self, who: str, outcome: Outcome) -> str:
        """What went wrong, for the author."""
        limits = self.environment.limits
        if outcome.ending in TIMEOUTS:
            return f"{who} is still running after {loading_seconds(limits):g} s"
        return f"{who} " + {
            Ending.MEMORY: f"needs more than {limits.memory_mib} MiB: raise `limits.memory_mib`",
            Ending.DISK: f"writes more than {limits.disk_mib} MiB or {limits.file_count} files: "
            "raise `limits.disk_mib` or `limits.file_count`",
            Ending.CRASHED: "crashed the interpreter",
            Ending.IMPORT: f"imports `{outcome.text}` in `given`, `setup` or `run`, which the "
            "exercise does not allow: add it to `modules`",
            Ending.INPUT: "reads input, but the case has none: add `stdin`",
            Ending.FORBIDDEN: f"uses `{outcome.text}`, which the sandbox does not offer"
            + " without `files`" * (outcome.text == "open"),
        }.get(outcome.ending, f"raised {outcome.text}")


def _current_folder() -> Path:
    try:
        return Path.cwd()
    except OSError:  # it has been removed
        return Path(os.sep)


class MistakePredictor:
    """Says what a solution with a declared mistake would do. It runs each pair only once."""

    def __init__(self, mistakes_file: TrustedFile | None) -> None:
        self._file = mistakes_file
        self._known: dict[tuple[Mistake, Case], Observation] = {}

    def __call__(self, mistakes: Sequence[Mistake], cases: Sequence[Case]) -> Predictions:
        """Observations that cover each of the mistakes on each of the cases."""
        pairs = dict.fromkeys((mistake, case) for mistake in mistakes for case in cases)
        while self._file and (new := [pair for pair in pairs if pair not in self._known]):
            acted = (
                replace(case, steps=with_stand_in(case.steps, mistake.replaces, mistake.id))
                for mistake, case in new
            )
            for pair, observation in zip(new, self._file.observe(acted), strict=False):
                del observation.outcomes[0]  # the step that put the mistake in place
                self._known[pair] = observation
            if observation.is_fatal:  # such a mistake is too costly to try again
                self._known |= {p: observation for p in new if p[0] is pair[0]}
        return self._known


class Call(NamedTuple):
    """One call of a check's generator."""

    check: "CheckSpec"
    size: int

    def __str__(self) -> str:
        return f"{self.check.generator} at size {self.size}"


class Generators:
    """Runs the generators in a child, so that what they draw is the same at any start.

    Each request gets a fresh load of checks.py, so it cannot depend on an earlier one.
    """

    def __init__(self, files: "ExerciseFiles", sandbox: Sandbox) -> None:
        self._files, self._sandbox = files, sandbox

    def draw(self, calls: Sequence[Call], seed: str) -> list[Any]:
        if not calls:
            return []
        return [*map(self._value, calls, self._file.observe(self._cases(calls, seed)))]

    def draw_twice(self, calls: Sequence[Call], seed: str) -> tuple[list[Any], CutOffRun]:
        """The same, and what else they depend on. A generator that cannot repeat is refused."""
        if not calls:
            return [], CutOffRun(agrees=True, libraries=[])
        cases = self._cases(calls, seed)
        first, second, run = self._file.observe_twice(cases)
        values, pickles = [*map(self._value, calls, first)], _results(first)
        agrees = pickles == _results(second)
        if not agrees:
            not_cut_off = _results(self._file.observe(cases))
            for call, one, other in zip(calls, pickles, not_cut_off, strict=False):
                if one != other:
                    raise self.fault(call, _VARIES)
        return values, run._replace(agrees=agrees)

    def fault(self, call: Call, cause: str) -> CourseError:
        """An error that blames the generator's first line."""
        code = getattr(self._files.named_function(call.check, "generator"), "__code__", None)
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
        from grader.sandbox.child.trusted_calls import draw

        cases, previous = [], None
        for check, size in calls:
            text = f"{seed}/{self._files.id}/{check.id}".encode(errors="surrogatepass")
            start = None if check is previous else text
            cases.append(calling(draw, size, start, first=check.generator))
            previous = check
        return cases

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
