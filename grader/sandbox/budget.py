"""The accounts of a submission's time: how long it may be waited for, and what it has left."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import NamedTuple

from grader.model.case import Case
from grader.model.environment import OVERHEAD_SECONDS, Limits
from grader.model.observation import FATAL, TIMEOUTS, Ending, Observation

SHORT_WAIT = 0.1

_IDLE_CALLS = 3  # all cases together may sleep this many times as long as one
_SLACK_SECONDS = 0.02
_TRANSFER_SECONDS_PER_BYTE = 5e-8
_UNPICKLE_SECONDS_PER_BYTE = 2e-7
_SECONDS_PER_FILE = 2e-4


@dataclass(slots=True)
class Usage:
    """The seconds that a file's children have been seen to compute and to sleep, so far."""

    cpu: float = 0.0
    idle: float = 0.0

    @property
    def total(self) -> float:
        """Both together."""
        return self.cpu + self.idle


class TimeAllowed(NamedTuple):
    """The seconds that one case may take, or the loading of a file."""

    own: float  # of the solution's code, which the child times exactly
    slack: float  # by which the grader's own deadline is later
    idle: float  # asleep
    with_overhead: float  # with our own work in the child, such as packing the answers


class Budget:
    """One submission's time, over all its cases and children. It is spent when any account is.

    Each case, and each loading, is first allowed its time and then charged for what it took.
    """

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self.usage = Usage()
        # The three accounts.
        self.seconds = limits.total_seconds  # of the solution's code, as the child reports them
        self._most_cpu = limits.total_seconds + OVERHEAD_SECONDS  # of `usage`, so no lie helps
        self._idle = _IDLE_CALLS * limits.wall_seconds
        # What the next allowance depends on.
        self._patience = limits.wall_seconds  # how long one case may sleep
        self._reserve = 0.0  # by which all cases together may overrun their limits
        self._repeated = 0.0  # work that a new load repeats, and that is not charged again
        self._greatest_factor = 1.0
        self._last_load = self._longest_load = self._longest_call = 0.0
        self._has_answered = False
        self.timeouts = 0  # of cases, by CPU time
        # Of the allowance that is running.
        self._limit, self._factor, self._before = 0.0, 1.0, Usage()

    @property
    def is_spent(self) -> bool:
        """Whether no more cases may run."""
        return self.seconds <= 0 or self.usage.cpu >= self._most_cpu or self._idle <= 0

    @property
    def always_loops(self) -> bool:
        """Whether every case so far has timed out. Two are enough to lose the reserve."""
        return not self._has_answered and self.timeouts >= 2

    def make_room_for(self, time_factor: float) -> None:
        """For cases whose time limits are multiplied."""
        if time_factor > self._greatest_factor:
            self._most_cpu += (time_factor - self._greatest_factor) * self._limits.total_seconds
            self._greatest_factor = time_factor

    def allow_loading(self) -> TimeAllowed:
        """Top-level code may take all that is left."""
        self._start_again()
        return self._allow(self.seconds + self._repeated)

    def allow_case(self, case: Case, reloads: bool, with_reserve: bool) -> TimeAllowed:
        """A case may overrun its limit while the reserve lasts."""
        # Moving a case's values and its right answer is our own work.
        self._most_cpu += (len(case.pickled) + case.expected.size) * _TRANSFER_SECONDS_PER_BYTE
        delay = len(case.pickled) * _UNPICKLE_SECONDS_PER_BYTE
        if files := len(case.files) + len(case.common_files):  # and so is laying out its folder
            upkeep = files * _SECONDS_PER_FILE + case.size * _TRANSFER_SECONDS_PER_BYTE
            self._most_cpu, delay = self._most_cpu + upkeep, delay + upkeep
        if reloads:
            self._start_again()
            delay += 2 * self._last_load
        reserve = self._reserve if with_reserve and not self.always_loops else 0
        limit = self._limits.call_seconds_for(case.size)
        return self._allow(limit, case.time_factor, reserve, delay)

    def _allow(
        self, limit: float, factor: float = 1, reserve: float = 0, delay: float = 0
    ) -> TimeAllowed:
        usage, own = self.usage, limit * factor + reserve
        self._limit, self._factor, self._before = limit, factor, Usage(usage.cpu, usage.idle)
        slack = min(_SLACK_SECONDS, own / 10) + delay
        return TimeAllowed(own, slack, self._patience * factor, self._most_cpu - usage.cpu)

    def _start_again(self) -> None:
        """A file that is loaded anew repeats its top-level code, and what it does on first use."""
        self._repeated = self._longest_load + self._longest_call
        stated = self._limits.reserve_seconds
        # A tight limit must not fail a call that builds a table, where the usual limit would not.
        self._reserve = stated and max(stated, Limits().call_seconds)
        if self._has_answered:  # that work is known, and an endless loop need not be given more
            self._reserve = min(self._reserve, max(stated, 2 * self._longest_call))

    def charge_loading(self, loading: Observation) -> None:
        """For a file that runs as a whole."""
        self._last_load = loading.seconds
        self._longest_load = max(self._longest_load, self._charge(loading))

    def excuse_loading(self, loading: Observation) -> None:
        """For a notebook, whose statements have been charged to a `NotebookTime`."""
        self._last_load = loading.seconds
        self._most_cpu += self.usage.cpu - self._before.cpu

    def charge_case(self, observation: Observation) -> None:
        """For the case that was allowed last."""
        self._longest_call = max(self._longest_call, self._charge(observation))
        self.timeouts += observation.last.ending is Ending.CPU
        if not observation.is_fatal:
            self._has_answered = True
            self._reserve -= max(0, observation.seconds - self._limit * self._factor)

    def charge_quick_case(self, seconds: float) -> None:
        """For one that needed no allowance, since it was over before it was awaited."""
        self._longest_call = max(self._longest_call, self._spend(seconds))
        self._has_answered = True

    def _charge(self, observation: Observation) -> float:
        """Gives the seconds of work that a new load may repeat."""
        ending = observation.last.ending
        self._idle -= (self.usage.idle - self._before.idle) / self._factor
        if ending is Ending.IDLE:  # a submission known to sleep is not waited for in full again
            self._patience = min(self._patience, SHORT_WAIT)
        if ending in TIMEOUTS:
            self.seconds -= self._limit  # exactly, so that the same checks always get to run
            return 0
        measured = self.usage.cpu - self._before.cpu
        return self._spend((measured if ending in FATAL else observation.seconds) / self._factor)

    def _spend(self, seconds: float) -> float:
        excused = min(seconds, self._repeated)
        self._repeated -= excused
        self.seconds -= seconds - excused
        return seconds


