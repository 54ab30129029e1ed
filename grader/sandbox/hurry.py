"""The short time in which a server expects an ordinary solution to be done."""

from grader.errors import Overdue


class Hurry:
    """Counts what one piece of work's children compute and sleep, over all its sessions.

    Waiting for a core is left out, or a busy server would take every solution for a slow one.
    """

    def __init__(self, seconds: float) -> None:
        self._left = seconds

    def spend(self, seconds: float) -> None:
        """Raises `Overdue` once the time is used up."""
        self._left -= seconds
        if self._left < 0:
            raise Overdue
