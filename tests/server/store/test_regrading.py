"""A teacher mends an exercise that is placed alone and in a homework."""

from contextlib import ExitStack

import httpx
import pytest

from tests.helpers import eventually
from tests.server.conftest import IDENTITY
from tests.server.running import TOKEN, PostgreSQL, Server
from tests.server.staff.test_staff import Group
from tests.server.test_reloading import exercise, write
from tests.server.web.test_homework import DOUBLE, write_homework

WRONG_REFERENCE = "def f(x):\n    return 0\n"
OUTDATED = "Attempts that were graded by an earlier version of the exercise: 1."


def visited(server, stack):
    client = httpx.Client(headers={"Accept": "text/html"}, follow_redirects=True, trust_env=False)
    server.visitor = stack.enter_context(client)
    return stack.enter_context(server)


@pytest.fixture(params=["sqlite", "postgresql"])
def server(request, tmp_path):
    write(write_homework(tmp_path), exercise("task", WRONG_REFERENCE))
    with ExitStack() as stack:
        settings = {"api_token": TOKEN}
        if request.param == "postgresql":
            database = stack.enter_context(PostgreSQL(request.getfixturevalue("initdb")))
            settings["database_url"] = database.url
        yield visited(Server("--course", tmp_path, **settings), stack)


def progress(server):
    return server.http.get("/v1/exercises/task/regrade").json()


def test_old_grades_are_marked_and_a_regrade_reaches_the_homework(server, tmp_path):
    ours, theirs = Group(server, "ours"), Group(server, "theirs")
    sent = [
        group.send("a", IDENTITY + DOUBLE, exercise=id, max_attempts=1)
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


def test_a_regrade_shows_its_progress(patient, hold):
    with ExitStack() as stack:
        server = visited(Server(*patient, api_token=TOKEN), stack)
        group = Group(server, "any")
        group.send("a", IDENTITY, exercise="task")
        server.visitor.post(group.link("b", exercise="task"), data={"source": hold.source()})
        page = group.staff().follow("/placements/").post()
        eventually(lambda: "under way: 1 of 2 attempts are done" in page.again().text)
        assert 'http-equiv="refresh"' in page.again().response.text
        hold.release()
        eventually(lambda: "The regrade is done." in page.again().text)
        assert 'http-equiv="refresh"' not in page.again().response.text
