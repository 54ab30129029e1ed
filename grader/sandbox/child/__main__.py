"""Where a sandbox interpreter starts. It is run by path, as `ROLE PARENT ARGUMENT… -- PATH…`."""

import gc
import sys

role, parent, *arguments = sys.argv[1 : sys.argv.index("--")]
sys.path += [entry for entry in sys.argv[len(arguments) + 4 :] if entry not in sys.path]

gc.disable()  # until it has loaded everything
if role == "server":
    from grader.sandbox.child.server import main

    main(tuple(arguments))
elif role == "janitor":
    from grader.sandbox.child.removal import remove_after_grader

    remove_after_grader(*arguments)
else:
    from grader.sandbox.child.unconfined import serve

    serve(tuple(arguments), int(parent))
