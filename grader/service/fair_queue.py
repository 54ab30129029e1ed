"""A queue in which clients take turns, and so do each client's different requests."""

from collections.abc import Callable, Hashable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, TypeVar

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
