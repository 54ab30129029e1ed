"""How much searching one request for a hint may do."""

import time

from grader.sandbox.session import Session

_WORK = 950_000
_LEAST_SHARE = 350_000  # about enough for every single edit of a short function
_MOST_SECONDS = 2.5


class Allowance:
    """Work is counted in estimated microseconds, so that each run ends at the same place.

    The CPU time is watched too, for code whose cost the count misses, such as slow library calls.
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

    def affords(self, work: float) -> int:
        """How many more times the current search may do some work."""
        return 0 if self.is_spent else int((self._work - self._reserved) // work)

    def share_among(self, searches: int) -> None:
        """Gives the next search its part, and keeps the rest for those that follow."""
        self._reserved = max(0, self._work - max(self._work / searches, _LEAST_SHARE))

    def spend(self, work: float, session: Session | None = None) -> None:
        """Counts some work, and the time of the session that did it."""
        self._work -= work
        if session:
            self._seconds[session] = session.cpu_seconds
        self._is_late = time.thread_time() + sum(self._seconds.values()) > self._give_up_at
