"""Runs the server's work on threads, so that no slow solution or busy client holds up the rest.

A job first gets a short time in the quick lane. If that is not enough, it starts again in the slow
lane, where it waits only for other slow jobs. Stored jobs have a slow lane apart from guests', and
hints one of their own, so that neither holds up a class. In each lane, clients take turns.
"""

import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future, InvalidStateError
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar
from weakref import WeakKeyDictionary

from grader.model.exercise import Assignment
from grader.sandbox.budget import NeedsMoreTime, quick_try
from grader.server.errors import Unavailable
from grader.server.logs import log

Value = TypeVar("Value")
LaneName = Literal["quick", "slow", "hints"]

_QUICK_SECONDS = 0.05
_PASSING_GRADES = 6  # explaining a wrong answer costs up to five passing grades
_CHILD_SECONDS, _CASE_SECONDS, _BYTE_SECONDS = 0.01, 5e-5, 1e-8
_AFTER_FAILURE_SECONDS = 1.0
_quick_seconds = WeakKeyDictionary[Assignment, float]()


def time_allowed(assignment: Assignment, is_quick: bool) -> AbstractContextManager[None]:
    """In the quick lane, the time in which an ordinary solution is surely graded."""
    if not is_quick:
        return nullcontext()
    if assignment not in _quick_seconds:
        passing = _CHILD_SECONDS * len(assignment.exercises) + sum(
            case.expected.seconds + _CASE_SECONDS + _BYTE_SECONDS * (case.size + case.expected.size)
            for exercise in assignment.exercises
            for case in exercise.cases
        )
        _quick_seconds[assignment] = _QUICK_SECONDS + _PASSING_GRADES * passing
    return quick_try(_quick_seconds[assignment])


class QueueFull(Unavailable):
    """There was no room for the job, or the scheduler was closed."""

    def __init__(self) -> None:
        super().__init__("The queue is full, or the server is stopping.")


@dataclass(frozen=True, eq=False)
class Job:
    """A piece of work that waits for a thread. Its result goes to `future`."""

    client: Hashable
    work: Callable[[bool], Any]  # told whether it is in the quick lane
    content: Hashable = None  # a classroom is one client, and its flooder tends to repeat one text
    is_stored: bool = False  # such a job holds only an id, so there is always room for it
    future: Future[Any] = field(default_factory=Future)

    def fail(self, error: Exception) -> None:
        """Gives the error as its result, unless it was cancelled."""
        with suppress(InvalidStateError):
            self.future.set_exception(error)


class FairQueue:
    """Clients take turns, and so do each client's different requests. It is not thread-safe."""

    def __init__(self) -> None:
        self._clients: dict[Hashable, dict[Hashable, list[Job]]] = {}  # both in order of turn
        self._jobs: set[Job] = set()

    def __len__(self) -> int:
        return len(self._jobs)

    def add(self, job: Job) -> None:
        """Puts the job behind the same client's jobs with the same content."""
        self._clients.setdefault(job.client, {}).setdefault(job.content, []).append(job)
        self._jobs.add(job)

    def discard(self, job: Job) -> None:
        """Removes the job, if it is still waiting."""
        if job not in self._jobs:
            return
        self._jobs.remove(job)
        own = self._clients[job.client]
        own[job.content].remove(job)
        if not own[job.content]:
            del own[job.content]
        if not own:
            del self._clients[job.client]

    def take(self) -> Job:
        """Removes and returns the job whose turn has come."""
        job = _rotated(_rotated(self._clients))[0]
        self.discard(job)
        return job

    def evict(self) -> Job:
        """Removes and returns the newest copy of the busiest client's most repeated request."""
        own = max(reversed(self._clients.values()), key=lambda own: sum(map(len, own.values())))
        job = max(reversed(own.values()), key=len)[-1]
        self.discard(job)
        return job


def _rotated(order: dict[Any, Value]) -> Value:
    """Sends the first to the back, and returns it."""
    key = next(iter(order))
    order[key] = order.pop(key)
    return order[key]


