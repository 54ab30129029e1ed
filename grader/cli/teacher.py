"""A teacher's commands: `batch`, `similar` and `gradescope`."""

import re
import signal
import sys
from argparse import ArgumentTypeError, Namespace
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from grader.cli.common import Commands, job_count, note, progress, warn_of_public_seed
from grader.errors import UsageError
from grader.i18n import _, current_language


def add_commands(commands: Commands) -> None:
    """Each option of `batch` is also a field of `BatchOptions`."""
    shared = "--exercise --course --seed --isolation --staff --jobs"
    add = commands.add("batch", _batch, _("grade a whole class"), shared).add_argument
    file: dict[str, Any] = {"metavar": "FILE", "type": _path}
    _add_download(add)
    add("--format", choices=("table", "csv", "jsonl"), help="default: by --output, or table")
    add("--output", **file, help="default: standard output")
    add("--delimiter", choices=(",", ";"), default=",", metavar="C", help="; for a Russian Excel")
    add("--feedback", metavar="DIR", type=_path, help="write a report for each student there")
    add("--feedback-format", choices=("text", "html"), help="default: text")
    add("--hint", action="store_true", help="look for the faulty line of each wrong solution")
    add("--corrections", **file, help="a CSV of your own grades, marks and comments")
    add("--gradebook", **file, help="the CSV from Moodle or Canvas to fill in")
    add("--gradebook-column", metavar="NAME", help="the column for the grades")
    add("--gradebook-output", **file, help="default: beside it, ending in -graded")
    add("--groups", **file, help="a Canvas group set's CSV, to grade teammates too")
    add("--due", metavar="TIME", type=_deadline, help="mark later work: 2027-03-01T23:59:59+03:00")

    summary = _("list the most alike solutions in a class")
    add = commands.add("similar", _similar, summary, "--exercise --course").add_argument
    _add_download(add)
    add("--format", choices=("table", "json", "html"), help="default: by --output, or table")
    add("--output", **file, help="default: standard output")

    summary, shared = _("write a Gradescope autograder"), "exercise --exercise --course --seed"
    add = commands.add("gradescope", _gradescope, summary, shared).add_argument
    add("--output", **file, help="default: ID-autograder.zip")
    add(
        "--python",
        metavar="VERSION",
        type=_python_version,
        default=f"{sys.version_info.major}.{sys.version_info.minor}",
        help="the Python that grades (default: this one, %(default)s)",
    )


def _add_download(add: Callable[..., object]) -> None:
    add("path", metavar="PATH", type=Path, help="a folder, or a Moodle, Canvas or Blackboard zip")
    add("--zip-encoding", metavar="NAME", default="utf-8", help="of the file names in a zip")


def _path(text: str) -> Path | None:
    return Path(text) if text else None  # an unset variable must not name the current folder


def _deadline(text: str) -> datetime:
    example = "such as 2027-03-01T23:59:59+03:00, or 2027-03-01T20:59:59Z for UTC"
    try:
        due = datetime.fromisoformat(text.upper())
    except ValueError:
        raise ArgumentTypeError(f"give a date, a time and a zone, {example}") from None
    if not (due.tzinfo and re.match(r"[\d-]{10}[Tt ]", text)):
        raise ArgumentTypeError(f"give the time with its zone, {example}")
    return due


def _python_version(text: str) -> str:
    found = re.fullmatch(r"3\.([1-9][0-9])", text)
    if not found or int(found[1]) < 11:
        raise ArgumentTypeError("give a version such as 3.13, no older than 3.11")
    return text


@contextmanager
def _orderly_stop() -> Iterator[None]:
    """Turns Ctrl-C, `kill` and a closed terminal into an exit that cleans up after itself."""
    status = 0

    def stop(number: int, frame: object) -> None:
        nonlocal status
        if not status:  # a second signal must not cut the cleaning short
            status = 128 + number
            raise SystemExit(status)

    stops = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]
    with ExitStack() as stack:
        for each in stops:
            if signal.getsignal(each) != signal.SIG_IGN:  # as under nohup
                stack.callback(signal.signal, each, signal.signal(each, stop))
        try:
            yield
        finally:
            if status:  # whatever else failed on the way, such as writing to a closed terminal
                raise SystemExit(status)


@_orderly_stop()
def _batch(options: Namespace) -> int:
    from grader.classroom.batch import BatchOptions, BatchRun
    from grader.course.format.sources import is_practice

    options.jobs = job_count(options)
    given = {name: getattr(options, name) for name in BatchOptions.__annotations__}
    batch = BatchRun(BatchOptions(**given), note)
    if not is_practice(batch.course.root):
        warn_of_public_seed(options.seed)
    return 0 if batch.run(progress) else UsageError.exit_status


@_orderly_stop()
def _similar(options: Namespace) -> int:
    from grader.classroom.reruns import require_writable, write_whole
    from grader.classroom.similar import FORMATS, find_similar
    from grader.course import Course
    from grader.similarity.side_by_side import caution

    if output := options.output:
        if output.resolve() == options.path.resolve():
            raise UsageError("each input and output needs a name of its own")
        require_writable(output)
    suffix = output.suffix.lower().removeprefix(".") if output else ""
    form = options.format or (suffix if suffix in FORMATS else "table")
    assignment = Course(options.course).load(options.exercise)
    text = FORMATS[form](find_similar(options.path, assignment, options.zip_encoding, output, note))
    if output:
        write_whole(output, text.encode())
    elif form == "html":  # it says that it is UTF-8, whatever the terminal's encoding
        sys.stdout.buffer.write(text.encode())
    else:
        sys.stdout.write(text)
    if form == "json":
        note(caution())
    return 0


@_orderly_stop()
def _gradescope(options: Namespace) -> int:
    from grader.classroom.gradescope import write_autograder
    from grader.course import Course
    from grader.course.format.exercise_files import refuse_practice

    course = Course(options.course)
    refuse_practice(course.root)  # an autograder gives final grades
    exercise = course.load(options.exercise)
    path = options.output or Path(f"{exercise.id}-autograder.zip")
    write_autograder(path, exercise, options.seed, current_language(), options.python)
    note(f"Wrote {path}, which grades with Python {options.python}.")
    if absent := ", ".join(exercise.absent_modules):
        note(f"It lacks these optional modules, since they are not installed here: {absent}.")
    note("It holds the reference and the seed: keep it from students.")
    return 0
