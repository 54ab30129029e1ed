"""Lets the many short questions of one explanation share a child for each file of the course.

Where there is no fork, each new child is a new interpreter, and takes far longer than its work.
"""

import pickle
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice
from typing import Self, TypeVar

from grader.model.case import Case
from grader.model.environment import WITH_RARE, Environment, may_import_rare
from grader.model.limits import OVERHEAD_SECONDS, Limits
from grader.model.observation import FATAL, TIMEOUTS, Ending, Observation, Outcome
from grader.sandbox.batch import Batch
from grader.sandbox.budget import Budget, NeedsMoreTime, NotebookTime, current_quick_try
from grader.sandbox.channel import Channel, Stopped
from grader.sandbox.launchers import Sandbox
from grader.sandbox.messages import PLAIN_RETURN, FileToLoad, Request, Trust
from grader.sandbox.replies import Listener
from grader.submission.notebook import is_sliced

# MERGED: One file's time in the sandbox: it is loaded, and then observed on cases.

T = TypeVar("T")

_SLACK_SECONDS = 0.02  # the child times steps exactly; the grader's own deadline is a little later
_UNPICKLE_SECONDS_PER_BYTE = 2e-7
_MANY = 8


class Unconfirmed(Exception):
    """Time ran out at a place where it had not before. One measurement may be noise."""

    def __init__(self, environment: Environment) -> None:
        self.environment = environment  # with what loading has found, for the next run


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
        has_timed_out: bool = False,
        suspects: set[object] | None = None,
    ) -> None:
        """`limits` replaces the time limits. A course's own file is `trusted`.

        A file that `has_timed_out`, here or earlier, runs at a low priority.

        `suspects` are the places where time ran out in earlier runs. The first timeout at any other
        place is added to them, and raises `Unconfirmed`. Until there is one, no reserve is given.
        """
        self._sandbox = sandbox
        self._job = FileToLoad(environment, source, trusted)
        self._limits = limits or environment.limits
        self._quick_try = None if trusted else current_quick_try.get()
        self._budget = Budget(self._limits)
        self._is_notebook = not trusted and is_sliced(source, environment)
        self._notebook_time = NotebookTime(environment.limits)
        self._extra_modules = (WITH_RARE,) if not trusted and may_import_rare(source) else ()
        self._suspects = suspects
        self._loading_seconds = 0.0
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
        """The one that was given, with any statements that loading has found it must cut."""
        return self._job.environment

    @property
    def source(self) -> str:
        """The file that runs."""
        return self._job.source

    @property
    def _has_answered(self) -> bool:
        return bool(self.known_right) or self._opening_timeouts is None

    @property
    def always_loops(self) -> bool:
        """Whether every case so far has timed out. Two are enough to lose the reserve."""
        return not self.known_right and (self._opening_timeouts or 0) >= 2

    def start(self) -> Observation:
        """Loads the file in a new child. If that works, the value lists the missing names.

        If a statement of a notebook ends the child, the file is loaded again without it.
        """
        while True:
            loading, statement = self._load()
            if not loading.is_fatal or statement is None:
                return loading
            if self._notebook_time.for_statement(is_needed=True) <= 0:
                return loading
            cut = (*self.environment.cut_statements, (statement, loading.last.ending.value))
            self._job = self._job._replace(
                environment=self.environment._replace(cut_statements=cut)
            )

    def _load(self) -> tuple[Observation, int | None]:
        """The loading, and the statement of a notebook that began last."""
        self.stop()
        modules = (*self.environment.modules, *self._extra_modules)
        child = self._sandbox.launch(
            self.environment._replace(modules=modules), trusted=bool(self._job.trusted)
        )
        channel = self._channel = Channel(child, self._quick_try)
        self._cpu_charged = 0.0
        self._budget.start_again(self._has_answered)
        if self._has_timed_out:
            channel.give_way()
        channel.send(pickle.dumps(self._job, pickle.HIGHEST_PROTOCOL))
        listener = Listener(channel, None, 0)
        if self._is_notebook:
            loading = self._load_notebook(listener)
        else:
            loading = self._observe(listener, None, self._budget.seconds + self._budget.paid, True)
        self._loading_seconds = loading.seconds
        if loading.last.ending is not Ending.RETURNED:
            self.stop()
        return loading, listener.running

    def _load_notebook(self, listener: Listener) -> Observation:
        channel, account = listener.channel, self._notebook_time

        def used() -> float:
            return channel.cpu_seen + channel.idle_seconds

        listener.time_for_statement = lambda is_needed: account.for_statement(is_needed, used())
        try:
            listener.read_step(OVERHEAD_SECONDS, OVERHEAD_SECONDS, self._budget.patience)
        except Stopped as stopped:
            listener.end_step(Outcome(stopped.ending))
        self.cpu_seconds += channel.cpu_seconds()
        self._cpu_charged = channel.cpu_seen
        account.charge(used())
        return listener.result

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
                self.start()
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
        assert self._channel
        budget, limit = self._budget, self._limits.call_seconds_for(case.size)
        budget.allow_transfer(len(case.pickled) + case.expected.size)
        if request.reload:
            budget.start_again(self._has_answered)
        is_strict = self._quick_try or self.always_loops or self._suspects == set()
        listener = Listener(self._channel, request, len(case.pickled))
        reserve = 0 if is_strict else budget.reserve
        observation = self._observe(listener, case, limit, with_stack, reserve)
        if observation.last.ending is Ending.CPU:
            self._has_timed_out = True
            if self._opening_timeouts is not None:
                self._opening_timeouts += 1
        elif not observation.is_fatal:
            self._opening_timeouts = None
            budget.reserve -= max(0, observation.seconds - limit * case.time_factor)
        return observation

    def _doubt(self, place: object) -> None:
        """Lets a timeout stand only if it has been seen twice, or comes after one that was."""
        if self._quick_try:
            raise NeedsMoreTime
        if self._suspects is not None and place not in self._suspects:
            self._suspects.add(place)
            raise Unconfirmed(self.environment)
        self._suspects = None

    def _observe(
        self,
        listener: Listener,
        case: Case | None,
        limit: float,
        with_stack: bool,
        reserve: float = 0,
    ) -> Observation:
        """Awaits the replies to a case, or for None to the loading, and charges their time."""
        channel, budget = listener.channel, self._budget
        factor, idle_before = case.time_factor if case else 1.0, channel.idle_seconds
        result = listener.result
        try:
            self._read_steps(listener, case, limit * factor + reserve)
        except Stopped as stopped:
            hog = stopped.ending is Ending.CPU and listener.out_of_memory(self._limits.memory_mib)
            if stopped.ending is Ending.CPU and not hog:
                self._doubt(case)
            ask = stopped.ending is not Ending.CRASHED
            lines = listener.stack(ask) if with_stack and not hog else ()
            listener.end_step(hog or Outcome(stopped.ending, lines=lines))
        else:
            if result.last.ending is Ending.CPU:
                self._doubt(case)
        ending, measured = result.last.ending, channel.cpu_seen - self._cpu_charged
        self._cpu_charged += measured
        self.cpu_seconds += measured
        budget.measured -= measured
        seconds = measured if ending in FATAL else result.seconds
        # A timeout costs exactly one limit, so that the same checks always get to run.
        seconds = limit if ending in TIMEOUTS else seconds / factor
        budget.charge(ending, seconds, (channel.idle_seconds - idle_before) / factor, not case)
        if ending not in FATAL and budget.is_spent:
            self._doubt(Ending.BUDGET)
            result.outcomes[-1] = Outcome(Ending.BUDGET)
        if result.is_fatal:
            self.stop()
        return result

    def _read_steps(self, listener: Listener, case: Case | None, allowed: float) -> None:
        channel, budget, result = listener.channel, self._budget, listener.result
        slack, idle_before = min(_SLACK_SECONDS, allowed / 10), channel.idle_seconds
        if case:
            slack += len(case.pickled) * _UNPICKLE_SECONDS_PER_BYTE
            if listener.request and listener.request.reload:
                slack += 2 * self._loading_seconds
        patience = budget.patience * (case.time_factor if case else 1)
        for _ in range(len(case.steps.sources) if case else 1):
            own = allowed - result.seconds + slack
            idle = patience - (channel.idle_seconds - idle_before)
            if case:
                overhead = budget.measured - (channel.cpu_seen - self._cpu_charged)
                listener.read_step(own, overhead, idle)
            else:
                listener.read_step(OVERHEAD_SECONDS, own, idle)
            if result.seconds > allowed:
                result.outcomes[-1] = Outcome(Ending.CPU, printed=result.last.printed)
            if result.is_fatal:
                break


_kept: ContextVar[dict[object, Session] | None] = ContextVar("kept", default=None)


@contextmanager
def keeping_children() -> Iterator[None]:
    """Sessions that are put in `kept_sessions` within this block last until its end."""
    sessions: dict[object, Session] = {}
    token = _kept.set(sessions)
    try:
        yield
    finally:
        _kept.reset(token)
        for session in sessions.values():
            session.stop()


def kept_sessions() -> dict[object, Session] | None:
    """Those of the enclosing `keeping_children`, if there is one."""
    return _kept.get()
