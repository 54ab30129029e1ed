"""Parses the arguments, runs the command, and turns its faults into exit statuses."""

import codecs
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from grader import i18n
from grader.cli.parser import build_parser, requested_language
from grader.errors import GraderError, SandboxError
from grader.escaping import plain_signs, visible
from grader.i18n import _


def run(argv: Sequence[str] | None) -> int:
    """Runs one command, and returns its exit status."""
    _prepare_streams()
    with i18n.language(requested_language(argv)):
        options = build_parser().parse_args(argv)
        module, function = options.handler.split(":")
        try:
            status: int = getattr(import_module(f"grader.cli.{module}"), function)(options)
            sys.stdout.flush()
        except GraderError as error:
            print(f"grader: {visible(str(error))}", file=sys.stderr)
            if isinstance(error, SandboxError):
                print(_("Nothing was graded. Run `grader doctor` to see why."), file=sys.stderr)
            return error.exit_status
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 141
        except Exception as error:  # Python's own exit status, 1, would read as a failed solution
            if os.environ.get("GRADER_DEBUG"):
                raise
            message = _("The grader itself failed, and gives no grade: {error}")
            print(f"grader: {visible(message.format(error=repr(error)))}", file=sys.stderr)
            return 3
    return status


def _prepare_streams() -> None:
    codecs.register_error("plain_signs", plain_signs)
    # Windows gives a pipe or a file the system's code page, which may have no Russian letters.
    is_code_page = sys.platform == "win32" and not os.environ.get("PYTHONIOENCODING")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8" if is_code_page else None, errors="plain_signs")
    if is_code_page and isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding="utf-8-sig", errors="replace")
    if sys.platform == "win32":
        import colorama

        colorama.just_fix_windows_console()  # or an older console prints the codes of colours
