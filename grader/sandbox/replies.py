"""Turns what one child sends into outcomes, and finds out why when it sends nothing."""

import contextlib
import re
from collections.abc import Callable, Sequence

from grader.model.limits import MIB, PRINTED_BYTES
from grader.model.observation import CellFault, Ending, Observation, Outcome
from grader.model.values.encoding import TOO_LARGE, Foreign
from grader.sandbox import messages
from grader.sandbox.budget import SHORT_WAIT
from grader.sandbox.channel import Channel, Stopped

_MOST_LINES = 8
_MOST_NOTICES = 7
_MOST_RECORDS, _RECORD_BYTES = 1000, 12_000
STACK_LINE = re.compile(rb'File "solution\.py", line (\d{1,7}) in')
_ENDINGS = {each.value: each for each in Ending}
_TOLD_BY_A_STEP = {
    each.value: each
    for each in Ending
    if each.name in ("EXCEPTION", "EXIT", "IMPORT", "INPUT", "FORBIDDEN", "MISSING", "MEMORY")
}
_TOLD_BY_LOADING = _TOLD_BY_A_STEP | {each.value: each for each in (Ending.SYNTAX, Ending.TOO_DEEP)}


class Listener:
    """Reads the replies to one request: the loading of a file, or a case."""

    def __init__(self, channel: Channel, request: messages.Request | None, size: int) -> None:
        """`size` is that of the case's values, which come back too if they were changed."""
        self.room = request.answer_bytes + 8 * size if request else 0
        self.channel = channel
        self.request = request
        self.printed = self.with_prompts = b""
        self.visited: list[object] = []
        self.result = Observation([])
        self.running: int | None = None  # the statement of a notebook that has begun last
        self.time_for_statement: Callable[[bool], float] | None = None  # given if it is needed

    def read_step(self, cpu: float, cpu_after_notice: float, idle: float) -> None:
        """Adds the next step's outcome to the result. Raises `Stopped` if none comes.

        A notice says that compiling has ended, or that packing has begun. The CPU time that is
        allowed then starts again, from `cpu_after_notice`.
        """
        channel, request, result, room = self.channel, self.request, self.result, self.room
        kept = request.printed_bytes if request else 0
        endings = _TOLD_BY_A_STEP if request else _TOLD_BY_LOADING
        notices = 0
        channel.allow(cpu, idle)
        while notices < _MOST_NOTICES:
            line = channel.read_line(room + 2 * kept + 8 * PRINTED_BYTES)
            match messages.parse(line):
                case messages.Returned(seconds, value) if seconds >= 0:
                    result.seconds += seconds
                    result.size += room if _is_too_large(value) else len(line)
                    return self.end_step(Outcome(Ending.RETURNED, value))
                case messages.Printed(data) if data and len(self.printed) < kept:
                    self.printed += data
                    continue
                case messages.Compiled(faults) if not notices and not request:
                    result.source_faults = faults  # no code of the student's has run yet
                    channel.allow(cpu_after_notice, idle)
                case messages.Visited(record) if (
                    request and request.experiment and len(self.visited) < _MOST_RECORDS
                ):
                    self.visited.append(record if len(line) < _RECORD_BYTES else None)
                    continue
                case messages.Running(index, is_needed) if self.time_for_statement:
                    if (seconds := self.time_for_statement(is_needed)) <= 0:
                        raise Stopped(Ending.CPU)
                    self.running = index
                    channel.allow(seconds, seconds)
                    continue
                case messages.Failed(ending, text, lines, is_vital) if (
                    ending in _ENDINGS and len(result.cell_faults) < _MOST_LINES and _known(lines)
                ):
                    outcome = Outcome(_ENDINGS[ending], text=text, lines=_known(lines))
                    result.cell_faults += (CellFault(outcome, is_vital),)
                    continue
                case messages.Rebound(name, number) if len(result.rebound) < _MOST_LINES and _known(
                    [number]
                ):
                    result.rebound += ((name, number),)
                    continue
                case messages.Prompted(data):
                    self.with_prompts = data
                case messages.Recursed():
                    result.recursed = True
                case messages.Packing():
                    channel.allow(cpu_after_notice, idle)
                case messages.Changed(values):
                    result.inputs_after = values
                    result.size += room if _is_too_large(values) else len(line)
                case messages.Raised(seconds, ending, text, classes, lines, is_deliberate) if (
                    seconds >= 0 and ending in endings
                ):
                    result.seconds += seconds
                    names = tuple(name for name in classes if type(name) is str)
                    outcome = Outcome(endings[ending], None, "", text, names, _known(lines))
                    outcome.is_deliberate = is_deliberate
                    return self.end_step(outcome)
                case _:
                    break
            notices += 1
        raise Stopped(Ending.CRASHED)

    def end_step(self, outcome: Outcome) -> None:
        """Adds an outcome to the result, with what its step has printed."""
        if self.printed:
            outcome.printed, self.printed = self.printed.decode("utf-8", "ignore"), b""
            self.result.size += len(outcome.printed)
        if self.with_prompts:
            outcome.with_prompts = self.with_prompts.decode("utf-8", "ignore")
            self.result.size += len(self.with_prompts)
            self.with_prompts = b""
        if self.visited:
            outcome.visited, self.visited = self.visited, []
        self.result.outcomes.append(outcome)

    def stack(self, ask: bool) -> tuple[int, ...]:
        """The solution's lines, from the stack that a child writes as it crashes or if asked."""
        if ask:
            self.channel.ask_for_stack()
        lines: list[int] = []
        self.channel.allow(SHORT_WAIT, SHORT_WAIT)
        with contextlib.suppress(Stopped):
            for _ in range(PRINTED_BYTES):
                line = self.channel.read_line(MIB)
                match messages.parse(line):
                    case messages.Printed(data):
                        self.printed = (self.printed + data)[:PRINTED_BYTES]
                    case messages.Stuck(chain):
                        return _known(chain)
                    case None:
                        lines[:0] = map(int, STACK_LINE.findall(line)[:1])
                    case _:
                        break
        return _known(lines)

    def out_of_memory(self, memory_mib: int) -> Outcome | None:
        """Filling memory can outlast a call's time on a slow host, so a hog gets to finish."""
        step, before = memory_mib * MIB // 32, 0
        if self.channel.resident_bytes() < 8 * step:
            return None
        while (size := self.channel.resident_bytes()) > before + step:
            before = size
            self.channel.allow(SHORT_WAIT, SHORT_WAIT)
            with contextlib.suppress(Stopped):
                while (
                    type(reply := messages.parse(self.channel.read_line(MIB))) is messages.Printed
                ):
                    pass
                if type(reply) is messages.Raised and reply.ending == Ending.MEMORY:
                    return Outcome(Ending.MEMORY, lines=_known(reply.lines))
                return None
        return None


def _is_too_large(value: object) -> bool:
    return type(value) is Foreign and value.what == TOO_LARGE


def _known(lines: Sequence[object]) -> tuple[int, ...]:
    """The last few line numbers, each once however deep a recursion is."""
    numbers = [n for n in lines if type(n) is int and 0 < n < 2**24]
    return tuple(reversed(dict.fromkeys(reversed(numbers))))[-_MOST_LINES:]
