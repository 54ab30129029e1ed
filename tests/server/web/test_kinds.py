"""Classes, modules and programs, on the pages, in the API and on the platform."""

import pytest

from tests.kinds import INSTALL, WRONG_AREA, WRONG_STACK, source, write_kinds
from tests.server.quick import QuickServer
from tests.server.running import TOKEN
from tests.server.visiting import lines_of


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    course = write_kinds(tmp_path_factory.mktemp("kinds"))
    with QuickServer("--course", course, api_token=TOKEN) as running:
        yield running


def test_the_api_gives_steps_input_and_given_code(server):
    views = {each["id"]: each for each in server.http.get("/v1/exercises").json()}
    assert [*views] == ["area", "flip", "stack"]
    (example,) = views["area"]["examples"]
    assert (example["stdin"], example["expected"]) == ("3\n4\n", "<area>\n12")
    steps = views["stack"]["examples"][0]["steps"]
    assert [step["expected"] for step in steps] == ["", "", "", "'<2>'", "1", "Empty"]
    assert views["stack"]["names"] == ["Stack", "Empty", "LIMIT"]
    assert "def label" not in str(views["stack"])


def test_a_programs_page_has_its_input_and_a_diff(server):
    page = lines_of(server.http.post("/exercises/area", data={"source": WRONG_AREA}))
    assert "Input:\n3\n4\nOutput:\n<area>\n12" in page
    assert "Input3\n4\n" in page
    assert "\n  <area>\n- 12\n+ 7" in page


def test_a_classs_page_has_its_steps(server):
    page = lines_of(server.http.post("/exercises/stack", data={"source": WRONG_STACK}))
    steps = "stack = Stack()\nfor item in items:\n    stack.push(item)\nlabel(stack.pop())"
    assert f"{steps}\n→ '<2>'\nstack.pop()\n→ 1\n" in page
    assert f"Callitems = [1, 2]\n{steps}\n" in page
    assert "def label" not in page
    assert "4242" not in page


def test_the_platform_stores_and_shows_each_kind(server):
    assert server.graded("s1", source("stack"), "stack")["report"]["status"] == "passed"
    assert (
        "+ 7" in server.graded("s1", WRONG_AREA, "area")["report"]["checks"][0]["example"]["diff"]
    )
    assert "- 12\n+ 7" in lines_of(server.http.get(server.link("s1", "area")))


def test_an_exercise_that_lacks_modules_says_how_to_install_them(server):
    assert INSTALL in lines_of(server.http.get("/"))
    page = server.http.get("/exercises/lacking")
    for response in (page, server.check("", "lacking"), server.submit("s1", "", "lacking")):
        assert (response.status_code, INSTALL in response.text) == (503, True)
    assert server.http.get("/healthz").status_code == 200
