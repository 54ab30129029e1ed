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
from typing import NoReturn

from grader.sandbox.child import confine
from grader.sandbox.child.preload import preload
from grader.sandbox.child.runner import Runner, Settings

_CHANNEL = 3


def main(settings: Settings) -> NoReturn:
    gc.disable()
    syscall_filter = confine.build_filter()
    preload(settings.modules)
    runner = Runner(settings)
    control = socket.socket(fileno=0)
    null = os.open(os.devnull, os.O_RDWR)
    gc.freeze()  # a child's collector would otherwise copy every page that it looks at
    gc.enable()
    memory = confine.address_space() + settings.memory_bytes
    server = os.getpid()
    children: set[int] = set()
    try:
        while True:
            packet, channels, _, _ = socket.recv_fds(control, 32, 1)
            if not packet:
                break
            if channels:
                if (pid := os.fork()) == 0:
                    _become_child(runner, channels[0], null, server, memory, syscall_filter)
                children.add(pid)
                os.close(channels[0])
            else:
                pid = int(packet)
                children.remove(abs(pid))
                status = _end(abs(pid))
                if pid < 0:
                    control.send(b"%d" % status)
    finally:
        for pid in children:
            _end(pid)
    os._exit(0)


def _end(pid: int) -> int:
    os.kill(pid, signal.SIGKILL)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def _become_child(
    runner: Runner, channel: int, null: int, server: int, memory: int, program: confine.Filter
) -> NoReturn:
    try:
        for standard in (0, 1, 2):
            os.dup2(null, standard)
        channel = os.dup2(channel, _CHANNEL)
        os.closerange(_CHANNEL + 1, 1024)
        requests = os.fdopen(channel, "rb", buffering=65536)
        runner.attach(channel)
        confine.die_with(server)
        confine.limit_resources(memory, runner.settings.cpu_seconds)
        confine.install_filter(program)
        runner.serve(requests)
    except BaseException as error:
        os.write(channel, json.dumps(["broken", str(error)]).encode() + b"\n")
    finally:
        os._exit(1)
