"""One submission's way through: load it, run the cases, judge them, explain what failed.

What only a failure needs is imported then, which makes a passing check start sooner.
"""

import ast
import os
import pickle
import re
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from weakref import WeakKeyDictionary

from grader.errors import CourseError
from grader.i18n import localised
from grader.judge.verdicts import VerdictTally, judge, right_value
from grader.model.case import Case
from grader.model.exercise import Assignment, CaseCheck, Check, Exercise, Homework, Rule, Task
from grader.model.observation import Ending, Observation
from grader.report import CheckResult, Grade, Problem, TaskResult, share, total
from grader.sandbox.launchers import Sandbox
from grader.sandbox.session import Batch, Session, UnconfirmedTimeout, keeping_children
from grader.submission.layout import SourceFile, file_at, files_of, is_sliced
from grader.submission.statements import bound_by, statements

UNCOMPILED = ("syntax", "encoding", "too_deep", "too_large")  # kinds of `Problem`
_MOST_DOUBTS = 2

_prepared: WeakKeyDictionary[Exercise, tuple[Batch, Batch]] = WeakKeyDictionary()


def grade(
    assignment: Assignment, sandbox: Sandbox, source: str | Problem, staff: bool = False
) -> Grade:
    """`source` is what reading the file gave. For `staff`, a failed hidden case is shown too."""
    if isinstance(assignment, Homework):

        def grade_task(task: Exercise, text: str | Problem) -> Grade:
            return _grade_exercise(task, sandbox, text, staff, assignment)

        return grade_tasks(assignment, source, grade_task)
    return _grade_exercise(assignment, sandbox, source, staff, assignment)


def _grade_exercise(
    exercise: Exercise, sandbox: Sandbox, source: str | Problem, staff: bool, whole: Assignment
) -> Grade:
    """A starter that passes every check is a right solution, as an empty class may be."""
    earned = grade_as_attempt(exercise, sandbox, source, staff)
    if earned.problem or all(check.verdict == "passed" for check in earned.checks):
        return earned
    from grader.feedback.rejections import not_attempted

    assert isinstance(source, str)
    if is_attempted(exercise, whole, sandbox, source):
        return earned
    return earned._replace(checks=not_attempted(earned.checks), attempted=False)


def grade_as_attempt(
    exercise: Exercise, sandbox: Sandbox, source: str | Problem, staff: bool = False
) -> Grade:
    """What the checks give, even to the starter."""
    if isinstance(source, Problem):
        from grader.feedback.rejections import not_loaded

        return Grade(source, not_loaded(exercise))
    environment, suspects = exercise.environment, set[object]()
    while True:
        doubted = suspects if len(suspects) < _MOST_DOUBTS else None
        session = Session(sandbox, environment, source, suspects=doubted)
        try:
            return _Grading(exercise, sandbox, session, staff).grade()
        except UnconfirmedTimeout as timeout:
            # All runs again, since a case may depend on earlier ones.
            environment = timeout.environment


def syntax_error(assignment: Assignment, sandbox: Sandbox, source: str) -> Problem | None:
    """One that `grade` would let pass, as it does in a file that runs in parts. No code runs."""
    for exercise in assignment.exercises[: None if files_of(source) else 1]:
        if not is_sliced(source, exercise.environment):
            continue
        environment = exercise.environment._replace(only_compiles=True)
        with Session(sandbox, environment, source) as session:
            loading = session.start()
        if loading.last.ending.value in UNCOMPILED:
            return _rejected(exercise, source, loading).problem
    return None


