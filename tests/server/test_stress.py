import contextlib
import http.client
import json
import signal
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor, as_completed

import httpx
import pytest

from grader.sandbox.quick_try import NeedsMoreTime
from grader.server.errors import RateLimited
from grader.server.scheduler import FairQueue, Job, QueueFull, Scheduler
from grader.server.settings import Settings
from grader.server.throttle import Throttle
from tests.helpers import descendants, eventually, state
from tests.server.conftest import IDENTITY
from tests.server.running import Server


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


@pytest.mark.parametrize(("proxies", "rate"), [("127.0.0.1", "600/minute"), ("", "off")])
def test_the_rate_limit_is_on_by_default_only_beyond_loopback(small, proxies, rate):
    with Server("--course", small, trusted_proxies=proxies) as server:
        assert [event["rate"] for event in server.events("rate limit")] == [rate]


def test_the_default_rate_limit_refuses_the_601st_submission_of_a_minute(monkeypatch):
    monkeypatch.setattr(time, "time", lambda now=time.time(): now)  # noqa: B008
    public, private = (Throttle(Settings(), each) for each in (True, False))
    for _ in range(600):
        public.admit("a")
        private.admit("a")
    private.admit("a")
    with pytest.raises(RateLimited):
        public.admit("a")


def test_a_full_queue_says_when_to_come_back(patient, hold):
    with ThreadPoolExecutor(8) as threads, Server(*patient, "--jobs", 1, queue_size=1) as server:
        sent = [threads.submit(server.check, hold.source(), "task") for _ in range(8)]
        next(as_completed(sent))
        hold.release()
        answers = [each.result() for each in sent]
    refused = [answer for answer in answers if answer.status_code != 200]
    assert {(each.status_code, each.headers["retry-after"]) for each in refused} == {(503, "5")}
    assert {each.json()["status"] for each in answers if each not in refused} == {"passed"}


def test_slow_solutions_do_not_hold_up_a_quick_one_from_the_same_address(patient, hold):
    def quick():
        """On a busy machine it may itself be taken for a slow one, and is then sent again."""
        with contextlib.suppress(httpx.ReadTimeout):
            return server.http.post(
                "/v1/exercises/task/check", json={"source": IDENTITY}, timeout=5
            ).json()

    with ThreadPoolExecutor(4) as threads, Server(*patient, "--jobs", 1) as server:
        slow = [threads.submit(server.check, hold.source(), "task") for _ in range(4)]
        hold.wait_until_reached()
        assert eventually(quick)["status"] == "passed"
        assert not any(each.done() for each in slow)
        hold.release()
        assert {each.result().json()["status"] for each in slow} == {"passed"}


def test_an_endless_loop_gets_its_timeout(guest):
    assert guest.check("while True: pass").json()["problem"]["kind"] == "timeout"


def queue_of(*names):
    """A name is a client's letter, its content's letter, and a number."""
    turns = FairQueue()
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
            raise NeedsMoreTime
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
    assert isinstance(waiting.future.exception(), QueueFull)


def test_a_client_that_leaves_is_not_waited_for(patient, hold):
    body, headers = json.dumps({"source": hold.source()}), {"Content-Type": "application/json"}
    with Server(*patient) as server:
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", server.port)) as client:
            client.request("POST", "/v1/exercises/task/check", body, headers)
            hold.wait_until_reached()
        assert eventually(lambda: server.events("request"))[0]["status"] == 408


def test_a_cancelled_job_gives_up_its_place():
    started, go = threading.Event(), threading.Event()

    def slow(hurry):
        if hurry:
            raise NeedsMoreTime
        started.set()
        return go.wait(60)

    with contextlib.closing(Scheduler(1, 1, 1)) as scheduler:
        scheduler.submit("a", slow)
        started.wait()
        leaver = scheduler.submit("a", slow)
        eventually(scheduler._slow.waiting)
        scheduler.cancel(leaver)
        assert scheduler._slow.waiting() == 0
        stayer = scheduler.submit("a", slow)
        eventually(scheduler._slow.waiting)
        go.set()
        assert stayer.future.result() is True


def test_shutdown_finishes_the_request_in_flight(patient, hold):
    def has_stopped_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", server.port))

    with ThreadPoolExecutor(1) as threads, Server(*patient) as server:
        answer = threads.submit(server.check, hold.source(), "task")
        hold.wait_until_reached()
        server.process.send_signal(signal.SIGTERM)
        eventually(has_stopped_listening)
        hold.release()
        assert answer.result().json()["status"] == "passed"
        assert server.process.wait(60) == 0


def test_shutdown_leaves_no_process(small):
    with Server("--course", small) as server:
        assert server.check(IDENTITY, "task").json()["status"] == "passed"
        children = descendants(server.process.pid)
        server.process.send_signal(signal.SIGTERM)
        assert server.process.wait(60) == 0
        assert {state(pid) for pid in children} == {None}
