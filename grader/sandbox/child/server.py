"""The fork server: a warm interpreter that makes confined children and holds no secrets.

Its standard input is a packet socket, on which it takes three orders:

- `fork TRUSTED MEMORY_BYTES CPU_SECONDS`, with a descriptor, asks for a child on that channel. A
  trusted one runs a course's own code, and is not confined. If the server's children get working
  folders, a `FolderOrder` follows on the channel.
- `signal PID` asks which signal ended a child that has hung up. The answer is 0 if none did.
- `end PID` ends a child. None is reaped before that, so its id cannot pass to another process while
  the grader watches it.
"""

import gc
import json
import os
import signal
import socket
import sys
from typing import NoReturn

from grader.model.environment import WITH_FILES
from grader.sandbox.child import confine
from grader.sandbox.child.preload import preload

_CHANNEL = 3


class _Server:
    """Does beforehand all that it can, since each page that a child touches must be copied."""

    def __init__(self, modules: tuple[str, ...]) -> None:
        confine.reset_signals()
        confine.forbid_huge_pages()
        # Warming a child up is extra work, which saves time only if another core can do it.
        # It is asked now, since `preload` makes the answer one core.
        self.warms_up = len(os.sched_getaffinity(0)) > 1
        os.dup2(os.open(os.devnull, os.O_RDWR), _CHANNEL)  # holds the place of a child's channel
        if WITH_FILES in modules:
            from grader.sandbox.child import workspace_policy as policy

            finish = confine.start_building_filters(policy.allowed_calls(), policy.gated_calls())
        else:
            finish = confine.start_building_filters()
        from grader.sandbox.child.runner import Runner  # while the filter is being built

        packages = preload(modules)
        self.filters = finish()
        self.workspaces = (
            policy.Workspaces(packages, self.filters) if WITH_FILES in modules else None
        )
        self.requests = os.fdopen(_CHANNEL, "rb", buffering=65536)
        self.runner = Runner(modules)
        self.runner.attach(_CHANNEL)
        self.runner.rehearse(with_notebook=bool(modules))  # the usual start cannot spare the time
        self.control = socket.socket(fileno=0)
        self.pid = os.getpid()
        self.children: set[int] = set()
        gc.freeze()
        gc.enable()
        self.idle_bytes = confine.address_space()

    def serve(self) -> None:
        while True:
            packet, channels, _, _ = socket.recv_fds(self.control, 64, 1)
            match packet.split():
                case b"fork", *numbers:
                    trusted, memory_bytes, cpu_seconds = map(int, numbers)
                    if (pid := confine.fork()) == 0:
                        self.become_child(channels[0], bool(trusted), memory_bytes, cpu_seconds)
                    self.children.add(pid)
                    os.close(channels[0])
                case b"signal", number:
                    self.control.send(b"%d" % _fatal_signal(int(number)))
                case b"end", number:
                    self.end(int(number))
                case _:
                    return

    def end(self, pid: int) -> None:
        self.children.remove(pid)
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)

    def become_child(
        self, channel: int, trusted: bool, memory_bytes: int, cpu_seconds: int
    ) -> NoReturn:
        try:
            if self.warms_up and not trusted:
                self.runner.warm_up()
            for standard in (0, 1, 2):
                os.dup2(_CHANNEL, standard)
            channel = os.dup2(channel, _CHANNEL)
            os.closerange(_CHANNEL + 1, 1024)
            # Where /proc hides other processes, the grader can still read a file that we opened.
            descriptors, numbers = [os.open("/proc/self/stat", os.O_RDONLY)], b""
            if self.workspaces:
                order = self.runner.enter_folder(self.requests)
                if trusted:
                    self.workspaces.guard_originals(order)
                else:
                    descriptors += self.workspaces.confine(order)
                    numbers = b"".join(b",%d" % each for each in self.workspaces.counted_calls)
            _hand_over(channel, descriptors)
            if trusted:
                confine.die_with(self.pid)
                self.runner.after_loading = lambda: confine.limit_growth(memory_bytes)
            else:
                if not self.workspaces:
                    confine.leave_root()
                confine.limit(self.pid, cpu_seconds, self.idle_bytes + memory_bytes)
                confine.install_allow_list(self.filters)
            os.write(channel, b'["Ready",%d%b]\n' % (os.getpid(), numbers))
            self.runner.serve(self.requests)
        except BaseException as error:
            os.write(channel, json.dumps(["Broken", str(error)]).encode() + b"\n")
        finally:
            os._exit(1)


def _fatal_signal(pid: int) -> int:
    os.kill(pid, signal.SIGKILL)  # a trusted child may have hung up and lived on
    ending = os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
    return ending.si_status if ending and ending.si_code != os.CLD_EXITED else 0


def _hand_over(channel: int, descriptors: list[int]) -> None:
    carrier = socket.SocketType(socket.AF_UNIX, socket.SOCK_STREAM, 0, channel)
    packed = b"".join(each.to_bytes(4, sys.byteorder) for each in descriptors)
    carrier.sendmsg([b" "], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, packed)])
    carrier.detach()
    for each in descriptors:
        os.close(each)


def main(modules: tuple[str, ...]) -> NoReturn:
    """Serves until the grader hangs up, then ends every child."""
    complaints = sys.stderr
    server = _Server(modules)
    try:
        server.serve()
    except OSError as error:
        print(error, file=complaints, flush=True)
    finally:
        for pid in list(server.children):
            server.end(pid)
    os._exit(0)
