"""`grader batch` and `gradescope`."""

import io
import signal
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TextIO

from grader.classroom import batch, workers
from grader.classroom.gradebook.filling import Gradebook
from grader.classroom.gradescope import write_autograder
from grader.classroom.inbox import submissions
from grader.classroom.inbox.picking import Pick
from grader.classroom.inbox.roster import Student, Wanted
from grader.classroom.inbox.submissions import open_class
from grader.classroom.output import files, tables
from grader.classroom.output.files import label_outputs, refuse_overwriting
from grader.classroom.output.reruns import Rerun, versions_of
from grader.classroom.output.summary import Summary
from grader.cli.common import job_count, note, progress, warn_of_public_seed
from grader.course import Course, seed_in_use
from grader.course.format.exercise_files import refuse_practice
from grader.course.format.sources import is_practice
from grader.errors import UsageError
from grader.escaping import one_line
from grader.i18n import _, current_language
from grader.model.homework import Assignment
from grader.render.text import PLAIN, Style
from grader.report import Isolation

# MERGED: Lets a command clean up when it is told to stop.

_STOPS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


@contextmanager
def orderly_stop() -> Iterator[None]:
    """Turns Ctrl-C, `kill` and a closed terminal into an exit with the shell's usual status."""
    status = 0

    def stop(number: int, frame: object) -> None:
        nonlocal status
        if not status:  # a second signal must not cut the cleaning short
            status = 128 + number
            raise SystemExit(status)

    with ExitStack() as stack:
        for each in _STOPS:
            if signal.getsignal(each) != signal.SIG_IGN:  # as under nohup
                stack.callback(signal.signal, each, signal.signal(each, stop))
        try:
            yield
        finally:
            if status:  # whatever else failed on the way, such as writing to a closed terminal
                raise SystemExit(status)


@orderly_stop()
def run_batch(options: Namespace) -> int:
    """Grades a class, and writes each output that the options ask for."""
    course = Course(options.course)
    if options.gradebook:
        refuse_practice(course.root)
    exercise = course.load(options.exercise, seed_in_use(options.seed))
    suffix = Path(options.output or "").suffix.lower().removeprefix(".")
    if suffix in ("xls", "xlsx", "ods"):
        raise UsageError(f"{options.output}: name a .csv file, which a spreadsheet opens")
    options.format = options.format or (suffix if suffix in ("csv", "jsonl") else "table")
    if options.feedback_format and not options.feedback:
        raise UsageError("--feedback-format needs --feedback")
    gradebook = _open_gradebook(options, exercise)
    download, given = Path(options.path), _paths(options.gradebook, options.groups)
    written = _paths(options.output, options.feedback, options.gradebook_output)
    refuse_overwriting([download, *given], written, exercise.id)
    wanted = Wanted.of(exercise)
    summary, rerun = Summary(exercise), Rerun(exercise.id, written)
    not_work = [*given, *written, *map(versions_of, written)]
    with ExitStack() as stack:
        picks, strays, handed_in = stack.enter_context(
            open_class(download, wanted, options.zip_encoding, not_work, bool(options.due))
        )
        for stray in strays:
            note(_("{name} belongs to no student, and was not graded.").format(name=stray))
        late = _late(options.due, handed_in, gradebook)
        if not is_practice(course.root):
            warn_of_public_seed(options.seed)
        out = _open_output(options, rerun, stack)
        labels = [student.label for student in picks]
        marks_late = bool(options.due) or any(late.values())
        table = tables.row_writer(
            options.format, out, exercise, options.delimiter, labels, options.hint, marks_late
        )
        writers = [summary.add, rerun.add, table]
        if options.feedback:
            folder, form = Path(options.feedback), options.feedback_format or "text"
            reports = files.feedback_writer(folder, form, rerun.place_feedback)
            writers.append(stack.enter_context(reports))
        if gradebook:
            book = Path(options.gradebook_output)
            place = partial(rerun.place, book, book, layout=gradebook.layout)
            filled = stack.enter_context(files.whole_text(book, place))
            writers.append(gradebook.add)
        _grade(options, exercise, picks, late, writers)
        if options.format == "table":
            out.write("\n" + summary.render(PLAIN if options.output else Style.of(sys.stdout)))
        if gradebook:
            filled.write(gradebook.text())
    label_outputs(written, exercise.id)
    if options.output or options.format != "table":
        sys.stderr.write(summary.render(Style.of(sys.stderr)))
    if gradebook and book not in rerun.left:
        note("\n".join([*gradebook.summary(rerun.typed_grades[book]), f"Wrote {book}"]))
    for line in rerun.finish():
        note(line)
    return UsageError.exit_status if rerun.left else 0


