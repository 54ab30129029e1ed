"""One file's time in the sandbox: it is loaded, and then observed on batches of cases."""

import pickle
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple, Self, TypeVar

from grader.model.case import Case
from grader.model.environment import (
    PRINTED_BYTES,
    WITH_RARE,
    Environment,
    Limits,
    Workspace,
    may_import_rare,
)
from grader.model.observation import Ending, Observation, Outcome
from grader.sandbox.budget import Budget, NeedsMoreTime, NotebookTime, current_quick_try
from grader.sandbox.channel import Channel, ReplyReader, Stopped
from grader.sandbox.launchers import Sandbox
from grader.sandbox.messages import FileToLoad, Request, Trust, sent
from grader.submission.layout import is_sliced

T = TypeVar("T")

_WORTH_GATHERING = 8  # with more cases to come than this, their replies are left to pile up
_OF_REQUEST = attrgetter("steps", "comparison", "drains", "public", "answer_bytes", "files")


class PackedRequests(NamedTuple):
    """The bytes to send, and for each case the request that it is a part of."""

    parts: list[bytes]  # not joined, so that large values are not held twice
    requests: list[Request]


class Batch:
    """Cases to run in order. Keeping one spares the next submission the work of preparing it.

    `right_values` may have, for a case, an encoded value that is known to pass. A session then need
    not report a case that returns exactly that, in time and with no other effect.
    """

    def __init__(
        self, cases: Iterable[Case], right_values: Mapping[Case, bytes | None] | None = None
    ) -> None:
        self.cases, self.right_values = list(cases), right_values or {}
        self.is_public = all(case.public for case in self.cases)
        self.time_factor = max((case.time_factor for case in self.cases), default=1)
        self.originals = {str(f.original) for case in self.cases for f in case.files if f.original}
        self._packed: dict[tuple[int, bool], PackedRequests] = {}

    def rest(self, start: int, abandoned: Container[str]) -> "Batch":
        """The cases from this index on, but for those of the abandoned checks."""
        return Batch((c for c in self.cases[start:] if c.check not in abandoned), self.right_values)

    def packed(self, reload_every: int, with_text: bool) -> PackedRequests:
        """Neighbours that differ only in their values share one request."""
        if packed := self._packed.get((reload_every, with_text)):
            return packed
        packed = PackedRequests([], [])

        def shared(numbered: tuple[int, Case]) -> tuple[bool, object]:
            index, case = numbered
            reloads = bool(reload_every) and index % reload_every == 0
            is_alone = reloads or case.experiment or case.stdin is not None
            return reloads, index if is_alone else _OF_REQUEST(case)

        for (reloads, _), group in groupby(enumerate(self.cases), shared):
            cases = [case for _, case in group]
            request = _request(cases, reloads, with_text)
            packed.parts.extend([request.header(), *(case.pickled for case in cases)])
            packed.requests.extend([request] * len(cases))
        self._packed[reload_every, with_text] = packed
        return packed


def _request(cases: list[Case], reload: bool, with_text: bool) -> Request:
    """Whatever it reads of cases that can share it must be in `_OF_REQUEST`."""
    case = cases[0]
    compared = case.comparison.printed
    return Request(
        reload=reload,
        drain=case.drains,
        line_by_line=with_text and case.public,
        output_only=compared,
        answer_bytes=case.answer_bytes,
        printed_bytes=case.answer_bytes if compared else PRINTED_BYTES * with_text,
        steps=case.steps.compiled,
        stdin=None if case.stdin is None else case.stdin.encode(errors="replace"),
        experiment=tuple(case.experiment) if case.experiment else None,
        exact_inputs=not case.comparison.arguments,
        files=sent(case.files),
        collects_files=case.comparison.files,
        prints_prompts=case.comparison.prompts,
        recalls=bool(case.steps.recalls),
        raises_late=not case.comparison.equality.python,
        sizes=tuple([len(each.pickled) for each in cases]),
    )


