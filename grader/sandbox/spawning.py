"""The `process` level: each child is a new interpreter, which no kernel filter confines."""

import contextlib
import os
import socket
import subprocess
import sys
import threading
from typing import IO

from grader.errors import SandboxError
from grader.sandbox.process import (
    Ceilings,
    Child,
    Profile,
    await_ready,
    start_interpreter,
    stop_interpreter,
)


class SpawnLauncher:
    """The portable level: a new interpreter for each child, limited but not confined."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile

    def prepare(self, ceilings: Ceilings) -> None:
        """Nothing is made in advance at this level."""

    def launch(self, ceilings: Ceilings, trusted: bool) -> Child:
        """A child with the memory limit, which a trusted one sets only after loading."""
        role = "trusted child" if trusted else "child"
        process = start_interpreter(role, self._profile, subprocess.PIPE, subprocess.PIPE, ceilings)
        assert process.stdin and process.stdout
        # Windows can wait on sockets only, so two threads join the pipes to one.
        ours, theirs = socket.socketpair()
        pumps = [
            threading.Thread(target=_pump_requests, args=(theirs, process.stdin), daemon=True),
            threading.Thread(target=_pump_replies, args=(process.stdout, theirs), daemon=True),
        ]
        for pump in pumps:
            pump.start()

        def stop() -> str:
            last_words = stop_interpreter(process)
            with contextlib.suppress(OSError):
                theirs.shutdown(socket.SHUT_RDWR)
            for pump in pumps:
                pump.join()
            theirs.close()
            return last_words

        def end() -> None:
            stop()

        def exit_status() -> int:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(1)
            stop()
            return process.returncode

        pid = None
        try:
            pid = await_ready(ours)
        finally:
            if pid is None:
                ours.close()
                last_words = stop()
        if pid is None:
            raise SandboxError(f"the process did not start: {last_words}")
        status = os.open(f"/proc/{pid}/stat", os.O_RDONLY) if sys.platform == "linux" else None
        return Child(ours, pid, status, end, exit_status)

    def close(self) -> None:
        """Nothing outlives a child at this level."""

    disown = close


def _pump_requests(source: socket.socket, pipe: IO[bytes]) -> None:
    with contextlib.suppress(OSError), pipe:
        while data := source.recv(65536):
            pipe.write(data)
            pipe.flush()


def _pump_replies(pipe: IO[bytes], target: socket.socket) -> None:
    with contextlib.suppress(OSError), pipe:
        while data := os.read(pipe.fileno(), 65536):
            target.sendall(data)
        target.shutdown(socket.SHUT_WR)
