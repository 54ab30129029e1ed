import signal
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed

import pytest

from grader.sandbox.launch import Overdue
from grader.service.scheduler import Full, Scheduler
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


def test_clients_take_turns_and_the_greediest_loses_its_place():
    scheduler, started, go, order = Scheduler(1, 9, 4), threading.Event(), threading.Event(), []

    def submit(name):
        overdue = threading.Event()

        def work(hurry):
            if hurry:
                overdue.set()
                raise Overdue
            started.set()
            go.wait()
            order.append(name)

        waiting = sum(map(len, scheduler._slow._waiting.values()))
        future = scheduler.submit(name[0], work)
        if name != "a0" and waiting < 4:
            eventually(lambda: sum(map(len, scheduler._slow._waiting.values())) > waiting)
        started.wait()
        return future

    futures = [submit(name) for name in ("a0", "a1", "a2", "a3", "a4", "b1")]
    assert isinstance(futures.pop(4).exception(30), Full)
    go.set()
    assert [future.result(30) for future in futures] == [None] * 5
    scheduler.close()
    assert order == ["a0", "a1", "b1", "a2", "a3"]


def test_shutdown_finishes_the_request_in_flight_and_leaves_no_process(small):
    with Server("--course", small) as server, ThreadPoolExecutor(1) as threads:
        idle = set(descendants(server.process.pid))
        answer = threads.submit(server.check, SLEEPS.format(1), "task")
        children = eventually(lambda: (now := set(descendants(server.process.pid))) != idle and now)
        server.process.send_signal(signal.SIGTERM)
        assert answer.result().json()["status"] == "passed"
        assert server.process.wait(60) == 0
        assert {state(pid) for pid in children} == {None}
