"""Watches a child on a system that has no /proc, such as macOS."""

import contextlib
import time

import psutil

from grader.sandbox.gauges import Gauge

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
