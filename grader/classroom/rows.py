"""From a student's solution to their row in the class's results."""

import re
import sys
from collections.abc import Callable, Iterator
from typing import NamedTuple

from grader.classroom.inbox.download import DownloadEntry
from grader.classroom.inbox.picking import Pick
from grader.classroom.inbox.roster import Student
from grader.engine import Engine
from grader.escaping import visible
from grader.feedback.errors import may_be_own_file
from grader.feedback.rejections import not_loaded
from grader.i18n import _, current_language
from grader.model.case import Case
from grader.model.exercise import Exercise
from grader.model.homework import Assignment
from grader.model.observation import Ending, Observation
from grader.render.guidance import repair_diff
from grader.report import Isolation, Problem, Report, exercise_reports, make_report
from grader.sandbox.launchers import Sandbox
from grader.sandbox.session import Session
from grader.submission.notebook import locate
from grader.submission.source import read_source

# Problems with how the work was sent, which say nothing of whether it is right.
_NOT_A_GRADE = ("no_file", "ambiguous_file", "encoding", "too_large", "notebook", "several_files")
_IMPORT_LINE = re.compile(r"\s*(?:try:\s*)?(?:from|import)\s+(\w+)")


class HintAndRepair(NamedTuple):
    """A student may see the hint. Only staff may see the repair, which is a diff."""

    hint: str
    repair: str


class FailedImport(NamedTuple):
    """An import that the sandbox refused, and the place that asks for it."""

    module: str  # empty on a hidden case; a relative one begins with a dot
    cell: int | None = None
    line: int | None = None


class GradedFile(NamedTuple):
    """What came of one file, whoever sent it."""

    report: Report
    advice: HintAndRepair | None
    failed_imports: list[list[FailedImport]]  # for each task


class Row(NamedTuple):
    """One student's result."""

    student: Student
    file: str | None
    note: str
    report: Report
    advice: HintAndRepair | None = None
    late: bool | None = None  # None if that is not known

    @property
    def graded(self) -> bool:
        """False if the score is no grade, and the row is left for the teacher."""
        return not (self.report.problem and self.report.problem.kind in _NOT_A_GRADE)

    @property
    def mistakes(self) -> list[str]:
        """The ids of the misconceptions that the solution shows, each once."""
        return list(dict.fromkeys(check.mistake for check in self.report.checks if check.mistake))


def grade_file(
    engine: Engine, exercise_id: str, content: bytes, staff: bool = False, hint: bool = False
) -> GradedFile:
    """Does all that needs the sandbox."""
    report = engine.grade(exercise_id, content, current_language(), staff)
    if report.status == "passed" or isinstance(source := read_source(content), Problem):
        return GradedFile(report, None, [])
    advice, wants_hint = None, hint and report.status == "failed"
    if wants_hint and (found := engine.hint(exercise_id, content, current_language())):
        diff = "\n".join(repair_diff(source, found.repaired, context=0))
        advice = HintAndRepair(found.message, visible(diff))
    tasks = zip(engine.exercise(exercise_id).exercises, exercise_reports(report), strict=True)
    imports = [[*_failed_imports(task, engine.sandbox, source, part)] for task, part in tasks]
    return GradedFile(report, advice, imports)


def _failed_imports(
    task: Exercise, sandbox: Sandbox, source: str, report: Report
) -> Iterator[FailedImport]:
    """Runs again the checks that ended in an error, since a report names no module."""
    verdicts = zip(task.checks, report.checks, strict=True)
    erring = {check.id for check, result in verdicts if result.verdict == "error"}
    cases = [case for case in task.cases if case.check in erring]
    if "import" not in source or not (
        cases or (report.problem and report.problem.kind == "import")
    ):
        return

    def wants_own_file(_case: Case, seen: Observation) -> bool:
        return any(may_be_own_file(each.module, task.modules) for each in _refused(seen, source))

    with Session(sandbox, task.environment, source) as session:
        yield from _refused(session.start(), source)
        for _case, seen in session.run_public(case for case in cases if case.public):
            yield from _refused(seen, source)
        hidden = session.run_hidden(case for case in cases if not case.public)
        # The module's name stays sealed, since a solution could spell a hidden input with it.
        if any(sealed.judged_by(wants_own_file) for _case, sealed in hidden):
            yield FailedImport("")


def _refused(seen: Observation, source: str) -> Iterator[FailedImport]:
    vital = (fault.outcome for fault in seen.cell_faults if fault.is_vital)
    for outcome in (*vital, *seen.outcomes):
        if outcome.ending is Ending.IMPORT and (package := re.match(r"\.*\w+", outcome.text)):
            line, cell = locate(source, outcome.line)[:2] if outcome.line else (None, None)
            yield FailedImport(package[0], cell, line)


def make_row(
    student: Student,
    pick: Pick,
    assignment: Assignment,
    isolation: Isolation,
    result_of: Callable[[DownloadEntry], GradedFile],
) -> Row:
    """Work that fails for want of the student's other files is left for the teacher.

    In a homework that costs only the task concerned, as long as some point was earned.
    """
    if isinstance(pick.chosen, Problem):
        return Row(student, None, pick.note, _ungraded(assignment, pick.chosen, isolation))
    report, advice, failed_imports = result_of(pick.chosen)
    notes, is_all_lost = [pick.note], not (report.tasks and report.score)
    if is_all_lost and report.status != "passed" and pick.own_modules:
        # No import is seen to fail if the code catches that, or is stopped before it.
        written = _written_imports(pick.chosen, pick.own_modules, assignment)
        failed_imports = [seen + written for seen in failed_imports]
    for task, imports in zip(assignment.exercises, failed_imports, strict=False):
        if not (problem := _own_import(task, imports, pick.own_modules)):
            continue
        if is_all_lost:
            ungraded = _ungraded(assignment, problem, isolation)
            return Row(student, pick.chosen.path, pick.note, ungraded)
        notes.append(f"{task.id}: {problem.message}")
    return Row(student, pick.chosen.path, " ".join(filter(None, notes)), report, advice)


def _written_imports(
    file: DownloadEntry, sent: frozenset[str], assignment: Assignment
) -> list[FailedImport]:
    """The first line, if any, that imports one of the student's other files."""
    if isinstance(source := read_source(file.source()), Problem):
        return []
    allowed = (name.partition(".")[0] for task in assignment.exercises for name in task.modules)
    own = sent.difference(sys.stdlib_module_names, allowed)
    for number, line in enumerate(source.split("\n"), 1):
        if (found := _IMPORT_LINE.match(line)) and found[1] in own:
            return [FailedImport(found[1], *locate(source, number)[1::-1])]
    return []


def _own_import(
    task: Exercise, imports: list[FailedImport], sent: frozenset[str]
) -> Problem | None:
    """A module is the student's own if it is among those `sent`, or is no known library."""
    message = _(
        "The solution imports {name}, which seems to be your own module, but only one file is "
        "graded. Keep all of the code in one file."
    )
    for module, cell, line in imports:
        if not module or module in sent or may_be_own_file(module, task.modules):
            cause = message.format(name=module or _("another file"))
            return Problem("several_files", cause, line, cell=cell)
    return None


def _ungraded(assignment: Assignment, problem: Problem, isolation: Isolation) -> Report:
    checks = not_loaded(assignment)
    return make_report(assignment.id, problem, checks, isolation, assignment.fingerprints)
