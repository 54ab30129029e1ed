"""Reads what one child sends, and stops waiting for it at a limit.

A `Channel` moves the lines without ever blocking, and watches the child meanwhile. A `ReplyReader`
makes an observation of them, and finds out why when none come.
"""

import contextlib
import selectors
import socket
import time
from collections.abc import Sequence

from grader.errors import SandboxError
from grader.model.case import Case
from grader.model.environment import MIB, OVERHEAD_SECONDS, PRINTED_BYTES
from grader.model.observation import CellFault, Ending, Observation, Outcome
from grader.model.values.encoding import TOO_LARGE, Foreign, decode
from grader.sandbox import messages
from grader.sandbox.budget import SHORT_WAIT, NotebookTime, QuickTry, TimeAllowed, Usage
from grader.sandbox.process import Child, Interrupted

_TICK = 0.02  # between two looks at whether a child sleeps
_LEAST_WAIT = 0.002
_NAP = 0.0004  # waking for each of many quick replies costs the child more than its calls do
_LONGEST_GAP = 0.2  # more CPU time than this between two looks means that the grader was held up
_BLOCK_DIGITS = 20
_OUTSIDE_SIGNALS = (1, 9, 15)  # SIGHUP, SIGKILL, SIGTERM
_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)
_MOST_LINES = 8
_MOST_NOTICES = 9
_MOST_RECORDS, _RECORD_BYTES = 1000, 12_000
_LINE_BYTES = 8 * PRINTED_BYTES  # beside the room for an answer and for what is printed
_ENDINGS = frozenset(Ending)
# The other endings are for the grader to find, or for a file that does not compile.
_TOLD_BY_A_STEP = {
    Ending.EXCEPTION,
    Ending.EXIT,
    Ending.IMPORT,
    Ending.INPUT,
    Ending.FORBIDDEN,
    Ending.MISSING,
    Ending.MEMORY,
    Ending.DISK,
}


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
        self._unsent, self._writing = memoryview(b""), 0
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
        if (writing := selectors.EVENT_WRITE if self._unsent else 0) != self._writing:
            self._writing = writing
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

    def gather(self) -> None:
        """Takes in the replies that have come. With none, it lets them pile up for a moment."""
        if not (self._received or self._unsent or self._receive_if_any()):
            time.sleep(_NAP)
            self._receive_if_any()

    def _receive_if_any(self) -> bool:
        try:
            return self._receive()  # the end of the channel shows again at the next read
        except BlockingIOError:
            return False

    def take_return(
        self, most: float, right: bytes | None
    ) -> tuple[float, Observation | None] | None:
        """Takes a case's reply if it has arrived, is quicker than `most`, and only returns a value.

        Gives its seconds, and an observation unless the value is the `right` one.
        """
        found = messages.PLAIN_RETURN.match(self._received)
        if not found or (seconds := float(found[2])) >= most:
            return None
        observation = None
        if found[3] != right:
            fields = decode(line := found[1])
            if not fields or len(fields) != 3 or _is_too_large(fields[2]):
                return None
            outcome = Outcome(Ending.RETURNED, fields[2])
            observation = Observation([outcome], seconds=seconds, size=len(line))
        del self._received[: found.end()]
        return seconds, observation

    def close(self) -> None:
        """Ends the child."""
        self.read_clock()
        self._selector.close()
        self._child.cleanup.close()


