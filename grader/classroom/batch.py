"""One run of `grader batch`: it reads the download, grades the class, and writes each output."""

import io
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache, partial
from pathlib import Path
from tempfile import TemporaryFile

from grader.assistance import MOST_SOLVED
from grader.classroom.corrections import CorrectionsFile
from grader.classroom.download import DownloadEntry, open_download
from grader.classroom.gradebook import GradebookFile
from grader.classroom.picking import Pick, Shortlist, VersionChooser, shortlist
from grader.classroom.reruns import Rerun, versions_of
from grader.classroom.roster import SolutionMarks, Student, gradescope_times, lateness, roster
from grader.classroom.rows import (
    ByHand,
    ClassTable,
    FeedbackFiles,
    HintAndRepair,
    Row,
    answers_in,
    make_row,
)
from grader.classroom.summary import Summary
from grader.classroom.workers import Job, ResultShelf, WorkerPool, WorkerSettings
from grader.course import Course, seed_in_use
from grader.course.format.exercise_files import refuse_practice
from grader.engine import Engine
from grader.errors import UsageError
from grader.escaping import one_line, visible
from grader.i18n import _, current_language
from grader.model.exercise import Assignment, questions_of
from grader.render.guidance import repair_diff
from grader.render.text import PLAIN, Style
from grader.report import Isolation, Report, exercise_reports
from grader.sandbox.launchers import Sandbox
from grader.submission.source import read_source

Advance = Callable[[str, int, int], None]  # takes the stage, the steps done and their total
ProgressBar = Callable[[str], AbstractContextManager[Advance]]


@dataclass
class BatchOptions:
    """The options of `grader batch`, by their names there."""

    path: Path
    course: str | None
    exercise: str | None
    seed: str | None
    isolation: Isolation | None
    jobs: int
    staff: bool
    hint: bool
    due: datetime | None
    zip_encoding: str
    output: Path | None
    format: str | None
    delimiter: str
    feedback: Path | None
    feedback_format: str | None
    gradebook: Path | None
    gradebook_column: str | None
    gradebook_output: Path | None
    groups: Path | None
    corrections: Path | None = None

    def __post_init__(self) -> None:
        suffix = self.output.suffix.lower().removeprefix(".") if self.output else ""
        if suffix in ("xls", "xlsx", "ods"):
            raise UsageError(f"{self.output}: name a .csv file, which a spreadsheet opens")
        self.format = self.format or (suffix if suffix in ("csv", "jsonl") else "table")
        if self.feedback_format and not self.feedback:
            raise UsageError("--feedback-format needs --feedback")
        if self.gradebook and not self.gradebook_output:
            self.gradebook_output = self.gradebook.parent / (
                f"{self.gradebook.stem}-graded{self.gradebook.suffix}"
            )
        if not self.gradebook and (self.gradebook_output or self.gradebook_column or self.groups):
            raise UsageError("--gradebook-output, --gradebook-column and --groups need --gradebook")


