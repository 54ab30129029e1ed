"""`grader batch` and `gradescope`."""

import io
import sys
from argparse import Namespace
from contextlib import ExitStack
from pathlib import Path
from typing import TextIO

from grader.classroom import batch, outputs, tables
from grader.classroom.download import open_download
from grader.classroom.gradebook import Gradebook
from grader.classroom.gradescope import write_autograder
from grader.classroom.picking import Pick, pick
from grader.classroom.roster import Student, roster
from grader.cli.common import job_count, note, progress, warn_of_public_seed
from grader.course import Course, seed_in_use
from grader.course.exercise import Exercise
from grader.errors import UsageError
from grader.formats.text import PLAIN, Style
from grader.i18n import _, current_language
from grader.report import Isolation


def run_batch(options: Namespace) -> int:
    exercise = Course(options.course).load(options.exercise, seed_in_use(options.seed))
    suffix = Path(options.output or "").suffix.lower().removeprefix(".")
    if suffix in ("xls", "xlsx", "ods"):
        raise UsageError(f"{options.output}: name a .csv file, which a spreadsheet opens")
    options.format = options.format or (suffix if suffix in ("csv", "jsonl") else "table")
    gradebook = _open_gradebook(options, exercise)
    _refuse_overwriting(options)
    summary = tables.Summary(exercise)
    with ExitStack() as stack:
        picks = _read_class(options, exercise, stack)
        warn_of_public_seed(options.seed)
        out = _open_output(options, stack)
        writers = [summary.add, _row_writer(options, out, exercise, picks)]
        if options.feedback:
            writers.append(stack.enter_context(outputs.feedback_writer(Path(options.feedback))))
        if gradebook:
            filled = stack.enter_context(outputs.whole_text(Path(options.gradebook_output)))
            writers.append(gradebook.add)
        _grade(options, exercise, picks, writers)
        if options.format == "table":
            out.write("\n" + summary.render(PLAIN if options.output else Style.of(sys.stdout)))
        if gradebook:
            filled.write(gradebook.text())
    if options.output or options.format != "table":
        sys.stderr.write(summary.render(Style.of(sys.stderr)))
    if gradebook:
        note("\n".join([*gradebook.summary(), f"Wrote {options.gradebook_output}"]))
    return 0


def _open_gradebook(options: Namespace, exercise: Exercise) -> Gradebook | None:
    if not options.gradebook:
        if options.gradebook_output or options.gradebook_column:
            raise UsageError("--gradebook-output and --gradebook-column need --gradebook")
        return None
    path = Path(options.gradebook)
    titles = [exercise.title] if isinstance(exercise.title, str) else [*exercise.title.values()]
    gradebook = Gradebook(path, options.gradebook_column, [exercise.id, *titles])
    options.gradebook_output = options.gradebook_output or path.with_stem(f"{path.stem}-graded")
    return gradebook


def _refuse_overwriting(options: Namespace) -> None:
    names = (
        options.path,
        options.gradebook,
        options.output,
        options.gradebook_output,
        options.feedback,
    )
    paths = [Path(name).resolve() for name in names if name]
    if len(set(paths)) < len(paths):
        raise UsageError("each input and output needs a name of its own")


def _read_class(options: Namespace, exercise: Exercise, stack: ExitStack) -> dict[Student, Pick]:
    path = Path(options.path)
    entries = stack.enter_context(open_download(path, options.zip_encoding))
    written = (options.output, options.feedback, options.gradebook, options.gradebook_output)
    ours, root = [Path(name).resolve() for name in written if name], path.resolve()
    inside = [each.relative_to(root).parts for each in ours if each.is_relative_to(root)]
    entries = [e for e in entries if not any(e.parts[: len(parts)] == parts for parts in inside)]
    files, strays = roster(entries, exercise.function, path.stem if path.is_file() else "")
    if not files:
        raise UsageError(f"{path} has no submissions")
    for stray in strays:
        note(_("{name} belongs to no student, and was not graded.").format(name=stray))
    return {student: pick(own, exercise.function) for student, own in files.items()}


def _open_output(options: Namespace, stack: ExitStack) -> TextIO:
    if options.output:
        return stack.enter_context(outputs.whole_text(Path(options.output)))
    if sys.stdout.isatty():  # rows would break the progress bar, so they wait for its end
        held = io.StringIO()
        stack.callback(lambda: sys.stdout.write(held.getvalue()))
        return held
    if options.format != "table" and isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    return sys.stdout


def _row_writer(
    options: Namespace, out: TextIO, exercise: Exercise, picks: dict[Student, Pick]
) -> tables.Writer:
    if options.format == "csv":
        return tables.csv_writer(out, exercise, options.delimiter)
    if options.format == "jsonl":
        return tables.jsonl_writer(out)
    return tables.table_writer(out, min(40, max(len(student.label) for student in picks)))


def _grade(
    options: Namespace, exercise: Exercise, picks: dict[Student, Pick], writers: list[tables.Writer]
) -> None:
    isolation: Isolation = options.isolation or "kernel"
    job = batch.Job(
        options.course, options.seed, isolation, exercise.id, current_language(), options.staff
    )
    jobs = min(job_count(options), len(picks))
    with batch.workers(jobs) as pool, progress(exercise.id) as advance:
        advance(_("grading"), 0, len(picks))
        for done, row in enumerate(batch.rows(pool, job, exercise, picks), 1):
            for write in writers:
                write(row)
            advance(_("grading"), done, len(picks))


def gradescope(options: Namespace) -> int:
    exercise = Course(options.course).load(options.id or options.exercise)
    path = Path(options.output or f"{exercise.id}-autograder.zip")
    with outputs.whole_file(path) as draft:
        write_autograder(draft, exercise, options.seed, current_language())
    note(f"Wrote {path}. It holds the reference and the seed: keep it from students.")
    return 0
