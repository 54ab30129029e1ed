import contextlib
import socket
import threading
import time

from grader.server.settings import Settings
from grader.server.store import outbox as delivery
from grader.server.store import webhooks
from grader.server.store.database import Database, sqlite_url
from grader.server.store.schema import outbox
from tests.helpers import eventually
from tests.server.conftest import IDENTITY
from tests.server.running import SECRET, TOKEN, Receiver, Server


def test_a_result_is_sent_again_under_one_id_until_it_is_taken_even_after_a_kill(small):
    refusals = [
        (302, {"Location": "/elsewhere", "Retry-After": "1 Jan 99999999999 00:00 GMT"}),
        *[(503, {"Retry-After": "1"})] * 99,
    ]
    with (
        Receiver(refusals) as receiver,
        Server("--course", small, api_token=TOKEN, retry_seconds=2, **receiver.settings) as server,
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


def test_gone_stops_the_sending_until_a_restart_and_loses_nothing(small):
    with (
        Receiver([(410, {})]) as receiver,
        Server("--course", small, api_token=TOKEN, **receiver.settings) as server,
    ):
        server.graded("first", IDENTITY, "task")
        eventually(lambda: "410 Gone" in server.log_path.read_text())
        server.graded("second", IDENTITY, "task")
        server.kill()
        assert len(receiver.tries) == 1
        server.start()
        eventually(lambda: len(receiver.accepted) == 2)


def test_a_long_report_is_left_out_and_the_score_stays(make_course):
    course = make_course("{function: f, checks: [{id: a, cases: [{args: [1], public: true}]}]}")
    with (
        Receiver() as receiver,
        Server("--course", course, api_token=TOKEN, **receiver.settings) as server,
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


def test_a_dripping_receiver_holds_up_neither_sigterm_nor_the_next_try(
    small, tmp_path, monkeypatch
):
    with (
        dripping() as (settings, reached),
        Server("--course", small, "--data", tmp_path, api_token=TOKEN, **settings) as server,
    ):
        server.submit("a", IDENTITY, "task")
        assert reached.wait(60)
        server.process.terminate()
        assert server.process.wait(60) == 0
    monkeypatch.setattr(delivery, "_TIMEOUT_SECONDS", 0.3)
    with (
        dripping() as (settings, reached),
        contextlib.closing(Database(sqlite_url(tmp_path))) as database,
    ):
        courier = webhooks.WebhookCourier(database, Settings(**settings))

        def waiting():
            sending.step()
            with database.transaction() as db:
                return db.execute(outbox.select().where(outbox.c.tries >= 3)).first()

        with contextlib.closing(delivery.Delivery(database, lambda _: courier, 3600)) as sending:
            assert eventually(waiting).error == "There was no answer in time."
