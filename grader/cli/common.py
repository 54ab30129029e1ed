"""What several commands share."""

import sys
from argparse import Namespace

from grader.engine import Engine
from grader.i18n import _
from grader.text import visible


def open_engine(options: Namespace, own_code: bool = False) -> Engine:
    """Kernel isolation is dropped unasked only for one's own code, where there is none to have."""
    isolation = options.isolation
    if isolation is None and own_code and sys.platform in ("darwin", "win32"):
        isolation = "process"
        note(_("This system has no kernel isolation: the code runs as an ordinary process."))
    return Engine(options.course, getattr(options, "seed", None), isolation or "kernel")


def note(message: str) -> None:
    print(visible(message), file=sys.stderr)


def write_utf8(text: str) -> None:
    """For other programs, which expect UTF-8 whatever the terminal's encoding."""
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode())
