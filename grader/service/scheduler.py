"""Shares the cores so that neither slow solutions nor busy clients hold up the rest.

A job first gets a short time in the quick lane. If that is not enough, it starts again in the slow
lane, where it waits only for other slow jobs. In each lane, clients take turns.
"""

import threading
from collections import deque
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from typing import Any, NamedTuple, TypeVar

from grader.sandbox.launch import Overdue

T = TypeVar("T")


class Full(Exception):
    """There was no room for the job, or the scheduler was closed."""


class _Job(NamedTuple):
    client: Hashable
    work: Callable[[bool], Any]  # told whether to hurry
    future: Future[Any]


class _Lane:
    def __init__(self, threads: int, capacity: int, slower: "_Lane | None" = None) -> None:
        self._capacity = capacity
        self._slower = slower
        self._waiting: dict[Hashable, deque[_Job]] = {}  # in the order of their turns
        self._size = 0
        self._closed = False
        self._change = threading.Condition()
        self._threads = [threading.Thread(target=self._serve, daemon=True) for _ in range(threads)]
        for thread in self._threads:
            thread.start()

    def add(self, job: _Job) -> None:
        """Past the capacity, the client with the most jobs waiting loses its newest."""
        with self._change:
            own = self._waiting.setdefault(job.client, deque())
            own.append(job)
            self._size += 1
            self._change.notify()
            if self._size <= self._capacity and not self._closed:
                return
            longest = own if self._closed else max(own, *self._waiting.values(), key=len)
            refused = longest.pop()
            self._size -= 1
            if not longest:
                del self._waiting[refused.client]
        refused.future.set_exception(Full())

    def _next(self) -> _Job | None:
        with self._change:
            self._change.wait_for(lambda: self._waiting or self._closed)
            if not self._waiting:
                return None
            jobs = self._waiting.pop(next(iter(self._waiting)))
            job = jobs.popleft()
            self._size -= 1
            if jobs:
                self._waiting[job.client] = jobs
            return job

    def _serve(self) -> None:
        while job := self._next():
            try:
                if self._closed:
                    raise Full
                job.future.set_result(job.work(self._slower is not None))
            except Overdue:
                assert self._slower
                self._slower.add(job)
            except Exception as error:
                job.future.set_exception(error)

    def close(self) -> None:
        with self._change:
            self._closed = True
            self._change.notify_all()
        for thread in self._threads:
            thread.join()


class Scheduler:
    def __init__(self, jobs: int, quick_capacity: int, slow_capacity: int) -> None:
        self._slow = _Lane(jobs, slow_capacity)
        # A quick job spends part of its time waiting for its child, so one more keeps cores busy.
        self._quick = _Lane(jobs + 1, quick_capacity, self._slow)

    def submit(self, client: Hashable, work: Callable[[bool], T]) -> Future[T]:
        """`work(True)` may raise `Overdue`, and `work(False)` then follows."""
        future: Future[T] = Future()
        future.set_running_or_notify_cancel()
        self._quick.add(_Job(client, work, future))
        return future

    def close(self) -> None:
        """Finishes the jobs that have started, and refuses the rest."""
        self._quick.close()
        self._slow.close()
