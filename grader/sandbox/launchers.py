"""Where children come from: a `Sandbox` keeps a launcher for each set of modules in recent use."""

import contextlib
import json
import os
import pickle
import socket
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

from grader.errors import SandboxError, UsageError
from grader.model.environment import MIB, WITH_FILES, Environment, Limits, Workspace
from grader.sandbox.interpreters import (
    disown_interpreter,
    last_words,
    start_interpreter,
    start_server,
    stop_interpreter,
)
from grader.sandbox.process import (
    START_SECONDS,
    Ceilings,
    Child,
    Gauge,
    InterpreterSettings,
    Interrupted,
    LinuxGauge,
    PortableGauge,
    await_ready,
    disowned_after_fork,
)

if TYPE_CHECKING:
    from grader.sandbox.folders import Scratch
    from grader.sandbox.messages import FolderOrder


MOST_LAUNCHERS = 6  # there are more only while children of more are running
_Launcher: TypeAlias = "ForkLauncher | SpawnLauncher"


def _ceilings(environment: Environment, originals: Collection[str] = ()) -> Ceilings:
    limits, workspace = environment.limits, environment.workspace
    folder = workspace and _folder_order(workspace, limits, frozenset(originals))
    return Ceilings(limits.memory_mib * MIB, limits.backstop_seconds, folder)


@lru_cache(maxsize=16)
def _folder_order(workspace: Workspace, limits: Limits, originals: frozenset[str]) -> "FolderOrder":
    from grader.sandbox.messages import FolderOrder, sent

    files, secrets = sent(workspace.files), tuple(map(str, workspace.secrets))
    originals |= {original for _name, _content, original in files if original}
    most = limits.disk_mib * MIB
    is_copied = workspace.is_compared and sum(map(os.path.getsize, originals)) <= most
    return FolderOrder(files, originals, secrets, most, limits.file_count, is_copied)


class Sandbox:
    """Where children come from. It is safe across threads, and starts afresh after a fork."""

    def __init__(
        self,
        isolation: Literal["kernel", "process"],
        hash_seed: str = "0",
        works_ahead: bool = True,
    ) -> None:
        """One that nobody will close must not work ahead, or its spare processes would stay."""
        self._isolation, self._hash_seed, self._works_ahead = isolation, hash_seed, works_ahead
        self._lock = threading.Lock()
        self._launchers: dict[InterpreterSettings, _Launcher] = {}  # the most recently used last
        self._loans: Counter[InterpreterSettings] = Counter()
        self._scratch: Scratch | None = None
        self._closed = self._is_prepared = False
        disowned_after_fork.add(self)

    def prepare(self, environment: Environment) -> None:
        """Starts what a child for this environment needs, and does not wait for it."""
        if self._works_ahead:
            self._is_prepared = True
            with self._borrowed(environment) as launcher:
                launcher.prepare(_ceilings(environment))

    def launch(
        self, environment: Environment, trusted: bool = False, originals: Collection[str] = ()
    ) -> Child:
        """A new child. A trusted one runs a course's own code, and is not confined.

        `originals` are the large files of cases that it may read, beside those of the exercise.
        """
        with ExitStack() as loan:
            launcher = loan.enter_context(self._borrowed(environment))
            if self._is_prepared and self._isolation == "process":  # whatever the modules are
                launcher.prepare(_ceilings(environment))
            child = launcher.launch(_ceilings(environment, originals), trusted)
            child.cleanup.push(loan.pop_all())
        return child

    @contextmanager
    def _borrowed(self, environment: Environment) -> Iterator[_Launcher]:
        """Ending a launcher would end its children, so only one that nobody has borrowed can go."""
        settings = InterpreterSettings(environment.preloaded, self._hash_seed)
        with self._lock:
            if self._closed:
                raise UsageError("the grader is closed")
            launcher = self._launchers.pop(settings, None)
            if launcher is None or launcher.has_stopped:
                launcher = self._new_launcher(settings)
            self._launchers[settings] = launcher
            self._loans[settings] += 1
            excess = max(0, len(self._launchers) - MOST_LAUNCHERS)
            idle = [each for each in self._launchers if self._loans[each] <= 0]
            leaving = [self._launchers.pop(each) for each in idle[:excess]]
        try:
            for each in leaving:
                each.close()
            yield launcher
        finally:
            with self._lock:
                self._loans[settings] -= 1

    def _new_launcher(self, settings: InterpreterSettings) -> _Launcher:
        if WITH_FILES in settings.modules and not self._scratch:
            from grader.sandbox.folders import Scratch

            self._scratch = Scratch()
        if self._isolation == "process":
            return SpawnLauncher(settings, self._scratch)
        return ForkLauncher(settings, self._scratch)

    def close(self) -> None:
        """Ends every process."""
        with self._lock:
            self._closed = True
            while self._launchers:
                self._launchers.popitem()[1].close()
            if self._scratch:
                self._scratch.close()

    def disown(self) -> None:
        """A forked copy of the grader must not talk to its parent's fork servers."""
        self._lock, self._loans = threading.Lock(), Counter()
        while self._launchers:
            self._launchers.popitem()[1].disown()


