"""Grades a class in worker processes, and yields its rows in order."""

import hashlib
import os
import pickle
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from multiprocessing.connection import wait
from typing import IO, NamedTuple

from grader.classroom.inbox.picking import Pick, needed_import
from grader.classroom.inbox.roster import Student
from grader.classroom.workers import Advice, Outcome, Worker
from grader.feedback.rejections import not_loaded
from grader.i18n import _
from grader.model.homework import Assignment
from grader.report import Isolation, Problem, Report, exercise_reports, make_report

# Problems with how the work was sent, which say nothing of whether it is right.
_NOT_A_GRADE = ("no_file", "ambiguous_file", "encoding", "too_large", "notebook", "several_files")


class Row(NamedTuple):
    """One student's result."""

    student: Student
    file: str | None
    note: str
    report: Report
    advice: Advice | None = None
    late: bool | None = None  # None if that is not known

    @property
    def graded(self) -> bool:
        """False if the score is no grade, and the row is left for the teacher."""
        return is_a_grade(self.report)

    @property
    def key(self) -> str:
        """What tells this student from the others, in this run and in the next."""
        return self.student.id or self.student.label


def is_a_grade(report: Report) -> bool:
    """Whether a report's score is a judgement of the student's code."""
    return not (report.problem and report.problem.kind in _NOT_A_GRADE)


def unusable(exercise: Assignment, problem: Problem, isolation: Isolation) -> Report:
    """The report for work that could not be graded, with no check run."""
    results = (result for each in exercise.exercises for result in not_loaded(each))
    checks = tuple(
        replace(result, id=check.id, max_score=check.points)
        for result, check in zip(results, exercise.checks, strict=True)
    )
    return make_report(exercise.id, problem, checks, isolation, exercise.fingerprints)


def allowing_for_own_modules(
    exercise: Assignment, pick: Pick, report: Report
) -> tuple[Report, str]:
    """The report and its note, which say so if work failed for want of the student's other files.

    In a homework that costs only the task concerned, as long as some point was earned.
    """
    if report.status == "passed" or isinstance(pick.chosen, Problem):
        return report, pick.note
    message = _(
        "The solution imports {name}, which seems to be your own module, but only one file is "
        "graded. Keep all of the code in one file."
    )
    source, notes = pick.chosen.source(), [pick.note]
    parts = exercise_reports(report)
    for task, part in zip(exercise.exercises, parts, strict=True):
        if part.status == "passed":
            continue
        if needed := needed_import(task, source, pick.own_modules, part.problem):
            cause = message.format(name=needed.module)
            if not (report.tasks and report.score):
                problem = Problem("several_files", cause, needed.line, cell=needed.cell)
                return unusable(exercise, problem, report.isolation), pick.note
            notes.append(f"{task.id}: {cause}")
    return report, " ".join(filter(None, notes))


class _Outcomes:
    """Grades each distinct source once, so that identical files get identical verdicts.

    The outcomes wait in a file, because a copy may come at the very end of a large class.
    """

    def __init__(self, workers: list[Worker], picks: dict[Student, Pick], file: IO[bytes]) -> None:
        self._idle, self._file = list(workers), file
        self._upcoming = iter(picks.items())
        self._busy: dict[Worker, bytes] = {}
        self._digests: dict[Student, bytes] = {}
        self._offsets: dict[bytes, int | None] = {}  # None while the source is being graded

    def of(self, student: Student) -> Outcome:
        """Waits for the outcome of a student's file, and keeps the other workers busy."""
        self._hand_out()
        while (offset := self._offsets.get(self._digests.get(student, b""))) is None:
            self._collect()
            self._hand_out()
        self._file.seek(offset)
        outcome: Outcome = pickle.load(self._file)
        return outcome

    def _hand_out(self) -> None:
        while self._idle and (upcoming := next(self._upcoming, None)):
            student, pick = upcoming
            if isinstance(pick.chosen, Problem):
                continue
            source = pick.chosen.source()
            digest = self._digests[student] = hashlib.sha256(source).digest()
            if digest not in self._offsets:
                worker = self._idle.pop()
                worker.begin(student.label, source)
                self._busy[worker], self._offsets[digest] = digest, None

    def _collect(self) -> None:
        ready = wait([worker.pipe for worker in self._busy])
        for worker in [worker for worker in self._busy if worker.pipe in ready]:
            if outcome := worker.collect():
                self._offsets[self._busy.pop(worker)] = self._file.seek(0, os.SEEK_END)
                pickle.dump(outcome, self._file)
                self._idle.append(worker)


def rows(
    workers: list[Worker], exercise: Assignment, isolation: Isolation, picks: dict[Student, Pick]
) -> Iterator[Row]:
    """A row for each student, in the order of `picks`."""
    with tempfile.TemporaryFile() as file:
        outcomes = _Outcomes(workers, picks, file)
        for student, pick in picks.items():
            if isinstance(pick.chosen, Problem):
                yield Row(student, None, pick.note, unusable(exercise, pick.chosen, isolation))
                continue
            report, advice = outcomes.of(student)
            report, note = allowing_for_own_modules(exercise, pick, report)
            advice = advice if is_a_grade(report) else None
            yield Row(student, pick.chosen.path, note, report, advice)
