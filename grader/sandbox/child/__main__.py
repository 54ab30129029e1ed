"""Where a sandbox interpreter starts. Run by path, with its settings as the one argument."""

import json
import os
import sys

config = json.loads(sys.argv[1])
sys.path += [entry for entry in config["path"] if entry not in sys.path]

from grader.sandbox.child.runner import Runner, Settings  # noqa: E402


def serve_unconfined(settings: Settings) -> None:
    """The `process` level: this interpreter is itself the child, on its standard streams."""
    import faulthandler

    from grader.sandbox.child.preload import preload

    preload(settings.modules)
    runner = Runner(settings)
    requests, reply_fd = os.fdopen(os.dup(0), "rb"), os.dup(1)
    null = os.open(os.devnull, os.O_RDWR)
    if sys.platform != "linux":  # nothing else here ends a child whose grader was killed
        faulthandler.dump_traceback_later(settings.cpu_seconds, exit=True, file=null)
    if sys.platform != "win32":
        from grader.sandbox.child import confine

        confine.die_with(config["parent"])
        on_linux = sys.platform == "linux"
        memory = confine.address_space() + settings.memory_bytes if on_linux else None
        confine.limit_resources(memory, settings.cpu_seconds)
    for standard in (0, 1, 2):
        os.dup2(null, standard)
    runner.attach(reply_fd)
    runner.serve(requests)


if config["isolation"] == "kernel":
    from grader.sandbox.child.server import main

    main(Settings(**config["settings"]))
else:
    serve_unconfined(Settings(**config["settings"]))
