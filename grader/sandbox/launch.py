"""Gets children to talk to: forked from a warm server, or spawned at the `process` level."""

import contextlib
import json
import math
import os
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from typing import IO, NamedTuple, Protocol

from grader.errors import SandboxError
from grader.limits import MAX_STRETCH, MIB, OVERHEAD_SECONDS, Limits

_START_SECONDS = 60
_ENVIRONMENT = {
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "LC_ALL": "C",
    "TZ": "UTC0",
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
}
# Without these, some builds of Python or NumPy do not start.
_INHERITED = ("LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "SYSTEMROOT")


class Interrupted(SandboxError):
    """Something outside the submission ended its process. Grading again may succeed."""


class Overdue(Exception):
    """Grading outlasted the time that its caller had for it. This says nothing of the verdicts."""


class Profile(NamedTuple):
    """Exercises with the same profile share a fork server."""

    modules: tuple[str, ...] = ()
    limits: Limits = Limits()


class Child(NamedTuple):
    """A process that is confined and waits for a submission."""

    channel: socket.socket
    pid: int
    end: Callable[[], None]
    exit_status: Callable[[], int]  # ends it too; call one of the two, once
    overdue_at: float = math.inf  # on the monotonic clock


class Launcher(Protocol):
    def launch(self) -> Child: ...
    def close(self) -> None: ...


class Hurried:
    """Launches children that are given up, with `Overdue`, a set time from now."""

    def __init__(self, launcher: Launcher, seconds: float) -> None:
        self._launcher = launcher
        self._overdue_at = time.monotonic() + seconds

    def launch(self) -> Child:
        return self._launcher.launch()._replace(overdue_at=self._overdue_at)

    def close(self) -> None:
        """The launcher is only borrowed."""


def _start(isolation: str, profile: Profile, stdin: int, stdout: int) -> subprocess.Popen[bytes]:
    limits = profile.limits
    here = os.path.dirname(os.path.abspath(__file__))  # noqa: PTH100, PTH120
    package_home = os.path.dirname(os.path.dirname(here))  # noqa: PTH120
    cpu_seconds = MAX_STRETCH * limits.total_seconds + OVERHEAD_SECONDS + _START_SECONDS
    config = {
        "isolation": isolation,
        "parent": os.getpid(),
        "path": [package_home, *(p for p in sys.path if os.path.isabs(p))],  # noqa: PTH117
        "settings": {
            "modules": profile.modules,
            "memory_bytes": limits.memory_mib * MIB,
            "answer_bytes": limits.answer_mib * MIB,
            "answer_depth": limits.answer_depth,
            "cpu_seconds": int(cpu_seconds),  # a backstop: the session keeps the real limits
        },
    }
    try:
        return subprocess.Popen(
            [sys.executable, "-S", "-P", f"{here}/child/__main__.py", json.dumps(config)],
            stdin=stdin,
            stdout=stdout,
            stderr=subprocess.PIPE,
            env=_ENVIRONMENT | {k: os.environ[k] for k in _INHERITED if k in os.environ},
            cwd=os.sep,
            start_new_session=True,  # Ctrl-C is for the grader, which then ends its children
        )
    except OSError as error:
        raise SandboxError(f"cannot start {sys.executable}: {error}") from error


def _stop(process: subprocess.Popen[bytes]) -> str:
    """Ends a process, and returns the last line of its complaints."""
    process.kill()
    process.wait()
    assert process.stderr
    with process.stderr:
        lines = process.stderr.read().decode(errors="replace").strip().splitlines()
    return lines[-1] if lines else f"exit status {process.returncode}"


def _await_ready(channel: socket.socket) -> int | None:
    """The child's id, or None if it died first. It has run no student's code, and is believed."""
    channel.settimeout(_START_SECONDS)
    line = b""
    with contextlib.suppress(OSError):
        while not line.endswith(b"\n") and (part := channel.recv(4096)):
            line += part
    match json.loads(line) if line.endswith(b"\n") else None:
        case ["ready", int(pid)]:
            return pid
        case ["broken", str(cause)]:
            raise SandboxError(f"a process cannot confine itself: {cause}")
    return None


class ForkServer:
    """One server process, with a child always forked in advance. Safe across threads."""

    def __init__(self, profile: Profile) -> None:
        if sys.platform != "linux":
            raise SandboxError("kernel isolation needs Linux")
        self._control, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._control.settimeout(_START_SECONDS)
        with theirs:
            try:
                self._process = _start("kernel", profile, theirs.fileno(), subprocess.DEVNULL)
            except BaseException:
                self._control.close()
                raise
        self._lock = threading.RLock()
        self.last_words: str | None = None
        self._spare = self._order_child()

    def _order_child(self) -> socket.socket:
        ours, theirs = socket.socketpair()
        with theirs, contextlib.suppress(OSError):  # a dead server shows when we wait for the child
            socket.send_fds(self._control, [b"+"], [theirs.fileno()], socket.MSG_NOSIGNAL)
        return ours

    def launch(self) -> Child:
        with self._lock:
            channel, self._spare = self._spare, self._order_child()
        try:
            pid = _await_ready(channel)
            if pid is None:
                raise self._died()
        except BaseException:
            channel.close()
            raise
        return Child(channel, pid, lambda: self._end(pid), lambda: self._exit_status(pid))

    def _end(self, pid: int) -> None:
        with self._lock, contextlib.suppress(OSError):  # its children died with it
            self._control.send(b"%d" % pid, socket.MSG_NOSIGNAL)

    def _exit_status(self, pid: int) -> int:
        with self._lock:
            try:
                self._control.send(b"%d" % -pid, socket.MSG_NOSIGNAL)
                return int(self._control.recv(32))
            except (OSError, ValueError):
                raise self._died() from None

    def _died(self) -> Interrupted:
        self.close()
        return Interrupted(f"the fork server stopped: {self.last_words}")

    def close(self) -> None:
        with self._lock:
            self._spare.close()
            if self.last_words is not None:
                return
            with contextlib.suppress(OSError):
                # The server reaps its children and exits, which closes its end.
                self._control.shutdown(socket.SHUT_WR)
                self._control.settimeout(5)
                while self._control.recv(32):
                    pass
            self._control.close()
            self.last_words = _stop(self._process)


class Forker:
    """Launches from a fork server, and replaces one that has died."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._lock = threading.Lock()
        self._server = ForkServer(profile)
        self._closed = False

    def launch(self) -> Child:
        with self._lock:
            if self._closed:
                raise SandboxError("the grader was closed")
            if self._server.last_words is not None:
                self._server = ForkServer(self._profile)
            server = self._server
        return server.launch()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._server.close()


class Spawner:
    """The portable level: a new interpreter for each child, limited but not confined."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile

    def launch(self) -> Child:
        process = _start("process", self._profile, subprocess.PIPE, subprocess.PIPE)
        assert process.stdin and process.stdout
        # Windows can wait on sockets only, so two threads join the pipes to one.
        ours, theirs = socket.socketpair()
        pumps = [
            threading.Thread(target=_pump_requests, args=(theirs, process.stdin), daemon=True),
            threading.Thread(target=_pump_replies, args=(process.stdout, theirs), daemon=True),
        ]
        for pump in pumps:
            pump.start()

        def stop() -> str:
            last_words = _stop(process)
            with contextlib.suppress(OSError):
                theirs.shutdown(socket.SHUT_RDWR)
            for pump in pumps:
                pump.join()
            theirs.close()
            return last_words

        def end() -> None:
            stop()

        def exit_status() -> int:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(1)
            stop()
            return process.returncode

        pid = None
        try:
            pid = _await_ready(ours)
        finally:
            if pid is None:
                ours.close()
                last_words = stop()
        if pid is None:
            raise SandboxError(f"the process did not start: {last_words}")
        return Child(ours, pid, end, exit_status)

    def close(self) -> None:
        """Nothing outlives a child at this level."""


def _pump_requests(source: socket.socket, pipe: IO[bytes]) -> None:
    with contextlib.suppress(OSError), pipe:
        while data := source.recv(65536):
            pipe.write(data)
            pipe.flush()


def _pump_replies(pipe: IO[bytes], target: socket.socket) -> None:
    with contextlib.suppress(OSError), pipe:
        while data := os.read(pipe.fileno(), 65536):
            target.sendall(data)
        target.shutdown(socket.SHUT_WR)