class _Lane:
    """Stored jobs and the others take turns, however many guests there are."""

    def __init__(
        self, threads: int, capacity: int, slower: Callable[[Job], object] | None = None
    ) -> None:
        self._capacity = capacity
        self._slower = slower
        self._queues = {is_stored: FairQueue() for is_stored in (True, False)}
        self._closed = False
        self._change = threading.Condition()
        self._threads = [threading.Thread(target=self._serve, daemon=True) for _ in range(threads)]
        for thread in self._threads:
            thread.start()

    def add(self, job: Job) -> None:
        with self._change:
            if job.future.cancelled():
                return
            refused = job
            if not self._closed:
                queue = self._queues[job.is_stored]
                queue.add(job)
                self._change.notify()
                if job.is_stored or len(queue) <= self._capacity:
                    return
                refused = queue.evict()
        refused.fail(QueueFull())

    def waiting(self, is_stored: bool) -> int:
        with self._change:
            return len(self._queues[is_stored])

    def discard(self, job: Job) -> None:
        with self._change:
            self._queues[job.is_stored].discard(job)

    def _next(self) -> Job | None:
        with self._change:
            self._change.wait_for(lambda: any(self._queues.values()) or self._closed)
            queue = _rotated(self._queues) or _rotated(self._queues)
            return queue.take() if queue else None

    def _serve(self) -> None:
        while job := self._next():
            try:
                if self._closed:
                    raise QueueFull
                job.future.set_result(job.work(self._slower is not None))
            except NeedsMoreTime:
                assert self._slower
                self._slower(job)
            except Exception as error:
                job.fail(error)

    def close(self) -> None:
        with self._change:
            self._closed = True
            self._change.notify_all()
        for thread in self._threads:
            thread.join()


class Scheduler:
    """Runs all of a process's jobs on threads. `queue_size` bounds those that are not stored."""

    def __init__(self, cores: int, queue_size: int) -> None:
        slow_size = max(queue_size // 8, min(queue_size, 16))
        # A quick job spends some time waiting for its child, so one more keeps cores busy.
        quick = _Lane(cores + 1, queue_size, slower=lambda job: self.submit(job, "slow"))
        self._lanes: dict[tuple[LaneName, bool], _Lane] = {  # by name, and for stored jobs or not
            ("quick", False): quick,
            ("quick", True): quick,
            ("slow", False): _Lane(cores, slow_size),
            ("slow", True): _Lane(cores, slow_size),
            ("hints", False): _Lane(max(1, cores // 2), slow_size),
        }

    def submit(self, job: Job, lane: LaneName = "quick") -> Job:
        """Queues the job. One that raises `NeedsMoreTime` starts again in the slow lane."""
        self._lanes[lane, job.is_stored].add(job)
        return job

    def waiting(self, lane: LaneName, is_stored: bool) -> int:
        """How many jobs of this kind have not started in the lane."""
        return self._lanes[lane, is_stored].waiting(is_stored)

    def cancel(self, job: Job) -> None:
        """Takes a job out of the queue. One that has started runs on, and its result is dropped."""
        if job.future.cancel():
            for lane in self._lanes.values():
                lane.discard(job)

    def close(self) -> None:
        """Finishes the jobs that have started, and refuses the rest."""
        for lane in self._lanes.values():
            lane.close()


class Repeater:
    """Repeats a step on a thread of its own until it is closed, and outlives its failures."""

    def __init__(self, name: str, step: Callable[[], float]) -> None:
        """`step` returns the seconds until the next one."""
        self._step = step
        self._woken = threading.Event()
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._repeat, name=name, daemon=True)
        self._thread.start()

    def wake(self) -> None:
        """Ends the current pause, so that the next step runs at once."""
        self._woken.set()

    def _repeat(self) -> None:
        failing = False
        while not self._closed.is_set():
            self._woken.clear()
            try:
                pause, failing = self._step(), False
            except Exception:
                if not failing:
                    log.exception(f"{self._thread.name} is held up")
                failing = True
                self._closed.wait(_AFTER_FAILURE_SECONDS)
            else:
                self._woken.wait(pause)

    def close(self) -> None:
        """Waits for the current step to end, and runs no more."""
        self._closed.set()
        self._woken.set()
        self._thread.join()