class ReplyReader:
    """Reads the replies to one case, or to the loading of a file, into its `result`.

    A `read_` method raises `Stopped` if a reply does not come. `end_step` must then follow.
    """

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self.result = Observation([])
        self.statement: int | None = None  # of a notebook: the one that has begun last
        self._notebook_time: NotebookTime | None = None
        # How much each step may send.
        self._answer_bytes = self._printed_bytes = self._most_records = 0
        # What the running step has sent so far.
        self._printed, self._with_prompts = bytearray(), b""
        self._visited: list[object] = []

    def read_file(self, allowed: TimeAllowed) -> None:
        """For a file that runs as a whole."""
        if self._await_start(allowed.idle):
            seconds = allowed.own + allowed.slack
            self._read_step(seconds, seconds, allowed.idle)
            self._hold_to(allowed)

    def read_notebook(self, allowed: TimeAllowed, notebook_time: NotebookTime) -> None:
        """For a file whose statements are each given their own time."""
        self._notebook_time = notebook_time
        if self._await_start(allowed.idle):
            self._read_step(OVERHEAD_SECONDS, OVERHEAD_SECONDS, allowed.idle)

    def read_case(self, case: Case, request: messages.Request, allowed: TimeAllowed) -> None:
        """Each step gets what the earlier ones have left of the time."""
        self._answer_bytes = request.room_with(case.pickled)
        self._printed_bytes = request.printed_bytes
        self._most_records = _MOST_RECORDS if request.experiment else 0
        usage, result = self._channel.usage, self.result
        cpu_end, idle_end = usage.cpu + allowed.with_overhead, usage.idle + allowed.idle
        for _ in case.steps.sources:
            seconds = allowed.own + allowed.slack - result.seconds
            self._read_step(seconds, cpu_end - usage.cpu, idle_end - usage.idle)
            self._hold_to(allowed)
            if result.is_fatal:
                break

    def _hold_to(self, allowed: TimeAllowed) -> None:
        """A step that ended within the slack is late all the same."""
        if self.result.seconds > allowed.own:
            self.result.outcomes[-1] = Outcome(Ending.CPU, printed=self.result.last.printed)

    def _await_start(self, idle: float) -> bool:
        """Whether the file compiled. Only our own code has run, so this one reply is believed."""
        self._channel.allow(OVERHEAD_SECONDS, idle)
        match messages.parse(self._channel.read_line(_LINE_BYTES)):
            case messages.Starting(faults, lines):
                self.result.source_faults, self.result.graded_lines = faults, _known(lines)
                return True
            case messages.Raised() as refusal:
                self.end_step(_outcome_of(refusal))
                return False
            case messages.Broken(cause):
                raise SandboxError(f"the grader's own code failed in the sandbox: {cause}")
        raise Stopped(Ending.CRASHED)  # a file can be made to crash Python's compiler

    def _read_step(self, cpu: float, cpu_for_packing: float, idle: float) -> None:
        """Adds the next step's outcome to the result. A reply that is out of place is a crash."""
        channel, result = self._channel, self.result
        longest = self._answer_bytes + 2 * self._printed_bytes + _LINE_BYTES
        notices = 0  # replies that nothing else bounds the number of
        channel.allow(cpu, idle)
        while notices < _MOST_NOTICES:
            line = channel.read_line(longest)
            match reply := messages.parse(line):
                case messages.Returned(seconds, value) if seconds >= 0:
                    result.seconds += seconds
                    result.size += self._answer_bytes if _is_too_large(value) else len(line)
                    return self.end_step(Outcome(Ending.RETURNED, value))
                case messages.Raised(seconds, ending) if seconds >= 0 and ending in _TOLD_BY_A_STEP:
                    result.seconds += seconds
                    return self.end_step(_outcome_of(reply))
                case messages.Printed(data) if data and len(self._printed) < self._printed_bytes:
                    self._printed += data
                case messages.Visited(record) if len(self._visited) < self._most_records:
                    self._visited.append(record if len(line) < _RECORD_BYTES else None)
                case messages.Packing():
                    channel.allow(cpu_for_packing, idle)
                    notices += 1
                case messages.Changed(values):
                    result.inputs_after = values
                    result.size += self._answer_bytes if _is_too_large(values) else len(line)
                    notices += 1
                case messages.Left(files):
                    result.files = files
                    result.size += self._answer_bytes if _is_too_large(files) else len(line)
                    notices += 1
                case messages.Prompted(data):
                    self._with_prompts = data
                    notices += 1
                case messages.Recursed():
                    result.recursed = True
                    notices += 1
                case _:
                    self._take_from_notebook(reply)
        raise Stopped(Ending.CRASHED)

    def _take_from_notebook(self, reply: messages.Reply | None) -> None:
        result = self.result
        match reply:
            case messages.Running(statement, is_needed) if self._notebook_time:
                if (seconds := self._notebook_time.for_statement(is_needed)) <= 0:
                    raise Stopped(Ending.CPU)
                self.statement = statement
                self._channel.allow(seconds, seconds)
            case messages.Failed(ending, text, lines, is_vital) if (
                ending in _ENDINGS and len(result.cell_faults) < _MOST_LINES and _known(lines)
            ):
                outcome = Outcome(Ending(ending), text=text, lines=_known(lines))
                result.cell_faults += (CellFault(outcome, is_vital),)
            case messages.Rebound(name, at) if len(result.rebound) < _MOST_LINES and _known([at]):
                result.rebound += ((name, at),)
            case _:
                raise Stopped(Ending.CRASHED)

    def end_step(self, outcome: Outcome) -> None:
        """Adds an outcome to the result, with what its step has printed."""
        outcome.printed = self._printed.decode("utf-8", "ignore")
        outcome.with_prompts = self._with_prompts.decode("utf-8", "ignore")
        outcome.visited = self._visited or ()
        self.result.size += len(outcome.printed) + len(self._with_prompts)
        self.result.outcomes.append(outcome)
        self._printed, self._with_prompts, self._visited = bytearray(), b"", []

    def lines_where_stopped(self, ending: Ending) -> tuple[int, ...]:
        """From the stack that a child writes as it crashes, or else when it is asked."""
        channel = self._channel
        if ending is not Ending.CRASHED and not channel.has_hung_up:
            channel.gauge.ask_for_stack()
        lines: list[int] = []
        channel.allow(SHORT_WAIT, SHORT_WAIT)
        with contextlib.suppress(Stopped):
            for _ in range(PRINTED_BYTES):
                line = channel.read_line(MIB)
                match messages.parse(line):
                    case messages.Printed(data):
                        self._printed = (self._printed + data)[:PRINTED_BYTES]
                    case messages.Stuck(chain):
                        return _known(chain)
                    case None:
                        lines.insert(0, messages.line_in(line))
                    case _:
                        break
        return _known(lines)

    def await_full_memory(self, memory_mib: int) -> Outcome | None:
        """Filling memory can outlast a call's time on a slow host, so a hog gets to finish."""
        channel, step, before = self._channel, memory_mib * MIB // 32, 0
        if channel.gauge.resident_bytes() < 8 * step:
            return None
        while (size := channel.gauge.resident_bytes()) > before + step:
            before = size
            channel.allow(SHORT_WAIT, SHORT_WAIT)
            with contextlib.suppress(Stopped):
                while type(reply := messages.parse(channel.read_line(MIB))) is messages.Printed:
                    pass
                if type(reply) is messages.Raised and reply.ending == Ending.MEMORY:
                    return Outcome(Ending.MEMORY, lines=_known(reply.lines))
                return None
        return None


def _outcome_of(raised: messages.Raised) -> Outcome:
    return Outcome(
        Ending(raised.ending),
        text=raised.text,
        classes=tuple(name for name in raised.classes if type(name) is str),
        lines=_known(raised.lines),
        is_deliberate=raised.is_deliberate,
    )


def _is_too_large(value: object) -> bool:
    return type(value) is Foreign and value.what == TOO_LARGE


def _known(lines: Sequence[object]) -> tuple[int, ...]:
    """The last few line numbers, each once however deep a recursion is."""
    numbers = [n for n in lines if type(n) is int and 0 < n < 2**24]
    return tuple(reversed(dict.fromkeys(reversed(numbers))))[-_MOST_LINES:]
