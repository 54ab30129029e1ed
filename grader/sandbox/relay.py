"""Joins a child's pipes to a socket, which is all that Windows can wait on."""

import contextlib
import os
import socket
import subprocess
import threading
import time

from grader.model.observation import Ending
from grader.sandbox import messages
from grader.sandbox.budget import SHORT_WAIT
from grader.sandbox.gauges import Gauge
from grader.sandbox.replies import STACK_LINE

_LOOK_SECONDS = 0.01


class Relay:
    """Its threads end by themselves, once the child has ended and `channel` is closed."""

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self._process = process
        self.channel, self._far_end = socket.socketpair()
        if self.channel.family != getattr(socket, "AF_UNIX", None):
            for each in (self.channel, self._far_end):  # or TCP holds a short message back
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self._last_stack: bytearray | None = None  # of a child that is ended for its memory
        self._has_ended = threading.Event()
        self._requests = threading.Thread(target=self._pass_requests, daemon=True)
        self._requests.start()
        threading.Thread(target=self._pass_replies, daemon=True).start()

    def limit_memory(self, gauge: Gauge, size: int) -> None:
        """Where the kernel cannot: ends a child that grows by more, and says so in its name."""
        most = gauge.resident_bytes() + size

        def watch() -> None:
            while not self._has_ended.wait(_LOOK_SECONDS):
                if gauge.resident_bytes() > most:
                    self._last_stack = bytearray()
                    gauge.ask_for_stack()
                    time.sleep(SHORT_WAIT / 2)
                    self._process.kill()
                    return

        threading.Thread(target=watch, daemon=True).start()

    def _pass_requests(self) -> None:
        pipe = self._process.stdin
        assert pipe
        with contextlib.suppress(OSError), pipe:
            # It reads on after the child's death, since closing on unread data would lose replies.
            while data := self._far_end.recv(65536):
                with contextlib.suppress(OSError):
                    pipe.write(data)
                    pipe.flush()

    def _pass_replies(self) -> None:
        pipe = self._process.stdout
        assert pipe
        with contextlib.suppress(OSError), pipe:
            while data := os.read(pipe.fileno(), 65536):
                if self._last_stack is None:
                    self._far_end.sendall(data)
                else:
                    self._last_stack += data
            if self._last_stack is not None:
                lines = [*map(int, STACK_LINE.findall(self._last_stack)[:1])]
                self._far_end.sendall(
                    messages.dump(messages.Raised(0.0, Ending.MEMORY.value, "", [], lines))
                )
            self._far_end.shutdown(socket.SHUT_WR)
        self._has_ended.set()
        self._requests.join()
        self._far_end.close()
