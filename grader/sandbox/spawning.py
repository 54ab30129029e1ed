"""The `process` level: each child is a new interpreter, which no kernel filter confines."""

import contextlib
import json
import os
import pickle
import socket
import subprocess
import sys
import threading
import time
from functools import partial
from typing import TYPE_CHECKING

from grader.errors import SandboxError
from grader.sandbox.interpreters import (
    disown_interpreter,
    last_words,
    start_interpreter,
    stop_interpreter,
)
from grader.sandbox.process import (
    Ceilings,
    Child,
    Gauge,
    InterpreterSettings,
    Interrupted,
    LinuxGauge,
    await_ready,
)

if TYPE_CHECKING:
    from grader.sandbox.scratch import Scratch

_MOST_SPARES = min(os.cpu_count() or 1, 4)
_LOOK_SECONDS = 0.01  # between two looks at a child's memory
_STACK_SECONDS = 0.05  # for a child to write its stack, before it is ended


class SpawnLauncher:
    """The portable level: a new interpreter for each child, limited but not confined.

    Explaining a wrong answer takes several children, and their starts are most of its time. So the
    more children have been asked for, the more are started in advance, side by side.
    """

    has_stopped = False  # it has no server that could die

    def __init__(self, settings: InterpreterSettings, scratch: "Scratch | None" = None) -> None:
        pipes = subprocess.PIPE, subprocess.PIPE
        self._start = partial(
            start_interpreter, "child", *pipes, settings.hash_seed, *settings.modules
        )
        self._scratch = scratch
        self._lock = threading.Lock()
        self._spares: list[subprocess.Popen[bytes]] = []  # the oldest first
        self._launches = 0

    def prepare(self, ceilings: Ceilings) -> None:
        """From now on, interpreters are started in advance. They can take any limits."""
        with self._lock:
            self._spares = self._spares or [self._start()]

    def launch(self, ceilings: Ceilings, trusted: bool) -> Child:
        """A child with the memory limit. A trusted one has it only on Linux, after loading."""
        with self._lock:
            self._launches += 1
            while 0 < len(self._spares) <= min(self._launches, _MOST_SPARES):
                self._spares.append(self._start())
            spare = self._spares.pop(0) if self._spares else None
        process = spare or self._start()
        kernel_memory = ceilings.memory_bytes if sys.platform == "linux" else None
        order = json.dumps([trusted, ceilings.cpu_seconds, kernel_memory]).encode() + b"\n"
        with contextlib.ExitStack() as cleanup:
            folder_cleanup, meter = cleanup.enter_context(contextlib.ExitStack()), None
            cleanup.callback(stop_interpreter, process)
            if ceilings.folder and self._scratch:
                from grader.sandbox.metering import Meter

                folder = self._scratch.furnish(ceilings.folder, folder_cleanup, links=False)
                order, meter = order + pickle.dumps(folder), Meter(folder)
            relay = _Relay(process)
            cleanup.enter_context(relay.channel).sendall(order)
            if not (ids := await_ready(relay.channel)):
                fault = Interrupted if spare else SandboxError  # a spare may have been killed
                raise fault(f"the process did not start: {last_words(process)}")
            gauge = _gauge(ids[0], ids[1:], cleanup)
            if not kernel_memory and not trusted:
                relay.limit_memory(gauge, ceilings.memory_bytes)
            fatal_signal = partial(_fatal_signal, process)
            return Child(relay.channel, gauge, fatal_signal, cleanup.pop_all(), meter)

    def close(self) -> None:
        """Ends the spare interpreters."""
        with self._lock:
            while self._spares:
                with self._spares.pop() as spare:
                    spare.kill()

    def disown(self) -> None:
        """For a forked copy of the grader: lets go of the spares, which stay their owner's."""
        for spare in self._spares:
            disown_interpreter(spare)


def _fatal_signal(process: subprocess.Popen[bytes]) -> int:
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(1)
    process.kill()
    return max(0, -process.wait())


def _gauge(pid: int, threads: list[int], cleanup: contextlib.ExitStack) -> Gauge:
    if sys.platform == "linux":
        status = os.open(f"/proc/{pid}/stat", os.O_RDONLY)
        cleanup.callback(os.close, status)
        return LinuxGauge(pid, status)
    from grader.sandbox import portable_gauges  # it needs psutil, which Linux goes without

    if sys.platform == "win32":
        return portable_gauges.WindowsGauge(pid, threads)
    return portable_gauges.PortableGauge(pid)


class _Relay:
    """Joins a child's pipes to a socket, which is all that Windows can wait on.

    Its threads end by themselves, once the child has ended and `channel` is closed.
    """

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self._process = process
        self.channel, self._far_end = socket.socketpair()
        if self.channel.family != getattr(socket, "AF_UNIX", None):
            for each in (self.channel, self._far_end):  # or TCP holds a short message back
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self._last_stack: bytearray | None = None  # of a child that is ended for its memory
        self._has_ended = threading.Event()
        self._requests = threading.Thread(target=self._pass_requests, daemon=True)
        self._requests.start()
        threading.Thread(target=self._pass_replies, daemon=True).start()

    def limit_memory(self, gauge: Gauge, size: int) -> None:
        """Where the kernel cannot: ends a child that grows by more, and says so in its name."""
        most = gauge.resident_bytes() + size

        def watch() -> None:
            while not self._has_ended.wait(_LOOK_SECONDS):
                if gauge.resident_bytes() > most:
                    self._last_stack = bytearray()
                    gauge.ask_for_stack()
                    time.sleep(_STACK_SECONDS)
                    self._process.kill()
                    return

        threading.Thread(target=watch, daemon=True).start()

    def _pass_requests(self) -> None:
        pipe = self._process.stdin
        assert pipe
        with contextlib.suppress(OSError), pipe:
            # It reads on after the child's death, since closing on unread data would lose replies.
            while data := self._far_end.recv(65536):
                with contextlib.suppress(OSError):
                    pipe.write(data)
                    pipe.flush()

    def _pass_replies(self) -> None:
        pipe = self._process.stdout
        assert pipe
        with contextlib.suppress(OSError), pipe:
            while data := os.read(pipe.fileno(), 65536):
                if self._last_stack is None:
                    self._far_end.sendall(data)
                else:
                    self._last_stack += data
            if self._last_stack is not None:
                from grader.sandbox import messages  # late, so that the first child starts sooner

                self._far_end.sendall(messages.OUT_OF_MEMORY % messages.line_in(self._last_stack))
            self._far_end.shutdown(socket.SHUT_WR)
        self._has_ended.set()
        self._requests.join()
        self._far_end.close()
