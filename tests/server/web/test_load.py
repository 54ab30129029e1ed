"""A server that is busy, is left by a client, or is told to stop."""

import contextlib
import http.client
import json
import signal
import socket
from concurrent.futures import ThreadPoolExecutor, as_completed

import httpx
import pytest

from tests.helpers import descendants, eventually, state
from tests.server.courses import IDENTITY, SMALL
from tests.server.quick import QuickServer
from tests.server.running import Server


def test_a_full_queue_says_when_to_come_back(patient, hold):
    with (
        ThreadPoolExecutor(8) as threads,
        QuickServer(*patient, "--jobs", 1, queue_size=1) as server,
    ):
        sent = [threads.submit(server.check, hold.source(), "task") for _ in range(8)]
        next(as_completed(sent))
        hold.release()
        answers = [each.result() for each in sent]
    refused = [answer for answer in answers if answer.status_code != 200]
    assert {(each.status_code, each.headers["retry-after"]) for each in refused} == {(503, "5")}
    assert {each.json()["status"] for each in answers if each not in refused} == {"passed"}


@pytest.mark.slow
def test_slow_solutions_do_not_hold_up_a_quick_one_from_the_same_address(patient, hold):
    def quick():
        """On a busy machine it may itself be taken for a slow one, and is then sent again."""
        with contextlib.suppress(httpx.ReadTimeout):
            return server.http.post(
                "/v1/exercises/task/check", json={"source": IDENTITY}, timeout=5
            ).json()

    with ThreadPoolExecutor(4) as threads, QuickServer(*patient, "--jobs", 1) as server:
        slow = [threads.submit(server.check, hold.source(), "task") for _ in range(4)]
        hold.wait_until_reached()
        assert eventually(quick)["status"] == "passed"
        assert not any(each.done() for each in slow)
        hold.release()
        assert {each.result().json()["status"] for each in slow} == {"passed"}


def test_an_endless_loop_gets_its_timeout(make_course):
    brief = "{limits: {call_seconds: 0.2, total_seconds: 0.2}, "
    with QuickServer("--course", make_course(SMALL.replace("{", brief, 1))) as server:
        assert server.check("while True: pass", "task").json()["problem"]["kind"] == "timeout"


def test_a_client_that_leaves_is_not_waited_for(patient, hold):
    body, headers = json.dumps({"source": hold.source()}), {"Content-Type": "application/json"}
    with QuickServer(*patient) as server:
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", server.port)) as client:
            client.request("POST", "/v1/exercises/task/check", body, headers)
            hold.wait_until_reached()
        assert eventually(lambda: server.events("request"))[0]["status"] == 408


def test_shutdown_finishes_the_request_in_flight(patient, hold):
    def has_stopped_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", server.port))

    with ThreadPoolExecutor(1) as threads, QuickServer(*patient) as server:
        answer = threads.submit(server.check, hold.source(), "task")
        hold.wait_until_reached()
        server.process.send_signal(signal.SIGTERM)
        eventually(has_stopped_listening)
        hold.release()
        assert answer.result().json()["status"] == "passed"
        assert server.process.wait(60) == 0


@pytest.mark.slow
def test_shutdown_leaves_no_process(small):
    with Server("--course", small) as server:
        assert server.check(IDENTITY, "task").json()["status"] == "passed"
        children = descendants(server.process.pid)
        server.process.send_signal(signal.SIGTERM)
        assert server.process.wait(60) == 0
        assert {state(pid) for pid in children} == {None}