class UnconfirmedTimeout(Exception):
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
        place is added to them, and raises `UnconfirmedTimeout`. Until there is one, no reserve is
        given.
        """
        self._sandbox, self._trusted = sandbox, trusted
        self.source = source
        self.environment = environment  # it gains the statements that loading finds it must cut
        self._limits = limits or environment.limits
        self._budget = Budget(self._limits)
        self._notebook_time = NotebookTime(environment.limits, self._budget.usage)
        self._quick_try = None if trusted else current_quick_try.get()
        self._is_notebook = not trusted and is_sliced(source, environment)
        self._extra_modules = (WITH_RARE,) if not trusted and may_import_rare(source) else ()
        self._has_timed_out, self._suspects = has_timed_out, suspects
        self._channel: Channel | None = None
        self._has_seen_hidden = False  # of the child that is running
        self._originals: set[str] = set()  # the large files of cases that it can read
        self._abandoned: set[str] = set()  # the checks in which a child has ended
        self.known_right: list[Case] = []  # see `Batch`

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    @property
    def cpu_seconds(self) -> float:
        """Of all its children, as far as it is known."""
        return self._budget.usage.cpu

    @property
    def always_loops(self) -> bool:
        """Whether every case so far has timed out, and there were at least two."""
        return self._budget.always_loops

    def start(self) -> Observation:
        """Loads the file in a new child. If that works, the value lists the missing names."""
        return self._start(set())

    def is_starter(self, starters: tuple[str, ...], others: tuple[str, ...]) -> bool:
        """Whether the task's code is still that of one of these files. None of it runs."""
        reader = ReplyReader(self._new_child(starters, others))
        with suppress(Stopped):
            reader.read_file(self._budget.allow_loading())
        self.stop()
        return any(each.text == "starter" for each in reader.result.outcomes)

    def _start(self, originals: set[str]) -> Observation:
        self._originals = originals
        loading = self._load_notebook() if self._is_notebook else self._load_file()
        if loading.last.ending is not Ending.RETURNED:
            self.stop()
        return loading

    def stop(self) -> None:
        """Ends the child. During a run, the rest of the current case's check is then skipped."""
        if self._channel:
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

    def _new_child(self, starters: tuple[str, ...] = (), others: tuple[str, ...] = ()) -> Channel:
        """Replaces any child, and sends the file to the new one."""
        self.stop()
        environment, budget = self.environment, self._budget
        with_extras = environment._replace(modules=(*environment.modules, *self._extra_modules))
        child = self._sandbox.launch(with_extras, bool(self._trusted), self._originals)
        self._channel = Channel(child, budget.usage, self._quick_try)
        if self._has_timed_out or budget.timeouts:
            child.gauge.give_way()  # which changes no limit: those count only its own time
        if environment.workspace:  # it has these files already
            environment = environment._replace(workspace=Workspace())
        file = FileToLoad(environment, self.source, self._trusted, starters, others)
        self._channel.send(pickle.dumps(file, pickle.HIGHEST_PROTOCOL))
        return self._channel

    def _load_file(self) -> Observation:
        reader = ReplyReader(self._new_child())
        try:
            reader.read_file(self._budget.allow_loading())
        except Stopped as stopped:
            reader.end_step(self._outcome_of_stop(reader, stopped.ending, None, True))
        self._budget.charge_loading(reader.result)
        return self._settled(reader.result, None)

    def _load_notebook(self) -> Observation:
        """If a statement ends the child, the file is loaded again without it."""
        while True:
            reader = ReplyReader(channel := self._new_child())
            with self._notebook_time.loading():
                try:
                    reader.read_notebook(self._budget.allow_loading(), self._notebook_time)
                except Stopped as stopped:
                    reader.end_step(Outcome(stopped.ending))
                channel.read_clock()
            loading = reader.result
            self._budget.excuse_loading(loading)
            has_time = self._notebook_time.for_statement(is_needed=True) > 0
            if not (loading.is_fatal and reader.statement is not None and has_time):
                return loading
            cut = reader.statement, loading.last.ending.value
            self.environment = self.environment._replace(
                cut_statements=(*self.environment.cut_statements, cut)
            )

    def _run(
        self, batch: Batch, reload_every: int, with_text: bool
    ) -> Iterator[tuple[Case, Observation]]:
        self._budget.make_room_for(batch.time_factor)
        batch = batch.rest(0, self._abandoned) if self._abandoned else batch
        while cases := batch.cases:
            if not batch.originals <= self._originals:  # a child's rights are fixed at its start
                self.stop()
            if not self._channel and not self._budget.is_spent:
                self._start(batch.originals)
            if not self._channel:
                return
            self._has_seen_hidden |= not batch.is_public
            (parts, requests), left = batch.packed(reload_every, with_text), len(cases)
            self._channel.send(b"".join(parts))
            try:
                for case, request in zip(cases, requests, strict=True):
                    left -= 1
                    right, gathers = batch.right_values.get(case), left >= _WORTH_GATHERING
                    if not (seen := self._observe(case, request, with_text, right, gathers)):
                        self.known_right.append(case)
                        continue
                    yield case, seen
                    if not self._channel:
                        self._abandoned.add(case.check)
                        break
            finally:
                if left:  # replies are on their way, and would pass for the next run's
                    self.stop()
            if not left:
                return
            batch = batch.rest(len(cases) - left, self._abandoned)

    def _observe(
        self, case: Case, request: Request, with_lines: bool, right: bytes | None, gathers: bool
    ) -> Observation | None:
        """Takes the replies to a case that has been sent, and charges their time.

        Most have arrived already, and then the `right` value gives no observation.
        """
        channel, budget = self._channel, self._budget
        assert channel
        if channel.meter:
            channel.meter.begin_case(request.files)
        else:
            if gathers:
                channel.gather()
            # The short cut charges time in full, and a check of speed is charged only a share.
            is_plain = len(case.steps.sources) == 1 and case.time_factor == 1 and not request.reload
            most = min(self._limits.call_seconds, budget.seconds)
            if is_plain and (taken := channel.take_return(most, right)):
                budget.charge_quick_case(taken[0])
                return taken[1]
        reader = ReplyReader(channel)
        # A timeout that would only start the work again need not be waited for in full.
        with_reserve = not self._quick_try and self._suspects != set()
        allowed = self._budget.allow_case(case, request.reload, with_reserve)
        try:
            reader.read_case(case, request, allowed)
        except Stopped as stopped:
            reader.end_step(self._outcome_of_stop(reader, stopped.ending, case, with_lines))
        self._budget.charge_case(reader.result)
        return self._settled(reader.result, case)

    def _outcome_of_stop(
        self, reader: ReplyReader, ending: Ending, case: Case | None, with_lines: bool
    ) -> Outcome:
        """For a step that gave no reply. The case is None for the loading."""
        if ending is Ending.CPU:
            if hog := reader.await_full_memory(self._limits.memory_mib):
                return hog
            self._doubt(case)  # already, since finding the lines takes time
        return Outcome(ending, lines=reader.lines_where_stopped(ending) if with_lines else ())

    def _settled(self, observation: Observation, case: Case | None) -> Observation:
        """Once its time has been charged. Ends the child, unless it can go on."""
        if observation.last.ending is Ending.CPU:
            self._doubt(case)
        elif not observation.is_fatal and self._budget.is_spent:
            self._doubt(Ending.BUDGET)
            observation.outcomes[-1] = Outcome(Ending.BUDGET)
        if observation.is_fatal:
            self.stop()
        return observation

    def _doubt(self, place: object) -> None:
        """Lets a timeout stand only if it has been seen twice, or comes after one that was."""
        if self._quick_try:
            raise NeedsMoreTime
        if self._suspects is not None and place not in self._suspects:
            self._suspects.add(place)
            raise UnconfirmedTimeout(self.environment)
        self._suspects = None


_kept: ContextVar[dict[object, Session] | None] = ContextVar("kept", default=None)


@contextmanager
def keeping_children() -> Iterator[None]:
    """Sessions that are put in `kept_sessions` within this block last until its end.

    The many short questions of one explanation can then share a child for each file of the course.
    Where there is no fork, a new child takes far longer than such a question.
    """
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
