"""Turns what one child sends into an observation, and finds out why when it sends nothing."""

import contextlib
from collections.abc import Sequence

from grader.errors import SandboxError
from grader.model.case import Case
from grader.model.limits import MIB, OVERHEAD_SECONDS, PRINTED_BYTES
from grader.model.observation import CellFault, Ending, Observation, Outcome
from grader.model.values.encoding import TOO_LARGE, Foreign
from grader.sandbox import messages
from grader.sandbox.budget import SHORT_WAIT, NotebookTime, TimeAllowed
from grader.sandbox.channel import Channel, Stopped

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
