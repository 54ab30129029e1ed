"""A homework, on the page, in the API and on the platform."""

import re

import pytest

from tests.server.courses import DOUBLE_G, IDENTITY, write, write_homework
from tests.server.quick import QuickServer
from tests.server.running import TOKEN
from tests.server.visiting import attempts, lines_of, send


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    course = write_homework(tmp_path_factory.mktemp("homework"))
    with QuickServer("--course", course, api_token=TOKEN) as running:
        yield running


def test_one_page_has_every_statement_and_a_report_by_task(server):
    assert "Week one" in server.http.get("/").text
    page = lines_of(server.http.post("/exercises/hw", data={"source": IDENTITY}))
    assert re.search(r"Keep it\..*Double it\.", page, re.DOTALL)
    assert re.search(r"1\. task\s+2/2.*2\. double\s+0/3\s+The task could not", page, re.DOTALL)


def test_the_api_describes_it_and_runs_any_of_its_tasks(server):
    view = server.http.get("/v1/exercises/hw").json()
    assert (view["names"], view["exercises"]) == (["f", "g"], ["task", "double"])
    tried = server.http.post("/v1/exercises/hw/try", json={"source": DOUBLE_G, "code": "g(4)"})
    assert tried.json()["steps"][0]["value"] == "8"
    damaged = {"source": "{", "filename": "hw.ipynb"}
    report = server.http.post("/v1/exercises/hw/check", json=damaged).json()
    assert (report["problem"]["kind"], report["max_score"]) == ("notebook", 5)


@pytest.mark.slow
def test_a_lesson_progress_and_a_regrade_take_its_id(tmp_path):
    tripled = DOUBLE_G.replace("2", "3")
    with QuickServer("--course", write_homework(tmp_path), api_token=TOKEN) as server:
        first = server.graded("s1", IDENTITY + tripled, "hw")
        (progress,) = server.http.get("/v1/learners/s1/progress").json()["exercises"]
        assert (progress["exercise"], progress["best_score"], progress["max_score"]) == ("hw", 2, 5)
        assert 'data-task="double"' in server.http.get(server.link("s1", "hw")).text
        write(tmp_path, {"reference/double.py": tripled})
        assert server.http.post("/v1/exercises/double/regrade").json()["queued"] == 1
        assert server.finished(first["id"])["score"] == 5
        assert server.graded("s2", tripled, "double")["report"]["status"] == "passed"


BROKEN = {
    "task": IDENTITY + "def g(x) return 3\n",
    "helper": IDENTITY + "def h(x) return 3\ndef g(x):\n    return h(x)\n",
    "import": IDENTITY + "imprt math\n",
    "keyword": IDENTITY + "Def g(x):\n    return 3\n",
    "dedented": IDENTITY + "def g(x):\n    y = 3\nreturn y\n",
    "cell": f"# %% cell 1\n{IDENTITY}# %% cell 2\ndef g(x):\n    return (\n",
}


@pytest.mark.parametrize("where", BROKEN)
def test_under_a_limit_a_syntax_error_uses_no_attempt_and_earns_no_verdict(server, where):
    limited, free = {"class": "limited", "max_attempts": 1}, {"class": "free"}
    link = server.link(where, "hw", **limited)
    for address in (link, server.link(where, "hw", **free)):
        assert send(address, BROKEN[where]).is_redirect
    rejected, partial = attempts(server, where)
    assert (rejected["counted"], rejected["score"], partial["score"]) == (False, 0, 2)
    report = server.finished(rejected["id"])["report"]
    assert report["problem"]["kind"] == "syntax"
    assert {check["verdict"] for check in report["checks"]} == {"not_run"}
    assert send(link, "", hint=rejected["id"], about="").status_code == 404
    assert "Python не может" in lines_of(server.http.get(f"{link}&lang=ru"))
    assert send(
        link, IDENTITY + "%time 1\n!ls\n"
    ).is_redirect  # a task that is left out is no syntax error
    assert [attempts(server, where)[-1][name] for name in ("counted", "score")] == [True, 2]


def test_staff_see_the_mistakes_of_every_task(server):
    attempt = server.graded(
        "twice wrong", "def f(x):\n    return 771\ndef g(x):\n    return 772", "hw"
    )
    table = server.http.get(server.http.post("/v1/staff/links").json()["url"])
    query = table.url.query.decode()
    number = re.search(r"placements/(\d+)[^>]*>Week one", table.text)[1]
    mistakes = server.http.get(f"/staff/placements/{number}?{query}")
    report = server.http.get(f"/staff/attempts/{attempt['id']}?{query}")
    assert lines_of(mistakes).count("1 learner") == 2
    assert all(check["id"] in lines_of(mistakes) for check in attempt["report"]["checks"])
    assert re.search(r"1\. task\s+0/2.*2\. double\s+0/3", lines_of(report), re.DOTALL)
