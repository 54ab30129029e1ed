"""Servers and workers that start without importing anything, and hardly pause.

Each is the real command in a process of its own, forked from one that has done the imports. That
costs as little as a server on a thread, and it can still be killed, has its own log, and shares no
clock, limit or environment with the tests.
"""

import contextlib
import functools
import gc
import importlib
import multiprocessing
import os
import pkgutil
import signal
import sys
import tempfile
from unittest.mock import patch

from grader.cli import main
from tests.server.internals import SHORT_PAUSES
from tests.server.running import Process, Server

_PACKAGES = ("cli", "course", "feedback", "grading", "hints", "server")
_IMPORTED_LATE = ("anyio._backends._asyncio", "httptools", "psycopg", "pydantic.v1", "uvloop")


@functools.cache
def _forking():
    modules = [__name__, *_IMPORTED_LATE]
    for name in _PACKAGES:
        package = importlib.import_module(f"grader.{name}")
        found = pkgutil.walk_packages(package.__path__, f"grader.{name}.")
        modules += [each.name for each in found if ".migrations" not in each.name]
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(modules)  # it passes over what is not installed
    return context


def _run(arguments, folder, log_path, environment, pauses):
    gc.freeze()  # or the first collection would copy every page that the fork shares
    os.setsid()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    tempfile.tempdir = None
    os.dup2(os.open(log_path, os.O_WRONLY), sys.stderr.fileno())
    for name, seconds in pauses.items():
        patch(name, seconds).start()
    # As prompt as a kill, but coverage still saves what it has measured.
    signal.signal(signal.SIGALRM, lambda *_: os._exit(0))
    sys.exit(main(arguments))


class _Forked:
    """As much of `subprocess.Popen` as the tests use."""

    def __init__(self, *arguments):
        self._process = _forking().Process(target=_run, args=arguments)
        self._process.start()
        self.pid = self._process.pid

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        return self.poll()

    def send_signal(self, number):
        os.kill(self.pid, number)


class QuickProcess(Process):
    """It has the public seed, whose exercises are in the cache. `seed=""` gives it none."""

    def __init__(self, *arguments, seed="public", pauses=SHORT_PAUSES, **settings):
        super().__init__(*arguments, seed=seed, **settings)
        self._pauses = pauses

    def spawn(self, environment):
        return _Forked(self.arguments, self.folder, self.log_path, environment, self._pauses)

    def __exit__(self, *exception):
        if self.process.poll() is None:
            self.process.send_signal(signal.SIGALRM)
            self.process.wait(60)
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)  # such as a worker's pool
        super().__exit__()


class QuickServer(QuickProcess, Server):
    pass


def refusal_to_serve(*arguments, port=0, **settings):
    """The exit status and the message of a server that must not start."""
    server = QuickProcess("serve", "--port", port, *arguments, **settings)
    server.launch()
    try:
        return server.process.wait(120), server.log_path.read_text()
    finally:
        server.__exit__()
