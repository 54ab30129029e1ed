"""Where a sandbox interpreter starts. Run by path, with its settings as the one argument."""

import gc
import json
import sys

config = json.loads(sys.argv[1])
sys.path += [entry for entry in config["path"] if entry not in sys.path]

gc.disable()  # until it has loaded everything
if config["role"] == "server":
    from grader.sandbox.child.server import main

    main(tuple(config["modules"]))
elif config["role"] == "janitor":
    from grader.sandbox.child.removal import remove_after_grader

    remove_after_grader(config["root"])
else:
    from grader.sandbox.child.unconfined import serve

    serve(tuple(config["modules"]), config["parent"])
