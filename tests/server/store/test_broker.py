"""The server and its workers reach the Redis that they were given, and no other."""

import subprocess
from contextlib import closing

import pytest

from grader.errors import GraderError, UsageError
from grader.server.settings import Settings
from tests.helpers import eventually
from tests.server.courses import IDENTITY
from tests.server.holding import PATIENT, Hold
from tests.server.quick import QuickProcess, QuickServer
from tests.server.running import TOKEN, Process, Redis, Server, free_port

pytestmark = pytest.mark.cluster


def broker_at(url):
    from grader.server.store.cluster import BrokerQueue  # a light install has no Celery

    return BrokerQueue(Settings(broker_url=url, database_url="unused"))


def backlog(url):
    with closing(broker_at(url)) as broker:
        try:
            return broker.backlog()
        except GraderError as error:
            return str(error)


def test_another_programs_celery_settings_are_ignored(small, tmp_path, program, monkeypatch):
    program("redis-server")
    for name in ("BROKER_URL", "BROKER_READ_URL", "BROKER_WRITE_URL", "RESULT_BACKEND"):
        monkeypatch.setenv(f"CELERY_{name}", f"redis+socket://{tmp_path}/{name}")
    for name in ("CELERY_CONFIG_MODULE", "CELERY_LOADER", "DJANGO_SETTINGS_MODULE"):
        monkeypatch.setenv(name, "no_such_module")
    with Redis() as redis:
        url = f"sqlite:///{tmp_path}/grader.sqlite3"
        shared = {"database_url": url, "broker_url": redis.url, "retry_seconds": 0.2}
        # Celery reads some of them as it is imported, so these processes start from nothing.
        with Server("--course", small, api_token=TOKEN, **shared) as server:
            accepted = server.submit("a", IDENTITY, "task").json()
            eventually(lambda: "nothing is grading" in server.http.get("/healthz").text)
            with Process("worker", "--jobs", 1, "--course", small, **shared):
                assert server.finished(accepted["id"])["status"] == "passed"
            assert server.http.get("/healthz").status_code == 200


def test_rediss_checks_the_certificate_and_its_name(tmp_path, program):
    program("redis-server")
    key, certificate, port = tmp_path / "key", tmp_path / "certificate", free_port()
    request = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test"
    names = "-addext", "subjectAltName=IP:127.0.0.1"
    command = [program("openssl"), *request.split(), *names, "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)
    files = "--tls-cert-file", certificate, "--tls-key-file", key
    with Redis("--tls-port", port, "--tls-auth-clients", "no", *files):
        url, trust = f"rediss://127.0.0.1:{port}/0", f"?ssl_ca_certs={certificate}"
        eventually(lambda: backlog(url + trust) == 0)
        assert "certificate verify failed" in backlog(url)
        assert "mismatch" in backlog(url.replace("127.0.0.1", "localhost") + trust)
        assert backlog(f"{url}?ssl_cert_reqs=none") == 0


@pytest.mark.parametrize("url", ["redis://127.0.0.1:port", "rediss://127.0.0.1?ssl_cert_reqs=yes"])
def test_a_faulty_address_is_named(url):
    with pytest.raises(UsageError, match="GRADER_BROKER_URL"):
        broker_at(url)


def test_a_slow_solution_does_not_hold_up_a_workers_only_process(make_course, tmp_path, program):
    program("redis-server")
    hold, options = Hold(tmp_path), ("--course", make_course(PATIENT), "--isolation", "process")
    with Redis() as redis:
        shared = {"database_url": f"sqlite:///{tmp_path}/grader.sqlite3", "broker_url": redis.url}
        with (
            QuickServer(*options, api_token=TOKEN, **shared) as server,
            QuickProcess("worker", "--jobs", 1, *options, **shared),
        ):
            slow = server.submit("a", hold.source(), "task").json()
            hold.wait_until_reached()
            assert server.graded("b", "", "task")["status"] == "rejected"
            assert server.http.get(f"/v1/submissions/{slow['id']}").json()["state"] == "queued"
            hold.release()
            assert server.finished(slow["id"])["status"] == "passed"
