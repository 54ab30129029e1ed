"""A child as the grader holds it, with a gauge for each system that watches it from outside."""

import contextlib
import json
import mmap
import os
import signal
import socket
import sys
import time
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from grader.errors import SandboxError

if TYPE_CHECKING:
    from grader.sandbox.folders import Gate, Meter
    from grader.sandbox.messages import FolderOrder


START_SECONDS = 300  # importing torch on a busy machine can take minutes
_LOW_PRIORITY = 10  # about a tenth of a core that others want


# Whatever holds processes or folders. A forked copy of the grader calls `disown` on each.
disowned_after_fork: weakref.WeakSet[Any] = weakref.WeakSet()


def _after_fork() -> None:
    for holder in disowned_after_fork:
        holder.disown()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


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


def await_ready(channel: socket.socket, line: bytes = b"") -> list[int]:
    """A starting child's process id, and what else its level needs. Nothing if it died first."""
    channel.settimeout(START_SECONDS)
    with contextlib.suppress(OSError):
        while not line.endswith(b"\n") and (part := channel.recv(4096)):
            line += part
    match json.loads(line) if line.endswith(b"\n") else None:
        case ["Ready", *ids]:
            return ids
        case ["Broken", cause]:
            raise SandboxError(f"a process cannot confine itself: {cause}")
    return []


# The systems that have no /proc: macOS and Windows

_PROGRESS_SECONDS = 0.01  # more than a loop of sleeps spends on waking
_STALL_SECONDS = 0.2  # longer than a busy machine keeps a process from its turn


class PortableGauge(Gauge):
    """macOS and Windows call a sleeping process "running", so sleep is told by the CPU clock."""

    def __init__(self, pid: int) -> None:
        import psutil  # which Linux goes without

        super().__init__(pid)
        self._has_gone = psutil.Error
        try:
            self._process = psutil.Process(pid)
        except psutil.Error as error:
            raise ProcessLookupError(str(error)) from error
        self._at_start = self._total_cpu() or 0.0
        self._progress, self._progressed_at = 0.0, time.monotonic()

    def _total_cpu(self) -> float | None:
        with contextlib.suppress(self._has_gone):
            times = self._process.cpu_times()
            return float(times.user + times.system)
        return None

    def cpu_clock(self) -> float | None:
        total = self._total_cpu()
        return None if total is None else total - self._at_start

    def is_runnable(self) -> bool:
        if (clock := self.cpu_clock() or 0) >= self._progress + _PROGRESS_SECONDS:
            self._progress, self._progressed_at = clock, time.monotonic()
        return time.monotonic() < self._progressed_at + _STALL_SECONDS

    def resident_bytes(self) -> int:
        with contextlib.suppress(self._has_gone):
            return int(self._process.memory_info().rss)
        return 0


if sys.platform == "win32":
    import ctypes
    from ctypes.wintypes import HANDLE

    _SYNCHRONIZE, _SUSPEND_RESUME, _QUERY_INFORMATION = 0x100000, 0x2, 0x40
    _SIGNAL_MILLISECONDS = 1000
    _TIME_UNIT = 1e-7

    _kernel = ctypes.WinDLL("kernel32")
    _kernel.OpenThread.restype = HANDLE

    class WindowsGauge(PortableGauge):
        """`threads` are the main one, and then those that `child/windows.py` has for signals."""

        clock_step = 1 / 64

        def __init__(self, pid: int, threads: list[int]) -> None:
            rights = _SYNCHRONIZE | _SUSPEND_RESUME | _QUERY_INFORMATION
            self._threads = [HANDLE(_kernel.OpenThread(rights, False, each)) for each in threads]
            for thread in self._threads:
                weakref.finalize(self, _kernel.CloseHandle, thread)
            super().__init__(pid)

        def _total_cpu(self) -> float | None:
            """The thread's time, as the child counts it. Wine cannot tell another process's."""
            *_, system, user = times = [ctypes.c_uint64() for _ in range(4)]
            if _kernel.GetThreadTimes(self._threads[0], *map(ctypes.byref, times)):
                return (system.value + user.value) * _TIME_UNIT
            return None

        def ask_for_stack(self) -> None:
            for thread in self._threads[1:]:
                _kernel.ResumeThread(thread)
                _kernel.WaitForSingleObject(thread, _SIGNAL_MILLISECONDS)
