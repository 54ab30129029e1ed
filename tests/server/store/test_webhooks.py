import contextlib
import signal
import socket
import threading
import time

import pytest

from tests.helpers import eventually
from tests.server.courses import IDENTITY, WITH_EXAMPLE
from tests.server.internals import SHORT_SENDING, schema, transaction
from tests.server.quick import QuickServer
from tests.server.running import SECRET, TOKEN, Receiver


def test_a_result_is_sent_again_under_one_id_until_it_is_taken_even_after_a_kill(small):
    refusals = [
        (302, {"Location": "/elsewhere", "Retry-After": "1 Jan 99999999999 00:00 GMT"}),
        *[(503, {"Retry-After": "0"})] * 99,
    ]
    with (
        Receiver(refusals) as receiver,
        QuickServer(
            "--course", small, api_token=TOKEN, retry_seconds=0.2, **receiver.settings
        ) as server,
    ):
        kept = server.graded("Аня", IDENTITY, "task")
        eventually(lambda: len(receiver.tries) >= 2)
        server.kill()
        receiver.answers.clear()
        server.start()
        (event,) = eventually(lambda: receiver.accepted)
    assert event["type"] == "submission.graded"
    assert event["data"].items() <= kept.items()
    assert len(receiver.tries) >= 3
    assert {path for path, *_ in set(receiver.tries)} == {"/hook"}
    assert len(set(receiver.tries)) == 1


@pytest.mark.slow
def test_gone_stops_the_sending_until_a_restart_and_loses_nothing(small):
    with (
        Receiver([(410, {})]) as receiver,
        QuickServer("--course", small, api_token=TOKEN, **receiver.settings) as server,
    ):
        server.graded("first", IDENTITY, "task")
        eventually(lambda: "410 Gone" in server.log_path.read_text())
        server.graded("second", IDENTITY, "task")
        server.kill()
        assert len(receiver.tries) == 1
        server.start()
        eventually(lambda: len(receiver.accepted) == 2)


def test_a_long_report_is_left_out_and_the_score_stays(make_course):
    course = make_course(WITH_EXAMPLE)
    with (
        Receiver() as receiver,
        QuickServer("--course", course, api_token=TOKEN, **receiver.settings) as server,
    ):
        server.submit("loud", "def f(x): print('\\n' * 16000)", "task")
        (event,) = eventually(lambda: receiver.accepted)
    assert event["data"].items() >= {"report": None, "score": 0, "status": "failed"}.items()


@contextlib.contextmanager
def dripping():
    """A receiver whose headers never end. Gives its settings, and an event set by the request."""
    reached = threading.Event()

    def drip():
        with contextlib.suppress(OSError), listener.accept()[0] as connection:
            reached.set()
            connection.sendall(b"HTTP/1.1 200 OK\r\nX-Slow: ")
            while True:
                connection.sendall(b"x")
                time.sleep(0.05)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=drip, daemon=True).start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/hook"
        yield {"webhook_url": url, "webhook_secret": SECRET}, reached


@pytest.mark.slow
def test_a_dripping_receiver_holds_up_neither_sigterm_nor_the_next_try(small, sqlite):
    def serving(**options):
        return QuickServer("--course", small, api_token=TOKEN, database_url=sqlite, **options)

    def tried_twice_more():
        with transaction(sqlite) as db:
            return db.execute(schema.outbox.select().where(schema.outbox.c.tries >= 3)).first()

    with dripping() as (settings, reached), serving(**settings) as server:
        server.submit("a", IDENTITY, "task")
        assert reached.wait(60)
        server.process.send_signal(signal.SIGTERM)
        assert server.process.wait(60) == 0
    with dripping() as (settings, _), serving(pauses=SHORT_SENDING, **settings):
        assert eventually(tried_twice_more).error == "There was no answer in time."
