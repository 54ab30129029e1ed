"""Talks to one child without ever blocking on it, and watches what it uses meanwhile."""

import contextlib
import selectors
import socket
import time
from collections.abc import Iterable

from grader.model.observation import Ending
from grader.sandbox.budget import QuickTry, Usage
from grader.sandbox.messages import PLAIN_RETURN
from grader.sandbox.process import Child, Interrupted

_TICK = 0.02  # between two looks at whether a child sleeps
_LEAST_WAIT = 0.002
_NAP = 0.0004  # waking for each of many quick replies costs the child more than its calls do
_LONGEST_GAP = 0.2  # more CPU time than this between two looks means that the grader was held up
_BLOCK_DIGITS = 20
_OUTSIDE_SIGNALS = (1, 9, 15)  # SIGHUP, SIGKILL, SIGTERM
_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)


class Stopped(Exception):
    """No reply will come, because the child has reached a limit or crashed."""

    def __init__(self, ending: Ending) -> None:
        self.ending = ending


class Channel:
    """The grader's end of a child. It adds what it sees to `usage`, and spends any quick try."""

    def __init__(self, child: Child, usage: Usage, quick_try: QuickTry | None) -> None:
        self._child, self._socket, self.gauge = child, child.socket, child.gauge
        self.usage, self._quick_try = usage, quick_try
        self._socket.setblocking(False)
        self._selector = _Selector()
        self.meter = child.meter
        # The gate comes first, so that a call is never seen without the replies before it.
        if child.gate:
            self._selector.register(child.gate, selectors.EVENT_READ)
        self._selector.register(self._socket, selectors.EVENT_READ)
        self._unsent = memoryview(b"")
        self._received = bytearray()
        self.has_hung_up = False
        self._cpu_deadline: float | None = None
        self._cpu_allowed = self._idle_deadline = self._last_clock = 0.0
        self._usage_at_last_wait: float | None = None
        self._next_look = time.monotonic() + _TICK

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
        self._cpu_allowed = cpu_seconds + self.gauge.clock_step
        self._cpu_deadline = None  # the clock is read only to wait
        self._idle_deadline = self.usage.idle + idle_seconds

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
        if self._cpu_deadline is not None and self.read_clock() > self._cpu_deadline:
            raise Stopped(Ending.CPU)
        if self.usage.idle > self._idle_deadline:
            raise Stopped(Ending.IDLE)

    def _exchange(self) -> None:
        """Waits until bytes can move, the CPU time may be over, or the next look is due."""
        usage = self.usage
        if self._cpu_deadline is None:
            self._cpu_deadline = self.read_clock() + self._cpu_allowed
        if self._quick_try:  # counted from the first wait, which leaves out an interpreter's start
            before, self._usage_at_last_wait = self._usage_at_last_wait, usage.total
            self._quick_try.spend(0 if before is None else usage.total - before)
        # The looks keep their pace while lines arrive, or a print could hide each short sleep.
        until_look = self._next_look - time.monotonic()
        until_limit = max(self._cpu_deadline - usage.cpu, _LEAST_WAIT)
        if ready := self._selector.select(min(until_look, until_limit)):
            source, events = ready[-1]
            if source.fileobj is not self._socket:
                self._serve_gate()
            else:
                if events & selectors.EVENT_WRITE:
                    self._send_more()
                if events & selectors.EVENT_READ and not self._receive():
                    self._raise_death()
                self.read_clock()
        elif until_look <= until_limit:
            self._look()

    def _serve_gate(self) -> None:
        assert self._child.gate and self.meter
        if not self._child.gate.serve(self.meter):
            raise Stopped(Ending.DISK)

    def _look(self) -> None:
        self._next_look = time.monotonic() + _TICK
        # Waiting for a busy machine or at the gate is no sleep, so load cannot cause a timeout.
        if not (self.gauge.is_runnable() or (self._child.gate and self._selector.select(0))):
            self.usage.idle += _TICK
        self.gauge.ask_for_line_if_growing()
        if self.meter and not self._child.gate and not self.meter.looks_within_limits():
            raise Stopped(Ending.DISK)

    def _receive(self) -> bool:
        try:
            data = self._socket.recv(65536)
        except ConnectionError:
            return False
        self._received += data
        return bool(data)

    def _raise_death(self) -> None:
        if not self.has_hung_up:
            self.has_hung_up = True
            # A confined process cannot send signals, so this one came from the host.
            if (number := self._child.fatal_signal()) in _OUTSIDE_SIGNALS:
                raise Interrupted(f"the submission's process was ended by signal {number}")
        raise Stopped(Ending.CRASHED)

    def read_clock(self) -> float:
        """Brings the CPU time in `usage` up to date by the kernel's count, and returns it.

        A child runs on while the grader is suspended. It would have been stopped at its limit, so
        that time is not held against it.
        """
        if (clock := self.gauge.cpu_clock()) is not None:
            gap, self._last_clock = clock - self._last_clock, clock
            self.usage.cpu += gap if gap <= _LONGEST_GAP else _TICK
        return self.usage.cpu

    def take_returns(
        self, wanted: Iterable[bytes | None], most: float, total: float
    ) -> tuple[int, float]:
        """Takes the replies that have arrived and only return the wanted values. It never waits.

        Each must be quicker than `most`, and all than `total`. Gives their count and their seconds.
        """
        received, end, count, spent = self._received, 0, 0, 0.0
        for value in wanted:
            found = PLAIN_RETURN.match(received, end)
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

    def close(self) -> None:
        """Ends the child."""
        self.read_clock()
        self._selector.close()
        self._child.cleanup.close()
