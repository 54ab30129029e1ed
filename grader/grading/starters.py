"""Solutions with no work in them: the starter, and one whose functions do nothing."""

import os
import pickle
import re
from dataclasses import replace
from functools import partial
from pathlib import Path

from grader.course.handout import starter
from grader.errors import CourseError
from grader.model.case import Case
from grader.model.exercise import Assignment, Exercise
from grader.model.observation import Observation
from grader.sandbox.launchers import Sandbox
from grader.sandbox.session import Session
from grader.submission.choosing import names_in


def is_attempted(task: Exercise, whole: Assignment, sandbox: Sandbox, source: str) -> bool:
    """Unless it is defined as in its starter or its homework's, and does what that starter does."""
    try:
        starters = tuple(dict.fromkeys(map(starter, (whole, task))))
    except CourseError:  # a file that cannot be read was given to no student
        return True
    if source in starters:
        return False
    environment = task.environment
    required = (name for each in whole.exercises for name in each.environment.names)
    others = tuple(name for name in required if name not in environment.names)
    needed = (names_in(each, environment.names, environment.given, others) for each in starters)
    if not any(all(name in source for name in names) for names in needed):
        return True  # which spares most solutions a child
    if not Session(sandbox, environment, source).is_starter(starters, others):
        return True
    results = partial(_results, task, sandbox)
    own = results(source)
    if any(results(each) == own for each in starters):
        return False
    return results(source) == own  # or else they depend on chance, and prove nothing


def _results(task: Exercise, sandbox: Sandbox, source: str) -> list[int]:
    """A hash of what the file does on each case."""

    def hashed(_case: Case, seen: Observation) -> int:
        steps = [(each.ending, each.value, each.printed, each.classes) for each in seen.outcomes]
        return hash(pickle.dumps((steps, seen.inputs_after, seen.files)))

    with Session(sandbox, task.environment, source) as session:
        return [sealed.judged_by(hashed) for _case, sealed in session.run_hidden(task.cases)]


def stubs(assignment: Assignment, body: str = "pass") -> str:
    """Every required function with this body, or a program that prints nothing."""
    without_own_starter = (replace(e, folder=Path(os.devnull)) for e in assignment.exercises)
    generated = "\n".join(map(starter, without_own_starter))
    return re.sub("(?m)raise NotImplementedError$", body, generated)
