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

_WATCH_SECONDS = 0.1
_ALWAYS_READ_BYTES = 2**18  # a larger file is read again only when its size or times change
_CLEAR_SCREEN = "\x1b[H\x1b[2J"


def run(options: Namespace) -> int:
    """Grades one file, once or after every save."""
    if options.watch and options.file == "-":
        raise UsageError(_("--watch needs a file, not standard input."))
    for flag, formats in (("hint", ("text", "json", "html")), ("trace", ("text", "json"))):
        if getattr(options, flag) and options.format not in formats:
            message = _("--{flag} works only with these formats: {formats}.")
            raise UsageError(message.format(flag=flag, formats=", ".join(formats)))
    source = read_submission(options.file)
    with open_engine(options, own_code=True) as engine:
        if options.exercise is None:
            options.exercise = engine.course.named_by(options.file, source)
        return (_watch if options.watch else _check)(engine, source, options)


def read_submission(name: str) -> bytes:
    """One byte past the limit is enough to refuse a file."""
    from grader.submission.source import size_limit

    try:
        if name == "-":
            return sys.stdin.buffer.read(size_limit(name) + 1)
        with Path(name).open("rb") as file:
            return file.read(size_limit(name) + 1)
    except FileNotFoundError:
        raise UsageError(_("There is no file {name}.").format(name=name)) from None
    except OSError as error:
        message = _("Cannot read {name}: {reason}.")
        raise UsageError(message.format(name=name, reason=error.strerror)) from None


def _check(engine: Engine, source: bytes, options: Namespace) -> int:
    from grader.cli.guide import Guide
    from grader.formats import text

    report = engine.grade(
        options.exercise, source, current_language(), options.staff, filename=options.file
    )
    guide = Guide(engine, report, source, options)
    if options.format == "json":
        fields = report.to_dict() | guide.fields()
        write_utf8(json.dumps(fields, ensure_ascii=False, indent=2) + "\n")
    elif options.format == "html":
        from grader.formats import html

        write_utf8(html.render(report, guide.hint_message()))
    elif options.format != "text":
        write_utf8(import_module(f"grader.formats.{options.format}").render(report))
    else:
        height = shutil.get_terminal_size().lines - 2 if _redraws(options) else math.inf
        style = text.Style.of(sys.stdout)
        print(text.render(report, style, height), end="", flush=True)  # the search takes a while
        for lines in guide.sections(style):
            print("", *lines, sep="\n", flush=True)
    if report.problem and report.problem.kind == "missing_function" and not options.exercise:
        for other in engine.course.exercise_ids():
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
    previous, read_at = graded, None
    while True:
        time.sleep(_WATCH_SECONDS)
        with contextlib.suppress(UsageError, OSError):  # an editor may remove the file to save it
            status = Path(name).stat()
            stamp = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
            is_unchanged = stamp == read_at and status.st_size > _ALWAYS_READ_BYTES
            current, read_at = previous if is_unchanged else read_submission(name), stamp
            if current == previous != graded:  # seen twice, so it is not half written
                return current
            previous = graded if current == graded else current
