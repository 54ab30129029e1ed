"""One file's time in the sandbox: it is loaded, and then observed on cases."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Self, TypeVar

from grader.errors import Overdue
from grader.model.case import Case
from grader.model.environment import Environment
from grader.model.limits import OVERHEAD_SECONDS, Limits
from grader.model.observation import FATAL, TIMEOUTS, Ending, Observation, Outcome
from grader.sandbox.batch import Batch
from grader.sandbox.budget import Budget
from grader.sandbox.channel import Channel, Stopped
from grader.sandbox.hurry import Hurry
from grader.sandbox.launchers import Sandbox
from grader.sandbox.messages import PLAIN_RETURN, Job, Request, Trust
from grader.sandbox.replies import Listener
from grader.submission.notebook import is_sliced

T = TypeVar("T")

_SLACK_SECONDS = 0.02  # the child times steps exactly; the grader's own deadline is a little later
_UNPICKLE_SECONDS_PER_BYTE = 2e-7
_MANY = 8
_MOST_SKIPPED = 3


class Sealed:
    """An observation from a child that has seen a hidden case. No student may see any of it."""

    __slots__ = ("_case", "_observation")

    def __init__(self, case: Case, observation: Observation) -> None:
        self._case, self._observation = case, observation

    def judged_by(self, judge: Callable[[Case, Observation], T]) -> T:
        """What a function makes of it. That must be a verdict, with no text or value in it."""
        return judge(self._case, self._observation)

    def for_staff(self) -> Observation:
        """The observation itself, for those who may read the hidden cases anyway."""
        return self._observation


class Session:
    """Runs cases in one child. When a case ends that child, a new one takes up the next check.

    Only `run_public` gives open observations, and never from a child that has seen a hidden case.
    """

    def __init__(
        self,
        sandbox: Sandbox,
        environment: Environment,
        source: str,
        *,
        limits: Limits | None = None,
        trusted: Trust | None = None,
        hurry: Hurry | None = None,
        has_timed_out: bool = False,
    ) -> None:
        """`limits` replaces the time limits. A course's own file is `trusted`.

        When the `hurry` is spent, or at a timeout in one, the session raises `Overdue`. A file that
        `has_timed_out`, here or earlier, runs at a low priority.
        """
        self._sandbox = sandbox
        self._job = Job(environment, source, trusted)
        self._limits = limits or environment.limits
        self._hurry = hurry
        self._budget = Budget(self._limits)
        self._channel: Channel | None = None
        self._cpu_charged = 0.0
        self.cpu_seconds = 0.0  # of all its children, as far as it is known
        self._has_seen_hidden = False
        self._has_timed_out = has_timed_out
        self._opening_timeouts: int | None = 0  # None once any case has ended by itself
        self._abandoned: set[str] = set()
        self.known_right: list[Case] = []  # see `Batch`

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    @property
    def environment(self) -> Environment:
        """The one that was given, with any lines that loading has found it must skip."""
        return self._job.environment

    @property
    def source(self) -> str:
        """The file that runs."""
        return self._job.source

    @property
    def always_loops(self) -> bool:
        """Whether every case so far has timed out. Two are enough to lose the reserve."""
        return not self.known_right and (self._opening_timeouts or 0) >= 2

    def start(self) -> Observation:
        """Loads the file in a new child. If that works, the value lists the missing names.

        A notebook's statement that may not be needed is left out if it ends the child. The child
        still runs one that is needed, which then fails in the same way.
        """
        loading = self._load()
        while (
            loading.is_fatal
            and loading.last.lines
            and self._may_skip(line := loading.last.lines[0])
        ):
            skipped = (*self.environment.skipped_lines, line)
            self._job = self._job._replace(
                environment=self.environment._replace(skipped_lines=skipped)
            )
            self._budget = Budget(self._limits)
            loading = self._load()
        return loading

    def _may_skip(self, line: int) -> bool:
        skipped = self.environment.skipped_lines
        has_room = line not in skipped and len(skipped) < _MOST_SKIPPED
        return has_room and is_sliced(self._job.source, self.environment)

    def _load(self) -> Observation:
        self.stop()
        child = self._sandbox.launch(self._job.environment, trusted=bool(self._job.trusted))
        self._channel, self._cpu_charged = Channel(child, self._hurry), 0.0
        self._budget.reserve = self._limits.reserve_seconds  # a new child repeats first-call work
        if self._has_timed_out:
            self._channel.give_way()
        self._channel.send(pickle.dumps(self._job, pickle.HIGHEST_PROTOCOL))
        loading = self._observe(None, None, self._budget.seconds, with_stack=True)
        if loading.last.ending is not Ending.RETURNED:
            self.stop()
        return loading

    def stop(self) -> None:
        """Ends the child. During a run, the rest of the current case's check is then skipped."""
        if self._channel:
            uncharged = self._channel.cpu_seconds() - self._cpu_charged
            self._budget.measured -= uncharged
            self.cpu_seconds += uncharged
            self._channel.close()
            self._channel, self._has_seen_hidden = None, False

    def run_public(
        self, cases: Iterable[Case] | Batch, reload_every: int = 0
    ) -> Iterator[tuple[Case, Observation]]:
        """Observes cases that a student may see, for as long as the time lasts."""
        batch = cases if isinstance(cases, Batch) else Batch(cases)
        if not batch.is_public:
            raise ValueError("a hidden case cannot be run in the open")
        if self._has_seen_hidden:
            self.stop()
        return self._run(batch, reload_every, with_text=True)

    def run_hidden(
        self, cases: Iterable[Case] | Batch, reload_every: int = 0, for_staff: bool = False
    ) -> Iterator[tuple[Case, Sealed]]:
        """Observes any cases. Prints and stacks are collected only for staff."""
        batch = cases if isinstance(cases, Batch) else Batch(cases)
        for case, observation in self._run(batch, reload_every, for_staff):
            yield case, Sealed(case, observation)

    def _run(
        self, batch: Batch, reload_every: int, with_text: bool
    ) -> Iterator[tuple[Case, Observation]]:
        self._budget.allow_factor(batch.time_factor)
        batch = batch.rest(0, self._abandoned) if self._abandoned else batch
        while cases := batch.cases:
            if not self._channel and not self._budget.is_spent:
                self._load()
            if not self._channel:
                return
            self._has_seen_hidden |= not batch.is_public
            wire, done = batch.wire(reload_every, with_text), 0
            self._channel.send(b"".join(wire.parts))
            try:
                while self._channel and (done := self._skip_right(batch, done)) < len(cases):
                    case = cases[done]
                    observation = self._observe_case(case, wire.requests[done], with_text)
                    done += 1
                    yield case, observation
                    if not self._channel:
                        self._abandoned.add(case.check)
            finally:
                if done < len(cases):  # replies are on their way, and would pass for the next run's
                    self.stop()
            batch = batch.rest(done, self._abandoned)

    def _skip_right(self, batch: Batch, done: int) -> int:
        """Passes over the cases that have given their known right values. Returns the next."""
        assert self._channel
        while done < len(batch.cases):
            if len(batch.cases) - done > _MANY:
                self._channel.gather()
            wanted, most = islice(batch.right_values, done, None), self._limits.call_seconds
            count, seconds = self._channel.take_matching(
                PLAIN_RETURN, wanted, most, self._budget.seconds
            )
            if not count:
                break
            self._budget.seconds -= seconds
            self.known_right += batch.cases[done : done + count]
            done += count
        return done

    def _observe_case(self, case: Case, request: Request, with_stack: bool) -> Observation:
        """A call may overrun its limit while the reserve lasts."""
        budget, limit = self._budget, self._limits.call_seconds_for(case.size)
        budget.allow_transfer(len(case.pickled) + case.expected.size)
        reserve = 0 if self._hurry or self.always_loops else budget.reserve
        observation = self._observe(case, request, limit, with_stack, reserve)
        if observation.last.ending is Ending.CPU:
            if self._hurry:
                raise Overdue
            self._has_timed_out = True
            if self._opening_timeouts is not None:
                self._opening_timeouts += 1
        elif not observation.is_fatal:
            self._opening_timeouts = None
            budget.reserve -= max(0, observation.seconds - limit * case.time_factor)
        return observation

    def _observe(
        self,
        case: Case | None,
        request: Request | None,
        limit: float,
        with_stack: bool,
        reserve: float = 0,
    ) -> Observation:
        """Awaits the replies to a case, or for None to the loading, and charges their time."""
        channel, budget = self._channel, self._budget
        assert channel
        size, factor = (len(case.pickled), case.time_factor) if case else (0, 1.0)
        listener, idle_before = Listener(channel, request, size), channel.idle_seconds
        result, allowed = listener.result, limit * factor + reserve
        slack = min(_SLACK_SECONDS, allowed / 10)
        try:
            for _ in range(len(case.steps.sources) if case else 1):
                own = allowed - result.seconds + slack
                idle = budget.patience * factor - (channel.idle_seconds - idle_before)
                if case:
                    overhead = budget.measured - (channel.cpu_seen - self._cpu_charged)
                    listener.read_step(own + size * _UNPICKLE_SECONDS_PER_BYTE, overhead, idle)
                else:
                    listener.read_step(OVERHEAD_SECONDS, own, idle)
                if result.seconds > allowed:
                    result.outcomes[-1] = Outcome(Ending.CPU, printed=result.last.printed)
                if result.is_fatal:
                    break
        except Stopped as stopped:
            ending = stopped.ending
            if ending is Ending.CPU and listener.is_running_out_of_memory(self._limits.memory_mib):
                ending = Ending.MEMORY
            lines = listener.stack(ask=ending is not Ending.CRASHED) if with_stack else ()
            listener.end_step(Outcome(ending, lines=lines))
        ending, measured = result.last.ending, channel.cpu_seen - self._cpu_charged
        self._cpu_charged += measured
        self.cpu_seconds += measured
        seconds = measured if ending in FATAL else result.seconds
        # A timeout costs exactly one limit, so that the same checks always get to run.
        seconds = limit if ending in TIMEOUTS else seconds / factor
        budget.charge(ending, seconds, measured, (channel.idle_seconds - idle_before) / factor)
        if ending not in FATAL and budget.is_spent:
            result.outcomes[-1] = Outcome(Ending.BUDGET)
            ending = Ending.BUDGET
        if ending in FATAL:
            self.stop()
        return result