def _open_gradebook(options: Namespace, exercise: Assignment) -> Gradebook | None:
    if not options.gradebook:
        if options.gradebook_output or options.gradebook_column or options.groups:
            raise UsageError("--gradebook-output, --gradebook-column and --groups need --gradebook")
        return None
    path = Path(options.gradebook)
    titles = [exercise.title] if isinstance(exercise.title, str) else [*exercise.title.values()]
    groups = Path(options.groups) if options.groups else None
    gradebook = Gradebook(path, options.gradebook_column, [exercise.id, *titles], groups)
    options.gradebook_output = options.gradebook_output or path.with_stem(f"{path.stem}-graded")
    return gradebook


def _late(
    due: datetime | None,
    handed_in: dict[Student, submissions.Evidence],
    gradebook: Gradebook | None,
) -> dict[Student, bool | None]:
    for student in handed_in:
        if (
            gradebook
            and (member := gradebook.member(student))
            and (member.status or member.modified)
        ):
            handed_in[student] = submissions.in_worksheet(member)
    late = {student: each.is_late(due) for student, each in handed_in.items()}
    if count := sum(map(bool, late.values())):
        note(f"Late submissions, graded with nothing deducted: {count}")
    for caveat in submissions.caveats(handed_in, due) if due else ():
        note(one_line(caveat))
    return late


def _paths(*names: str | Path | None) -> list[Path]:
    return [Path(name) for name in names if name]


def _open_output(options: Namespace, rerun: Rerun, stack: ExitStack) -> TextIO:
    if options.output:
        path = Path(options.output)
        layout = tables.csv_layout(options.delimiter) if options.format == "csv" else None
        place = partial(rerun.place, path, path, layout=layout)
        return stack.enter_context(files.whole_text(path, place))
    if sys.stdout.isatty():  # rows would break the progress bar, so they wait for its end
        held = io.StringIO()
        stack.callback(lambda: sys.stdout.write(held.getvalue()))
        return held
    if options.format != "table" and isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    return sys.stdout


def _grade(
    options: Namespace,
    exercise: Assignment,
    picks: dict[Student, Pick],
    late: dict[Student, bool | None],
    writers: list[tables.Writer],
) -> None:
    isolation: Isolation = options.isolation or "kernel"
    job = workers.Job(
        options.course,
        options.seed,
        isolation,
        exercise.id,
        current_language(),
        options.staff,
        options.hint,
    )
    jobs = min(job_count(options), len(picks))
    with workers.started(job, jobs) as pool, progress(exercise.id) as advance:
        advance(_("grading"), 0, len(picks))
        for done, row in enumerate(batch.rows(pool, exercise, isolation, picks), 1):
            for write in writers:
                write(row._replace(late=late[row.student]))
            advance(_("grading"), done, len(picks))


@orderly_stop()
def gradescope(options: Namespace) -> int:
    """Writes the autograder of an exercise or a homework."""
    course = Course(options.course)
    refuse_practice(course.root)  # an autograder gives final grades
    exercise = course.load(options.id or options.exercise)
    path = Path(options.output or f"{exercise.id}-autograder.zip")
    with files.whole_file(path) as draft:
        write_autograder(draft, exercise, options.seed, current_language(), options.python)
    note(f"Wrote {path}, which grades with Python {options.python}.")
    if absent := ", ".join(exercise.absent_modules):
        note(f"It lacks these optional modules, since they are not installed here: {absent}.")
    note("It holds the reference and the seed: keep it from students.")
    return 0
