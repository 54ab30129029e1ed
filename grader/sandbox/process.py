"""Starts and ends the interpreters that children come from."""

import contextlib
import json
import os
import socket
import subprocess
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from grader.errors import SandboxError
from grader.sandbox.gauges import Gauge

START_SECONDS = 300  # importing torch on a busy machine can take minutes
_ENVIRONMENT = {
    "PYTHONUTF8": "1",
    "LC_ALL": "C",
    "TZ": "UTC0",
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
}
# Without these, some builds of Python or NumPy do not start.
_INHERITED = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "OPENBLAS_CORETYPE")
_INHERITED_ON_WINDOWS = ("SYSTEMROOT", "PATH", "TEMP", "USERNAME", "USERPROFILE")


class Interrupted(SandboxError):
    """Something outside the submission ended its process. Grading again may succeed."""


class Profile(NamedTuple):
    """What is fixed when an interpreter starts. Exercises with one profile share a fork server."""

    modules: tuple[str, ...] = ()
    hash_seed: str = "0"


class Ceilings(NamedTuple):
    """The limits that a child asks the kernel to hold it to."""

    memory_bytes: int
    cpu_seconds: int


class Child(NamedTuple):
    """A process that is confined and waits for a submission."""

    channel: socket.socket
    pid: int
    status: int | None  # a descriptor of its /proc/PID/stat, to be closed with the channel
    gauge: Gauge
    end: Callable[[], None]
    exit_status: Callable[[], int]  # ends it too; call one of the two, once


def start_interpreter(
    role: str, profile: Profile, stdin: int, stdout: int
) -> subprocess.Popen[bytes]:
    """A new interpreter, in the role of a fork `server` or of a `child`."""
    here = os.path.dirname(os.path.abspath(__file__))  # noqa: PTH100, PTH120
    package_home = os.path.dirname(os.path.dirname(here))  # noqa: PTH120
    config = {
        "role": role,
        "parent": os.getpid(),
        "path": [package_home, *(p for p in sys.path if os.path.isabs(p))],  # noqa: PTH117
        "modules": profile.modules,
    }
    executable, names, flags = sys.executable, [*_INHERITED], 0
    if sys.platform == "win32":
        executable = sys._base_executable  # a venv's python.exe only starts this, as its own child
        names += _INHERITED_ON_WINDOWS
        flags = subprocess.DETACHED_PROCESS  # it stands in for a new session
    inherited = {name: os.environ[name] for name in names if name in os.environ}
    try:
        return subprocess.Popen(
            [executable, "-S", "-P", f"{here}/child/__main__.py", json.dumps(config)],
            stdin=stdin,
            stdout=stdout,
            stderr=subprocess.PIPE,
            env=_ENVIRONMENT | inherited | {"PYTHONHASHSEED": profile.hash_seed},
            cwd=os.sep,
            start_new_session=True,  # Ctrl-C is for the grader, which then ends its children
            creationflags=flags,
        )
    except OSError as error:
        raise SandboxError(f"cannot start {executable}: {error}") from error


def stop_interpreter(process: subprocess.Popen[bytes]) -> str:
    """Ends a process, and returns the last line of its complaints."""
    process.kill()
    process.wait()
    assert process.stderr
    with process.stderr:
        lines = process.stderr.read().decode(errors="replace").strip().splitlines()
    return lines[-1] if lines else f"exit status {process.returncode}"


def await_line(channel: socket.socket) -> Any:
    """What a starting child says, or None if it died. It has run no student's code yet."""
    channel.settimeout(START_SECONDS)
    line = b""
    with contextlib.suppress(OSError):
        while not line.endswith(b"\n") and (part := channel.recv(4096)):
            line += part
    return json.loads(line) if line.endswith(b"\n") else None


def await_ready(channel: socket.socket) -> int | None:
    """The child's id, or None if it died first."""
    match await_line(channel):
        case ["ready", int(pid)]:
            return pid
        case ["broken", str(cause)]:
            raise SandboxError(f"a process cannot confine itself: {cause}")
    return None
