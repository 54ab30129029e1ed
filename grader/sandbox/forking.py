"""The `kernel` level: children are forked from a warm server, and confine themselves.

`child/server.py` is that server, and describes the packets that it takes.
"""

import contextlib
import os
import pickle
import socket
import threading
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from grader.errors import SandboxError
from grader.sandbox.interpreters import disown_interpreter, last_words, start_server
from grader.sandbox.process import (
    START_SECONDS,
    Ceilings,
    Child,
    InterpreterSettings,
    Interrupted,
    LinuxGauge,
    await_ready,
)

if TYPE_CHECKING:
    from grader.sandbox.messages import FolderOrder
    from grader.sandbox.scratch import Scratch

_MOST_SPARES = 4


class _Ordered(NamedTuple):
    """A child that has been asked for."""

    channel: socket.socket
    folder: "FolderOrder | None"
    cleanup: contextlib.ExitStack


class ForkLauncher:
    """One fork server, with a child forked in advance for each recent pair of limits."""

    def __init__(self, settings: InterpreterSettings, scratch: "Scratch | None" = None) -> None:
        self._control, self._process = start_server(settings.hash_seed, *settings.modules)
        self._control.settimeout(START_SECONDS)
        self._lock = threading.RLock()
        self._spares: dict[Ceilings, _Ordered] = {}  # the most recently ordered last
        self._scratch = scratch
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
                ordered = self._order(ceilings, trusted=True)
            else:
                spare = self._spares.pop(ceilings, None)
                ordered = spare or self._order(ceilings)
                self.prepare(ceilings)
        return self._adopt(ordered)

    def _order(self, ceilings: Ceilings, trusted: bool = False) -> _Ordered:
        """Asks for a child without waiting for it."""
        memory_bytes, cpu_seconds, folder = ceilings
        cleanup = contextlib.ExitStack()
        if folder and self._scratch:
            links = not (trusted and folder.is_copied_for_course)
            folder = self._scratch.furnish(folder, cleanup, links)
        ours, theirs = socket.socketpair()
        order = b"fork %d %d %d" % (trusted, memory_bytes, cpu_seconds)
        with contextlib.suppress(OSError):  # a dead server shows when we wait for the child
            with theirs:
                socket.send_fds(self._control, [order], [theirs.fileno()], socket.MSG_NOSIGNAL)
            if folder:
                ours.settimeout(START_SECONDS)
                ours.sendall(pickle.dumps(folder, pickle.HIGHEST_PROTOCOL), socket.MSG_NOSIGNAL)
        return _Ordered(cleanup.enter_context(ours), folder, cleanup)

    def _adopt(self, ordered: _Ordered) -> Child:
        """Waits until the child is ready."""
        channel, folder, cleanup = ordered
        with cleanup:
            descriptors, is_whole = _receive_descriptors(channel)
            for each in descriptors:
                cleanup.callback(os.close, each)
            if not (ids := await_ready(channel)):
                raise self._died()
            pid, *call_numbers = ids
            cleanup.callback(self._end, pid)
            if not is_whole:
                raise SandboxError("this process has too many open files")
            gauge, meter, gate = LinuxGauge(pid, descriptors[0]), None, None
            if folder:
                from grader.sandbox.metering import Gate, Meter

                meter = Meter(folder)
                gate = Gate(descriptors[1:], call_numbers, gauge.threads) if call_numbers else None
            fatal_signal = partial(self._fatal_signal, pid)
            return Child(channel, gauge, fatal_signal, cleanup.pop_all(), meter, gate)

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

    def close(self) -> None:
        """Ends the server and its children."""
        with self._lock:
            if self.has_stopped:
                return
            spares, self._spares = self._spares, {}
            with contextlib.suppress(OSError):
                # The server reaps its children and exits, which closes its end.
                self._control.shutdown(socket.SHUT_WR)
                self._control.settimeout(5)
                while self._control.recv(32):
                    pass
            self._control.close()
            self._last_words, self.has_stopped = last_words(self._process), True
            for spare in spares.values():
                spare.cleanup.close()

    def disown(self) -> None:
        """For a forked copy of the grader: lets go of the server, which goes on for its owner."""
        for spare in self._spares.values():
            spare.channel.close()
        self._control.close()
        disown_interpreter(self._process)


def _receive_descriptors(channel: socket.socket) -> tuple[list[int], bool]:
    """Those that a starting child hands over, and whether all of them have come."""
    channel.settimeout(START_SECONDS)
    with contextlib.suppress(OSError):
        if channel.recv(1, socket.MSG_PEEK) == b" ":
            _, descriptors, flags, _ = socket.recv_fds(channel, 1, 3)
            return descriptors, not flags & socket.MSG_CTRUNC
    return [], False
