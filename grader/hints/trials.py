"""Tries edited versions of a solution on cases, many in one child, within an allowance of work."""

import re
import time
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial

from grader.hints.edit import Candidate
from grader.judge.verdicts import judge
from grader.model.case import Case, Experiment
from grader.model.exercise import Exercise
from grader.model.observation import Ending, Observation
from grader.sandbox.session import Session

PASSED = 10  # the best score on one case
CASE_SECONDS = 0.1  # for what counting lines cannot stop, such as a huge power

_WORK = 1_200_000
_LEAST_SHARE = 350_000  # about enough for every single edit of a short function
_MOST_SECONDS = 2.5
_WORK_OF_A_PATCH, _WORK_OF_A_PATCHED_BYTE = 60, 0.4
_WORK_OF_A_STEP, _WORK_OF_A_CASE_BYTE, _WORK_OF_A_LINE = 65, 0.15, 0.4
_WORK_OF_A_FULL_MEMORY, _WORK_OF_A_TIMEOUT = 40_000, 1.4e6 * CASE_SECONDS
_LEAST_FUEL, _AMPLE_FUEL, _FUEL_PER_CASE_BYTE = 300, 100_000, 12
_SMALL_REPLY = 2**14  # bytes
_NEXT_FUNCTION = re.compile(r"\n(?=def )")


class Allowance:
    """How much searching one request for a hint may do.

    Work is counted in estimated microseconds, so that each run ends at the same place. The CPU time
    is watched too, for code whose cost the count misses, such as slow library calls.
    """

    def __init__(self) -> None:
        self._work: float = _WORK
        self._reserved = 0.0
        self._give_up_at = time.thread_time() + _MOST_SECONDS
        self._seconds: dict[Session, float] = {}
        self._is_late = False

    @property
    def is_spent(self) -> bool:
        """Whether the current search must end."""
        return self._work <= self._reserved or self._is_late

    @property
    def left(self) -> float:
        """How much more work the current search may do."""
        return 0 if self.is_spent else self._work - self._reserved

    def share_among(self, searches: int) -> None:
        """Gives the next search its part, and keeps the rest for those that follow."""
        self._reserved = max(0, self._work - max(self._work / searches, _LEAST_SHARE))

    def spend(self, work: float, session: Session | None = None) -> None:
        """Counts some work, and the time of the session that did it."""
        self._work -= work
        if session:
            self._seconds[session] = session.cpu_seconds
        self._is_late = time.thread_time() + sum(self._seconds.values()) > self._give_up_at


class Trials:
    """Runs edited code as a patch: top-level statements that follow the file's own."""

    def __init__(
        self, exercise: Exercise, session: Session, allowance: Allowance, loaded: Collection[str]
    ) -> None:
        """`loaded` has the texts of functions that need not be compiled again."""
        self._session, self._allowance, self._loaded = session, allowance, loaded
        self._score = partial(_score, exercise)
        self._count = 0

    def scores(
        self, candidates: Sequence[Candidate], cases: Sequence[Case], patience: int = 1
    ) -> list[list[int]]:
        """How near each candidate comes on each case. One that was not tried scores 0.

        With `patience`, a candidate may run that many times more lines.
        """
        scores = [[0] * len(cases) for _ in candidates]
        if self._allowance.is_spent:
            return scores
        places = {}
        for row, candidate in zip(scores, candidates, strict=True):
            parts = _NEXT_FUNCTION.split(candidate.text.decode())
            patch = "\n".join(each for each in parts if each not in self._loaded) or "pass"
            self._count += 1
            for column, case in enumerate(cases):
                experiment = Experiment("" if column else patch, patience * _fuel(case))
                # As a check of its own, a patch that ends the child is not tried further.
                places[replace(case, experiment=experiment, check=str(self._count))] = row, column
        for trial, sealed in self._session.run_hidden(places):
            row, column = places[trial]
            row[column], work = sealed.judged_by(self._score)
            self._allowance.spend(work, self._session)
            if self._allowance.is_spent:
                break
        return scores

    def hungry_line(self, text: bytes, case: Case) -> int | None:
        """The line of the text that fills the memory on a case, if one does."""
        self._count += 1
        experiment = Experiment(text.decode(), _fuel(case))
        trial = replace(case, experiment=experiment, check=str(self._count))
        for _trial, sealed in [*self._session.run_hidden([trial])]:
            self._allowance.spend(sealed.judged_by(self._score)[1], self._session)
            return sealed.judged_by(_hungry_line)
        return None


def _hungry_line(_case: Case, observation: Observation) -> int | None:
    return observation.last.line if observation.last.ending is Ending.MEMORY else None


def _fuel(case: Case) -> int:
    """Enough lines for nested loops over a small input, or for one loop over a large one."""
    return min(_LEAST_FUEL + case.size**2 // 2, max(_AMPLE_FUEL, _FUEL_PER_CASE_BYTE * case.size))


def _score(exercise: Exercise, case: Case, observation: Observation) -> tuple[int, float]:
    """How near the observation is to right, and the work that it took."""
    if observation.is_fatal:
        is_full = observation.last.ending is Ending.MEMORY
        return 0, _WORK_OF_A_FULL_MEMORY if is_full else _WORK_OF_A_TIMEOUT
    return _nearness(exercise, case, observation), _work(case, observation)


def _work(case: Case, observation: Observation) -> float:
    work = _WORK_OF_A_CASE_BYTE * (case.size + 3 * min(case.expected.size, _SMALL_REPLY))
    if case.experiment and case.experiment.patch:
        work += _WORK_OF_A_PATCH + _WORK_OF_A_PATCHED_BYTE * len(case.experiment.patch)
    for outcome in observation.outcomes:
        work += _WORK_OF_A_STEP
        match outcome.visited:
            case [[int(lines)]] if 0 < lines < 2**32:
                work += _WORK_OF_A_LINE * lines
    # The size of a small reply varies with the digits of its time.
    return work + _WORK_OF_A_CASE_BYTE * (observation.size // _SMALL_REPLY * _SMALL_REPLY)


def _nearness(exercise: Exercise, case: Case, observation: Observation) -> int:
    judgement = judge(case, observation, exercise.rules)
    if judgement.verdict == "passed":
        return PASSED - 2 * bool(judgement.broken_rules)
    if not judgement.completed:  # a misspelt name hides whatever else is wrong
        unknown = ("NameError", "UnboundLocalError", "AttributeError", "SyntaxError", "OutOfFuel")
        return int(all(each.exception_name not in unknown for each in observation.outcomes))
    got, wanted = observation.outcomes[case.steps.answer_step].value, case.answer
    is_same_type = type(got) is type(wanted)
    are_lists = isinstance(got, list | tuple) and isinstance(wanted, list | tuple)
    if not are_lists or observation.size > _SMALL_REPLY:
        return 2 + is_same_type
    try:
        ours, theirs = ([*map(repr, each)] for each in (got, wanted))
    except ValueError:  # an int with more digits than Python writes
        return 2 + is_same_type
    likenesses = len(ours) == len(theirs), {*ours} == {*theirs}, ours[:1] == theirs[:1]
    return 2 + is_same_type + sum(likenesses) + 2 * (ours == theirs and not is_same_type)