class NotebookTime:
    """The time for a notebook's top-level statements. It is apart, so that a demo costs no case.

    Each statement may take what a whole file may, until a few times that is used up. The rest then
    get only a twentieth. That comes later for those that are visibly needed.
    """

    def __init__(self, limits: Limits, usage: Usage) -> None:
        self._total, self._usage = limits.total_seconds, usage
        self._spent = 0.0  # by earlier loads
        self._began_at = 0.0

    @contextmanager
    def loading(self) -> Iterator[None]:
        """Counts what one child uses. The least charge bounds the number of children."""
        self._began_at = self._usage.total
        yield
        self._spent += max(self._usage.total - self._began_at, self._total / 20)
        self._began_at = self._usage.total

    def for_statement(self, is_needed: bool) -> float:
        """The seconds that the next one may compute, and as many that it may sleep."""
        total, spent = self._total, self._spent + self._usage.total - self._began_at
        left = (4 if is_needed else 1.5) * total - spent
        wanted = max(total / 20, min(total, left))
        return min(wanted, 8 * total + OVERHEAD_SECONDS - spent)


class NeedsMoreTime(Exception):
    """The work outlasted its quick try. This says nothing of the verdicts."""


class QuickTry:
    """The short time in which a server expects an ordinary solution to be done.

    It counts what the children compute and sleep, over all the sessions of one work. Waiting for a
    core is left out, or a busy server would take every solution for a slow one.
    """

    def __init__(self, seconds: float) -> None:
        self._left = seconds

    def spend(self, seconds: float) -> None:
        """Raises `NeedsMoreTime` once the time is used up."""
        self._left -= seconds
        if self._left < 0:
            raise NeedsMoreTime


current_quick_try = ContextVar[QuickTry | None]("quick_try", default=None)


@contextmanager
def quick_try(seconds: float) -> Iterator[None]:
    """Work inside the block raises `NeedsMoreTime` after these seconds, or at any timeout.

    Like the language, it travels by context, so nothing between a server and a session knows it.
    """
    token = current_quick_try.set(QuickTry(seconds))
    try:
        yield
    finally:
        current_quick_try.reset(token)
