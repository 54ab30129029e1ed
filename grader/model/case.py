"""The one model of a case: steps, the values that they start from, standard input and files."""

import pickle
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from grader.model.environment import MIB, SMALL_ANSWER_BYTES, WorkFile
from grader.model.observation import Ending, Observation, Outcome
from grader.model.values.comparing import STRICT, Equality
from grader.model.values.inputs import unpickle_inert, unwrapped


class ComparisonSite(NamedTuple):
    """A comparison in a case's code, such as `f(2) == 4`."""

    operator: str
    answer_is_right: bool  # the solution's value seems to be the right side, not the left


class Precedent(NamedTuple):
    """How the comparisons at one site went with the reference."""

    standard_sides: tuple[bool, bool]  # such a side never held an object of a class of its own
    results: tuple[bool, ...]
    # Such a side held an object that equals anything. An early practice course does not say.
    universal_sides: tuple[bool, bool] = (True, True)


class Steps(NamedTuple):
    """A case's code. A call with `args` is one step, and so is running a program."""

    sources: tuple[str, ...]  # of each step; the setup, and a step of the grader's own, has none
    compiled: bytes  # for the child: the inputs' names, the needed names, and each step's code
    inputs: tuple[str, ...] = ()  # the names of the case's values, as a student knows them
    needs: frozenset[str] = frozenset()  # the solution's names that the steps use
    answer_step: int = -1  # the last step that is an expression
    setup: str = ""  # all that runs before the steps; only that of a case `as_shown` is no secret
    function: str | None = None  # set if the one step calls this function with the values
    is_program: bool = False
    overridden: tuple[str, ...] = ()  # inputs that get their values back after the setup
    sites: tuple[ComparisonSite, ...] = ()  # with any, step 0 prepares for `record_steps`
    recalls: frozenset[str] = frozenset()  # which of `raised` and `printed` the code may call

    @property
    def setup_step(self) -> int:
        """The step that runs the setup, in an exercise that has one."""
        return 1 if self.sites else 0

    @property
    def record_steps(self) -> range:
        """Each sends the comparisons that the step before it has made."""
        return range(2, len(self.sources) if self.sites else 0, 2)


class Comparison(NamedTuple):
    """What a check compares, beside each step's value or exception, and how."""

    equality: Equality = STRICT
    printed: bool = False
    message: bool = False
    arguments: bool = False
    judge: Callable[..., object] | None = None  # decides on the answer, in place of equality
    files: bool = False
    numbers: bool = False  # those in printed text are compared as numbers
    prompts: bool = False  # those of `input()` are printed, like any other text
    then: str = ""  # the statements that `judge` runs, if it does; it then gets only the answer

    def copy_of(self, value: Any, is_answer: bool = True) -> Any:
        """A value as this comparison sees it, such as with a str for a subclass of str."""
        return unwrapped(value) if self.equality.python or (self.then and is_answer) else value


class Experiment(NamedTuple):
    """A way to run a case that is not for a grade."""

    patch: str = ""  # code that runs after the file is loaded afresh, or in a program's place
    fuel: int = 0  # how many of its lines the solution may run in each step, or 0 for any number
    recorded_lines: int = 0  # how many of them are sent back, with their variables


@dataclass(frozen=True, eq=False)
class Case:
    """One trial of a solution."""

    steps: Steps
    pickled: bytes  # the tuple of values: every reader gets a copy of its own
    stdin: str | None = None
    check: str = ""  # the id of the check that it belongs to
    public: bool = False
    origin: str = ""  # where the author finds it
    comparison: Comparison = field(default_factory=Comparison)
    expected: Observation = field(default_factory=lambda: Observation([]))  # from the reference
    answer_bytes: int = SMALL_ANSWER_BYTES  # the most that one step may send back
    drains: bool = False  # whether the items are taken out of a value that is an iterator
    time_factor: float = 1.0  # its time limits are this many times the exercise's
    experiment: Experiment | None = None
    hidden_cuts: tuple[int, ...] = ()  # shown only up to such a step, it would be a hidden case
    precedents: Mapping[int, Precedent] = field(default_factory=dict)  # by the number of the site
    replay: Callable[[Sequence["Case"]], dict["Case", "Case"]] | None = None  # see `as_shown`
    files: tuple[WorkFile, ...] = ()  # its own, which are as hidden as it is
    common_files: tuple[WorkFile, ...] = ()  # the exercise's; its own replace those of their names

    @property
    def values(self) -> tuple[Any, ...]:
        """A new copy of the values that the steps start from, with inert arrays."""
        values: tuple[Any, ...] = unpickle_inert(self.pickled)
        return values

    @property
    def args(self) -> tuple[Any, ...]:
        """What an author's function is given of the case: its values, or else its input text."""
        if self.stdin is not None and not self.steps.inputs:
            return (self.stdin,)
        with_real_arrays: tuple[Any, ...] = pickle.loads(self.pickled)
        return with_real_arrays

    @property
    def answer(self) -> Any:
        """The reference's last value, or a program's output."""
        outcome = self.expected.outcomes[self.steps.answer_step]
        return outcome.printed if self.steps.is_program else outcome.value

    @cached_property
    def for_students(self) -> "Case":
        """A `then` keeps the reference's answer secret, since a hidden case may ask for it."""
        if not self.comparison.then:
            return self
        return replace(self, expected=self.without_answer(self.expected))

    def without_answer(self, observation: Observation, stand_in: Any = None) -> Observation:
        """A run of this case, with another value for its answer."""
        outcomes, at = [*observation.outcomes], self.steps.answer_step
        kept = Outcome(Ending.RETURNED) if self.steps.is_program else outcomes[at]
        outcomes[at] = replace(kept, value=stand_in)
        return replace(observation, outcomes=outcomes)

    @property
    def size(self) -> int:
        """A rough measure, by which the smallest example is chosen."""
        code = 0 if self.steps.function else sum(map(len, self.steps.sources))
        files = sum(MIB if each.original else len(each.content) for each in self.files)
        return len(self.pickled) + len(self.stdin or "") + code + files


def as_shown(cases: Iterable[Case]) -> dict[Case, Case]:
    """Open cases of one exercise, each with only the setup that it needs.

    One is left out if the reference answers it differently when it runs alone, or if its setup
    would give a hidden case away.
    """
    listed = list(cases)
    replay = next((case.replay for case in listed if case.replay), None)
    return replay(listed) if replay else {case: case for case in listed}
