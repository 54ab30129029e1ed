"""Watches a child on the systems that have no /proc: macOS and Windows."""

import contextlib
import sys
import time

import psutil

from grader.sandbox.process import Gauge

_PROGRESS_SECONDS = 0.01  # more than a loop of sleeps spends on waking
_STALL_SECONDS = 0.2  # longer than a busy machine keeps a process from its turn


class PortableGauge(Gauge):
    """macOS and Windows call a sleeping process "running", so sleep is told by the CPU clock."""

    def __init__(self, pid: int) -> None:
        super().__init__(pid)
        try:
            self._process = psutil.Process(pid)
        except psutil.Error as error:
            raise ProcessLookupError(str(error)) from error
        self._at_start = self._total_cpu() or 0.0
        self._progress, self._progressed_at = 0.0, time.monotonic()

    def _total_cpu(self) -> float | None:
        with contextlib.suppress(psutil.Error):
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
        with contextlib.suppress(psutil.Error):
            return int(self._process.memory_info().rss)
        return 0


if sys.platform == "win32":
    import ctypes
    import weakref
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
