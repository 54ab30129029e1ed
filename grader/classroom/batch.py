"""Grades a class in worker processes, and yields its rows in order."""

from collections.abc import Iterator
from dataclasses import replace
from multiprocessing.connection import wait
from typing import NamedTuple

from grader.classroom.download import Entry
from grader.classroom.hints import Advice
from grader.classroom.own_modules import needed_import
from grader.classroom.picking import Pick
from grader.classroom.roster import Student
from grader.classroom.workers import Outcome, Worker
from grader.grading import not_loaded
from grader.i18n import _
from grader.model.homework import Assignment
from grader.report import Isolation, Problem, Report, exercise_reports, make_report

_AHEAD = 256  # enough to keep the other workers busy while one waits out an endless loop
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


def rows(
    workers: list[Worker], exercise: Assignment, isolation: Isolation, picks: dict[Student, Pick]
) -> Iterator[Row]:
    """A row for each student, in the order of `picks`."""
    students = list(picks)
    idle = list(workers)
    busy: dict[Worker, Student] = {}
    outcomes: dict[Student, Outcome] = {}
    begun = 0
    for done, student in enumerate(students):
        while student not in outcomes:
            ready = wait([worker.pipe for worker in busy]) if busy else []
            for worker in [worker for worker in busy if worker.pipe in ready]:
                if outcome := worker.collect():
                    outcomes[busy.pop(worker)] = outcome
                    idle.append(worker)
            while idle and begun < min(len(students), done + len(workers) + _AHEAD):
                upcoming = students[begun]
                chosen = picks[upcoming].chosen
                if isinstance(chosen, Problem):
                    outcomes[upcoming] = Outcome(unusable(exercise, chosen, isolation))
                else:
                    worker = idle.pop()
                    worker.begin(upcoming.label, chosen.source())
                    busy[worker] = upcoming
                begun += 1
        pick = picks[student]
        file = pick.chosen.path if isinstance(pick.chosen, Entry) else None
        report, advice = outcomes.pop(student)
        report, note = allowing_for_own_modules(exercise, pick, report)
        yield Row(student, file, note, report, advice if is_a_grade(report) else None)
