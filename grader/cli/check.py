"""What `grader check` prints, once or after every save."""

import contextlib
import json
import math
import os
import shutil
import sys
import time
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any

from grader.cli.common import note, read_submission
from grader.engine import Engine
from grader.errors import UsageError
from grader.i18n import _, current_language
from grader.render import text, view
from grader.report import Example, Problem, Report, exercise_reports
from grader.submission.source import HandIn, read_source

if TYPE_CHECKING:  # most checks ask for neither
    from grader.assistance import Hint, Trace

_WATCH_SECONDS = 0.1
_ALWAYS_READ_BYTES = 2**18  # a larger file is read again only when its size or times change
_REST_PER_READ = 4  # a large folder takes long to read, and must not keep a core busy
_CLEAR_SCREEN = "\x1b[H\x1b[2J"


def check_once(engine: Engine, source: HandIn | Problem, options: Namespace) -> int:
    """Prints the report in the format that was asked for, and returns the exit status."""
    report = engine.grade(
        options.exercise, source, current_language(), options.staff, filename=options.file
    )
    asked = _Guidance(engine, report, source, options)
    if options.format == "json":
        fields = report.to_dict() | asked.fields()
        _write_utf8(json.dumps(fields, ensure_ascii=False, indent=2) + "\n")
    elif options.format == "html":
        from grader.render import html

        _write_utf8(html.render(report, asked.hint_message()))
    elif options.format != "text":
        _write_utf8(import_module(f"grader.render.{options.format}").render(report))
    else:
        height = shutil.get_terminal_size().lines - 2 if _redraws(options) else math.inf
        style = text.Style.of(sys.stdout)
        print(text.render(report, style, height), end="", flush=True)  # the search takes a while
        for lines in asked.sections(style):
            print("", *lines, sep="\n", flush=True)
    if report.problem and report.problem.kind == "missing_function" and not options.exercise:
        for other in engine.course.exercise_ids():
            if other != report.exercise and f"def {other}(" in asked.code:
                note(_("To check it as {id}, add --exercise {id}.").format(id=other))
    return 0 if report.status == "passed" else 1


def _write_utf8(content: str) -> None:
    """For other programs, which expect UTF-8 whatever the terminal's encoding."""
    sys.stdout.flush()
    sys.stdout.buffer.write(content.encode())


def _redraws(options: Namespace) -> bool:
    return bool(options.watch) and sys.stdout.isatty() and os.environ.get("TERM") != "dumb"


def watch(engine: Engine, source: HandIn | Problem, options: Namespace) -> int:
    """Runs until Ctrl-C, and ends with the last check's status."""
    status = 1
    with contextlib.suppress(KeyboardInterrupt):
        while True:
            if _redraws(options):
                sys.stdout.write(_CLEAR_SCREEN)
            status = check_once(engine, source, options)
            sys.stdout.flush()
            message = _("{time}: waiting for you to save {name}. Ctrl-C stops.")
            note(message.format(time=time.strftime("%H:%M:%S"), name=options.file))
            source = _next_version(options.file, source)
    return status


def _next_version(name: str, graded: HandIn | Problem) -> HandIn | Problem:
    """Reading beats file events here: it works through links, renames and shared folders."""
    from grader.course.cache import stamp

    previous, read_at, pause = graded, None, _WATCH_SECONDS
    while True:
        time.sleep(pause)
        with contextlib.suppress(UsageError, OSError):  # an editor may remove the file to save it
            now, started = stamp(name), time.monotonic()
            is_large = isinstance(previous, bytes) and len(previous) > _ALWAYS_READ_BYTES
            current = previous if is_large and now == read_at else read_submission(name)
            read_at, pause = now, max(_WATCH_SECONDS, _REST_PER_READ * (time.monotonic() - started))
            if current == previous != graded:  # seen twice, so it is not half written
                return current
            previous = graded if current == graded else current


@dataclass
class _Guidance:
    """The help that the options ask for. Nothing is searched for until it is wanted."""

    engine: Engine
    report: Report
    source: HandIn | Problem
    options: Namespace

    def fields(self) -> dict[str, Any]:
        """What is added to the report's JSON."""
        fields: dict[str, Any] = {}
        if self.options.hint:
            fields["hint"] = self._hint and asdict(self._hint)
            if self._hint and not self.options.staff:
                del fields["hint"]["repaired"]
        if self.options.trace:
            fields["trace"] = self._trace and asdict(self._trace)
        return fields

    def hint_message(self) -> str | None:
        """The hint, or why there is none. None if none is wanted."""
        if not self.options.hint or self.report.status == "passed":
            return None
        if not self.engine.exercise(self.report.exercise).hints:
            return _("This course has turned hints off.")
        if self.report.problem:
            return _("There is no hint until the file can be loaded.")
        return self._hint.message if self._hint else _("No hint was found. Start from the report.")

    def sections(self, style: text.Style) -> Iterator[list[str]]:
        """What follows the report in a terminal."""
        if not (self.options.trace or self.options.hint):
            return
        from grader.render import guidance

        if self.options.trace and self.report.status != "passed":
            if self._example and self._trace:
                yield guidance.trace_lines(self._example, self._trace, style)
            else:
                yield style.wrap(_("There is no failing example to step through."))
        if message := self.hint_message():
            yield guidance.hint_lines(message, style)
            if self.options.staff and self._hint:
                yield guidance.repair_lines(self.code, self._hint.repaired, style)

    @cached_property
    def code(self) -> str:
        """The one text of the hand-in, which is empty if that cannot be read."""
        if isinstance(self.source, Problem):
            return ""
        code = read_source(self.source, self.options.file)
        return code if isinstance(code, str) else ""

    @cached_property
    def _hint(self) -> "Hint | None":
        if self.report.status != "failed":
            return None
        return self.engine.hint(self.report.exercise, self.code, current_language())

    @cached_property
    def _example(self) -> Example | None:
        parts = exercise_reports(self.report)
        checks = (failure.lead for part in parts for failure in view.failures(part))
        return next((check.example for check in checks if check.example), None)

    @cached_property
    def _trace(self) -> "Trace | None":
        if not self._example:
            return None
        return self.engine.trace(self.report.exercise, self.code, self._example)
