"""Starts and stops the sandbox's interpreters.

A check starts its fork server before all else, so this imports as little as it can.
"""

import atexit
import contextlib
import os
import socket
import subprocess
import sys

from grader.errors import SandboxError

_ENVIRONMENT = {
    "PYTHONUTF8": "1",
    "LC_ALL": "C",
    "TZ": "UTC0",
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "JOBLIB_MULTIPROCESSING": "0",
    "MALLOC_ARENA_MAX": "1",  # a further arena would take 64 MiB of the memory limit
}
# Without these, some builds of Python or NumPy do not start.
_INHERITED = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "OPENBLAS_CORETYPE")
_INHERITED_ON_WINDOWS = ("SYSTEMROOT", "PATH", "TEMP", "USERNAME", "USERPROFILE")
_DEFAULT_SETTINGS = ("0",)

_started_ahead: list[tuple[socket.socket, subprocess.Popen[bytes]]] = []


def start_interpreter(
    role: str, stdin: int, stdout: int, hash_seed: str = "0", *arguments: str
) -> subprocess.Popen[bytes]:
    """A fork `server` or a `child`, with its modules, or a `janitor`, with its folder."""
    here = os.path.dirname(os.path.abspath(__file__))  # noqa: PTH100, PTH120
    package_home = os.path.dirname(os.path.dirname(here))  # noqa: PTH120
    path = [package_home, *filter(os.path.isabs, sys.path)]
    words = [role, str(os.getpid()), *arguments, "--", *path]
    executable, names, flags = sys.executable, [*_INHERITED], 0
    if sys.platform == "win32":
        executable = sys._base_executable  # a venv's python.exe only starts this, as its own child
        names += _INHERITED_ON_WINDOWS
        flags = subprocess.DETACHED_PROCESS  # it stands in for a new session
    inherited = {name: os.environ[name] for name in names if name in os.environ}
    try:
        return subprocess.Popen(
            [executable, "-S", "-P", f"{here}/child/__main__.py", *words],
            stdin=stdin,
            stdout=stdout,
            stderr=subprocess.PIPE,
            env=_ENVIRONMENT | inherited | {"PYTHONHASHSEED": hash_seed},
            cwd=os.sep,
            start_new_session=True,  # Ctrl-C is for the grader, which then ends its children
            creationflags=flags,
        )
    except OSError as error:
        raise SandboxError(f"cannot start {executable}: {error}") from error


def stop_interpreter(process: subprocess.Popen[bytes]) -> None:
    """Ends a process. Its complaints stay unread, since a child of its own may hold their pipe."""
    assert process.stderr
    with process.stderr:
        process.kill()
        process.wait()


def last_words(process: subprocess.Popen[bytes]) -> str:
    """Ends a process that has run no file, and returns the last line of its complaints."""
    assert process.stderr
    process.kill()
    lines = process.stderr.read().decode(errors="replace").strip().splitlines()
    stop_interpreter(process)
    return lines[-1] if lines else f"exit status {process.returncode}"


def disown_interpreter(process: subprocess.Popen[bytes]) -> None:
    """For a forked copy of the grader: lets go of a process, which goes on for its owner."""
    process.poll()  # it is not this process's child, so that marks it as ended
    for pipe in filter(None, (process.stdin, process.stdout, process.stderr)):
        pipe.close()


def start_server(*settings: str) -> tuple[socket.socket, subprocess.Popen[bytes]]:
    """A fork server, and the socket on which it takes orders."""
    if sys.platform != "linux":
        raise SandboxError("kernel isolation needs Linux")
    if settings == _DEFAULT_SETTINGS and _started_ahead:
        return _started_ahead.pop()
    control, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    with theirs, contextlib.ExitStack() as on_failure:
        on_failure.enter_context(control)
        process = start_interpreter("server", theirs.fileno(), subprocess.DEVNULL, *settings)
        on_failure.pop_all()
    return control, process


def start_ahead() -> None:
    """Starts the server of the default modules, for the first sandbox that wants it."""
    with contextlib.suppress(SandboxError, OSError):  # the sandbox will meet the fault again
        _started_ahead.append(start_server(*_DEFAULT_SETTINGS))
        atexit.register(_stop_unused)


def _stop_unused() -> None:
    for control, process in _started_ahead:
        control.close()
        stop_interpreter(process)
