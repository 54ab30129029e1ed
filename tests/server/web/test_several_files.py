"""Several files, in the API and on the pages."""

import html
import re

import pytest

from tests.classroom.test_picking import zip_of
from tests.classroom.test_several_files import CHECKS, FAULTY, HELPER, MAIN, PAIR, WRONG
from tests.helpers import eventually, write_course
from tests.server.courses import notebook
from tests.server.internals import BODY_BYTES
from tests.server.quick import QuickServer
from tests.server.running import TOKEN
from tests.server.visiting import Group, Page, anyone

WHOLE = f"# [grader file] edge.py\n{MAIN}\n# [grader file] filters.py\n{FAULTY}"
BROKEN = PAIR | {"filters.py": FAULTY}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    course = write_course(tmp_path_factory.mktemp("several"), f"function: f\n{CHECKS}")
    with QuickServer("--course", course, api_token=TOKEN, rate_limit="off") as running:
        yield running


def post(server, route, **body):
    return server.http.post(f"/v1/exercises/task/{route}", json=body)


def submit(server, learner, files, **headers):
    body = {"exercise": "task", "learner": learner, "class": learner, "files": files}
    return server.http.post("/v1/submissions", json=body, headers=headers)


def test_each_route_takes_files(server):
    assert post(server, "check", files=PAIR).json()["status"] == "passed"
    assert post(server, "try", files=PAIR, code="f(7)").json()["steps"][0]["value"] == "7"
    example = post(server, "check", files=BROKEN).json()["checks"][0]["example"]
    assert (example["file"], example["line"]) == ("filters.py", 2)
    trace = post(server, "trace", files=BROKEN, example=example).json()["trace"]
    assert {step["file"] for step in trace["steps"]} == set(PAIR)
    hint = post(server, "hint", files=PAIR | {"filters.py": WRONG}).json()["hint"]
    assert "line 1 in filters.py" in hint["message"]


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ({}, 422, "either `source` or `files`"),
        ({"files": PAIR, "source": ""}, 422, "either `source` or `files`"),
        ({"files": PAIR, "filename": "a.py"}, 422, "only with `source`"),
        ({"source": "PK", "filename": "a.zip"}, 422, "as `files`"),
        ({"files": {"a.py": 1}}, 422, "files.a.py"),
        ({"files": {}}, 422, "no .py or .ipynb"),
        ({"files": {"../a.py": ""}}, 422, "../a.py"),
        ({"files": {f"{n}.py": "" for n in range(101)}}, 413, "100 files"),
        ({"files": {"a.py": "#" * 200_000, "b.py": "#" * 200_000}}, 413, "256 KiB"),
        ({"files": {"a.py": "#" * 2 * BODY_BYTES}}, 413, "256 KiB"),
        ({"files": {f"{n}": "#" * 2000 for n in range(1001)}}, 413, "body"),
    ],
)
def test_bad_files_are_refused_and_not_stored(server, body, status, cause):
    answer = server.http.post(
        "/v1/submissions", json={"exercise": "task", "learner": "bad", **body}
    )
    assert (answer.status_code, cause in answer.json()["detail"]) == (status, True), answer.text
    assert server.http.get("/v1/learners/bad/attempts").json()["attempts"] == []


def test_files_are_stored_whole_and_regraded(server):
    key = {"Idempotency-Key": "k"}
    first = submit(server, "ann", PAIR, **key).json()["id"]
    assert submit(server, "ann", dict(reversed(PAIR.items())), **key).json()["id"] == first
    assert submit(server, "ann", BROKEN, **key).status_code == 422
    assert server.finished(first)["files"] == PAIR
    server.http.post("/v1/exercises/task/regrade")
    eventually(lambda: server.finished(first)["revision"] == 2)
    assert server.finished(first)["status"] == "passed"
    page = Group(server, "ann").staff().follow("/enrolments/").follow("/attempts/")
    assert f"edge.py {' '.join(MAIN.split())} filters.py {HELPER}" in page.text


def test_a_large_notebook_may_have_a_module_beside_it(server):
    files = {"hw.ipynb": notebook(MAIN, picture_bytes=2 * BODY_BYTES), "filters.py": HELPER}
    stored = server.finished(submit(server, "large", files).json()["id"])
    assert (stored["status"], sorted(stored["files"])) == ("passed", sorted(files))
    assert post(server, "check", files=stored["files"]).json()["status"] == "passed"


def upload(server, files):
    chosen = [("file", each) for each in files.items()]
    answer = anyone.post(f"{server.url}/exercises/task", data={"source": "# mine"}, files=chosen)
    editor = re.search('(?s)<textarea name="source".*?>\n(.*?)</textarea>', answer.text)
    return answer.status_code, html.unescape(editor[1])


def test_the_page_opens_several_files_or_a_zip(server):
    assert upload(server, BROKEN | {"notes.txt": "hi"}) == (200, WHOLE)
    assert upload(server, {"hw.zip": zip_of(BROKEN)}) == (200, WHOLE)
    assert upload(server, {"hw.zip": zip_of(BROKEN), "a.py": "x"}) == (422, "# mine")
    assert upload(server, {"hw.zip": "PK"}) == (422, "# mine")


def test_a_link_to_a_line_counts_in_the_whole_text(server):
    cells = WHOLE.replace("edge.py\n", "edge.ipynb\n# %% cell 1\n1\n# %% cell 2\n")
    for source, line in ((WHOLE, 6), (cells, 9)):
        page = Page(f"{server.url}/exercises/task", {"source": source})
        assert f'data-line="{line}">Go to line 2 in filters.py' in page.response.text
