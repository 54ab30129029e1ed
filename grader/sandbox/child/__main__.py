"""Where a sandbox interpreter starts. Run by path, with its settings as the one argument."""

import gc
import json
import os
import sys

config = json.loads(sys.argv[1])
sys.path += [entry for entry in config["path"] if entry not in sys.path]

modules = tuple(config["modules"])


def serve_unconfined(trusted: bool, memory_bytes: int, cpu_seconds: int) -> None:
    """The `process` level: this interpreter is itself the child, on its standard streams."""
    import faulthandler

    from grader.sandbox.child.preload import preload
    from grader.sandbox.child.runner import Runner

    preload(modules)
    runner = Runner(modules)
    requests, reply_fd = os.fdopen(os.dup(0), "rb"), os.dup(1)
    null = os.open(os.devnull, os.O_RDWR)
    if sys.platform != "linux":  # nothing else here ends a child whose grader was killed
        faulthandler.dump_traceback_later(cpu_seconds, exit=True, file=null)
    if sys.platform != "win32":
        from grader.sandbox.child import confine

        confine.reset_signals()
        confine.die_with(config["parent"])
        if not trusted:
            confine.limit_resources(cpu_seconds)
        if sys.platform == "linux" and trusted:
            runner.after_loading = lambda: confine.limit_growth(memory_bytes)
        elif sys.platform == "linux":
            confine.limit_growth(memory_bytes)
    for standard in (0, 1, 2):
        os.dup2(null, standard)
    runner.attach(reply_fd)
    runner.serve(requests)


if config["role"] == "server":
    gc.disable()  # until it has loaded everything
    from grader.sandbox.child.server import main

    main(modules)
else:
    serve_unconfined(config["role"] == "trusted child", *config["ceilings"])
