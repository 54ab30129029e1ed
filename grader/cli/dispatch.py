"""Parses the arguments, runs the command, and turns its faults into exit statuses."""

import argparse
import codecs
import io
import os
import sys
from collections.abc import Sequence
from typing import Any

from grader import i18n
from grader.cli import author, operator, student, teacher
from grader.cli.common import Commands
from grader.errors import GraderError, SandboxError
from grader.escaping import plain_signs, visible
from grader.i18n import _


def run(argv: Sequence[str] | None) -> int:
    """Runs one command, and returns its exit status."""
    _prepare_streams()
    with i18n.language(_requested_language(argv)):
        options = _parser().parse_args(argv)
        try:
            status: int = options.run(options)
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


def _requested_language(argv: Sequence[str] | None) -> str:
    """Read before the rest, so that help and usage errors are in that language too."""
    early = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    early.add_argument("--lang", nargs="?")
    asked: str | None = early.parse_known_args(argv)[0].lang
    return asked if asked in i18n.LANGUAGES else i18n.locale_language()


def _parser() -> argparse.ArgumentParser:
    vars(argparse)["_"] = _  # its own words are in our catalogue, and it has no other hook
    parser = argparse.ArgumentParser(
        prog="grader", description=_("Checks solutions to Python exercises.")
    )
    parser.add_argument("--version", action=_PrintVersion, nargs=0, help=_("print the version"))
    commands = Commands(parser)
    for reader in (student, teacher, author, operator):
        reader.add_commands(commands)
    return parser


class _PrintVersion(argparse.Action):
    """Looks the version up only when asked, because that is slow to import."""

    def __call__(self, parser: Any, *unused: Any, **also_unused: Any) -> None:
        from importlib.metadata import version

        print(f"grader {version('exercise-grader')} (Python {sys.version.split()[0]})")
        parser.exit()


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
