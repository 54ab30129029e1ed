"""`grader check`."""

import contextlib
import json
import math
import os
import shutil
import sys
import time
from argparse import Namespace
from importlib import import_module
from pathlib import Path

from grader.cli.common import note, open_engine, write_utf8
from grader.engine import Engine
from grader.errors import UsageError
from grader.i18n import _, current_language
from grader.limits import SOURCE_BYTES

_WATCH_SECONDS = 0.1
_CLEAR_SCREEN = "\x1b[H\x1b[2J"


def run(options: Namespace) -> int:
    if options.watch and options.file == "-":
        raise UsageError(_("--watch needs a file, not standard input."))
    source = read_submission(options.file)
    with open_engine(options, own_code=True) as engine:
        return (_watch if options.watch else _check)(engine, source, options)


def read_submission(name: str) -> bytes:
    """One byte past the limit is enough to refuse a file."""
    try:
        if name == "-":
            return sys.stdin.buffer.read(SOURCE_BYTES + 1)
        with Path(name).open("rb") as file:
            return file.read(SOURCE_BYTES + 1)
    except FileNotFoundError:
        raise UsageError(_("There is no file {name}.").format(name=name)) from None
    except OSError as error:
        message = _("Cannot read {name}: {reason}.")
        raise UsageError(message.format(name=name, reason=error.strerror)) from None


def _check(engine: Engine, source: bytes, options: Namespace) -> int:
    from grader.formats import text

    report = engine.grade(options.exercise, source, current_language(), options.staff)
    if options.format == "json":
        write_utf8(json.dumps(report.to_dict(), ensure_ascii=False, indent=2) + "\n")
    elif options.format != "text":
        write_utf8(import_module(f"grader.formats.{options.format}").render(report))
    else:
        height = shutil.get_terminal_size().lines - 2 if _redraws(options) else math.inf
        sys.stdout.write(text.render(report, text.Style.of(sys.stdout), height))
    if report.problem and report.problem.kind == "missing_function" and not options.exercise:
        for other in engine.course.ids():
            if other != report.exercise and f"def {other}(".encode() in source:
                note(_("To check it as {id}, add --exercise {id}.").format(id=other))
    return 0 if report.status == "passed" else 1


def _redraws(options: Namespace) -> bool:
    return bool(options.watch) and sys.stdout.isatty() and os.environ.get("TERM") != "dumb"


def _watch(engine: Engine, source: bytes, options: Namespace) -> int:
    """Runs until Ctrl-C, and ends with the last check's status."""
    status = 1
    with contextlib.suppress(KeyboardInterrupt):
        while True:
            if _redraws(options):
                sys.stdout.write(_CLEAR_SCREEN)
            status = _check(engine, source, options)
            sys.stdout.flush()
            message = _("{time}: waiting for you to save {name}. Ctrl-C stops.")
            note(message.format(time=time.strftime("%H:%M:%S"), name=options.file))
            source = _next_version(options.file, source)
    return status


def _next_version(name: str, graded: bytes) -> bytes:
    """Reading beats file events here: it works through links, renames and shared folders."""
    previous = graded
    while True:
        time.sleep(_WATCH_SECONDS)
        with contextlib.suppress(UsageError):  # an editor may remove the file while it saves
            current = read_submission(name)
            if current == previous != graded:  # seen twice, so it is not half written
                return current
            previous = current
