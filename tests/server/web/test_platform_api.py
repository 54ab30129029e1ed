"""Stored submissions, progress and lesson links, on SQLite and on PostgreSQL."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote

import pytest
import sqlalchemy as sa

from tests.helpers import RIGHT, eventually, sample, write_course
from tests.server.courses import IDENTITY, SMALL
from tests.server.internals import schema, transaction
from tests.server.quick import QuickServer
from tests.server.running import TOKEN


@pytest.fixture(scope="module")
def server(new_database):
    with QuickServer(api_token=TOKEN, database_url=new_database()) as running:
        yield running


def progress(server, learner):
    return server.http.get(f"/v1/learners/{quote(learner)}/progress").json()["exercises"]


@pytest.mark.parametrize("source", [RIGHT, sample("squared_distance"), "\0", "\ud800"])
def test_a_submission_is_kept_with_the_librarys_report(server, grade, source):
    accepted = server.submit("any", source)
    assert (accepted.status_code, accepted.json()["state"]) == (202, "queued")
    kept, report = server.finished(accepted.json()["id"]), grade(source)
    assert (kept["state"], kept["report"]) == ("graded", report.to_dict())
    assert kept["exercise_version"] == report.fingerprints.exercise


def test_progress_and_pages_of_attempts(server):
    learner = "курс/Иван ' %_?#"
    made = [server.graded(learner, source) for source in ("", RIGHT, RIGHT, "")]
    made.append(server.graded(learner, "", "diagonal_scan"))
    untouched, solved = progress(server, learner)
    assert (untouched["solved"], untouched["solved_at"], untouched["best_score"]) == (
        False,
        None,
        0,
    )
    assert solved == {
        "exercise": "pick_profile",
        "attempts": 4,
        "best_score": 14,
        "max_score": 14,
        "solved": True,
        "solved_at": made[1]["submitted_at"],
        "has_own_grade": False,
    }
    path, query = (
        f"/v1/learners/{quote(learner)}/attempts",
        {"exercise": "pick_profile", "limit": 2},
    )
    first = server.http.get(path, params=query).json()
    server.submit(learner)
    second = server.http.get(path, params=query | {"cursor": first["next"]}).json()
    listed = first["attempts"] + second["attempts"]
    assert [each["id"] for each in listed] == [each["id"] for each in made[3::-1]]
    assert second["next"] is None
    assert progress(server, "nobody") == []


def test_a_key_makes_one_submission_however_often_it_is_sent(server):
    with ThreadPoolExecutor(8) as threads:
        answers = list(threads.map(lambda key: server.submit("keen", key=key), ["k", '"k"'] * 8))
    assert len({(answer.status_code, answer.json()["id"]) for answer in answers}) == 1
    assert server.submit("keen", "other", key="k").status_code == 422
    assert server.submit("another", key="k").status_code == 422
    assert progress(server, "keen")[0]["attempts"] == 1


@pytest.mark.parametrize("header", ["", "Bearer wrong", TOKEN, "Bearer ключ".encode()])
def test_every_platform_route_wants_the_token_first(server, header):
    paths = server.http.get("/openapi.json").json()["paths"]
    guarded = [
        (m, p) for p in paths for m, route in paths[p].items() if "platform" in route["tags"]
    ]
    headers = {"Authorization": header, "Content-Type": "application/json"}
    answers = [server.http.request(*each, content="{", headers=headers) for each in guarded]
    assert [answer.status_code for answer in answers] == [401] * 11


def test_what_a_database_cannot_hold_is_refused(server):
    assert [server.submit(name).status_code for name in ("", "\0", "\ud800", "..")] == [422] * 4
    assert server.submit("a", exercise="\0").status_code == 404
    assert server.http.get("/v1/submissions/%00").status_code == 404


def test_a_link_opens_one_learners_attempts_at_one_exercise_for_a_time(server):
    own, other = server.graded("own", "# mine"), server.graded("other", "# theirs")
    link, get = server.link("own"), server.http.get
    assert "# mine" in get(f"{link}&attempt={own['id']}").text
    assert get(f"{link}&attempt={other['id']}").status_code == 404
    assert get(link.replace("pick_profile", "diagonal_scan")).status_code == 401
    forged = server.link("other").rpartition(".")[0] + "." + link.rpartition(".")[2]
    assert get(forged).status_code == 401
    brief = server.link("own", expires_in=1)
    eventually(lambda: get(brief).status_code == 401)
    late = server.http.post(brief, data={"source": "# late"})
    assert (late.status_code, "# late</textarea>" in late.text) == (401, True)
    assert progress(server, "own")[0]["attempts"] == 1
    assert link.rpartition(".")[2] not in server.log_path.read_text()


def test_a_lesson_page_leads_to_older_attempts(server):
    first, *_ = [server.graded("busy", "") for _ in range(11)]
    link = server.link("busy")
    newest = server.http.get(link).text
    older = server.http.get(f"{link}&before={re.search(r'before=([0-9]+)', newest)[1]}").text
    assert (first["id"] in newest, first["id"] in older) == (False, True)


def test_a_deleted_learner_leaves_nothing_behind(server):
    url = server.database_url
    gone, kept = server.graded("leaver", "# parting words"), server.graded("stayer")
    with transaction(url) as db:
        query = sa.text("SELECT source FROM submissions WHERE learner = 'leaver'")
        traces = [db.scalar(query), b"leaver"]  # the source as it is stored, compressed
    assert server.http.delete("/v1/learners/leaver").json() == {"deleted": 1}
    assert server.http.get(f"/v1/submissions/{gone['id']}").status_code == 404
    assert (progress(server, "leaver"), server.finished(kept["id"])) == ([], kept)
    with transaction(url) as db:
        assert gone["id"] not in db.scalars(sa.select(schema.results.c.submission)).all()
    if url.startswith("sqlite"):
        files = Path(sa.make_url(url).database).parent.iterdir()
        assert not any(trace in path.read_bytes() for path in files for trace in traces)


def test_quoted_slashes_tell_a_learner_from_anothers_grade(server):
    grade = "/v1/learners/ann/grades/pick_profile"
    server.http.put(grade, json={"score": 1})
    sent = server.submit("ann/grades/pick_profile").json()["id"]
    assert server.http.delete("/v1/learners/ann%2Fgrades%2Fpick_profile").json() == {"deleted": 1}
    assert server.http.get(f"/v1/submissions/{sent}").status_code == 404
    assert server.http.delete(grade).json() == {"deleted": 1}


def test_a_deletion_ends_the_links_made_before_it_and_no_others(server):
    bystander, links = server.link("bystander"), [server.link("returner")]
    for _ in range(2):
        server.http.delete("/v1/learners/returner")
        links.append(server.link("returner"))
    assert [server.http.get(each).status_code for each in links] == [401, 401, 200]
    assert server.http.post(links[0], data={"source": "# late"}).status_code == 401
    assert progress(server, "returner") == []
    assert server.http.get(bystander).status_code == 200
    assert server.http.get("/healthz").status_code == 200


@pytest.mark.slow
def test_a_regrade_uses_the_new_cases_and_keeps_the_earlier_report(small, new_database):
    with QuickServer("--course", small, api_token=TOKEN, database_url=new_database()) as own:
        before = own.graded("guesser", "def f(x): return 1", "task")
        own.graded("knower", IDENTITY, "task")
        write_course(small, "function: [")
        assert own.http.post("/v1/exercises/task/regrade").status_code == 409
        write_course(small, SMALL.replace("[1]", "[2]"))
        for slip in ({"json": {"only": "errored"}}, {"params": {"onli": "errored"}}):
            assert own.http.post("/v1/exercises/task/regrade", **slip).status_code == 422
        assert own.http.post("/v1/exercises/task/regrade", json={}).json()["queued"] == 2
        after = own.finished(before["id"])
        assert (before["status"], after["status"], after["revision"]) == ("passed", "failed", 2)
        assert after["earlier_reports"] == [before["report"]]
        assert after["exercise_version"] != before["exercise_version"]
        assert [progress(own, each)[0]["solved"] for each in ("guesser", "knower")] == [False, True]


@pytest.mark.slow
def test_the_best_score_comes_with_its_own_maximum(small):
    two_checks = """
        function: f
        checks: [{id: a, points: 30, cases: [{args: [1]}]}, {id: b, cases: [{args: [2]}]}]
    """
    write_course(small, two_checks)
    with QuickServer("--course", small, api_token=TOKEN) as server:
        assert server.graded("a", "def f(x): return 1", "task")["score"] == 30
        server.kill()
        write_course(small, SMALL)
        server.start()
        server.graded("a", IDENTITY, "task")
        (best,) = progress(server, "a")
        assert (best["attempts"], best["best_score"], best["max_score"]) == (2, 1, 1)
