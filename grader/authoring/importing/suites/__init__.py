"""Moves pytest and unittest files, by running them and writing down what they ask of a solution.

pytest runs the tests as usual, so fixtures, parameters and helpers need no code here. But
`instrumenting` has made each of their operations go through the `tracer`. One on the teacher's own
values just happens. One that involves the solution becomes a step of a `script`, with its values
written as source by `embedding`. Then `assertions` joins the steps into statements and moves each
verdict out of them, and `cases` writes the result. `session` drives it all.
"""

from grader.authoring.importing.moved import MovedExercise, Source
from grader.authoring.importing.teachers_code import apart


def read(source: Source) -> MovedExercise:
    """From a file of tests, or a folder of them."""
    from grader.authoring.importing.suites.session import move

    solution = source.solution and source.solution.absolute()
    return apart(move, Source(source.tests.absolute(), solution, source.id))
