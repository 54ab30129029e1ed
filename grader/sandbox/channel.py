"""Talks to one child without ever blocking on it, and watches what it uses meanwhile."""

import contextlib
import os
import re
import selectors
import signal
import socket
import sys
import time
from collections.abc import Iterable

from grader.model.observation import Ending
from grader.sandbox.budget import QuickTry
from grader.sandbox.process import Child, Interrupted

_TICK = 0.02
_LEAST_WAIT = 0.002
_NAP = 0.0004  # waking for each of many quick replies costs the child more than its calls do
_LONGEST_GAP = 0.2  # more CPU time than this between two looks means that the grader was held up
_BLOCK_DIGITS = 20
_LOW_PRIORITY = 10  # about a tenth of a core that others want
_OUTSIDE_SIGNALS = (1, 9, 15)  # SIGHUP, SIGKILL, SIGTERM
_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)


class Stopped(Exception):
    """No reply will come, because the child has reached a limit or crashed."""

    def __init__(self, ending: Ending) -> None:
        self.ending = ending


class Channel:
    """The grader's end of a child. Waiting for it spends the quick try, if there is one."""

    def __init__(self, child: Child, quick_try: QuickTry | None) -> None:
        self._child: Child | None = child
        self._pid, self._status, self._gauge = child.pid, child.status, child.gauge
        self._quick_try = quick_try
        self._spent: float | None = None
        self._socket = child.channel
        self._socket.setblocking(False)
        self._selector = _Selector()
        self._selector.register(self._socket, selectors.EVENT_READ)
        self._unsent = memoryview(b"")
        self._received = bytearray()
        self._cpu_deadline: float | None = None
        self._cpu_allowed = self._idle_deadline = 0.0
        self._next_look = time.monotonic() + _TICK
        self._clock = self.cpu_seen = self.idle_seconds = 0.0
        self._resident = 0

    def send(self, data: bytes) -> None:
        """Sends what fits now, and the rest while replies are awaited."""
        self._unsent = memoryview(data)
        self._send_more()

    def _send_more(self) -> None:
        try:
            sent = self._socket.send(self._unsent, getattr(socket, "MSG_NOSIGNAL", 0))
        except BlockingIOError:
            sent = 0
        except OSError:  # it has died, as the next read will show
            sent = len(self._unsent)
        self._unsent = self._unsent[sent:]
        writing = selectors.EVENT_WRITE if self._unsent else 0
        self._selector.modify(self._socket, selectors.EVENT_READ | writing)

    def allow(self, cpu_seconds: float, idle_seconds: float) -> None:
        """Sets how long the child may compute and sleep from now on."""
        self._cpu_allowed = cpu_seconds + self._gauge.clock_step
        self._cpu_deadline = None  # the clock is read only to wait
        self._idle_deadline = self.idle_seconds + idle_seconds

    def take_matching(
        self, pattern: re.Pattern[bytes], wanted: Iterable[bytes | None], most: float, total: float
    ) -> tuple[int, float]:
        """Takes the replies that have arrived with the wanted values. It never waits.

        The pattern's groups are seconds and a value. A reply must be quicker than `most`, and all
        of them than `total`. Gives their count and their seconds.
        """
        received, end, count, spent = self._received, 0, 0, 0.0
        for value in wanted:
            found = pattern.match(received, end)
            if not found or found[2] != value:
                break
            if (seconds := float(found[1])) >= most or spent + seconds >= total:
                break
            end, count, spent = found.end(), count + 1, spent + seconds
        del received[:end]
        return count, spent

    def gather(self) -> None:
        """Lets quick replies pile up for a moment, unless some are unread."""
        if not self._received and not self._unsent:
            time.sleep(_NAP)
            with contextlib.suppress(BlockingIOError):
                self._receive()  # the end of the channel shows again at the next read

    def give_way(self) -> None:
        """Lowers the child's priority, which changes no limit: those count only its own time."""
        if self._status is not None:  # without it, a child that others starve would seem asleep
            with contextlib.suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, self._pid, _LOW_PRIORITY)

    def read_line(self, size_limit: int) -> bytearray:
        """The next line or block, unless the child first computes, waits or writes too much."""
        received = self._received
        end = received.find(b"\n")
        while end < 0:
            searched = len(received)
            self._exchange()
            if (end := received.find(b"\n", searched)) < 0:
                self._enforce_limits(size_limit)
        line = received[:end]
        del received[: end + 1]
        if line[:1] != b"#" or not (line[1:].isdigit() and end < _BLOCK_DIGITS):
            return line
        if (size := int(line[1:])) > size_limit:
            raise Stopped(Ending.CRASHED)
        while len(received) < size:
            self._enforce_limits(size_limit)
            self._exchange()
        self._received = received[size:]
        del received[size:]
        return received

    def _enforce_limits(self, size_limit: int) -> None:
        if len(self._received) > size_limit:
            raise Stopped(Ending.CRASHED)
        if self._cpu_deadline is not None and self.cpu_seconds() > self._cpu_deadline:
            raise Stopped(Ending.CPU)
        if self.idle_seconds > self._idle_deadline:
            raise Stopped(Ending.IDLE)

    def _exchange(self) -> None:
        if self._cpu_deadline is None:
            self._cpu_deadline = self.cpu_seconds() + self._cpu_allowed
        if self._quick_try:  # counted from the first wait, which leaves out an interpreter's start
            before, self._spent = self._spent, self.cpu_seen + self.idle_seconds
            self._quick_try.spend(0 if before is None else self._spent - before)
        # The looks keep their pace while lines arrive, or a print could hide each short sleep.
        until_look = self._next_look - time.monotonic()
        until_limit = max(self._cpu_deadline - self.cpu_seen, _LEAST_WAIT)
        ready = self._selector.select(min(until_look, until_limit))
        if not ready and until_limit < until_look:
            return
        if not ready:
            self._next_look = time.monotonic() + _TICK
            # Waiting for a busy machine is not sleeping, so load cannot cause a timeout.
            self.idle_seconds += 0 if self._gauge.is_runnable() else _TICK
            self._have_growth_placed()
            return
        if ready[0][1] & selectors.EVENT_WRITE:
            self._send_more()
        if ready[0][1] & selectors.EVENT_READ and not self._receive():
            self._raise_death()
        self.cpu_seconds()

    def _have_growth_placed(self) -> None:
        """A growing child notes its line, since full memory may leave no room for a traceback."""
        if sys.platform == "linux":
            before, self._resident = self._resident, self.resident_bytes()
            if self._resident > before:
                with contextlib.suppress(OSError):
                    os.kill(self._pid, signal.SIGURG)

    def _receive(self) -> bool:
        try:
            data = self._socket.recv(65536)
        except ConnectionError:
            return False
        self._received += data
        return bool(data)

    def _raise_death(self) -> None:
        child, self._child = self._child, None
        # A confined process cannot send signals, so this one came from the host.
        if child and (status := child.exit_status()) < 0 and -status in _OUTSIDE_SIGNALS:
            raise Interrupted(f"the submission's process was ended by signal {-status}")
        raise Stopped(Ending.CRASHED)

    def cpu_seconds(self) -> float:
        """The child's CPU time by the kernel's count, less what it used while nobody watched.

        A child runs on while the grader is suspended. It would have been stopped at its limit, so
        that time is not held against it.
        """
        if (clock := self._gauge.cpu_clock()) is not None:
            gap, self._clock = clock - self._clock, clock
            self.cpu_seen += gap if gap <= _LONGEST_GAP else _TICK
        return self.cpu_seen

    def resident_bytes(self) -> int:
        """The memory that the child has really touched."""
        return self._gauge.resident_bytes()

    def ask_for_stack(self) -> None:
        """Has the child write its stack, and then look for the loop that it is in."""
        if self._child:
            self._gauge.ask_for_stack()

    def close(self) -> None:
        """Ends the child."""
        child, self._child = self._child, None
        if child:
            child.end()
        self._selector.close()
        self._socket.close()
        if self._status is not None:
            os.close(self._status)
