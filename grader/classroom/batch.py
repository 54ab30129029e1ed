"""One run of `grader batch`: it reads the download, grades the class, and writes each output."""

import io
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryFile

from grader.classroom.corrections import CorrectionsFile
from grader.classroom.download import DownloadEntry, open_download
from grader.classroom.gradebook import GradebookFile
from grader.classroom.picking import Pick, Shortlist, VersionChooser, shortlist
from grader.classroom.reruns import Rerun, versions_of
from grader.classroom.roster import SolutionMarks, Student, gradescope_times, lateness, roster
from grader.classroom.rows import ByHand, ClassTable, FeedbackFiles, Row, answers_in, make_row
from grader.classroom.summary import Summary
from grader.classroom.workers import ResultShelf, WorkerPool, WorkerSettings
from grader.course import Course, seed_in_use
from grader.course.format.exercise_files import refuse_practice
from grader.errors import UsageError
from grader.escaping import one_line
from grader.i18n import _, current_language
from grader.model.homework import Assignment, questions_of
from grader.render.text import PLAIN, Style
from grader.report import Isolation, Report

ProgressBar = Callable[[str], AbstractContextManager[Callable[[str, int, int], None]]]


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
        self._exercise = self.course.load(options.exercise, seed_in_use(options.seed))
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
        path, due, wanted = self._options.path, self._options.due, SolutionMarks.of(self._exercise)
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
            shelf = ResultShelf(nameless)
            shortlists = {student: shortlist(own, wanted) for student, own in files.items()}
            picks = self._grade(shortlists, shelf, progress)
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
                    row = make_row(student, pick, self._exercise, self._isolation, shelf.get)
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

    def _grade(
        self, shortlists: dict[Student, Shortlist], shelf: ResultShelf, progress: ProgressBar
    ) -> dict[Student, Pick]:
        """Grades each student's hand-in, and then the versions of those that got no grade."""
        options, exercise = self._options, self._exercise
        chooser = VersionChooser(exercise)
        settings = WorkerSettings(
            options.course,
            options.seed,
            self._isolation,
            exercise.id,
            current_language(),
            options.staff,
            options.hint,
        )

        def report_of(entry: DownloadEntry) -> Report:
            return shelf.get(entry).report

        wholes = {each.whole: student.label for student, each in shortlists.items() if each.whole}
        jobs = min(options.jobs, sum(len(each.versions) or 1 for each in shortlists.values()))
        with WorkerPool(settings, jobs) as pool, progress(exercise.id) as advance:
            for done in pool.grade(wholes, shelf):
                advance(_("grading"), done, len(shortlists))
            owners: dict[DownloadEntry, str] = {}
            for student, listed in shortlists.items():
                owners |= dict.fromkeys(chooser.to_grade(listed, report_of), student.label)
            for done in pool.grade(owners, shelf):
                advance(_("grading"), len(wholes) + done, len(wholes) + len(owners))
        return {student: chooser.choose(each, report_of) for student, each in shortlists.items()}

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


def _open_gradebook(options: BatchOptions, exercise: Assignment) -> GradebookFile | None:
    if not options.gradebook:
        return None
    titles = [exercise.title] if isinstance(exercise.title, str) else [*exercise.title.values()]
    column = options.gradebook_column
    return GradebookFile(options.gradebook, column, [exercise.id, *titles], options.groups)
