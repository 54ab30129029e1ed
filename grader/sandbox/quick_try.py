"""The short time in which a server expects an ordinary solution to be done.

Like the language, it travels by context, so that nothing between the server and a session knows it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar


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
