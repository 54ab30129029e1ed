import html
import json
import re
from unittest.mock import ANY

import pytest

from grader.engine import Engine
from grader.render.guidance import with_changes
from tests.helpers import sample, write_course
from tests.server.courses import exercise, write
from tests.server.quick import QuickServer
from tests.server.running import TOKEN
from tests.server.visiting import Group, Page, anyone

WRONG = "def f(x):\n    y = x + 1\n    return y\n"
TASK = """
function: f
checks:
  - {id: a, cases: [{args: [1], public: true}]}
  - {id: b, cases: [{args: [987654]}]}
"""


def test_hints_and_traces_give_away_no_repair_or_hidden_case_and_are_limited(tmp_path):
    course = write_course(tmp_path, TASK)
    with QuickServer("--course", course, api_token=TOKEN, rate_limit="7/hour") as server:

        def post(route, headers=None, **body):
            body["source"] = WRONG
            return server.http.post(f"/v1/exercises/task/{route}", json=body, headers=headers)

        answer = post("hint", lang="ru").json()
        assert answer == {"hint": {"lines": ANY, "message": ANY}}
        assert answer["hint"]["lines"] in ([2], [3])
        assert "строк" in answer["hint"]["message"]
        assert post("hint", {"Authorization": "Bearer no"}, repair=True).status_code == 401
        assert (
            server.check(post("hint", repair=True).json()["repaired"], "task").json()["score"] == 2
        )
        example = post("check").json()["checks"][0]["example"]
        last = post("trace", example=example).json()["trace"]["steps"][-1]
        assert (last["variables"], last["returned"]) == ({"x": "1", "y": "2"}, "2")
        assert post("trace", example={"call": "f(987654)"}).json() == {"trace": None}
        assert post("hint").status_code == post("trace", example=example).status_code == 429
        assert (
            server.http.post("/exercises/task", data={"trace": "[", "about": "x"}).status_code
            == 422
        )


@pytest.mark.slow
def test_hints_learn_from_every_class_but_a_teacher_sees_only_their_own_classes_code(tmp_path):
    wrong = "def f(x):\n    a = x + 1\n    b = a * 2\n    c = b - 3\n    d = c\n    return d\n"
    right = wrong.replace("d = c", "d = pow(c, 3, 7919)")
    cases = ", ".join(f"{{args: [{each}]}}" for each in (5, 17, 400))
    spec = f"{{function: f, checks: [{{id: a, cases: [{cases}]}}]}}"
    course = write(tmp_path, exercise("task", right, spec))
    with QuickServer("--course", course, api_token=TOKEN) as server:
        ours, theirs = Group(server, "ours"), Group(server, "theirs")
        stuck = ours.send("stuck", wrong, exercise="task")
        url, body = f"{server.url}/v1/exercises/task/hint", {"source": wrong}
        attempt = ours.staff().follow("/enrolments/").follow("/attempts/")
        assert anyone.post(url, json=body).json() == {"hint": None}

        theirs.send("solver", right, exercise="task")
        to_guest = anyone.post(url, json=body)
        to_learner = Page(ours.link("stuck", exercise="task"), {"hint": stuck["id"]})
        assert to_guest.json()["hint"]["lines"] == [5]
        assert to_guest.json()["hint"]["message"] in to_learner.text
        for answer in (to_guest, to_learner.response, attempt.again("&repair=1").response):
            assert "pow(" not in answer.text
        assert "pow(" in server.http.post(url, json=body | {"repair": True}).json()["repaired"]

        ours.send("classmate", right, exercise="task")
        assert "d = pow(c, 3, 7919)" in attempt.again("&repair=1").text


def test_a_course_turns_hints_off(tmp_path):
    with QuickServer("--course", write_course(tmp_path, TASK + "hints: false\n")) as server:
        page = server.http.post("/exercises/task", data={"source": WRONG}).text
        assert 'name="trace"' in page
        assert 'name="hint"' not in page
        route = "/v1/exercises/task/hint"
        assert server.http.post(route, json={"source": WRONG}).status_code == 403
        assert server.http.post(route, json={"source": WRONG, "repair": True}).status_code == 401


def test_a_variable_is_marked_as_changed_within_its_own_call(tmp_path):
    source = "def f(x):\n    if x:\n        y = f(0) + f(0)\n        return y\n    return 7\n"
    with Engine(write_course(tmp_path, TASK)) as grader:
        trace = grader.trace("task", source, grader.grade("task", source).checks[0].example)
    marked = [(step.line, step.depth, {*names}) for step, names, _ in with_changes(trace) if names]
    assert marked == [(2, 0, {"x"}), (2, 1, {"x"}), (2, 1, {"x"}), (4, 0, {"y"})]


def test_a_trace_follows_the_call_that_its_example_comes_after(guest):
    source = sample("keeps_state")
    checks = guest.check(source).json()["checks"]
    example = next(c["example"] for c in checks if c["example"] and c["example"]["after"])
    asked = {"source": source, "example": example}
    answer = guest.http.post("/v1/exercises/pick_profile/trace", json=asked).json()
    assert answer["trace"]["steps"][-1]["returned"] == example["actual"]
    page = guest.http.post("/exercises/pick_profile", data={"source": source}).text
    buttons = re.findall(r'name="trace"\s+value="([^"]*)"', page)
    assert json.loads(html.unescape(buttons[0]))["after"].startswith("pick_profile(")
