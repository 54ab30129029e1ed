"""Lets a command clean up when it is told to stop."""

import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

_STOPS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


@contextmanager
def orderly_stop() -> Iterator[None]:
    """Turns Ctrl-C, `kill` and a closed terminal into an exit with the shell's usual status."""
    status = 0

    def stop(number: int, frame: object) -> None:
        nonlocal status
        if not status:  # a second signal must not cut the cleaning short
            status = 128 + number
            raise SystemExit(status)

    with ExitStack() as stack:
        for each in _STOPS:
            if signal.getsignal(each) != signal.SIG_IGN:  # as under nohup
                stack.callback(signal.signal, each, signal.signal(each, stop))
        try:
            yield
        finally:
            if status:  # whatever else failed on the way, such as writing to a closed terminal
                raise SystemExit(status)
