"""What both levels of isolation share: a child as the grader holds it."""

import contextlib
import json
import mmap
import os
import signal
import socket
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from grader.errors import SandboxError

if TYPE_CHECKING:  # the first child starts sooner without them
    from grader.sandbox.messages import FolderOrder
    from grader.sandbox.metering import Gate, Meter

START_SECONDS = 300  # importing torch on a busy machine can take minutes
_LOW_PRIORITY = 10  # about a tenth of a core that others want


class Interrupted(SandboxError):
    """Something outside the submission ended its process. Grading again may succeed."""


class InterpreterSettings(NamedTuple):
    """What is fixed when an interpreter starts. Exercises with equal ones share a fork server."""

    modules: tuple[str, ...] = ()
    hash_seed: str = "0"


class Ceilings(NamedTuple):
    """The limits that a child asks the kernel to hold it to."""

    memory_bytes: int
    cpu_seconds: int
    folder: "FolderOrder | None" = None


class Gauge(ABC):
    """Watches one child from outside. Asking about a child that has ended is no error."""

    clock_step = 0.0  # by how much the clock may overstate a stretch of time

    def __init__(self, pid: int) -> None:
        self.pid = pid

    @abstractmethod
    def cpu_clock(self) -> float | None:
        """The child's CPU time, if it can still be read."""

    @abstractmethod
    def is_runnable(self) -> bool:
        """Whether the child computes or waits for a core, rather than sleeps."""

    @abstractmethod
    def resident_bytes(self) -> int:
        """The memory that the child has really touched."""

    def ask_for_stack(self) -> None:
        """Has the child write its stack, and then look for the loop that it is in."""
        with contextlib.suppress(OSError):
            os.kill(self.pid, signal.SIGUSR1)
            os.kill(self.pid, signal.SIGUSR2)

    def ask_for_line_if_growing(self) -> None:  # noqa: B027
        """Where full memory may leave no room for a traceback, has the child note its line."""

    def give_way(self) -> None:  # noqa: B027
        """Lowers the child's priority, where a child that others starve would not seem asleep."""


class LinuxGauge(Gauge):
    """Reads the kernel's own accounts. `status` is a descriptor of /proc/PID/stat."""

    def __init__(self, pid: int, status: int) -> None:
        super().__init__(pid)
        self._status = status
        self._last_resident = 0

    def cpu_clock(self) -> float | None:
        try:
            return time.clock_gettime((~self.pid << 3) | 2)  # clock_getcpuclockid(3)
        except OSError:
            return None

    def _status_field(self, number: int) -> bytes:
        """A field by its number in proc(5), or nothing if there is none."""
        with contextlib.suppress(OSError, IndexError):
            return os.pread(self._status, 1024, 0).rpartition(b") ")[2].split()[number - 3]
        return b""

    def is_runnable(self) -> bool:
        # A child that the host has suspended is not sleeping either.
        return self._status_field(3) in (b"R", b"D", b"T", b"t")

    def resident_bytes(self) -> int:
        return int(self._status_field(24) or 0) * mmap.PAGESIZE

    def threads(self) -> int:
        """How many the child has now."""
        return int(self._status_field(20) or 0)

    def ask_for_line_if_growing(self) -> None:
        before, self._last_resident = self._last_resident, self.resident_bytes()
        if self._last_resident > before:
            with contextlib.suppress(OSError):
                os.kill(self.pid, signal.SIGURG)

    def give_way(self) -> None:
        with contextlib.suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, self.pid, _LOW_PRIORITY)


class Child(NamedTuple):
    """A process that is under its limits, and waits for a file to load."""

    socket: socket.socket
    gauge: Gauge
    fatal_signal: Callable[[], int]  # once it has hung up: the signal that ended it, or 0
    cleanup: contextlib.ExitStack  # closing this ends the process, and frees all that it held
    meter: "Meter | None" = None  # if it has a working folder
    gate: "Gate | None" = None


def await_ready(channel: socket.socket) -> list[int]:
    """A starting child's process id, and what else its level needs. Nothing if it died first."""
    channel.settimeout(START_SECONDS)
    line = b""
    with contextlib.suppress(OSError):
        while not line.endswith(b"\n") and (part := channel.recv(4096)):
            line += part
    match json.loads(line) if line.endswith(b"\n") else None:
        case ["Ready", *ids]:
            return ids
        case ["Broken", cause]:
            raise SandboxError(f"a process cannot confine itself: {cause}")
    return []
