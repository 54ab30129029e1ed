"""Solutions with no work in them: the starter, and one whose functions do nothing."""

import os
import re
from dataclasses import replace
from pathlib import Path

from grader.course.starter import starter
from grader.errors import CourseError
from grader.model.exercise import Exercise
from grader.model.homework import Assignment
from grader.sandbox.launchers import Sandbox
from grader.sandbox.session import Session
from grader.submission.attempt import names_in


def is_attempted(task: Exercise, whole: Assignment, sandbox: Sandbox, source: str) -> bool:
    """Whether its code is neither its own starter, nor that of the homework that it is in."""
    try:
        starters = tuple(map(starter, {task, whole}))
    except CourseError:  # a file that cannot be read was given to no student
        return True
    environment = task.environment
    needed = (names_in(each, environment.names, environment.given) for each in starters)
    if not any(all(name in source for name in names) for names in needed):
        return True  # which spares most solutions a child
    return not Session(sandbox, environment, source).is_starter(starters)


def stubs(assignment: Assignment, body: str = "pass") -> str:
    """Every required function with this body, or a program that prints nothing."""
    without_own_starter = (replace(e, folder=Path(os.devnull)) for e in assignment.exercises)
    generated = "\n".join(map(starter, without_own_starter))
    return re.sub("(?m)raise NotImplementedError$", body, generated)
