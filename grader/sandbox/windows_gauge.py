"""Watches a child on Windows, through the threads that `child/windows.py` names."""

import ctypes
import sys
import weakref
from collections.abc import Sequence
from ctypes.wintypes import HANDLE

from grader.sandbox.portable_gauge import PortableGauge

assert sys.platform == "win32"

_SYNCHRONIZE, _SUSPEND_RESUME, _QUERY_INFORMATION = 0x100000, 0x2, 0x40
_SIGNAL_MILLISECONDS = 1000
_TIME_UNIT = 1e-7

_kernel = ctypes.WinDLL("kernel32")
_kernel.OpenThread.restype = HANDLE


class WindowsGauge(PortableGauge):
    """`threads` are the main one, and then those that stand in for signals."""

    clock_step = 1 / 64

    def __init__(self, pid: int, threads: Sequence[int]) -> None:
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