class _Grading:
    """One run of a file on all the cases of an exercise."""

    def __init__(self, exercise: Exercise, sandbox: Sandbox, session: Session, staff: bool) -> None:
        self._exercise, self._sandbox, self._session = exercise, sandbox, session
        self._staff = staff
        self._tally = VerdictTally(exercise)
        # For each check, the run that gave its worst verdict. Hidden ones are kept only for staff.
        self._public_failures: dict[Check, tuple[Case, Observation]] = {}
        self._hidden_failures: dict[Check, tuple[Case, Observation]] = {}
        self._source_faults: dict[Rule, list[tuple[str, int]]] = {}  # features and their lines

    def grade(self) -> Grade:
        exercise, session, tally = self._exercise, self._session, self._tally
        with session:
            loading = session.start()
            if loading.last.ending is not Ending.RETURNED:
                return _rejected(exercise, session.source, loading)
            for rule, feature, line in loading.source_faults:
                self._break_rule(rule, feature, line)
            self._run_cases(*_independent_batches(exercise))
            self._run_dependent_checks()
            self._run_owed_cases()
        if not tally.any_completed and any(each.is_vital for each in loading.cell_faults):
            return _rejected(exercise, session.source, loading)
        self._check_recursion()
        results, files = tally.results(), _graded_files(session.source, loading)
        if all(result.verdict == "passed" for result in results.values()):
            return Grade(None, tuple(results.values()), graded_files=files)
        return Grade(None, self._explained(results, loading), graded_files=files)

    def _run_cases(self, public: Batch, hidden: Batch) -> None:
        session, tally = self._session, self._tally
        for case, observation in session.run_public(public):
            judged = tally.judge(case, observation)
            for check in tally.record(case, judged):
                self._public_failures[check] = case, observation
            if judged.is_bulky:
                session.stop()
        for case, sealed in session.run_hidden(hidden, for_staff=self._staff):
            judged = sealed.judged_by(tally.judge)
            for check in tally.record(case, judged):
                if self._staff:
                    self._hidden_failures[check] = case, sealed.for_staff()
            if judged.is_bulky:
                session.stop()
        tally.record_right(session.known_right)

    def _run_dependent_checks(self) -> None:
        """Each waits until its own have passed, so one that cannot count takes no time."""
        waiting = [check for check in self._exercise.case_checks if check.depends_on]
        while waiting:
            blocked = self._tally.blocked(so_far=True)
            if not (ready := [check for check in waiting if check not in blocked]):
                return
            self._run_cases(*_batches(self._exercise, ready))
            waiting = [check for check in waiting if check in blocked]

    def _run_owed_cases(self) -> None:
        """They get only the time that is left, so they cost no other check its verdict.

        In each round, every check goes on until it ends a child again.
        """
        for turn in count():
            # A session skips the rest of a check that has ended a child, so they are renamed.
            owed = {replace(c, check=f"{c.check} {turn}"): c for c in self._tally.owed_cases()}
            has_run = False
            for renamed, sealed in self._session.run_hidden(owed) if owed else ():
                self._tally.count(owed[renamed], sealed.judged_by(judge))
                has_run = True
            if not has_run:
                return

    def _check_recursion(self) -> None:
        """Loading has read the code for the other source rules. This one must be seen to hold."""
        rules = self._exercise.environment.source_rules
        if (recursive := [r for r in rules if "recursion" in r.required]) and not self._recurses():
            for each in recursive:
                self._break_rule(each.rule, "recursion", 0)

    def _break_rule(self, rule_id: str, feature: str, line: int) -> None:
        for rule in (each for each in self._exercise.rules if each.id == rule_id):
            self._tally.fail(rule)
            self._source_faults.setdefault(rule, []).append((feature, line))

    def _recurses(self) -> bool:
        """Watching for it slows every call, so it has a run of its own."""
        exercise, graded = self._exercise, self._session
        environment = graded.environment._replace(watches_recursion=True)
        limits, cases = exercise.limits.loosened(), sorted(exercise.cases, key=lambda c: c.size)
        with Session(self._sandbox, environment, graded.source, limits=limits) as session:
            return session.start().recursed or any(
                sealed.judged_by(lambda _case, observation: observation.recursed)
                for _case, sealed in session.run_hidden(cases)
            )

    def _explained(
        self, results: dict[Check, CheckResult], loading: Observation
    ) -> tuple[CheckResult, ...]:
        from grader.feedback import explanations
        from grader.feedback.errors import cell_notes
        from grader.feedback.explanations import waiting_for, with_explanations
        from grader.grading.example_search import ExampleSearch

        exercise, source, known = self._exercise, self._session.source, {}
        if self._tally.worst_case:
            with self._session_for_examples(loading) as session, keeping_children():
                search = ExampleSearch(
                    exercise, session, self._tally, self._public_failures, loading.seconds
                )
                known = search.explain()
            known |= explanations.of_missing_names(exercise, loading.last.value)
        for rule, faults in self._source_faults.items():
            known[rule] = explanations.of_source_faults(faults, source)
        for check, unpassed in self._tally.blocked().items():
            known[check] = waiting_for(unpassed)
            self._hidden_failures.pop(check, None)
        for check, (case, observation) in self._hidden_failures.items():
            example = explanations.of_case(exercise, check, case, observation, source).example
            results[check] = replace(results[check], hidden_case=example)
        return with_explanations(exercise, results, known, cell_notes(exercise, source, loading))

    def _session_for_examples(self, loading: Observation) -> Session:
        """It has less time than a grade, since it changes no verdict."""
        graded, limits = self._session, self._exercise.limits
        limits = limits._replace(
            total_seconds=loading.seconds + limits.total_seconds / 2,
            wall_seconds=limits.wall_seconds / 10,
            reserve_seconds=0 if graded.always_loops else limits.reserve_seconds,
        )
        timed_out = "timeout" in self._tally.verdicts().values()
        return Session(
            self._sandbox, graded.environment, graded.source, limits=limits, has_timed_out=timed_out
        )