class BatchRun:
    """What can be refused without grading is refused at once. No output changes until the end."""

    def __init__(self, options: BatchOptions, tell: Callable[[str], None]) -> None:
        """`tell` takes the remarks for the teacher."""
        self._options, self._tell = options, tell
        self._isolation: Isolation = options.isolation or "kernel"
        self.course = Course(options.course)
        if options.gradebook:
            refuse_practice(self.course.root)
        # It starts nothing for an exercise that is cached. The workers then find it in the cache.
        with closing(Sandbox(self._isolation, works_ahead=False)) as sandbox:
            self._exercise = self.course.load(options.exercise, seed_in_use(options.seed), sandbox)
        self._wanted = SolutionMarks.of(self._exercise)
        self._gradebook = _open_gradebook(options, self._exercise)
        self._corrections = options.corrections and CorrectionsFile(
            options.corrections, self._exercise
        )
        inputs = [each for each in (options.gradebook, options.groups, options.corrections) if each]
        files = [each for each in (options.output, options.gradebook_output) if each]
        outputs = files + ([options.feedback] if options.feedback else [])
        paths = [each.resolve() for each in (options.path, *inputs, *outputs)]
        if len(set(paths)) < len(paths):
            raise UsageError("each input and output needs a name of its own")
        self._rerun = Rerun(self._exercise.id, files, options.feedback)
        self._teachers_files = [*inputs, *outputs, *map(versions_of, outputs)]

    def run(self, progress: ProgressBar) -> bool:
        """False if some file was left as it was, so as to keep the teacher's edits."""
        path, due, wanted = self._options.path, self._options.due, self._wanted
        with (
            open_download(path, self._options.zip_encoding, self._teachers_files) as entries,
            TemporaryFile() as nameless,  # which even SIGKILL cannot leave behind
        ):
            files, strays = roster(entries, wanted, path.stem if path.is_file() else "")
            if not files:
                raise UsageError(f"{path} has no submissions")
            for name in strays:
                self._tell(_("{name} belongs to no student, and was not graded.").format(name=name))
            times = gradescope_times(entries) if due else {}  # that file can be large
            absent = self._read_corrections([*files])
            self._reports = ResultShelf[Report](nameless)
            self._hints = ResultShelf[HintAndRepair | None](nameless)
            shortlists, picks = self._work(files, progress)
            graded = {student: pick.file for student, pick in picks.items()}
            late, remarks = lateness(files, graded, times, self._gradebook, due)
            for remark in remarks:
                self._tell(remark)
            for student in absent:
                shortlists[student] = shortlist([], wanted)
                picks[student], late[student] = shortlists[student].pick, None
            by_hand = {s: self._by_hand(s, pick, shortlists[s]) for s, pick in picks.items()}

            def rows() -> Iterator[Row]:
                for student, pick in picks.items():
                    row = self._row(student, pick)
                    yield row._replace(late=late[student], by_hand=by_hand[student])

            self._show(rows(), late)  # first, as a reader such as `head` may end the command
            self._write(rows(), {*absent})
        for remark in self._rerun.finish():
            self._tell(remark)
        return not self._rerun.left

    def _read_corrections(self, students: list[Student]) -> list[Student]:
        """Returns the students in them who handed in nothing, and whom only the gradebook has."""
        if not self._corrections:
            return []
        if unread := one_line(", ".join(self._corrections.unread)):
            self._tell(
                _("These columns of the corrections are not read: {titles}.").format(titles=unread)
            )
        names: dict[Student, list[str]] = {student: [] for student in students}
        others = self._gradebook.names(students) if self._gradebook else {}
        corrected = self._corrections.read(names | others)
        return [student for student in others if student in corrected and student not in names]

    def _by_hand(self, student: Student, pick: Pick, listed: Shortlist) -> ByHand:
        answers = answers_in(pick, listed.files, self._exercise)
        if not (corrections := self._corrections):
            return ByHand(answers)
        return ByHand(answers, corrections.scores(student), corrections.comments(student, pick))

    def _work(
        self, files: dict[Student, list[DownloadEntry]], progress: ProgressBar
    ) -> tuple[dict[Student, Shortlist], dict[Student, Pick]]:
        """Does all that needs the sandbox. Hints come last, to learn from the whole class."""
        options, exercise = self._options, self._exercise
        settings = WorkerSettings(
            options.course, options.seed, self._isolation, exercise.id, current_language()
        )
        jobs = min(options.jobs, sum(len(own) or 1 for own in files.values()))
        with WorkerPool(settings, jobs) as pool, progress(exercise.id) as advance:
            shortlists = {student: shortlist(own, self._wanted) for student, own in files.items()}
            picks = self._grade(shortlists, pool, advance)
            if options.hint and exercise.hints:
                self._find_hints(picks, pool, advance)
        return shortlists, picks

    def _grade(
        self, shortlists: dict[Student, Shortlist], pool: WorkerPool, advance: Advance
    ) -> dict[Student, Pick]:
        """Grades each student's hand-in, and then the versions of those that got no grade."""
        chooser, reports = VersionChooser(self._exercise), self._reports
        job = partial(_report, staff=self._options.staff)
        wholes = {each.whole: student.label for student, each in shortlists.items() if each.whole}
        for done in pool.run(lambda _entry: job, wholes, reports):
            advance(_("grading"), done, len(shortlists))
        owners: dict[DownloadEntry, str] = {}
        for student, listed in shortlists.items():
            owners |= dict.fromkeys(chooser.to_grade(listed, reports.get), student.label)
        for done in pool.run(lambda _entry: job, owners, reports):
            advance(_("grading"), len(wholes) + done, len(wholes) + len(owners))
        return {student: chooser.choose(each, reports.get) for student, each in shortlists.items()}

    def _find_hints(self, picks: dict[Student, Pick], pool: WorkerPool, advance: Advance) -> None:
        """A wrong file learns from those that passed the tasks which it fails."""
        owners: dict[DownloadEntry, str] = {}
        failed: dict[DownloadEntry, tuple[str, ...]] = {}
        passed: dict[bytes, tuple[DownloadEntry, set[str]]] = {}  # by digest, so without copies
        for student, pick in picks.items():
            if not isinstance(entry := pick.chosen, DownloadEntry):
                continue
            report = self._row(student, pick).report
            tasks = [each for each in exercise_reports(report) if each.attempted]
            if right := {each.exercise for each in tasks if each.status == "passed"}:
                passed[self._reports.digests[entry]] = entry, right
            if report.status == "failed":
                owners[entry] = student.label
                failed[entry] = tuple(each.exercise for each in tasks if each.status == "failed")

        @lru_cache(maxsize=1)  # files that fail alike come together, so few texts are in memory
        def job(tasks: tuple[str, ...]) -> Job[HintAndRepair | None]:
            return partial(_hint, solved=_solutions_to(tasks, passed))

        owners = {entry: owners[entry] for entry in sorted(owners, key=failed.__getitem__)}
        for done in pool.run(lambda entry: job(failed[entry]), owners, self._hints):
            advance(_("hints"), done, len(owners))

    def _row(self, student: Student, pick: Pick) -> Row:
        row = make_row(student, pick, self._exercise, self._isolation, self._reports.get)
        if isinstance(pick.chosen, DownloadEntry) and pick.chosen in self._hints.digests:
            return row._replace(advice=self._hints.get(pick.chosen))
        return row

    def _show(self, rows: Iterator[Row], late: dict[Student, bool | None]) -> None:
        """Gives the table and the summary."""
        options, held, summary = self._options, io.StringIO(), Summary(self._exercise)
        table = ClassTable(
            held if options.output else sys.stdout,
            options.format or "table",
            options.delimiter,
            students=[*late],
            partial={check.id for check in self._exercise.case_checks if check.partial},
            has_hints=options.hint,
            has_late=bool(options.due) or any(late.values()),
            is_by_hand=bool(options.corrections or questions_of(self._exercise)),
        )
        for row in rows:
            table.add(row)
            summary.add(row)
        if options.output:
            held.write(f"\n{summary.render(PLAIN)}" if options.format == "table" else "")
            self._rerun.place(options.output, options.output, held.getvalue(), table.layout)
        if options.output or options.format != "table":
            sys.stderr.write(summary.render(Style.of(sys.stderr)))
        else:
            sys.stdout.write(f"\n{summary.render(Style.of(sys.stdout))}")
        sys.stdout.flush()

    def _write(self, rows: Iterator[Row], absent: set[Student]) -> None:
        """Writes the feedback and the gradebook."""
        options, rerun, gradebook = self._options, self._rerun, self._gradebook
        feedback = FeedbackFiles(options.feedback_format)
        for row in rows:
            rerun.add(row)
            if gradebook:
                gradebook.add(row)
            if options.feedback:
                path = options.feedback / feedback.name(row)
                text, is_absent = feedback.text(row), row.student in absent
                rerun.place(options.feedback, path, text, None, row.student.id, is_absent)
        if gradebook and (book := options.gradebook_output):
            typed = rerun.place(book, book, gradebook.text(), gradebook.layout)
            if book not in rerun.left:
                self._tell("\n".join([*gradebook.summary(typed), f"Wrote {book}"]))


