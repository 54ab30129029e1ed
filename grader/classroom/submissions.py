"""From a download to each student's solution."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from grader.classroom import lateness
from grader.classroom.download import open_download
from grader.classroom.picking import Pick, pick
from grader.classroom.roster import Student, Wanted, roster
from grader.errors import UsageError


class Submissions(NamedTuple):
    """What to grade for each student, the files that belong to nobody, and who came when."""

    picks: dict[Student, Pick]
    strays: list[str]
    handed_in: dict[Student, lateness.Evidence]


@contextmanager
def open_class(
    path: Path, wanted: Wanted, names_encoding: str, teachers_files: list[Path], timed: bool = False
) -> Iterator[Submissions]:
    """Reads a zip or a folder, passing over any of `teachers_files` that lie inside it.

    Gradescope's metadata can be large, so it is read only if `timed`.
    """
    root, ours = path.resolve(), [file.resolve() for file in teachers_files]
    inside = [each.relative_to(root).parts for each in ours if each.is_relative_to(root)]
    with open_download(path, names_encoding) as found:
        entries = [e for e in found if not any(e.parts[: len(parts)] == parts for parts in inside)]
        files, strays = roster(entries, wanted, path.stem if path.is_file() else "")
        if not files:
            raise UsageError(f"{path} has no submissions")
        picks = {student: pick(own, wanted) for student, own in files.items()}
        times = dict(lateness.in_metadata(entries)) if timed else {}
        handed_in = {
            student: times.get(student.name)
            or lateness.in_names(student, own, picks[student].chosen)
            for student, own in files.items()
        }
        yield Submissions(picks, strays, handed_in)
