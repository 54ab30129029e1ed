"""What a solution earns with no work. The untouched starter earns nothing, but any edit counts."""

from grader.authoring.verification import Result
from grader.course.starter import starter
from grader.grading.grade import grade_as_attempt
from grader.grading.homework import grade_tasks
from grader.grading.starters import stubs
from grader.model.exercise import CaseCheck, Exercise, Rule
from grader.model.homework import Assignment, Homework
from grader.report import CheckResult, Grade, Problem, figure, total
from grader.sandbox.launchers import Sandbox


def free_points(assignment: Assignment, sandbox: Sandbox) -> Result:
    """Advice only, since the author may mean to give these points."""
    empty = _checks(assignment, sandbox, stubs(assignment))
    who = "Bodies that only return None earn"
    if not assignment.function:
        who = "A program that prints nothing earns"
    lines = _advice(assignment, who, empty)
    if any((each.folder / "starter.py").is_file() for each in (assignment, *assignment.exercises)):
        edited = _checks(assignment, sandbox, starter(assignment))
        lines += _advice(assignment, "With any idle edit, the starter earns", edited)
        if edited and all(check.verdict == "passed" for check in edited):
            lines.append("The starter passes every check, so it earns that even untouched.")
    most = figure(total(check.points for check in assignment.checks))
    claim = f"A solution that does nothing earns {_points(empty)} of {most}"
    return Result(claim, [], "\n".join(dict.fromkeys(lines)))


def _checks(assignment: Assignment, sandbox: Sandbox, source: str) -> tuple[CheckResult, ...]:
    def grade(exercise: Exercise, text: str | Problem) -> Grade:
        return grade_as_attempt(exercise, sandbox, text)

    if isinstance(assignment, Homework):
        return grade_tasks(assignment, source, grade).checks
    return grade(assignment, source).checks


def _points(results: tuple[CheckResult, ...]) -> str:
    return figure(total(each.score for each in results))


def _advice(assignment: Assignment, who: str, results: tuple[CheckResult, ...]) -> list[str]:
    if not (earning := ", ".join(f"`{r.id}` ({figure(r.score)})" for r in results if r.score)):
        return []
    lines = [f"{who} {_points(results)}, from {earning}."]
    pairs = [*zip(assignment.checks, results, strict=True)]
    failed = [c for c, result in pairs if isinstance(c, CaseCheck) and result.verdict != "passed"]
    if failed and any(isinstance(check, Rule) and result.score for check, result in pairs):
        name = failed[0].id if isinstance(assignment, Exercise) else "ID"
        lines.append(f"A rule with `depends_on: {name}` earns nothing until that check passes.")
    return lines
