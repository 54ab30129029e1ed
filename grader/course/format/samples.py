"""Reads a course's sample submissions, and the verdicts declared for them in verdicts.yaml."""

from pathlib import Path
from typing import NamedTuple

from grader.course.format.sources import read
from grader.course.format.spec import Strict
from grader.course.format.yaml_dialect import Document
from grader.errors import CourseError
from grader.model.exercise import Assignment
from grader.report import Problem
from grader.submission.source import is_code_path, is_zip_name, read_folder, read_source

VERDICTS = ("failed", "error", "timeout", "memory", "not_run")


class Declared(Strict, frozen=True):
    """Checks that are not listed pass."""

    failed: tuple[str, ...] = ()
    error: tuple[str, ...] = ()
    timeout: tuple[str, ...] = ()
    memory: tuple[str, ...] = ()
    not_run: tuple[str, ...] = ()
    mistake: str | tuple[str, ...] | None = None
    rejected: str | None = None


class Sample(NamedTuple):
    """A sample's file or folder, and what is declared for it, if anything is."""

    path: Path
    declared: Declared | None


def samples(course: Path, exercise: Assignment) -> list[Sample]:
    """The samples of an exercise or a homework, in the order of their names."""
    folder = course / "submissions" / exercise.id
    declared = {}
    if document := _verdicts_in(folder):
        declared = {name: _checked(document, name, folder, exercise) for name in document.data}
    return [Sample(each, declared.get(each.name)) for each in _files_in(folder)]


def right_samples(course: Path, assignment_id: str, or_undeclared: bool = False) -> list[Path]:
    """Those that are declared to pass every check. What the others declare plays no part."""
    folder = course / "submissions" / assignment_id
    document = _verdicts_in(folder)

    def is_right(sample: Path) -> bool:
        if document and sample.name in document.data:
            return document.convert(Declared, sample.name) == Declared()
        return or_undeclared

    return [*filter(is_right, _files_in(folder))]


def source_of(sample: Path) -> str | Problem:
    """The code in a sample's file, zip or folder."""
    if not sample.is_dir():
        return read_source(read(sample), sample.name)
    try:
        files = read_folder(sample)
    except OSError as error:
        raise CourseError.at(sample, None, error.strerror or str(error)) from None
    return files if isinstance(files, Problem) else read_source(files)


def lacks_optional_module(exercise: Assignment, problem: Problem | None) -> bool:
    """Whether a sample was rejected only because this machine cannot run it."""
    if not problem or problem.kind != "import":
        return False
    return any(name in problem.code for name in exercise.absent_modules)


def _files_in(folder: Path) -> list[Path]:
    return sorted(filter(_is_sample, folder.glob("*")))


def _is_sample(path: Path) -> bool:
    if not path.is_dir():
        return is_code_path(path.name) or is_zip_name(path.name)
    return any(is_code_path(each.relative_to(path.parent).as_posix()) for each in path.rglob("*"))


def _verdicts_in(folder: Path) -> Document | None:
    if not (path := folder / "verdicts.yaml").exists():
        return None
    document = Document(path, read(path))
    if not isinstance(document.data, dict):
        raise CourseError.at(path, 1, "expected a mapping from file names to verdicts")
    return document


def _checked(document: Document, name: str, folder: Path, exercise: Assignment) -> Declared:
    declared = document.convert(Declared, name)
    if not (folder / str(name)).exists():
        raise document.fault((name,), f"there is no sample `{name}`")
    ids = [check for verdict in VERDICTS for check in getattr(declared, verdict)]
    if unknown := set(ids) - {check.id for check in exercise.checks}:
        raise document.fault((name,), f"there is no check `{min(unknown)}`")
    if declared.rejected and (ids or declared.mistake):
        raise document.fault((name,), "a rejected sample has no verdicts and no mistake")
    if len(set(ids)) < len(ids):
        raise document.fault((name,), "a check is listed twice")
    return declared
