"""The `kernel` level: children are forked from a warm server, and confine themselves.

`child/server.py` is that server, and describes the packets that it takes.
"""

import atexit
import contextlib
import os
import socket
import subprocess
import sys
import threading

from grader.errors import SandboxError
from grader.sandbox.process import (
    START_SECONDS,
    Ceilings,
    Child,
    InterpreterSettings,
    Interrupted,
    LinuxGauge,
    await_ready,
    disown_interpreter,
    last_words,
    start_interpreter,
)

_MOST_SPARES = 4


class ForkLauncher:
    """One fork server, with a child forked in advance for each recent pair of limits."""

    def __init__(self, settings: InterpreterSettings) -> None:
        if sys.platform != "linux":
            raise SandboxError("kernel isolation needs Linux")
        self._control, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._control.settimeout(START_SECONDS)
        with theirs:
            try:
                self._process = start_interpreter(
                    "server", settings, theirs.fileno(), subprocess.DEVNULL
                )
            except BaseException:
                self._control.close()
                raise
        self._lock = threading.RLock()
        self._spares: dict[Ceilings, socket.socket] = {}  # the most recently ordered last
        self._last_words = ""
        self.has_stopped = False

    def prepare(self, ceilings: Ceilings) -> None:
        """Has a confined child made in advance."""
        with self._lock:
            if ceilings in self._spares or self.has_stopped:
                return
            self._spares[ceilings] = self._order(ceilings)
            if len(self._spares) > _MOST_SPARES:
                oldest = self._spares.pop(next(iter(self._spares)))
                with contextlib.suppress(SandboxError):
                    self._adopt(oldest).cleanup.close()

    def launch(self, ceilings: Ceilings, trusted: bool) -> Child:
        """A child that is confined, unless it is for a course's own code."""
        with self._lock:
            if trusted:
                channel = self._order(ceilings, trusted=True)
            else:
                spare = self._spares.pop(ceilings, None)
                channel = spare or self._order(ceilings)
                self.prepare(ceilings)
        return self._adopt(channel)

    def _order(self, ceilings: Ceilings, trusted: bool = False) -> socket.socket:
        """Asks for a child without waiting for it, and gives our end of its channel."""
        ours, theirs = socket.socketpair()
        order = b"fork %d %d %d" % (trusted, *ceilings)
        with theirs, contextlib.suppress(OSError):  # a dead server shows when we wait for the child
            socket.send_fds(self._control, [order], [theirs.fileno()], socket.MSG_NOSIGNAL)
        return ours

    def _adopt(self, channel: socket.socket) -> Child:
        """Waits until the child that was ordered on this channel is ready."""
        with contextlib.ExitStack() as cleanup:
            status = _receive_descriptor(cleanup.enter_context(channel))
            if status is not None:
                cleanup.callback(os.close, status)
            if not (ids := await_ready(channel)):
                raise self._died()
            (pid,) = ids
            cleanup.callback(self._end, pid)
            if status is None:
                raise SandboxError("this process has too many open files")
            gauge = LinuxGauge(pid, status)
            return Child(channel, gauge, lambda: self._fatal_signal(pid), cleanup.pop_all())

    def _end(self, pid: int) -> None:
        with self._lock, contextlib.suppress(OSError):  # a dead server's children died with it
            self._control.send(b"end %d" % pid, socket.MSG_NOSIGNAL)

    def _fatal_signal(self, pid: int) -> int:
        with self._lock:
            try:
                self._control.send(b"signal %d" % pid, socket.MSG_NOSIGNAL)
                return int(self._control.recv(32))
            except (OSError, ValueError):
                raise self._died() from None

    def _died(self) -> Interrupted:
        self.close()
        return Interrupted(f"the fork server stopped: {self._last_words}")

    def _close_spares(self) -> None:
        while self._spares:
            self._spares.popitem()[1].close()

    def close(self) -> None:
        """Ends the server and its children."""
        with self._lock:
            self._close_spares()
            if self.has_stopped:
                return
            with contextlib.suppress(OSError):
                # The server reaps its children and exits, which closes its end.
                self._control.shutdown(socket.SHUT_WR)
                self._control.settimeout(5)
                while self._control.recv(32):
                    pass
            self._control.close()
            self._last_words, self.has_stopped = last_words(self._process), True

    def disown(self) -> None:
        """For a forked copy of the grader: lets go of the server, which goes on for its owner."""
        self._close_spares()
        self._control.close()
        disown_interpreter(self._process)


def _receive_descriptor(channel: socket.socket) -> int | None:
    channel.settimeout(START_SECONDS)
    with contextlib.suppress(OSError):
        if channel.recv(1, socket.MSG_PEEK) == b" ":
            return next(iter(socket.recv_fds(channel, 1, 1)[1]), None)
    return None


started_ahead: dict[InterpreterSettings, ForkLauncher] = {}


def start_ahead() -> None:
    """Starts the server of the default modules, for the first sandbox that wants it."""
    with contextlib.suppress(SandboxError, OSError):  # the sandbox will meet the fault again
        started_ahead[InterpreterSettings()] = launcher = ForkLauncher(InterpreterSettings())
        atexit.register(launcher.close)
