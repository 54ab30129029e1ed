"""A digest of each check's cases. As a program, it lets another interpreter draw them."""

import hashlib
import json
import os
import sys
from contextlib import closing
from functools import partial

from grader.course import Course
from grader.model.case import Case
from grader.model.exercise import Exercise
from grader.model.observation import Outcome
from grader.model.values.arrays import Array
from grader.model.values.comparing import parts
from grader.model.values.printing import show
from grader.sandbox.launchers import Sandbox


def digests(exercise: Exercise) -> dict[str, str]:
    """For each check, a hash of its cases, its pool and the reference's results."""
    found = {}
    for check in exercise.case_checks:
        digest = hashlib.sha256()
        for case in (*check.cases, *exercise.pool(check)):
            digest.update(
                _canonical(
                    case.values, case.stdin, *map(partial(_result, case), case.expected.outcomes)
                )
            )
        found[check.id] = digest.hexdigest()
    return found


def _result(case: Case, outcome: Outcome) -> object:
    """What must be the same on every run. Where several answers are right, it may vary."""
    comparison, value = case.comparison, outcome.value
    if comparison.judge:
        return None
    if comparison.equality.ignore_order:
        items = value.rows() if type(value) is Array and value.shape else value
        value = sorted(map(_canonical, items)) if isinstance(items, list | tuple) else value
    return value, outcome.classes, outcome.printed if comparison.printed else ""


def _canonical(*values: object) -> bytes:
    """`repr` is far quicker, and as good unless a set or a very long int is in it."""
    try:
        text = repr(values)
    except ValueError:
        text = "{"
    if "{" in text:  # `show` leaves out most of a large array
        text = show(values) + repr([part for part in parts(values) if type(part) is Array])
    return text.encode(errors="surrogatepass")


if __name__ == "__main__":
    root, exercise_id, seed, isolation = json.load(sys.stdin)
    with closing(Sandbox(isolation, os.environ["PYTHONHASHSEED"])) as sandbox:
        print(json.dumps(digests(Course(root).load_exercise(exercise_id, seed, sandbox))))
