"""The `process` level: this interpreter is itself the child, on its standard streams.

It loads all that it needs, and then reads a line with its order: whether it is trusted, its CPU
time, and its memory, which is null if the grader keeps that limit. A `FolderOrder` may follow.
"""

import contextlib
import faulthandler
import gc
import io
import json
import os
import sys
from typing import NoReturn

if sys.platform == "win32":
    from grader.sandbox.child import windows

    windows.smooth_thread_time()  # before any module takes the old clock
else:
    from grader.sandbox.child import confine

from grader.model.environment import WITH_FILES
from grader.sandbox.child.preload import preload
from grader.sandbox.child.runner import Runner


def serve(modules: tuple[str, ...], parent: int) -> NoReturn:
    """Serves one file, and ends the process."""
    try:
        # Nobody reads our complaints until we end, and a pipe may hold only 4 KiB of them.
        with contextlib.redirect_stderr(io.StringIO()):
            preload(modules)
    except Exception as error:
        sys.exit(f"{type(error).__name__}: {error}"[-1000:])
    runner = Runner(modules)
    requests, reply_fd = os.fdopen(os.dup(0), "rb"), os.dup(1)
    null = os.open(os.devnull, os.O_RDWR)
    for standard in (0, 1, 2):
        os.dup2(null, standard)
    runner.attach(reply_fd)
    gc.freeze()
    gc.enable()
    if not (order := requests.readline()):
        os._exit(0)
    trusted, cpu_seconds, memory_bytes = json.loads(order)
    if WITH_FILES in modules:
        runner.enter_folder(requests)
    ids = [os.getpid()]
    if sys.platform == "win32":
        ids += windows.stand_in_for_signals(reply_fd, runner.before_stop)
        windows.die_with(parent)
    else:
        confine.reset_signals()
        confine.die_with(parent)
        if sys.platform != "linux":  # nothing else there ends a child whose grader was killed
            faulthandler.dump_traceback_later(cpu_seconds, exit=True, file=null)
        if not trusted:
            confine.limit_resources(cpu_seconds)
        if memory_bytes and trusted:
            runner.after_loading = lambda: confine.limit_growth(memory_bytes)
        elif memory_bytes:
            confine.limit_growth(memory_bytes)
    os.write(reply_fd, json.dumps(["Ready", *ids]).encode() + b"\n")
    runner.serve(requests)
