"""Runs the proofs of `grader verify`. All of them take a second, so most tests ask for one."""

from grader.authoring import proofs
from grader.authoring.verification import Verification
from grader.engine import Engine


def each_problem(course, exercise="task"):
    """A proof runs only when its problems are asked for."""
    with Engine(course) as engine:
        for result in proofs.verify(Verification(engine, exercise, lambda *progress: None)):
            yield from result.problems


def problems(course, exercise="task"):
    return "\n".join(each_problem(course, exercise))


def prove(proof, course):
    """The result of one proof."""
    with Engine(course) as engine:
        return proof(Verification(engine, "task", lambda *progress: None))


def problems_of(proof, course):
    return "\n".join(prove(proof, course).problems)
