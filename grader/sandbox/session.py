"""One submission's time in the sandbox: its children, its budget, and how each call ended."""

import contextlib
import pickle
from collections.abc import Iterator, Sequence
from typing import Self

from grader import wire
from grader.limits import MIB, OVERHEAD_SECONDS, Limits
from grader.sandbox.channel import Channel, Stopped
from grader.sandbox.launch import Launcher
from grader.sandbox.outcome import FATAL, RAISED, TIMEOUTS, UNLOADABLE, Outcome

_SLACK_SECONDS = 0.02  # the child times calls exactly; the grader's own deadline is a little later
_UNPICKLE_SECONDS_PER_BYTE = 2e-7
_MANY = 8
_SHORT_PATIENCE = 0.1
_IDLE_CALLS_IN_BUDGET = 3


class Session:
    """Runs calls in one child until a call ends it; `resume` then brings a new one."""

    def __init__(self, launcher: Launcher, limits: Limits, source: str, function: str) -> None:
        self._launcher = launcher
        self._limits = limits
        self._job = wire.request(0, pickle.dumps((source, function)))
        self._channel: Channel | None = None
        self._awaited = 0
        self._cpu_seen = 0.0
        self._seconds_left = limits.total_seconds
        # This also bounds a child that lies about its times.
        self._measured_left = limits.total_seconds + OVERHEAD_SECONDS
        self._greatest_stretch = 1.0
        self._patience = limits.wall_seconds
        self._idle_left = _IDLE_CALLS_IN_BUDGET * limits.wall_seconds

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    @property
    def running(self) -> bool:
        return self._channel is not None

    @property
    def exhausted(self) -> bool:
        return min(self._seconds_left, self._measured_left, self._idle_left) <= 0

    def start(self) -> Outcome:
        """Loads the submission in a new child. It is `running` afterwards if that worked."""
        self.stop()
        self._channel = Channel(self._launcher.launch())
        self._channel.send(self._job)
        self._awaited, self._cpu_seen = 1, 0.0
        outcome = self._await(self._seconds_left, OVERHEAD_SECONDS, 0, with_text=True)
        if outcome.kind != "returned":
            self.stop()
        return outcome

    def resume(self) -> bool:
        """Whether calls can be made, in a new child if the last one has gone."""
        if not self.running and not self.exhausted:
            self.start()
        return self.running

    def stop(self) -> None:
        if self._channel:
            self._measured_left -= self._channel.cpu_seconds()
            self._channel.close()
            self._channel = None

    def call(
        self,
        pickled_arguments: Sequence[bytes],
        *,
        with_text: bool,
        reload_every: int = 0,
        stretches: Sequence[float] = (),
    ) -> Iterator[Outcome]:
        """Outcomes in order, up to the first fatal one. To leave early, `stop` the session.

        A call's time is divided by its stretch before it counts towards the limits.
        """
        assert self._channel
        greatest = max([self._greatest_stretch, *stretches])
        self._measured_left += (greatest - self._greatest_stretch) * self._limits.total_seconds
        self._greatest_stretch = greatest
        requests = []
        for index, pickled in enumerate(pickled_arguments):
            reload = bool(reload_every) and index % reload_every == 0
            requests.append(
                wire.request(wire.WITH_TEXT * with_text | wire.RELOAD * reload, pickled)
            )
        self._channel.send(b"".join(requests))
        limit = self._limits.call_seconds
        for index, arguments in enumerate(pickled_arguments):
            self._awaited = len(pickled_arguments) - index
            size, stretch = len(arguments), stretches[index] if stretches else 1.0
            deadline = limit * stretch + _SLACK_SECONDS + size * _UNPICKLE_SECONDS_PER_BYTE
            yield self._await(limit, deadline, size, with_text, stretch)
            if not self._channel:
                return

    def _await(
        self, limit: float, deadline: float, request_size: int, with_text: bool, stretch: float = 1
    ) -> Outcome:
        channel = self._channel
        assert channel
        idle_before, cpu_before = channel.idle_seconds, self._cpu_seen
        try:
            outcome = self._read(channel, deadline, self._patience * stretch, request_size)
        except Stopped as stopped:
            kind = str(stopped)
            if kind == "cpu" and self._is_running_out_of_memory(channel):
                kind = "memory"
            line = channel.current_line(ask=kind != "crashed") if with_text else None
            outcome = Outcome(kind, lines=(line,) if line else ())
        if outcome.seconds > limit * stretch:
            outcome = Outcome("cpu")
        self._cpu_seen = channel.cpu_seconds() or cpu_before
        if outcome.kind in TIMEOUTS:  # exactly one limit, so that the same checks always get to run
            self._seconds_left -= limit
        elif outcome.kind in FATAL:
            self._seconds_left -= (self._cpu_seen - cpu_before) / stretch
        else:
            self._seconds_left -= outcome.seconds / stretch
        self._idle_left -= (channel.idle_seconds - idle_before) / stretch
        if outcome.kind not in FATAL and (self.exhausted or self._cpu_seen > self._measured_left):
            outcome = Outcome("budget")
        if outcome.kind == "idle":  # a submission known to sleep is not waited for in full again
            self._patience = min(self._patience, _SHORT_PATIENCE)
        if outcome.kind in FATAL:
            self.stop()
        return outcome

    def _is_running_out_of_memory(self, channel: Channel) -> bool:
        """Filling memory can outlast a call's time on a slow host, so a hog gets to finish."""
        step, before = self._limits.memory_mib * MIB // 32, 0
        if channel.resident_bytes() < 8 * step:
            return False
        while (size := channel.resident_bytes()) > before + step:
            before = size
            with contextlib.suppress(Stopped):
                line = channel.read_line(_SHORT_PATIENCE, _SHORT_PATIENCE, MIB, nap=False)
                return line.startswith(b'["memory",')
        return False

    def _read(
        self, channel: Channel, deadline: float, patience: float, request_size: int
    ) -> Outcome:
        longest = (2 * self._limits.answer_mib + 1) * MIB + 8 * request_size
        for _ in range(3):  # a reply follows at most two notices
            line = channel.read_line(deadline, patience, longest, self._awaited > _MANY)
            match wire.decode(line):
                case ["returned", float(seconds), answer, after, str(printed)] if seconds >= 0:
                    return Outcome("returned", answer, after, printed, "", (), seconds, len(line))
                case ["packing"]:
                    deadline = self._measured_left - channel.cpu_seconds()
                case ["compiled"] if not request_size:
                    deadline = self._seconds_left + _SLACK_SECONDS
                case [
                    "raised",
                    float(seconds),
                    str(kind),
                    str(text),
                    list(lines),
                    str(printed),
                ] if seconds >= 0 and (kind in RAISED or (kind in UNLOADABLE and not request_size)):
                    known = tuple(n for n in lines[-8:] if type(n) is int and 0 < n < 2**24)
                    return Outcome(kind, printed=printed, text=text, lines=known, seconds=seconds)
                case ["memory", int(number)]:
                    return Outcome("memory", lines=(number,) if 0 < number < 2**24 else ())
                case _:
                    break
        raise Stopped("crashed")
