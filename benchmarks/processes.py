"""What Linux tells of the processes that a benchmark has started."""

import ctypes
import os
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

_PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> None:
    """From now on, a process that outlives its parent stays among this one's descendants."""
    if ctypes.CDLL(None, use_errno=True).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
        raise OSError(ctypes.get_errno(), "cannot adopt orphans")


def _tree(pid: int) -> dict[int, list[str]]:
    """The fields of `stat` that follow the name, for a process and its descendants."""
    try:
        found = {pid: Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()}
        tasks = Path(f"/proc/{pid}/task").glob("*/children")
        children = [int(child) for task in tasks for child in task.read_text().split()]
    except OSError:
        return {}
    for child in children:
        found |= _tree(child)
    return found


def descendants(pid: int) -> list[int]:
    """Those that have not ended."""
    return [each for each, stat in _tree(pid).items() if each != pid and stat[0] != "Z"]


def cpu_seconds(pid: int) -> float:
    """User and system time of a process and its descendants, with those that have ended."""
    ticks = sum(int(field) for stat in _tree(pid).values() for field in stat[11:15])
    return ticks / os.sysconf("SC_CLK_TCK")


def mib(pid: int) -> float:
    """The total of proportional set sizes over a process and its descendants."""
    kib = 0
    for each in _tree(pid):
        with suppress(OSError, IndexError):  # it has just ended
            kib += int(Path(f"/proc/{each}/smaps_rollup").read_text().split("\nPss:")[1].split()[0])
    return kib / 1024


def bytes_written(work: Callable[[], object]) -> int:
    """To files and pipes, by this process and by all that the work starts. Those must end."""

    def so_far() -> int:  # it takes in a child's count when that child is waited for
        return int(Path("/proc/self/io").read_text().split("wchar:")[1].split()[0])

    adopt_orphans()
    earlier, before = set(_tree(os.getpid())), so_far()
    work()
    while started := _tree(os.getpid()).keys() - earlier:
        for pid in started:
            with suppress(ChildProcessError):  # it still has a parent of its own
                os.waitpid(pid, 0)
    return so_far() - before


def peak_mib(command: list[str], interval: float = 0.005) -> float:
    """The highest `mib` of a command, sampled."""
    peak = 0.0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, mib(process.pid))
            time.sleep(interval)
    return peak
