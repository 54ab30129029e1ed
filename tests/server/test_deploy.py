"""The files in deploy/, as far as they can be tried without booting systemd."""

import errno
import functools
import json
import os
import shlex
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from string import Template

import httpx
import pyseccomp
import pytest

from tests.helpers import ROOT, eventually
from tests.server.courses import IDENTITY
from tests.server.quick import QuickServer
from tests.server.running import TOKEN, Nginx, Redis, free_port

pytestmark = pytest.mark.cluster

UNITS = ("grader.service", "grader-worker.service")


def installed(name):
    """The unit's text, for the place where this Python has the grader."""
    text = (ROOT / "deploy" / name).read_text()
    return text.replace("/opt/grader/bin", str(Path(sys.executable).parent))


def assignments(text):
    return dict(line.split("=", 1) for line in text.splitlines() if "=" in line and line[0] != "#")


@pytest.mark.parametrize("name", UNITS)
def test_systemd_has_no_complaint(name, program, tmp_path):
    (tmp_path / name).write_text(installed(name))
    command = [program("systemd-analyze"), "verify", tmp_path / name]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, name in done.stderr) == (0, False), done.stderr


@functools.cache
def group_of_calls(name):
    listed = subprocess.check_output(["systemd-analyze", "syscall-filter", name], text=True)
    return [line for line in map(str.strip, listed.splitlines()[1:]) if line and line[0] != "#"]


def system_calls(names):
    for name in names:
        if name.startswith("@"):
            yield from system_calls(group_of_calls(name))
        elif pyseccomp.resolve_syscall(pyseccomp.system_arch(), name) >= 0:
            yield name


def start(name, environment):
    """Runs ExecStart under the unit's filter of system calls, which also forbids new privileges."""
    unit = assignments(installed(name))
    rules = pyseccomp.SyscallFilter(pyseccomp.ERRNO(getattr(errno, unit["SystemCallErrorNumber"])))
    for call in set(system_calls(["@default", *unit["SystemCallFilter"].split()])):
        rules.add_rule(pyseccomp.ALLOW, call)
    command = [Template(word).substitute(environment) for word in shlex.split(unit["ExecStart"])]
    return subprocess.Popen(command, env=environment, cwd="/", preexec_fn=rules.load, umask=0o077)


def test_the_units_commands_grade_in_the_kernel_sandbox_and_stop_cleanly(small, program, tmp_path):
    program("systemd-analyze"), program("redis-server")
    with ExitStack() as stack:
        port, redis = free_port(), stack.enter_context(Redis())
        environment = assignments((ROOT / "deploy/grader.env").read_text()) | {
            "PATH": os.defpath,
            "COURSE": str(small),
            "PORT": str(port),
            "STATE_DIRECTORY": str(tmp_path),
            "GRADER_API_TOKEN": TOKEN,
            "GRADER_DATABASE_URL": f"sqlite:///{tmp_path}/grader.sqlite3",
            "GRADER_BROKER_URL": redis.url,
        }
        token = {"Authorization": f"Bearer {TOKEN}"}
        http = httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=token, trust_env=False)
        stack.enter_context(http)

        def is_up():
            try:
                return http.get("/healthz").is_success
            except httpx.TransportError:
                return False

        processes = []
        for name in UNITS:
            processes.append(stack.enter_context(start(name, environment)))
            stack.callback(processes[-1].terminate)
            eventually(is_up)
        body = {"exercise": "task", "learner": "a", "source": IDENTITY}
        address = "/v1/submissions/" + http.post("/v1/submissions", json=body).json()["id"]
        report = eventually(lambda: http.get(address).json().get("report"))
    assert (report["status"], report["isolation"]) == ("passed", "kernel")
    assert [each.returncode for each in processes] == [0, 0]


def test_nginx_serves_under_its_prefix_fails_over_and_logs_no_key(small, program, tmp_path):
    proxy = Nginx(program("nginx", "/usr/sbin"))
    shared = {"api_token": TOKEN, "database_url": f"sqlite:///{tmp_path}/db", **proxy.settings}
    with (
        QuickServer("--course", small, **shared) as first,
        QuickServer("--course", small, **shared) as second,
        proxy.before(first, second),
        httpx.Client(base_url=proxy.url, verify=proxy.trust, trust_env=False, timeout=60) as http,
    ):
        link = first.link("a-learner", "task")
        assert link.startswith(f"{proxy.url}/exercises/task?lesson=")
        assert http.get(link).status_code == 200
        cell = {"cell_type": "code", "source": IDENTITY, "outputs": [{"text": "x" * 3_000_000}]}
        notebook = {"source": json.dumps({"cells": [cell]}), "filename": "a.ipynb"}
        assert http.post("/v1/exercises/task/check", json=notebook).json()["status"] == "passed"
        progress = "/v1/learners/school%2F7/progress"
        assert http.get(progress, headers=first.http.headers).json()["learner"] == "school/7"
        first.submit("a/grades/task", IDENTITY, "task")
        deletion = http.delete("/v1/learners/a%2Fgrades%2Ftask", headers=first.http.headers)
        assert deletion.json() == {"deleted": 1}
        first.kill()
        for _ in range(4):
            assert http.post("/v1/exercises/task/check", json={"source": IDENTITY}).is_success
        second.kill()
        assert http.get(link, headers={"Referer": link}).status_code == 502
        eventually(lambda: " GET 502 " in proxy.logs())
        assert link.partition("lesson=")[2] not in proxy.logs()
        assert "school" not in proxy.logs()
