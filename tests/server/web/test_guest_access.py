"""What guests get on a server that has classes, and what the rate limit spares it."""

import http.client
import json
from contextlib import closing

import pytest

from tests.server.courses import IDENTITY, SMALL, WRONG, exercise, write
from tests.server.lti.mock_platform import TEACHER, MockPlatform
from tests.server.quick import QuickServer
from tests.server.running import TOKEN
from tests.server.visiting import anyone, markup_at, send

IDS = "a", "b", "c", "ab", "bc"


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = tmp_path_factory.mktemp("guests")
    for name in IDS[:3]:
        yaml = SMALL.replace("function: f", f"function: {name}")
        write(course, exercise(name, IDENTITY.replace("def f", f"def {name}"), yaml))
    write(course, {f"cases/{name}/homework.yaml": f"exercises: {[*name]}" for name in IDS[3:]})
    return course


@pytest.fixture(scope="module")
def server(course):
    with QuickServer("--course", course, api_token=TOKEN) as running:
        yield running


def ask(server, id, action="check", **body):
    address = f"{server.url}/v1/exercises/{id}/{action}"
    return anyone.post(address, json={"source": WRONG} | body)


def closed(server):
    return [id for id in IDS if ask(server, id).status_code == 403]


@pytest.mark.parametrize(
    ("limited", "affected"), [("a", ["a", "ab"]), ("ab", ["a", "b", "ab", "bc"])]
)
def test_a_limit_closes_the_same_hidden_cases_for_as_long_as_it_lasts(server, limited, affected):
    server.link("other", limited)
    server.link("learner", limited, max_attempts=3, **{"class": "any"})
    assert closed(server) == affected
    server.link("learner", limited, **{"class": "any"})
    assert closed(server) == []


def test_a_platforms_link_closes_them_before_any_learner_opens_it(server):
    with MockPlatform(server) as platform:
        platform.add()
        for custom, affected in (
            ({"exercise": "a", "max_attempts": 2}, ["a", "ab"]),
            ({"exercise": "c", "max_attempts": 2}, ["c", "bc"]),
            ({"exercise": "c"}, []),
        ):
            platform.open(roles=TEACHER, custom=custom)
            assert closed(server) == affected
            platform.open(custom=custom)
            platform.open({"sub": "parent"}, roles=["Mentor"], custom=custom)


def test_every_way_to_the_hidden_cases_is_closed_and_no_other(server):
    link, page = server.link("learner", "c", max_attempts=1), f"{server.url}/exercises/c"
    assert "limited the attempts" in ask(server, "c", "hint").json()["detail"]
    for fields in ({}, {"view": 1, "checked": WRONG}, {"hint": 1, "about": WRONG}):
        assert send(page, "# mine", **fields).status_code == 403
    assert "# mine" in send(page, "# mine").text
    assert "from your course" in markup_at(page)
    assert ask(server, "c", "try", code="1").is_success
    assert ask(server, "c", "trace", example={"call": "c(1)"}).json() == {"trace": None}
    assert send(page, WRONG, run=1, call="1").is_success
    assert server.check(WRONG, "c").is_success and send(link, WRONG).is_redirect
    server.link("learner", "c")


@pytest.mark.slow
def test_the_operator_can_keep_guests_and_the_rate_limit_comes_before_a_notebook_is_read(course):
    with QuickServer(
        "--course", course, api_token=TOKEN, guests="on", rate_limit="1/hour"
    ) as server:
        link = server.link("learner", "a", max_attempts=1)
        assert ask(server, "a").is_success
        for damaged in ("{", json.dumps({"cells": "x" * 2**21})):
            for action in ("check", "hint"):
                refused = ask(server, "a", action, source=damaged, filename="a.ipynb")
                assert refused.status_code == 429

        large = json.dumps({"source": "x" * 2**25, "filename": "a.ipynb"}).encode()
        with closing(http.client.HTTPConnection("127.0.0.1", server.port)) as closed_at_once:
            headers = {"Content-Type": "application/json", "Connection": "close"}
            closed_at_once.request("POST", "/v1/exercises/a/check", large, headers)
            assert closed_at_once.getresponse().status == 429

        def upload(address):
            form = {"data": {"source": "# mine"}, "files": {"file": ("a.ipynb", "{")}}
            answer = anyone.post(address, **form)
            assert "# mine" in answer.text
            return answer.status_code

        page = f"{server.url}/exercises/a"
        assert [*map(upload, (page, link, link, f"{page}?lesson=x"))] == [429, 422, 429, 401]
