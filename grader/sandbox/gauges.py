"""What the grader can see of a running child, and how it asks where the child is."""

import contextlib
import mmap
import os
import signal
import time
from abc import ABC, abstractmethod


class Gauge(ABC):
    """Watches one child. Asking about a child that has ended is no error."""

    clock_step = 0.0  # by how much the clock may overstate a stretch of time

    def __init__(self, pid: int) -> None:
        self._pid = pid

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
            os.kill(self._pid, signal.SIGUSR1)
            os.kill(self._pid, signal.SIGUSR2)


class LinuxGauge(Gauge):
    """Reads the kernel's own accounts. `status` is a descriptor of /proc/PID/stat."""

    def __init__(self, pid: int, status: int) -> None:
        super().__init__(pid)
        self._status = status

    def cpu_clock(self) -> float | None:
        try:
            return time.clock_gettime((~self._pid << 3) | 2)  # clock_getcpuclockid(3)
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
