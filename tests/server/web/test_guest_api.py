import socket
import subprocess
import sys

import pytest

from tests.helpers import RIGHT, eventually, sample, solution
from tests.server.quick import QuickServer, refusal_to_serve
from tests.server.running import TOKEN


def test_the_check_gives_the_librarys_report_and_keeps_nothing(guest, grade):
    for source in (RIGHT, sample("squared_distance"), "def (", "", "\ud800", "#" * 300_000):
        assert guest.check(source).json() == grade(source).to_dict()
    russian = guest.http.post("/v1/exercises/pick_profile/check", json={"source": "", "lang": "ru"})
    assert russian.json() == grade("", lang="ru").to_dict()
    assert list(guest.folder.iterdir()) == [guest.log_path]


def test_an_exercise_shows_its_statement_and_only_its_public_cases(guest):
    listed = guest.http.get("/v1/exercises").json()
    assert [each["id"] for each in listed] == ["diagonal_scan", "pick_profile"]
    view = guest.http.get("/v1/exercises/pick_profile?lang=ru").json()
    assert [example["expected"] for example in view["examples"]] == ["1", "0"]
    assert len(view["checks"]) == 14
    assert "профил" in view["statement"]


CHECK = "/v1/exercises/pick_profile/check"
JSON = {"Content-Type": "application/json"}


@pytest.mark.parametrize(
    ("status", "method", "path", "options"),
    [
        (400, "GET", "/healthz", {"headers": {"Host": "example.org.elsewhere.test"}}),
        (400, "POST", CHECK, {"content": b'{"source": "\xff"}', "headers": JSON}),
        (403, "POST", CHECK, {"json": {"source": ""}, "headers": {"Origin": "http://other.test"}}),
        (404, "GET", "/v1/exercises/..", {}),
        (404, "POST", "/v1/exercises/nothing/check", {"json": {"source": ""}}),
        (404, "POST", "/v1/submissions", {}),
        (405, "GET", CHECK, {}),
        (413, "POST", CHECK, {"content": iter([b" " * 2**19] * 3), "headers": JSON}),
        (413, "POST", CHECK, {"content": b" " * (2**20 + 1), "headers": JSON}),
        (422, "POST", CHECK, {"content": "{", "headers": JSON}),
        (422, "POST", CHECK, {"json": {"source": 1}}),
        (422, "POST", CHECK, {"json": {"source": "", "lang": "de"}}),
        (422, "POST", CHECK, {"content": '{"\\ud800": 1}', "headers": JSON}),
        (422, "POST", CHECK, {"content": '{"source": ""}'}),
    ],
)
def test_a_refusal_is_a_problem_document(guest, status, method, path, options):
    answer = guest.http.request(method, path, **options)
    assert answer.headers["content-type"] == "application/problem+json"
    assert answer.status_code == answer.json()["status"] == status


def test_a_huge_body_is_refused_before_it_is_sent(guest):
    head = f"POST {CHECK} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {10**10}\r\n\r\n"
    with socket.create_connection(("127.0.0.1", guest.port), 30) as connection:
        connection.sendall(head.encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


@pytest.mark.parametrize("path", ["/", "/exercises/pick_profile", "/healthz"])
def test_a_monitor_may_ask_for_headers_only(guest, path):
    assert guest.http.head(path).status_code == 200


def test_a_check_takes_its_language_from_the_address_too(guest, grade):
    answer = guest.http.post(f"{CHECK}?lang=ru", json={"source": ""})
    assert answer.json()["problem"]["message"] == grade("", lang="ru").problem.message


def test_the_configured_hosts_and_origins_are_let_in(guest):
    answer = guest.check(Host="Grader.example.org:8443", Origin="https://app.example.org")
    assert answer.json()["status"] == "passed"
    assert answer.headers["access-control-allow-origin"] == "https://app.example.org"
    asked = {"Access-Control-Request-Method": "POST", "Origin": "https://app.example.org"}
    asked |= {"Access-Control-Request-Headers": "content-type"}
    assert guest.http.options(CHECK, headers=asked).is_success
    policy = guest.http.get("/").headers["content-security-policy"]
    assert policy.endswith("frame-ancestors 'self' https://lms.example.org")
    assert "unsafe" not in policy


def test_the_log_has_the_result_and_no_source(guest):
    guest.check(solution("raise ValueError('hush')"), "pick_profile")
    guest.http.post(CHECK, json={"source": ["hush"]})
    guest.check("hush", "diagonal_scan")
    logged = eventually(lambda: [e for e in guest.events() if e.get("exercise") == "diagonal_scan"])
    assert logged[-1].items() >= {"status": 200, "result": "rejected"}.items()
    assert "hush" not in guest.log_path.read_text()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("GRADER_RATE_LIMIT", "often"),
        ("GRADER_ALLOWED_HOSTS", "https://a.example.org"),
        ("GRADER_EMBED_ORIGINS", "https://a.example.org; script-src *"),
        ("GRADER_LESSON_URL", "javascript:alert(1)"),
        ("GRADER_WEBHOOK_URL", "http://127.0.0.1/hook"),
    ],
)
def test_a_faulty_setting_is_named(name, value):
    status, message = refusal_to_serve(**{name.removeprefix("GRADER_"): value})
    assert (status, name in message) == (2, True)


def test_a_port_in_use_is_a_usage_error(guest):
    status, message = refusal_to_serve(port=guest.port)
    assert (status, "cannot listen" in message) == (2, True)


REAL_EXERCISE = '[parameters]\n"path.id" = "pick_profile"\n"body.exercise" = "pick_profile"\n'


@pytest.mark.slow
@pytest.mark.parametrize("config", ["", REAL_EXERCISE], ids=["any id", "a real exercise"])
def test_schemathesis_finds_no_server_error(tmp_path, config):
    checks = "not_a_server_error,status_code_conformance,response_schema_conformance"
    (tmp_path / "schemathesis.toml").write_text(config)
    with QuickServer(api_token=TOKEN) as server:  # its own, since any route may be called
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json"]
        command += ["-H", f"Authorization: Bearer {TOKEN}", "-c", checks]
        command += ["--seed", "1", "--max-examples", "20", "--phases", "coverage,fuzzing"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        assert server.events("fault") == []