def _independent_batches(exercise: Exercise) -> tuple[Batch, Batch]:
    """They are kept, since every submission needs them."""
    if exercise not in _prepared:
        _prepared[exercise] = _batches(
            exercise, [c for c in exercise.case_checks if not c.depends_on]
        )
    return _prepared[exercise]


def _batches(exercise: Exercise, checks: list[CaseCheck]) -> tuple[Batch, Batch]:
    """Their cases up to the first hidden one, which run in the open, and the rest."""
    ids = {check.id for check in checks}
    cases = [case for case in exercise.running_order if case.check in ids]
    first = next((at for at, case in enumerate(cases) if not case.public), len(cases))
    right = {case: right_value(case) for case in cases}
    return Batch(cases[:first], right), Batch(cases[first:], right)


def _rejected(exercise: Exercise, source: str, loading: Observation) -> Grade:
    from grader.feedback.rejections import not_loaded, rejection

    problem, files = rejection(exercise, source, loading), _graded_files(source, loading)
    return Grade(problem, not_loaded(exercise), graded_files=files)


def _graded_files(source: str, loading: Observation) -> tuple[str, ...]:
    return tuple(file_at(source, line).path for line in loading.graded_lines)


# A homework: each task is graded on its own, and the results are joined

GradeExercise = Callable[[Exercise, str | Problem], Grade]


def grade_tasks(homework: Homework, source: str | Problem, grade: GradeExercise) -> Grade:
    """Each task has its own child and its own limits. The file is rejected only if none loads."""
    grades = {task: grade(task.exercise, source) for task in homework.tasks}
    if isinstance(source, Problem):  # the file's own, which no task is to blame for
        return _joined_tasks(
            source, {task: Grade(None, own.checks) for task, own in grades.items()}
        )
    grades |= _with_given_helpers(grades, source, grade)
    problems = [each.problem for each in grades.values() if each.problem]
    problems.sort(key=lambda each: each.kind == "missing_function")  # a fault says more than a gap
    return _joined_tasks(problems[0] if len(problems) == len(grades) else None, grades)


def _with_given_helpers(
    grades: dict[Task, Grade], source: str, grade: GradeExercise
) -> dict[Task, Grade]:
    """One task may be given a helper that another asks for, as `nms` is given `iou`.

    The student's own then hides the given one. If it is wrong, that must not cost both tasks.
    """
    failing = [
        task for task, own in grades.items() if any(c.verdict != "passed" for c in own.checks)
    ]
    better = {}
    unsolved = {name for task in failing for name in task.alone.environment.names}
    for task in (each for each in failing if grades[each].attempted):
        environment = task.alone.environment
        given = bound_by(statements(ast.parse(environment.given).body))
        hidden = (given & unsolved) - set(environment.names)
        if hidden and (rest := _without_definitions(source, hidden)) != source:
            tries = grade(task.exercise, rest), grades[task]
            better[task] = max(tries, key=lambda each: sum(check.score for check in each.checks))
    return better


