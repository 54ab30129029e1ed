"""A digest of each check's cases. As a program, it lets another interpreter draw them."""

import hashlib
import json
import sys

from grader.course import Course
from grader.course.exercise import Exercise
from grader.values import show


def digests(exercise: Exercise) -> dict[str, str]:
    found = {}
    for check in exercise.checks:
        digest = hashlib.sha256()
        for case in (*check.cases, *exercise.pool(check)):
            digest.update(_canonical(case.args, case.expected))
        found[check.id] = digest.hexdigest()
    return found


def _canonical(*values: object) -> bytes:
    """`repr` is far quicker, and as good unless a set or a very long int is in it."""
    try:
        text = repr(values)
    except ValueError:
        text = "{"
    return (show(values) if "{" in text else text).encode(errors="surrogatepass")


if __name__ == "__main__":
    root, exercise_id, seed = json.load(sys.stdin)
    print(json.dumps(digests(Course(root).load(exercise_id, seed))))
