"""Notebooks and a student's own calls, in the API."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.helpers import RIGHT
from tests.server.courses import IDENTITY, notebook
from tests.server.internals import BODY_BYTES
from tests.server.quick import QuickServer

EXERCISE = "/v1/exercises/pick_profile"


def submit(server, learner, source):
    body = {"exercise": "pick_profile", "learner": learner, "filename": "hw.ipynb"}
    return server.http.post("/v1/submissions", json=body | {"source": source})


def test_only_the_code_of_a_large_notebook_is_stored(embedded):
    receipt = submit(embedded, "large", notebook("!ls", RIGHT, picture_bytes=30_000_000)).json()
    stored = embedded.finished(receipt["id"])
    assert stored["report"]["status"] == "passed"
    assert stored["source"] == f"# %% cell 1\n!ls\n# %% cell 2\n{RIGHT}\n"


def test_large_notebooks_take_turns(embedded):
    body = {"source": notebook(RIGHT, picture_bytes=2 * BODY_BYTES), "filename": "hw.ipynb"}
    with ThreadPoolExecutor(5) as pool:
        answers = pool.map(lambda _: embedded.http.post(f"{EXERCISE}/check", json=body), range(5))
    assert [each.json()["status"] for each in answers] == ["passed"] * 5


@pytest.mark.parametrize("size", [0, 2 * BODY_BYTES])
def test_a_damaged_notebook_is_named_and_uses_no_attempt(embedded, size):
    damaged = notebook(RIGHT, picture_bytes=size)[:-9]
    body = {"source": damaged, "filename": "hw.ipynb", "lang": "ru"}
    report = embedded.http.post(f"{EXERCISE}/check", json=body).json()
    assert (report["status"], report["problem"]["kind"]) == ("rejected", "notebook")
    assert "Файл" in report["problem"]["message"]
    refusal = submit(embedded, "damaged", damaged)
    assert (refusal.status_code, "damaged" in refusal.json()["detail"]) == (422, True)
    assert embedded.http.get("/v1/learners/damaged/attempts").json()["attempts"] == []


def test_only_a_notebook_may_be_large(embedded):
    long = "#" * (BODY_BYTES + 1)
    for body in (
        {"source": long, "filename": "hw.py"},
        {"source": "", "filename": long + ".ipynb"},
    ):
        assert embedded.http.post(f"{EXERCISE}/check", json=body).status_code == 413
    assert embedded.http.post("/v1/learners/a/links", json={"exercise": long}).status_code == 413


def test_a_run_shows_the_students_own_answer_and_is_rate_limited(small):
    body = {"source": IDENTITY.replace("return x", "print('hi'); return -x"), "code": "f(77)"}
    with QuickServer("--course", small, rate_limit="1/minute") as server:
        (step,) = server.http.post("/v1/exercises/task/try", json=body).json()["steps"]
        assert (step["value"], step["printed"]) == ("-77", "hi\n")
        assert server.http.post("/v1/exercises/task/try", json=body).status_code == 429