def _without_definitions(source: str, names: Collection[str]) -> str:
    """Blanks their lines, so that the others keep their numbers."""
    from grader.submission.notebook import pieces

    name = "|".join(map(re.escape, names))
    defines = re.compile(rf"^(?:(?:def|class) +(?:{name})\b|(?:{name}) *=(?!=))", re.MULTILINE)
    lines, several = source.split("\n"), files_of(source)
    for file in several or [SourceFile("", source)]:
        for piece in pieces(file.text, file.line):
            start, end = piece.line - 1, piece.line + piece.text.count("\n")
            if defines.search(piece.text):
                lines[start:end] = [each if each[:1] == "#" else "" for each in lines[start:end]]
            elif several and piece.text.startswith("from "):
                # Every module has this name, so the import still gives its other names.
                module, word, rest = piece.text.partition(" import ")
                rest = re.sub(rf"\b(?:{name})\b", "__doc__", rest)
                lines[start:end] = f"{module}{word}{rest}".split("\n")
    return "\n".join(lines)


def _joined_tasks(problem: Problem | None, grades: dict[Task, Grade]) -> Grade:
    every, tasks = [], []
    for task, own in grades.items():
        checks = _in_homework(task, own)
        every += checks
        title, score = localised(task.alone.title), total(check.score for check in checks)
        ids = tuple(check.id for check in checks)
        tasks.append(
            TaskResult(task.alone.id, title, score, task.points, ids, own.problem, own.attempted)
        )
    files = dict.fromkeys(path for own in grades.values() for path in own.graded_files)
    attempted = any(task.attempted for task in tasks)
    return Grade(problem, tuple(every), tuple(tasks), tuple(files), attempted)


def _in_homework(task: Task, own: Grade) -> list[CheckResult]:
    """A task's checks, with the ids and the points that they have in the homework."""
    results = own.checks
    if own.problem:
        from grader.feedback.rejections import task_not_loaded

        results = task_not_loaded(task.alone.id, own.problem, results)
    return [
        replace(
            result,
            id=check.id,
            score=_same_share(result, check.points),
            max_score=check.points,
            mistake=result.mistake and task.qualified(result.mistake),
            same_as=result.same_as and task.qualified(result.same_as),
        )
        for check, result in zip(task.checks, results, strict=True)
    ]


def _same_share(result: CheckResult, points: int | float) -> int | float:
    """As much of these points as the check has earned of its own."""
    if result.verdict == "passed":
        return points
    return share(points, result.score, result.max_score)


# Solutions with no work in them: the starter, and one whose functions do nothing


def is_attempted(task: Exercise, whole: Assignment, sandbox: Sandbox, source: str) -> bool:
    """Unless it is defined as in its starter or its homework's, and does what that starter does."""
    from grader.course.handout import starter
    from grader.submission.choosing import read_by_starter

    try:
        starters = tuple(dict.fromkeys(map(starter, (whole, task))))
    except CourseError:  # a file that cannot be read was given to no student
        return True
    if source in starters:
        return False
    environment = task.environment
    required = (name for each in whole.exercises for name in each.environment.names)
    others = tuple(name for name in required if name not in environment.names)
    needed = (
        read_by_starter(each, environment.names, environment.given, others) for each in starters
    )
    if not any(all(name in source for name in names) for names in needed):
        return True  # which spares most solutions a child
    if not Session(sandbox, environment, source).is_starter(starters, others):
        return True
    results = partial(_hashed_results, task, sandbox)
    own = results(source)
    if any(results(each) == own for each in starters):
        return False
    return results(source) == own  # or else they depend on chance, and prove nothing


def _hashed_results(task: Exercise, sandbox: Sandbox, source: str) -> list[int]:
    """A hash of what the file does on each case."""

    def hashed(_case: Case, seen: Observation) -> int:
        steps = [(each.ending, each.value, each.printed, each.classes) for each in seen.outcomes]
        return hash(pickle.dumps((steps, seen.inputs_after, seen.files)))

    with Session(sandbox, task.environment, source) as session:
        return [sealed.judged_by(hashed) for _case, sealed in session.run_hidden(task.cases)]


def stubs(assignment: Assignment, body: str = "pass") -> str:
    """Every required function with this body, or a program that prints nothing."""
    from grader.course.handout import starter

    without_own_starter = (replace(e, folder=Path(os.devnull)) for e in assignment.exercises)
    generated = "\n".join(map(starter, without_own_starter))
    return re.sub("(?m)raise NotImplementedError$", body, generated)
