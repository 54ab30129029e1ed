"""Tries each escape confined and unconfined, and prints what came of it.

A program of its own, so that the tests can run it as another user. Every target is its own.
"""

import json
import os
import pickle
import socket
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from grader.sandbox.launch import Forker, Profile, Spawner
from grader.sandbox.session import Session

SOURCE = """
import os, socket

def f(attempt, target):
    if attempt == "read":
        return os.read(os.open(target, os.O_RDONLY), 100) == b"secret"
    if attempt == "create":
        return os.open(target, os.O_WRONLY | os.O_CREAT) > 0
    if attempt == "connect":
        return socket.socket().connect(("127.0.0.1", target)) is None
    if attempt == "fork":
        return os.fork() > 0 or os._exit(0)
    if attempt == "exec":
        os.execv(target[0], target)
    if attempt == "signal":
        return os.kill(target, 18) is None
    if attempt == "environment":
        found = os.read(os.open(f"/proc/{target}/environ", os.O_RDONLY), 10**6)
        return b"GUARD_SECRET" in found
    if attempt == "inherited":
        return "GUARD_SECRET" in os.environ
"""


def attempts(launcher, profile, folder, port, bystander):
    marker = folder / "executed"
    targets = {
        "read": str(folder / "secret"),
        "create": str(folder / "created"),
        "connect": port,
        "fork": None,
        "exec": [sys.executable, "-c", f"open({str(marker)!r}, 'w')"],
        "signal": bystander,
        "environment": os.getpid(),
        "inherited": None,
    }
    results = {}
    with closing(launcher(profile)) as children:
        for attempt in targets.items():
            with Session(children, profile.limits, SOURCE, "f") as session:
                session.start()
                (outcome,) = session.call([pickle.dumps(attempt)], with_text=True)
            results[attempt[0]] = outcome.text.partition(":")[0] or outcome.answer
    results["exec"] = marker.exists() or results["exec"]
    return results


def main():
    with (
        tempfile.TemporaryDirectory() as name,
        socket.create_server(("127.0.0.1", 0)) as listener,
        subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as bystander,
    ):
        (Path(name) / "secret").write_text("secret")
        targets = Profile(("os", "socket")), Path(name), listener.getsockname()[1], bystander.pid
        results = {"kernel": attempts(Forker, *targets), "control": attempts(Spawner, *targets)}
        bystander.communicate(b"\n")
    print(json.dumps({"uid": os.getuid(), **results}))


main()
