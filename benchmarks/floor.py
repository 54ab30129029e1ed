"""Prints the median seconds in which a process is forked, confines itself and exits.

It runs in an interpreter of its own, which loads only the modules that a solution may import.
"""

import os
import time
from statistics import median

from grader.model.environment import MIB, Limits
from grader.sandbox.child import confine
from grader.sandbox.child.preload import preload

REPEATS = 20


def main() -> None:
    filters, limits, parent = confine.start_building_filters()(), Limits(), os.getpid()
    preload(())
    memory, times = confine.address_space() + limits.memory_mib * MIB, []
    for _ in range(REPEATS):
        started = time.perf_counter()
        if (pid := confine.fork()) == 0:
            confine.leave_root()
            confine.limit(parent, limits.backstop_seconds, memory)
            confine.install_allow_list(filters)
            os._exit(0)
        assert os.waitpid(pid, 0)[1] == 0
        times.append(time.perf_counter() - started)
    print(median(times))


if __name__ == "__main__":
    main()
