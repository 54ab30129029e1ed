import signal
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed

import httpx
import pytest

from grader.sandbox.launch import Overdue
from grader.service.scheduler import Full, Scheduler
from grader.service.turns import Job, Turns
from tests.helpers import descendants, eventually, state
from tests.service.conftest import IDENTITY
from tests.service.running import Server

SLEEPS = "import time\ndef f(x):\n    time.sleep({})\n    return x\n"


@pytest.mark.parametrize(("proxies", "other_client"), [("127.0.0.0/8", 200), ("", 429)])
def test_the_rate_limit_believes_only_a_trusted_proxy(small, proxies, other_client):
    with Server("--course", small, rate_limit="2/hour", trusted_proxies=proxies) as server:
        answers = [
            server.check("", "task", X_Forwarded_For=f"192.0.2.{n}, 2001:db8::{n}")
            for n in range(3)
        ]
        assert [answer.status_code for answer in answers] == [200, 200, 429]
        assert 0 < int(answers[2].headers["retry-after"]) <= 3600
        assert server.check("", "task", X_Forwarded_For="192.0.2.9").status_code == other_client
        page = server.http.post("/exercises/task", data={"source": "my text"})
        assert page.status_code == 200 if proxies else "my text</textarea>" in page.text


@pytest.mark.parametrize(("proxies", "refused"), [("127.0.0.1", True), ("", False)])
def test_the_rate_limit_is_on_by_default_only_beyond_loopback(small, proxies, refused):
    with Server("--course", small, trusted_proxies=proxies) as server:
        statuses = [server.check("\0", "task").status_code for _ in range(601)]
    assert statuses == [200] * 600 + [429 if refused else 200]


def test_a_full_queue_says_when_to_come_back(small):
    with Server("--course", small, "--jobs", 1, queue_size=1) as server, ThreadPoolExecutor(8) as t:
        answers = list(t.map(lambda _: server.check(SLEEPS.format(0.5), "task"), range(8)))
    refused = [answer for answer in answers if answer.status_code != 200]
    assert {(each.status_code, each.headers["retry-after"]) for each in refused} == {(503, "5")}
    assert {each.json()["status"] for each in answers if each not in refused} == {"passed"}


def test_endless_loops_do_not_hold_up_a_quick_solution_from_the_same_address(small):
    with ThreadPoolExecutor(8) as threads, Server("--course", small, "--jobs", 1) as server:
        loops = [threads.submit(server.check, "while True: pass", "task") for _ in range(8)]
        assert next(as_completed(loops)).result().json()["problem"]["kind"] == "timeout"
        assert server.check(IDENTITY, "task").json()["status"] == "passed"
        assert not all(loop.done() for loop in loops)


def queue_of(*names):
    """A name is a client's letter, its content's letter, and a number."""
    turns = Turns()
    for name in names:
        turns.add(Job(name[0], name[1], name, None))
    return turns


def test_clients_take_turns_and_so_do_their_different_requests():
    turns = queue_of("ax1", "ax2", "ax3", "ay1", "bx1", "bx2")
    assert [turns.take().work for _ in range(6)] == ["ax1", "bx1", "ay1", "bx2", "ax2", "ax3"]
    assert not turns


def test_the_greediest_client_loses_its_most_repeated_request():
    assert queue_of("ax1", "ax2", "ay1", "bx1", "bx2").evict().work == "ax2"
    assert queue_of("ax1", "bx1").evict().work == "bx1"


def test_closing_refuses_the_jobs_that_have_not_started():
    scheduler, started, go = Scheduler(1, 9, 9), threading.Event(), threading.Event()

    def slow(hurry):
        if hurry:
            raise Overdue
        started.set()
        return go.wait()

    running = scheduler.submit("a", slow)
    started.wait()
    waiting = scheduler.submit("a", slow)
    with ThreadPoolExecutor(1) as threads:
        threads.submit(scheduler.close)
        eventually(lambda: scheduler._slow._closed)
        go.set()
    assert running.future.result() is True
    assert isinstance(waiting.future.exception(), Full)


def test_a_client_that_leaves_gives_up_its_place(small):
    with Server("--course", small, "--jobs", 1, queue_size=1) as server:
        for number in range(3):  # one runs, and each of the others would fill the slow lane
            with pytest.raises(httpx.ReadTimeout):
                body = {"source": SLEEPS.format(2.5 + number / 10)}
                server.http.post("/v1/exercises/task/check", json=body, timeout=0.4)
        eventually(lambda: [each["status"] for each in server.events("request")] == [408] * 3)
        assert server.check(SLEEPS.format(0.3), "task").json()["status"] == "passed"


def test_shutdown_finishes_the_request_in_flight_and_leaves_no_process(small):
    with Server("--course", small) as server, ThreadPoolExecutor(1) as threads:
        idle = set(descendants(server.process.pid))
        answer = threads.submit(server.check, SLEEPS.format(1), "task")
        children = eventually(lambda: (now := set(descendants(server.process.pid))) != idle and now)
        server.process.send_signal(signal.SIGTERM)
        assert answer.result().json()["status"] == "passed"
        assert server.process.wait(60) == 0
        assert {state(pid) for pid in children} == {None}