# The `kernel` level: children are forked from `child/server.py`, and confine themselves

_MOST_SPARE_CHILDREN = 4


class _Ordered(NamedTuple):
    """A child that has been asked for."""

    channel: socket.socket
    folder: "FolderOrder | None"
    cleanup: contextlib.ExitStack


class ForkLauncher:
    """One fork server, with a child forked in advance for each recent pair of limits."""

    def __init__(self, settings: InterpreterSettings, scratch: "Scratch | None" = None) -> None:
        self._control, self._process = start_server(settings.hash_seed, *settings.modules)
        self._control.settimeout(START_SECONDS)
        self._lock = threading.RLock()
        self._spares: dict[Ceilings, _Ordered] = {}  # the most recently ordered last
        self._scratch = scratch
        self._last_words = ""
        self.has_stopped = False

    def prepare(self, ceilings: Ceilings) -> None:
        """Has a confined child made in advance."""
        with self._lock:
            if ceilings in self._spares or self.has_stopped:
                return
            self._spares[ceilings] = self._order(ceilings)
            if len(self._spares) > _MOST_SPARE_CHILDREN:
                oldest = self._spares.pop(next(iter(self._spares)))
                with contextlib.suppress(SandboxError):
                    self._adopt(oldest).cleanup.close()

    def launch(self, ceilings: Ceilings, trusted: bool) -> Child:
        """A child that is confined, unless it is for a course's own code."""
        with self._lock:
            if trusted:
                ordered = self._order(ceilings, trusted=True)
            else:
                spare = self._spares.pop(ceilings, None)
                ordered = spare or self._order(ceilings)
                self.prepare(ceilings)
        return self._adopt(ordered)

    def _order(self, ceilings: Ceilings, trusted: bool = False) -> _Ordered:
        """Asks for a child without waiting for it."""
        memory_bytes, cpu_seconds, folder = ceilings
        cleanup = contextlib.ExitStack()
        if folder and self._scratch:
            links = not (trusted and folder.is_copied_for_course)
            folder = self._scratch.furnish(folder, cleanup, links)
        ours, theirs = socket.socketpair()
        order = b"fork %d %d %d" % (trusted, memory_bytes, cpu_seconds)
        with contextlib.suppress(OSError):  # a dead server shows when we wait for the child
            with theirs:
                socket.send_fds(self._control, [order], [theirs.fileno()], socket.MSG_NOSIGNAL)
            if folder:
                ours.settimeout(START_SECONDS)
                ours.sendall(pickle.dumps(folder, pickle.HIGHEST_PROTOCOL), socket.MSG_NOSIGNAL)
        return _Ordered(cleanup.enter_context(ours), folder, cleanup)

    def _adopt(self, ordered: _Ordered) -> Child:
        """Waits until the child is ready."""
        channel, folder, cleanup = ordered
        with cleanup:
            start, descriptors, is_whole = _first_bytes(channel)
            for each in descriptors:
                cleanup.callback(os.close, each)
            if not (ids := await_ready(channel, start)):
                raise self._died()
            pid, *call_numbers = ids
            cleanup.callback(self._end, pid)
            if not is_whole:
                raise SandboxError("this process has too many open files")
            gauge, meter, gate = LinuxGauge(pid, descriptors[0]), None, None
            if folder:
                from grader.sandbox.folders import Gate, Meter

                meter = Meter(folder)
                gate = Gate(descriptors[1:], call_numbers, gauge.threads) if call_numbers else None
            fatal_signal = partial(self._fatal_signal, pid)
            return Child(channel, gauge, fatal_signal, cleanup.pop_all(), meter, gate)

    def _end(self, pid: int) -> None:
        with self._lock, contextlib.suppress(OSError):  # a dead server's children died with it
            self._control.send(b"end %d" % pid, socket.MSG_NOSIGNAL)

    def _fatal_signal(self, pid: int) -> int:
        with self._lock:
            try:
                self._control.send(b"signal %d" % pid, socket.MSG_NOSIGNAL)
                return int(self._control.recv(32))
            except (OSError, ValueError):
                raise self._died() from None

    def _died(self) -> Interrupted:
        self.close()
        return Interrupted(f"the fork server stopped: {self._last_words}")

    def close(self) -> None:
        """Ends the server and its children."""
        with self._lock:
            if self.has_stopped:
                return
            spares, self._spares = self._spares, {}
            with contextlib.suppress(OSError):
                # The server reaps its children and exits, which closes its end.
                self._control.shutdown(socket.SHUT_WR)
                self._control.settimeout(5)
                while self._control.recv(32):
                    pass
            self._control.close()
            self._last_words, self.has_stopped = last_words(self._process), True
            for spare in spares.values():
                spare.cleanup.close()

    def disown(self) -> None:
        """For a forked copy of the grader: lets go of the server, which goes on for its owner."""
        for spare in self._spares.values():
            spare.channel.close()
        self._control.close()
        disown_interpreter(self._process)


