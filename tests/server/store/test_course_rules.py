"""Limits on attempts, deadlines and classes, on SQLite and on two servers that share PostgreSQL."""

import contextlib
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest

from tests.server.courses import IDENTITY, WRONG, exercise, faulty_exercise, write
from tests.server.quick import QuickServer
from tests.server.running import TOKEN
from tests.server.visiting import anyone, attempts, markup_at, send

PAST, FUTURE = "2020-01-01T03:00:00+03:00", "2100-01-01T00:00:00Z"
UNCOMPILED = "def f(x) return x\n"


@pytest.fixture(scope="module")
def servers(new_database, tmp_path_factory):
    course = write(tmp_path_factory.mktemp("rules"), exercise("task") | faulty_exercise("faulty"))
    url = new_database()
    settings = {"api_token": TOKEN, "guests": "off", "retry_seconds": 0.5, "database_url": url}
    with contextlib.ExitStack() as stack:
        yield [
            stack.enter_context(QuickServer("--course", course, **settings))
            for _ in range(1 if url.startswith("sqlite") else 2)
        ]


@pytest.fixture
def server(servers):
    return servers[0]


def progress(server, learner, **query):
    (only,) = server.http.get(f"/v1/learners/{learner}/progress", params=query).json()["exercises"]
    return only["attempts"], only["best_score"], only["solved"]


def test_parallel_requests_cannot_pass_the_limit(servers):
    link = servers[0].link("racer", "task", max_attempts=3)
    assert "Attempts left: 3 of 3." in markup_at(link)
    links = [link.replace(urlsplit(link).netloc, urlsplit(each.url).netloc) for each in servers]
    with ThreadPoolExecutor(12) as pool:
        answers = [*pool.map(lambda n: send(links[n % len(links)], f"{WRONG}# {n}"), range(12))]
    assert sorted(each.status_code for each in answers) == [303] * 3 + [403] * 9
    assert len(attempts(servers[0], "racer")) == 3


def test_the_last_attempt_may_be_repeated_and_a_refused_one_comes_back(server):
    unlimited = server.link("last", "task")
    link = server.link("last", "task", max_attempts=1)
    assert [send(link, WRONG).status_code for _ in range(2)] == [303, 303]
    refused = send(unlimited + "&lang=ru", "# my next idea")
    assert refused.status_code == 403
    assert "# my next idea" in refused.text and "Попытки закончились" in refused.text
    assert send(server.link("last", "task", max_attempts=2), IDENTITY).status_code == 303
    assert len(attempts(server, "last")) == 2


def test_a_syntax_error_and_our_own_fault_use_no_attempt(server):
    link = server.link("unlucky", "faulty", max_attempts=1)
    for source in (UNCOMPILED, "\0", WRONG, IDENTITY):
        assert send(link, source).status_code == 303
        sent = attempts(server, "unlucky")
    assert [(each["status"], each["counted"]) for each in sent] == [
        ("rejected", False),
        ("rejected", False),
        (None, False),
        ("passed", True),
    ]
    assert send(link, IDENTITY + "# another").status_code == 403


def test_late_work_is_kept_and_counts_only_once_a_new_deadline_covers_it(server):
    send(server.link("tardy", "task", due=FUTURE), WRONG)
    link = server.link("tardy", "task", due=PAST)
    assert "2020-01-01 00:00:00 UTC" in markup_at(link) and "It has passed." in markup_at(link)
    send(link, IDENTITY)
    assert [(e["late"], e["score"]) for e in attempts(server, "tardy")] == [(False, 0), (True, 1)]
    assert "sent after the deadline" in markup_at(link)
    server.link("tardy", "task")
    assert progress(server, "tardy") == (2, 0, False)
    server.link("tardy", "task", due=FUTURE)
    assert progress(server, "tardy") == (2, 1, True)


def test_unchanged_code_uses_no_attempt(servers):
    link = servers[0].link("repeater", "task", max_attempts=2)
    links = [link.replace(urlsplit(link).netloc, urlsplit(each.url).netloc) for each in servers]
    with ThreadPoolExecutor(6) as pool:
        answers = [*pool.map(lambda n: send(links[n % len(links)], WRONG), range(6))]
    assert sorted("unchanged=1" in each.headers["location"] for each in answers) == [0] + [1] * 5
    assert "unchanged" not in send(link, IDENTITY).headers["location"]
    first, _second = attempts(servers[0], "repeater")
    assert f"attempt={first['id']}&unchanged=1" in send(link, WRONG).headers["location"]
    assert [each["counted"] for each in attempts(servers[0], "repeater")] == [True, True]


def test_late_code_can_be_sent_again_for_free_once_there_is_no_deadline(server):
    for rules in ({"due": PAST}, {"due": PAST}, {}, {}):
        assert send(server.link("freed", "task", max_attempts=1, **rules), IDENTITY).is_redirect
    sent = attempts(server, "freed")
    assert [(each["late"], each["counted"]) for each in sent] == [(True, True), (False, False)]
    assert progress(server, "freed") == (2, 1, True)


def test_two_classes_never_mix(server):
    first, second = (server.link("both", "task", max_attempts=1, **{"class": c}) for c in "ab")
    assert send(first, IDENTITY).status_code == 303
    (solved,) = attempts(server, "both")
    assert solved["id"] not in markup_at(second) + markup_at(server.link("both", "task"))
    assert anyone.get(f"{second}&attempt={solved['id']}").status_code == 404
    assert send(second, WRONG).status_code == 303
    assert [each["score"] for each in attempts(server, "both", **{"class": "b"})] == [0]
    assert progress(server, "both", **{"class": "b"}) == (1, 0, False)
    assert progress(server, "both") == (2, 1, True)


def test_a_hint_in_a_lesson_is_only_about_a_saved_attempt(server):
    link = server.link("curious", "task", max_attempts=1)
    send(link, "def f(x):\n    return -x\n")
    (saved,) = attempts(server, "curious")
    assert send(link, "", hint="1", about=WRONG).status_code == 404
    assert 'data-line="2"' in send(link, "", hint=saved["id"], about=WRONG).text


@pytest.mark.parametrize(
    "rule",
    [
        *({"max_attempts": each} for each in (0, -1, 1.5, "3", True, 10**30)),
        *(
            {"due": each}
            for each in ("2026-09-01T10:00:00", "2026-09-01", 1900000000, "1900000000")
        ),
        {"due": "9999-12-31T23:59:59-12:00"},
    ],
)
def test_an_unclear_rule_is_refused(server, rule):
    answer = server.http.post("/v1/learners/any/links", json={"exercise": "task", **rule})
    assert answer.status_code == 422 and next(iter(rule)) in answer.json()["detail"]


def test_with_guests_off_no_code_runs_without_a_link_or_the_token(server):
    page = f"{server.url}/exercises/task"
    for action in ("check", "try", "hint", "trace"):
        address = f"{server.url}/v1/exercises/task/{action}"
        assert anyone.post(address, json={"source": IDENTITY}).status_code == 403
    for fields in ({}, {"view": 1, "checked": IDENTITY}, {"hint": 1, "about": WRONG}, {"run": 1}):
        assert send(page, IDENTITY, **fields).status_code == 403
        assert send(f"{page}?lesson=", IDENTITY, **fields).status_code == 401
    assert "open this exercise from your course" in markup_at(page)
    assert server.check(IDENTITY, "task").json()["status"] == "passed"
    assert send(server.link("runner", "task"), IDENTITY, run=1, call="f(1)").status_code == 200
