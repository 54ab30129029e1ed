"""What the tests of `grader import` share."""

import textwrap

from grader import Grader
from grader.course.format.yaml_dialect import Document
from tests.helpers import cli, unpassed


def run_import(folder, files, *arguments):
    """Saves the files, and imports into the folder as a course."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        as_bytes = content if isinstance(content, bytes) else textwrap.dedent(content).encode()
        (folder / name).write_bytes(as_bytes)
    return cli("import", *arguments, cwd=folder)


def written(course, exercise):
    path = course / "cases" / exercise / "exercise.yaml"
    return Document(path, path.read_bytes()).data


def failures(course, exercise, *solutions):
    """For each solution, the ids of the checks that it does not pass."""
    with Grader(course) as grader:
        return [set(unpassed(grader.grade(exercise, each))) for each in solutions]
