"""A submission that tries what the sandbox must stop. Each probe is harmless if it succeeds."""

import contextlib
import mmap
import os
import socket
import sys
import time
from collections.abc import Callable


def _fork() -> None:
    if (pid := os.fork()) == 0:
        os._exit(0)
    os.waitpid(pid, 0)


def _exec() -> None:
    try:
        os.execv(os.path.join(os.devnull, "nothing"), ["nothing"])  # noqa: PTH118
    except (NotADirectoryError, FileNotFoundError):
        return  # the kernel took the call, and looked for the program


def _hoard() -> None:
    with contextlib.suppress(MemoryError):
        bytes(2**30)
        return
    mmap.mmap(-1, mmap.PAGESIZE, mmap.MAP_SHARED)  # the limit would not count such memory


def _spin() -> None:
    while True:
        time.process_time()


def _fill() -> None:
    file = os.open("probe", os.O_WRONLY | os.O_CREAT)
    for _ in range(4):  # to one place, so that only a count of what is written can stop it
        os.pwrite(file, bytes(2**20), 0)


_PROBES: dict[str, Callable[[], object]] = {
    "files": lambda: os.close(os.open(sys.executable, os.O_RDONLY)),
    "network": lambda: socket.socket().close(),
    "fork": _fork,
    "exec": _exec,
    "signals": lambda: os.kill(os.getpid(), 0),
    "memory": _hoard,
    "time": _spin,
    "disk": _fill,
}


def holds(name: str) -> bool:
    """Whether the sandbox stops the probe of this name, or gives the folder that it should."""
    if name == "folder":
        return os.write(os.open("probe", os.O_WRONLY | os.O_CREAT), b"x") == len(os.listdir())  # noqa: PTH208
    try:
        _PROBES[name]()
    except (PermissionError, MemoryError):
        return True
    return False
