"""Shares the cores so that neither slow solutions nor busy clients hold up the rest.

A job first gets a short time in the quick lane. If that is not enough, it starts again in the slow
lane, where it waits only for other slow jobs. In each lane, clients take turns. Work that is
slow and gives no verdict has a slow lane of its own, so that no verdict waits behind it.
"""

import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from grader.sandbox.budget import NeedsMoreTime

# MERGED: A queue in which clients take turns, and so do each client's different requests.

Value = TypeVar("Value")


@dataclass(frozen=True, eq=False)
class Job:
    """A piece of work that waits for a thread. Its result goes to `future`."""

    client: Hashable
    content: Hashable  # a classroom is one client, and its flooder tends to repeat one text
    work: Callable[[bool], Any]  # told whether to hurry
    future: Future[Any]


class FairQueue:
    """Waiting jobs, served so that no client can crowd out another. It is not thread-safe."""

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


def _rotated(order: dict[Hashable, Value]) -> Value:
    """Sends the first to the back, and returns it."""
    key = next(iter(order))
    order[key] = order.pop(key)
    return order[key]


class QueueFull(Exception):
    """There was no room for the job, or the scheduler was closed."""


def _fail(job: Job, error: Exception) -> None:
    with suppress(InvalidStateError):  # it was cancelled
        job.future.set_exception(error)


class _Lane:
    def __init__(self, threads: int, capacity: int, slower: "_Lane | None" = None) -> None:
        self._capacity = capacity
        self._slower = slower
        self._waiting = FairQueue()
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
                self._waiting.add(job)
                self._change.notify()
                if len(self._waiting) <= self._capacity:
                    return
                refused = self._waiting.evict()
        _fail(refused, QueueFull())

    def waiting(self) -> int:
        with self._change:
            return len(self._waiting)

    def discard(self, job: Job) -> None:
        with self._change:
            self._waiting.discard(job)

    def _next(self) -> Job | None:
        with self._change:
            self._change.wait_for(lambda: self._waiting or self._closed)
            return self._waiting.take() if self._waiting else None

    def _serve(self) -> None:
        while job := self._next():
            try:
                if self._closed:
                    raise QueueFull
                job.future.set_result(job.work(self._slower is not None))
            except NeedsMoreTime:
                assert self._slower
                self._slower.add(job)
            except Exception as error:
                _fail(job, error)

    def close(self) -> None:
        with self._change:
            self._closed = True
            self._change.notify_all()
        for thread in self._threads:
            thread.join()


class Scheduler:
    """Runs jobs on threads. Each capacity is how many jobs may wait in that lane."""

    def __init__(self, jobs: int, quick_capacity: int, slow_capacity: int) -> None:
        self._slow = _Lane(jobs, slow_capacity)
        self._aside = _Lane(max(1, jobs // 2), slow_capacity)
        # A quick job spends part of its time waiting for its child, so one more keeps cores busy.
        self._quick = _Lane(jobs + 1, quick_capacity, self._slow)

    def submit(
        self, client: Hashable, work: Callable[[bool], Any], content: Hashable = None
    ) -> Job:
        """Queues `work(True)`. If that raises `NeedsMoreTime`, `work(False)` runs in the slow lane."""
        job = Job(client, content, work, Future())
        self._quick.add(job)
        return job

    def submit_aside(
        self, client: Hashable, work: Callable[[bool], Any], content: Hashable = None
    ) -> Job:
        """Queues `work(False)` with no quick try, in a slow lane apart from that of `submit`."""
        job = Job(client, content, work, Future())
        self._aside.add(job)
        return job

    def unstarted(self) -> int:
        """How many jobs are waiting for their first try."""
        return self._quick.waiting()

    def cancel(self, job: Job) -> None:
        """Takes a job out of the queue. One that has started runs on, and its result is dropped."""
        if job.future.cancel():
            self._quick.discard(job)
            self._slow.discard(job)
            self._aside.discard(job)

    def close(self) -> None:
        """Finishes the jobs that have started, and refuses the rest."""
        self._quick.close()
        self._slow.close()
        self._aside.close()
