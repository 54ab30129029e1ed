"""Whose turn it is, and in which lane."""

import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor

from grader.sandbox.budget import NeedsMoreTime
from grader.server.scheduler import FairQueue, Job, QueueFull, Scheduler
from tests.helpers import eventually


def queue_of(*names):
    """A name is a client's letter, its content's letter, and a number."""
    turns = FairQueue()
    for name in names:
        turns.add(Job(name[0], name, content=name[1]))
    return turns


def test_clients_take_turns_and_so_do_their_different_requests():
    turns = queue_of("ax1", "ax2", "ax3", "ay1", "bx1", "bx2")
    assert [turns.take().work for _ in range(6)] == ["ax1", "bx1", "ay1", "bx2", "ax2", "ax3"]
    assert not turns


def test_the_greediest_client_loses_its_most_repeated_request():
    assert queue_of("ax1", "ax2", "ay1", "bx1", "bx2").evict().work == "ax2"
    assert queue_of("ax1", "bx1").evict().work == "bx1"


def test_closing_refuses_the_jobs_that_have_not_started():
    scheduler, started, go = Scheduler(1, 9), threading.Event(), threading.Event()

    def slow(is_quick):
        if is_quick:
            raise NeedsMoreTime
        started.set()
        return go.wait()

    running = scheduler.submit(Job("a", slow))
    started.wait()
    waiting = scheduler.submit(Job("a", slow))
    with ThreadPoolExecutor(1) as threads:
        threads.submit(scheduler.close)
        eventually(lambda: scheduler._lanes["slow", False]._closed)
        go.set()
    assert running.future.result() is True
    assert isinstance(waiting.future.exception(), QueueFull)


def test_a_cancelled_job_gives_up_its_place():
    started, go = threading.Event(), threading.Event()

    def slow(is_quick):
        if is_quick:
            raise NeedsMoreTime
        started.set()
        return go.wait(60)

    with contextlib.closing(Scheduler(1, 1)) as scheduler:
        scheduler.submit(Job("a", slow))
        started.wait()
        leaver = scheduler.submit(Job("a", slow))
        eventually(lambda: scheduler.waiting("slow", is_stored=False))
        scheduler.cancel(leaver)
        assert scheduler.waiting("slow", is_stored=False) == 0
        stayer = scheduler.submit(Job("a", slow))
        eventually(lambda: scheduler.waiting("slow", is_stored=False))
        go.set()
        assert stayer.future.result() is True


def test_a_slow_verdict_does_not_wait_behind_hints():
    def slow(is_quick):
        if is_quick:
            raise NeedsMoreTime
        return "graded"

    scheduler, release = Scheduler(1, 2), threading.Event()
    try:
        hints = [scheduler.submit(Job("a", lambda _: release.wait()), "hints") for _ in range(2)]
        assert scheduler.submit(Job("a", slow)).future.result(30) == "graded"
        assert not any(each.future.done() for each in hints)
    finally:
        release.set()
        scheduler.close()


def test_guests_neither_crowd_out_stored_work_nor_take_its_turns():
    holding, releases, order = threading.Barrier(3), threading.Semaphore(0), []

    def job(client, is_stored):
        return Job(client, lambda _: order.append(is_stored), is_stored=is_stored)

    with contextlib.closing(Scheduler(1, 3)) as scheduler:
        for _ in range(2):  # both of the quick lane's threads
            scheduler.submit(
                Job("first", lambda _: (holding.wait(60), releases.acquire(timeout=60)))
            )
        holding.wait(60)
        guests = [scheduler.submit(job(f"guest {n}", False)) for n in range(9)]
        stored = [scheduler.submit(job("learner", True)) for _ in range(5)]
        releases.release()
        assert [each.future.exception() for each in stored] == [None] * 5
        assert sum(isinstance(each.future.exception(), QueueFull) for each in guests) == 6
        releases.release()
    assert order == [True, False] * 3 + [True] * 2


def test_a_slow_stored_job_does_not_wait_behind_a_guests_loop():
    started, release = threading.Event(), threading.Event()
    with contextlib.closing(Scheduler(1, 3)) as scheduler:
        loop = scheduler.submit(Job("guest", lambda _: started.set() or release.wait(60)), "slow")
        started.wait()
        stored = scheduler.submit(Job("learner", lambda _: "graded", is_stored=True), "slow")
        assert (stored.future.result(30), loop.future.done()) == ("graded", False)
        release.set()
