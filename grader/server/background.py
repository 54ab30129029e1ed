"""A thread that repeats one step, and outlives the failures of what it talks to."""

import threading
from collections.abc import Callable

from grader.server.logs import log

_AFTER_FAILURE_SECONDS = 1.0


class Repeater:
    """Calls a function again and again on a thread of its own, until it is closed."""

    def __init__(self, name: str, step: Callable[[], float]) -> None:
        """`step` returns the seconds until the next one."""
        self._step = step
        self._woken = threading.Event()
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._repeat, name=name, daemon=True)
        self._thread.start()

    def wake(self) -> None:
        """Ends the current pause, so that the next step runs at once."""
        self._woken.set()

    def _repeat(self) -> None:
        failing = False
        while not self._closed.is_set():
            self._woken.clear()
            try:
                pause, failing = self._step(), False
            except Exception:
                if not failing:
                    log.exception(f"{self._thread.name} is held up")
                failing = True
                self._closed.wait(_AFTER_FAILURE_SECONDS)
            else:
                self._woken.wait(pause)

    def close(self) -> None:
        """Waits for the current step to end, and runs no more."""
        self._closed.set()
        self._woken.set()
        self._thread.join()
