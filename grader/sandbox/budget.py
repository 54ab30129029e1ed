"""The time that one submission has left, over all its cases and children."""

from grader.model.limits import OVERHEAD_SECONDS, Limits
from grader.model.observation import Ending
from grader.sandbox.replies import SHORT_WAIT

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
        self.reserve = limits.reserve_seconds  # by which all cases together may overrun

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

    def charge(self, ending: Ending, seconds: float, measured: float, idle: float) -> None:
        """Takes what one case has used."""
        self.seconds -= seconds
        self.measured -= measured
        self.idle -= idle
        if ending is Ending.IDLE:  # a submission known to sleep is not waited for in full again
            self.patience = min(self.patience, SHORT_WAIT)
