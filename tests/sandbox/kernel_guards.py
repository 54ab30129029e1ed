"""Tries each escape confined and unconfined, and prints what came of it.

A program of its own, so that the tests can run it as another user. Every target is its own.
"""

import json
import marshal
import os
import pickle
import socket
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from grader.model.case import Case, Steps
from grader.model.environment import Environment, Workspace
from grader.sandbox.launchers import Sandbox
from grader.sandbox.session import Session

CALL = Steps(("f",), marshal.dumps((("a", "b"), (), (compile("f(a, b)", "", "eval"),))))
ENVIRONMENT = Environment(names=("f",), modules=("ctypes", "os", "socket"))
SOURCE = """
import ctypes, os, socket

libc = ctypes.CDLL(None, use_errno=True)
libc.mmap.restype = libc.mremap.restype = ctypes.c_long

def mapped(call, *arguments):
    if (address := call(*map(ctypes.c_long, arguments))) == -1:
        raise OSError(ctypes.get_errno(), "")
    return address

def f(attempt, target):
    if attempt.endswith("mapping"):
        address, flags = target
        return mapped(libc.mmap, address, 4096, 3, flags, -1, 0) > 0
    if attempt == "moved pages":
        page = mapped(libc.mmap, 0, 4096, 3, 0x22, -1, 0)
        return mapped(libc.mremap, page, 4096, 4096, *target) > 0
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


def attempts(isolation, folder, port, bystander, environment=ENVIRONMENT):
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
        "shared mapping": (0, 0x21),
        "growing mapping": (0, 0x122),
        "distant mapping": (2**40, 0x22),
        "moved pages": (3, 2**41),
    }
    results = {}
    with closing(Sandbox(isolation)) as sandbox:
        for attempt in targets.items():
            with Session(sandbox, environment, SOURCE) as session:
                ((_, seen),) = session.run_public([Case(CALL, pickle.dumps(attempt), public=True)])
            results[attempt[0]] = seen.last.exception_name or seen.last.value
    results["exec"] = marker.exists() or results["exec"]
    return results


def main():
    with (
        tempfile.TemporaryDirectory() as name,
        socket.create_server(("127.0.0.1", 0)) as listener,
        subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as bystander,
    ):
        (Path(name) / "secret").write_text("secret")
        targets = (
            Path(name),
            listener.getsockname()[1],
            bystander.pid,
        )
        results = {
            "kernel": attempts("kernel", *targets),
            "workspace": attempts("kernel", *targets, ENVIRONMENT._replace(workspace=Workspace())),
            "control": attempts("process", *targets),
        }
        bystander.communicate(b"\n")
    print(json.dumps({"uid": os.getuid(), **results}))


main()
