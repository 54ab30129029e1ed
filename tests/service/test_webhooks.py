from tests.helpers import eventually
from tests.service.conftest import IDENTITY
from tests.service.running import TOKEN, Receiver, Server


def test_a_result_is_sent_again_under_one_id_until_it_is_taken_even_after_a_kill(small):
    refusals = [(302, {"Location": "/elsewhere"}), (503, {"Retry-After": "1"})]
    with (
        Receiver(refusals) as receiver,
        Server("--course", small, api_token=TOKEN, retry_seconds=2, **receiver.settings) as server,
    ):
        kept = server.graded("Аня", IDENTITY, "task")
        eventually(lambda: receiver.tries)
        server.kill()
        server.start()
        (event,) = eventually(lambda: receiver.accepted)
    assert event["type"] == "submission.graded"
    assert event["data"].items() <= kept.items()
    assert len(receiver.tries) == 3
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