def _first_bytes(channel: socket.socket) -> tuple[bytes, list[int], bool]:
    """Of a starting child, with the descriptors that it hands over, and whether all have come."""
    channel.settimeout(START_SECONDS)
    with contextlib.suppress(OSError):
        data, descriptors, flags, _ = socket.recv_fds(channel, 1, 3)
        return data, descriptors, not flags & socket.MSG_CTRUNC
    return b"", [], False


# The `process` level: each child is a new interpreter, which no kernel filter confines

_MOST_SPARE_INTERPRETERS = min(os.cpu_count() or 1, 4)
_LOOK_SECONDS = 0.01  # between two looks at a child's memory
_STACK_SECONDS = 0.05  # for a child to write its stack, before it is ended


class SpawnLauncher:
    """Starts a new interpreter for each child.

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
            while 0 < len(self._spares) <= min(self._launches, _MOST_SPARE_INTERPRETERS):
                self._spares.append(self._start())
            spare = self._spares.pop(0) if self._spares else None
        process = spare or self._start()
        kernel_memory = ceilings.memory_bytes if sys.platform == "linux" else None
        order = json.dumps([trusted, ceilings.cpu_seconds, kernel_memory]).encode() + b"\n"
        with contextlib.ExitStack() as cleanup:
            folder_cleanup, meter = cleanup.enter_context(contextlib.ExitStack()), None
            cleanup.callback(stop_interpreter, process)
            if ceilings.folder and self._scratch:
                from grader.sandbox.folders import Meter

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
    if sys.platform == "win32":
        from grader.sandbox.process import WindowsGauge

        return WindowsGauge(pid, threads)
    return PortableGauge(pid)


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
