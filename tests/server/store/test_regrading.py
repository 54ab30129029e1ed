"""A teacher mends an exercise that is placed alone and in a homework."""

import pytest

from tests.helpers import eventually
from tests.server.courses import DOUBLE_G, IDENTITY, exercise, write, write_homework
from tests.server.quick import QuickServer
from tests.server.running import TOKEN
from tests.server.visiting import Group, send

WRONG_REFERENCE = "def f(x):\n    return 0\n"
OUTDATED = "Attempts that were graded by an earlier version of the exercise: 1."


@pytest.fixture
def server(new_database, tmp_path):
    write(write_homework(tmp_path), exercise("task", WRONG_REFERENCE))
    with QuickServer("--course", tmp_path, api_token=TOKEN, database_url=new_database()) as running:
        yield running


def progress(server):
    return server.http.get("/v1/exercises/task/regrade").json()


def test_old_grades_are_marked_and_a_regrade_reaches_the_homework(server, tmp_path):
    ours, theirs = Group(server, "ours"), Group(server, "theirs")
    sent = [
        group.send("a", IDENTITY + DOUBLE_G, exercise=id, max_attempts=1)
        for group, id in ((ours, "task"), (ours, "hw"), (theirs, "hw"), (ours, "double"))
    ]
    stuck = theirs.send("b", IDENTITY, exercise="task", max_attempts=1)
    assert "earlier version" not in ours.staff().text
    write(tmp_path, exercise("task"))
    eventually(lambda: progress(server)["outdated"] == 4)
    table = ours.staff()
    assert f"task. {OUTDATED} Regrade them Week one. {OUTDATED} Regrade them" in table.text
    attempt = table.follow("/enrolments/").follow("/attempts/")
    assert "graded by an earlier version: regrade" in attempt.text
    assert "earlier version" not in table.follow("/enrolments/", 2).text
    placement = attempt.follow("/placements/", 1)
    assert OUTDATED.replace("1", "2") in placement.text

    again = theirs.send("b", IDENTITY, exercise="task", max_attempts=1)
    assert (stuck["score"], again["score"], again["counted"]) == (0, 1, False)

    started = placement.post()
    eventually(lambda: "The regrade is done." in started.again().text)
    after = [server.finished(each["id"]) for each in sent]
    assert [(e["revision"], e["score"]) for e in after] == [(2, 1), (2, 5), (1, 3), (1, 1)]
    assert "earlier version" not in ours.staff().text and OUTDATED in theirs.staff().text
    assert server.http.post("/v1/exercises/task/regrade").json()["queued"] == 5
    done = {"submissions": 5, "waiting": 0, "errored": 0, "outdated": 0}
    eventually(lambda: progress(server) == done)
    assert server.finished(sent[2]["id"])["score"] == 5

    write(tmp_path, {"cases/hw/homework.yaml": "exercises: [task, <b>]"})
    refused = placement.post()
    assert refused.response.status_code == 409 and str(tmp_path) not in refused.text
    assert "try again. cases/hw/homework.yaml:1: there is no exercise `<b>`" in refused.text
    assert server.finished(sent[0]["id"])["revision"] == 3


@pytest.mark.slow
def test_a_regrade_shows_its_progress(patient, hold):
    with QuickServer(*patient, api_token=TOKEN, retry_seconds=3600) as server:
        group = Group(server, "any")
        group.send("a", IDENTITY, exercise="task")
        send(group.link("b", exercise="task"), hold.source())
        hold.wait_until_reached()  # so the regrade comes while the attempt is being graded
        page = group.staff().follow("/placements/").post()
        eventually(lambda: "under way: 1 of 2 attempts are done" in page.again().text)
        assert 'http-equiv="refresh"' in page.again().response.text
        hold.release()
        eventually(lambda: "The regrade is done." in page.again().text)
        assert 'http-equiv="refresh"' not in page.again().response.text
