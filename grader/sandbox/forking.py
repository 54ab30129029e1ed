"""The `kernel` level: children are forked from a warm server, and confine themselves."""

import atexit
import contextlib
import os
import socket
import subprocess
import sys
import threading

from grader.errors import SandboxError
from grader.sandbox.gauges import LinuxGauge
from grader.sandbox.process import (
    START_SECONDS,
    Ceilings,
    Child,
    Interrupted,
    Profile,
    await_ready,
    start_interpreter,
    stop_interpreter,
)

_MOST_SPARES = 4


def _receive_descriptor(channel: socket.socket) -> int | None:
    channel.settimeout(START_SECONDS)
    with contextlib.suppress(OSError):
        if channel.recv(1, socket.MSG_PEEK) == b" ":
            return next(iter(socket.recv_fds(channel, 1, 1)[1]), None)
    return None


class _Server:
    """One server process, with a child forked in advance for each recent pair of limits."""

    def __init__(self, profile: Profile) -> None:
        if sys.platform != "linux":
            raise SandboxError("kernel isolation needs Linux")
        self._control, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._control.settimeout(START_SECONDS)
        with theirs:
            try:
                self._process = start_interpreter(
                    "server", profile, theirs.fileno(), subprocess.DEVNULL
                )
            except BaseException:
                self._control.close()
                raise
        self._lock = threading.RLock()
        self.last_words: str | None = None
        self._spares: dict[Ceilings, socket.socket] = {}  # the most recently ordered last

    def prepare(self, ceilings: Ceilings) -> None:
        with self._lock:
            if ceilings in self._spares or self.last_words is not None:
                return
            if len(self._spares) == _MOST_SPARES:
                with self._spares.pop(next(iter(self._spares))) as oldest:
                    self._dismiss(oldest)
            self._spares[ceilings] = self._order_child(b"+", ceilings)

    def _dismiss(self, spare: socket.socket) -> None:
        if (status := _receive_descriptor(spare)) is not None:
            os.close(status)
        with contextlib.suppress(SandboxError):
            if pid := await_ready(spare):
                self._end(pid)

    def _order_child(self, mark: bytes, ceilings: Ceilings) -> socket.socket:
        ours, theirs = socket.socketpair()
        order = b"%b%d %d" % (mark, *ceilings)
        with theirs, contextlib.suppress(OSError):  # a dead server shows when we wait for the child
            socket.send_fds(self._control, [order], [theirs.fileno()], socket.MSG_NOSIGNAL)
        return ours

    def launch(self, ceilings: Ceilings, trusted: bool) -> Child:
        with self._lock:
            if self.last_words is not None:
                raise self._died()
            if trusted:
                channel = self._order_child(b"!", ceilings)
            else:
                self.prepare(ceilings)
                following = self._order_child(b"+", ceilings)
                channel = self._spares.pop(ceilings)
                self._spares[ceilings] = following
        with contextlib.ExitStack() as on_failure:
            on_failure.enter_context(channel)
            status = _receive_descriptor(channel)
            if status is not None:
                on_failure.callback(os.close, status)
            if (pid := await_ready(channel)) is None:
                raise self._died()
            if status is None:
                self._end(pid)
                raise SandboxError("this process has too many open files")
            on_failure.pop_all()
        gauge = LinuxGauge(pid, status)
        return Child(
            channel, pid, status, gauge, lambda: self._end(pid), lambda: self._exit_status(pid)
        )

    def _end(self, pid: int) -> None:
        with self._lock, contextlib.suppress(OSError):  # its children died with it
            self._control.send(b"%d" % pid, socket.MSG_NOSIGNAL)

    def _exit_status(self, pid: int) -> int:
        with self._lock:
            try:
                self._control.send(b"%d" % -pid, socket.MSG_NOSIGNAL)
                return int(self._control.recv(32))
            except (OSError, ValueError):
                raise self._died() from None

    def _died(self) -> Interrupted:
        self.close()
        return Interrupted(f"the fork server stopped: {self.last_words}")

    def _close_spares(self) -> None:
        while self._spares:
            self._spares.popitem()[1].close()

    def close(self) -> None:
        with self._lock:
            self._close_spares()
            if self.last_words is not None:
                return
            with contextlib.suppress(OSError):
                # The server reaps its children and exits, which closes its end.
                self._control.shutdown(socket.SHUT_WR)
                self._control.settimeout(5)
                while self._control.recv(32):
                    pass
            self._control.close()
            self.last_words = stop_interpreter(self._process)

    def disown(self) -> None:
        """For a forked copy of the grader: lets go of the server, which goes on for its owner."""
        self._close_spares()
        self._control.close()
        self._process.poll()  # it is not this process's child, so that marks it as ended
        assert self._process.stderr
        self._process.stderr.close()


_started_ahead: dict[Profile, _Server] = {}


def start_ahead() -> None:
    """Starts the server of the default modules, for the first launcher that wants it."""
    with contextlib.suppress(SandboxError, OSError):  # the launcher will meet the fault again
        _started_ahead[Profile()] = server = _Server(Profile())
        atexit.register(server.close)


class ForkLauncher:
    """Launches from a fork server, and replaces one that has died."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._lock = threading.Lock()
        ahead = _started_ahead.pop(profile, None)
        self._server = ahead or _Server(profile)
        self._closed = False

    def prepare(self, ceilings: Ceilings) -> None:
        """Has a confined child made in advance."""
        self._server.prepare(ceilings)

    def launch(self, ceilings: Ceilings, trusted: bool) -> Child:
        """A child that is confined, unless it is for a course's own code."""
        with self._lock:
            if self._closed:
                raise SandboxError("the grader was closed")
            if self._server.last_words is not None:
                self._server = _Server(self._profile)
            server = self._server
        return server.launch(ceilings, trusted)

    def close(self) -> None:
        """Ends the server and its children."""
        with self._lock:
            self._closed = True
            self._server.close()

    def disown(self) -> None:
        """Lets go of the server without ending it."""
        self._server.disown()
