"""The command line.

The modules `student`, `teacher`, `author` and `operator` each declare their reader's commands. A
command is a few lines in `add_commands`, and a function beside it that takes the options and
returns the exit status. Every command loads all four, so such a function imports its own room.
"""

import atexit
import gc
import sys
from collections.abc import Sequence


def main(argv: Sequence[str] | None = None) -> int:
    """Runs one command, and returns its exit status."""
    try:
        if argv is None and _is_plain_check(sys.argv[1:]):
            _hasten_check()
        from grader.cli.dispatch import run

        return run(argv)
    except KeyboardInterrupt:
        return 130


def _is_plain_check(words: list[str]) -> bool:
    may_skip_kernel = sys.platform != "linux" or any(w.startswith("--isolation") for w in words)
    return words[:1] == ["check"] and not may_skip_kernel


def _hasten_check() -> None:
    """Most of a check is the start of two interpreters, so the second starts before all else."""
    gc.set_threshold(50_000)  # imports make many objects, and no garbage
    atexit.register(gc.freeze)  # spares the collection at exit
    from grader.sandbox.interpreters import start_ahead

    start_ahead()
