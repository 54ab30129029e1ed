"""Talks to one child without ever blocking on it, and watches what it uses meanwhile."""

import contextlib
import mmap
import os
import re
import selectors
import signal
import socket
import sys
import time
from pathlib import Path

from grader.sandbox.launch import Child, Interrupted, Overdue

_TICK = 0.02
_NAP = 0.0004  # waking for each of many quick replies costs the child more than its calls do
_STACK_WAIT = 0.1
_STACK_LINE = re.compile(rb'File "solution\.py", line (\d{1,7}) in')
_OUTSIDE_SIGNALS = (1, 9, 15)  # SIGHUP, SIGKILL, SIGTERM
_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)


class Stopped(Exception):
    """No reply will come. The text is `cpu`, `idle` or `crashed`."""


class Channel:
    def __init__(self, child: Child) -> None:
        self._child: Child | None = child
        self._pid = child.pid
        self._overdue_at = child.overdue_at
        self._socket = child.channel
        self._socket.setblocking(False)
        self._selector = _Selector()
        self._selector.register(self._socket, selectors.EVENT_READ)
        self._unsent = memoryview(b"")
        self._received = bytearray()
        self.idle_seconds = 0.0

    def send(self, data: bytes) -> None:
        """Sends what fits now, and the rest while replies are awaited."""
        self._unsent = memoryview(data)
        self._send_more()

    def _send_more(self) -> None:
        try:
            sent = self._socket.send(self._unsent, getattr(socket, "MSG_NOSIGNAL", 0))
        except BlockingIOError:
            sent = 0
        except OSError:  # it has died, as the next read will show
            sent = len(self._unsent)
        self._unsent = self._unsent[sent:]
        writing = selectors.EVENT_WRITE if self._unsent else 0
        self._selector.modify(self._socket, selectors.EVENT_READ | writing)

    def read_line(
        self, cpu_limit: float, idle_limit: float, size_limit: int, nap: bool
    ) -> bytearray:
        """The next line, unless the child first computes, waits or writes more than it may."""
        end = self._received.find(b"\n")
        if end < 0:
            cpu_deadline = self.cpu_seconds() + cpu_limit
            idle_deadline = self.idle_seconds + idle_limit
            if nap and not self._unsent:
                time.sleep(_NAP)
            while True:
                if time.monotonic() > self._overdue_at:
                    raise Overdue
                searched = len(self._received)
                self._exchange()
                if (end := self._received.find(b"\n", searched)) >= 0:
                    break
                if len(self._received) > size_limit:
                    raise Stopped("crashed")
                if self.cpu_seconds() > cpu_deadline:
                    raise Stopped("cpu")
                if self.idle_seconds > idle_deadline:
                    raise Stopped("idle")
        line = self._received[:end]
        del self._received[: end + 1]
        return line

    def _exchange(self) -> None:
        ready = self._selector.select(_TICK)
        if not ready:
            # Waiting for a busy machine is not sleeping, so load cannot cause a timeout.
            self.idle_seconds += 0 if self._is_runnable() else _TICK
            return
        if ready[0][1] & selectors.EVENT_WRITE:
            self._send_more()
        if ready[0][1] & selectors.EVENT_READ and not self._receive():
            self._raise_death()

    def _receive(self) -> bool:
        try:
            data = self._socket.recv(65536)
        except ConnectionError:
            return False
        self._received += data
        return bool(data)

    def _raise_death(self) -> None:
        child, self._child = self._child, None
        # A confined process cannot send signals, so this one came from the host.
        if child and (status := child.exit_status()) < 0 and -status in _OUTSIDE_SIGNALS:
            raise Interrupted(f"the submission's process was ended by signal {-status}")
        raise Stopped("crashed")

    def cpu_seconds(self) -> float:
        """The child's CPU time, by the kernel's count. Only Linux tells it to another process."""
        if sys.platform != "linux":
            return 0.0
        try:
            return time.clock_gettime((~self._pid << 3) | 2)  # clock_getcpuclockid(3)
        except OSError:
            return 0.0

    def _proc(self, name: str) -> bytes:
        try:
            return Path(f"/proc/{self._pid}/{name}").read_bytes()
        except OSError:
            return b""

    def _is_runnable(self) -> bool:
        return self._proc("stat").rpartition(b") ")[2][:1] in (b"R", b"D")

    def resident_bytes(self) -> int:
        pages = self._proc("statm").split()[1:2]
        return int(pages[0]) * mmap.PAGESIZE if pages else 0

    def current_line(self, ask: bool) -> int | None:
        """The submission's line in the stack that a child writes when it crashes or is asked."""
        if ask and self._child and sys.platform != "win32":
            with contextlib.suppress(OSError):
                os.kill(self._pid, signal.SIGUSR1)
        deadline = time.monotonic() + _STACK_WAIT
        while not (found := _STACK_LINE.search(self._received[-65536:])):
            left = deadline - time.monotonic()
            ready = self._selector.select(left) if left > 0 else []
            if not ready or (ready[0][1] & selectors.EVENT_READ and not self._receive()):
                return None
        return int(found[1])

    def close(self) -> None:
        child, self._child = self._child, None
        if child:
            child.end()
        self._selector.close()
        self._socket.close()
