"""The fork server: a warm interpreter that makes confined children and holds no secrets.

Its standard input is a packet socket. A packet with a descriptor asks for a child on that channel.
A packet with a process id ends that child; a negative id also asks how it ended. A child is never
reaped before that, so its id cannot pass to another process while the grader watches it.
"""

import gc
import json
import os
import signal
import socket
import sys
from typing import NoReturn

from grader.sandbox.child import confine
from grader.sandbox.child.preload import preload
from grader.sandbox.child.runner import Runner, Settings

_CHANNEL = 3


class _Server:
    """Does beforehand all that it can, since each page that a child touches must be copied."""

    def __init__(self, settings: Settings) -> None:
        gc.disable()
        os.dup2(os.open(os.devnull, os.O_RDWR), _CHANNEL)  # holds the place of a child's channel
        compiled_filter = confine.start_building_filter()
        preload(settings.modules)
        self.filter = compiled_filter()
        self.requests = os.fdopen(_CHANNEL, "rb", buffering=65536)
        self.runner = Runner(settings)
        self.runner.attach(_CHANNEL)
        self.runner.rehearse()
        self.control = socket.socket(fileno=0)
        self.pid = os.getpid()
        self.children: set[int] = set()
        gc.freeze()
        gc.enable()
        self.memory = confine.address_space() + settings.memory_bytes

    def serve(self) -> None:
        while True:
            packet, channels, _, _ = socket.recv_fds(self.control, 32, 1)
            if not packet:
                return
            if channels:
                if (pid := confine.fork()) == 0:
                    self.become_child(channels[0])
                self.children.add(pid)
                os.close(channels[0])
            else:
                status = self.end(abs(int(packet)))
                if packet.startswith(b"-"):
                    self.control.send(b"%d" % status)

    def end(self, pid: int) -> int:
        self.children.remove(pid)
        os.kill(pid, signal.SIGKILL)
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])

    def become_child(self, channel: int) -> NoReturn:
        try:
            for standard in (0, 1, 2):
                os.dup2(_CHANNEL, standard)
            channel = os.dup2(channel, _CHANNEL)
            os.closerange(_CHANNEL + 1, 1024)
            confine.leave_root()  # first, because a change of user cancels the next step
            confine.die_with(self.pid)
            confine.limit_resources(self.memory, self.runner.settings.cpu_seconds)
            confine.install_filter(self.filter)
            self.runner.serve(self.requests)
        except BaseException as error:
            os.write(channel, json.dumps(["broken", str(error)]).encode() + b"\n")
        finally:
            os._exit(1)


def main(settings: Settings) -> NoReturn:
    complaints = sys.stderr
    server = _Server(settings)
    try:
        server.serve()
    except OSError as error:
        print(error, file=complaints, flush=True)
    finally:
        for pid in list(server.children):
            server.end(pid)
    os._exit(0)