def _report(engine: Engine, exercise: Assignment, source: bytes, staff: bool) -> Report:
    return engine.grade(exercise, source, current_language(), staff)


def _hint(
    engine: Engine, exercise: Assignment, source: bytes, solved: list[str]
) -> HintAndRepair | None:
    try:
        hint = engine.hint(exercise, source, current_language(), solved=solved)
    except Exception as error:  # every file has its grade by now, and none depends on a hint
        message = _("One file has no hint, because the search failed: {error}")
        print(one_line(message.format(error=repr(error))), file=sys.stderr)
        return None
    if not hint:
        return None
    diff = "\n".join(repair_diff(_code(source), hint.repaired, context=0))
    return HintAndRepair(hint.message, visible(diff))


def _solutions_to(
    tasks: tuple[str, ...], passed: dict[bytes, tuple[DownloadEntry, set[str]]]
) -> list[str]:
    """The files that passed most of the tasks. Ties go by content, never by name or by timing."""
    counts = {digest: len(right.intersection(tasks)) for digest, (_entry, right) in passed.items()}
    best = sorted((-count, digest) for digest, count in counts.items() if count)
    return [_code(passed[digest][0].source()) for _count, digest in best[:MOST_SOLVED]]


def _code(graded: bytes) -> str:
    code = read_source(graded)
    assert isinstance(code, str)
    return code


def _open_gradebook(options: BatchOptions, exercise: Assignment) -> GradebookFile | None:
    if not options.gradebook:
        return None
    titles = [exercise.title] if isinstance(exercise.title, str) else [*exercise.title.values()]
    column = options.gradebook_column
    return GradebookFile(options.gradebook, column, [exercise.id, *titles], options.groups)
