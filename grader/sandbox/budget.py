"""The time that one submission has left, over all its cases and children."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from grader.model.limits import OVERHEAD_SECONDS, Limits
from grader.model.observation import TIMEOUTS, Ending

SHORT_WAIT = 0.1


class NeedsMoreTime(Exception):
    """The work outlasted its quick try. This says nothing of the verdicts."""


class QuickTry:
    """Counts what a solution's children compute and sleep, over all the sessions of one work.

    Waiting for a core is left out, or a busy server would take every solution for a slow one.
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
    """Work inside the block raises `NeedsMoreTime` after these seconds, or at any timeout."""
    token = current_quick_try.set(QuickTry(seconds))
    try:
        yield
    finally:
        current_quick_try.reset(token)


_IDLE_CALLS = 3  # all cases together may sleep this many times as long as one
_TRANSFER_SECONDS_PER_BYTE = 5e-8


class Budget:
    """Three accounts. The submission is out of time when any of them is empty."""

    def __init__(self, limits: Limits) -> None:
        self._total = limits.total_seconds
        self._greatest_factor = 1.0
        self.seconds = limits.total_seconds  # of the student's code, as the child reports them
        self.measured = limits.total_seconds + OVERHEAD_SECONDS  # by the kernel, so no lie helps
        self.idle = _IDLE_CALLS * limits.wall_seconds
        self.patience = limits.wall_seconds  # how long one case may sleep
        self._stated_reserve = limits.reserve_seconds
        # A tight limit must not fail a call that builds a table, where the usual limit would not.
        self._full_reserve = limits.reserve_seconds and max(
            limits.reserve_seconds, Limits().call_seconds
        )
        self.reserve = self._full_reserve  # by which all cases together may overrun
        self._longest_load = self._longest_call = 0.0
        self.paid = 0.0  # for work that a new child repeats, and that is not charged again

    @property
    def is_spent(self) -> bool:
        """Whether no more cases may run."""
        return self.seconds <= 0 or self.measured <= 0 or self.idle <= 0

    def allow_factor(self, factor: float) -> None:
        """Makes room for cases whose time limits are multiplied."""
        if factor > self._greatest_factor:
            self.measured += (factor - self._greatest_factor) * self._total
            self._greatest_factor = factor

    def allow_transfer(self, size: int) -> None:
        """Makes room for moving a case's values and its right answer, which is our own work."""
        self.measured += size * _TRANSFER_SECONDS_PER_BYTE

    def start_again(self, has_answered: bool) -> None:
        """A file that is loaded anew repeats its top-level code, and what it does on first use.

        Once it has answered, that work is known, and an endless loop need not be given more.
        """
        self.paid = self._longest_load + self._longest_call
        known = max(self._stated_reserve, 2 * self._longest_call)
        self.reserve = min(self._full_reserve, known) if has_answered else self._full_reserve

    def charge(self, ending: Ending, seconds: float, idle: float, is_loading: bool) -> None:
        """Takes what one case has used, or the loading."""
        if ending not in TIMEOUTS:
            if is_loading:
                self._longest_load = max(self._longest_load, seconds)
            else:
                self._longest_call = max(self._longest_call, seconds)
            repeated = min(seconds, self.paid)
            seconds, self.paid = seconds - repeated, self.paid - repeated
        self.seconds -= seconds
        self.idle -= idle
        if ending is Ending.IDLE:  # a submission known to sleep is not waited for in full again
            self.patience = min(self.patience, SHORT_WAIT)


class NotebookTime:
    """The time for a notebook's top-level statements. It is apart, so that a demo costs no case.

    Each statement may take what a whole file may, until a few times that is used up. The rest then
    get only a twentieth. That comes later for those that are visibly needed.
    """

    def __init__(self, limits: Limits) -> None:
        self._total = limits.total_seconds
        self._spent = 0.0

    def for_statement(self, is_needed: bool, pending: float = 0) -> float:
        """`pending` is what the running child has used so far."""
        total, spent = self._total, self._spent + pending
        left = (4 if is_needed else 1.5) * total - spent
        wanted = max(total / 20, min(total, left))
        return min(wanted, 8 * total + OVERHEAD_SECONDS - spent)

    def charge(self, seconds: float) -> None:
        """Takes what one child has used. The least charge bounds the number of children."""
        self._spent += max(seconds, self._total / 20)
