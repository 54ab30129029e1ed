"""The `process` level: each child is a new interpreter, which no kernel filter confines."""

import contextlib
import json
import os
import subprocess
import sys
import threading

from grader.errors import SandboxError
from grader.sandbox.gauges import Gauge, LinuxGauge
from grader.sandbox.process import (
    Ceilings,
    Child,
    Interrupted,
    Profile,
    await_line,
    await_ready,
    start_interpreter,
    stop_interpreter,
)

_MOST_SPARES = min(os.cpu_count() or 1, 4)


class SpawnLauncher:
    """The portable level: a new interpreter for each child, limited but not confined.

    Explaining a wrong answer takes several children, and their starts are most of its time. So the
    more children have been asked for, the more are started in advance, side by side.
    """

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._lock = threading.Lock()
        self._spares: list[subprocess.Popen[bytes]] = []  # the oldest first
        self._launches = 0

    def _start(self) -> subprocess.Popen[bytes]:
        return start_interpreter("child", self._profile, subprocess.PIPE, subprocess.PIPE)

    def prepare(self, ceilings: Ceilings) -> None:
        """From now on, interpreters are started in advance. They can take any limits."""
        with self._lock:
            self._spares = self._spares or [self._start()]

    def launch(self, ceilings: Ceilings, trusted: bool) -> Child:
        """A child with the memory limit. A trusted one has it only on Linux, after loading."""
        from grader.sandbox.relay import Relay

        with self._lock:
            self._launches += 1
            while 0 < len(self._spares) <= min(self._launches, _MOST_SPARES):
                self._spares.append(self._start())
            spare = self._spares.pop(0) if self._spares else None
        process = spare or self._start()
        kernel_memory = ceilings.memory_bytes if sys.platform == "linux" else None
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(_end, process)
            relay = Relay(process)
            channel = on_failure.enter_context(relay.channel)
            if loaded := await_line(channel):
                order = [trusted, ceilings.cpu_seconds, kernel_memory]
                channel.sendall(json.dumps(order).encode() + b"\n")
            if not loaded or (pid := await_ready(channel)) is None:
                fault = Interrupted if spare else SandboxError  # a spare may have been killed
                raise fault(f"the process did not start: {stop_interpreter(process)}")
            status = os.open(f"/proc/{pid}/stat", os.O_RDONLY) if sys.platform == "linux" else None
            gauge = _portable_gauge(pid, loaded[1]) if status is None else LinuxGauge(pid, status)
            if not kernel_memory and not trusted:
                relay.limit_memory(gauge, ceilings.memory_bytes)
            on_failure.pop_all()

        def exit_status() -> int:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(1)
            _end(process)
            return process.returncode

        return Child(channel, pid, status, gauge, lambda: _end(process), exit_status)

    def close(self) -> None:
        """Ends the spare interpreters."""
        with self._lock:
            while self._spares:
                with self._spares.pop() as spare:
                    spare.kill()

    def disown(self) -> None:
        """For a forked copy of the grader: lets go of the spares, which stay their owner's."""
        for spare in self._spares:
            spare.poll()  # it is not this process's child, so that marks it as ended
            for pipe in filter(None, (spare.stdin, spare.stdout, spare.stderr)):
                pipe.close()


def _end(process: subprocess.Popen[bytes]) -> None:
    assert process.stderr
    with process.stderr:
        process.kill()
        process.wait()


def _portable_gauge(pid: int, threads: list[int]) -> Gauge:
    if sys.platform == "win32":
        from grader.sandbox.windows_gauge import WindowsGauge

        return WindowsGauge(pid, threads)
    from grader.sandbox.portable_gauge import PortableGauge

    return PortableGauge(pid)
