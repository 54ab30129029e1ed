"""From a download to each student's solution."""

import contextlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import yaml

from grader.classroom.gradebook.platforms import Member
from grader.classroom.inbox.download import Entry, open_download
from grader.classroom.inbox.picking import Pick, pick
from grader.classroom.inbox.roster import Student, Wanted, blackboard_time, is_marked_late, roster
from grader.errors import UsageError

# MERGED: Says whose work was late, from a platform's own marks or from the times that it gives.

_METADATA = "submission_metadata.yml"
_METADATA_BYTES = 128 * 1024**2
_MOODLE_TIMES = [
    f"%A, {day}, {hour}" for day in ("%d %B %Y", "%B %d, %Y") for hour in ("%I:%M %p", "%H:%M")
]


class Evidence(NamedTuple):
    """What is known of when one student handed in."""

    marked: bool | None = None  # whether the platform calls it late, by its own deadline
    time: datetime | None = None  # Moodle and Blackboard give no zone
    slack: timedelta = timedelta()  # how much later the true time may be

    def is_late(self, due: datetime | None) -> bool | None:
        """By the time if that settles it, or else by the mark. None if neither does."""
        if due and self.time:
            time = self.time.replace(tzinfo=self.time.tzinfo or due.tzinfo)
            if time > due or time + self.slack <= due:
                return time > due
        return self.marked


def in_names(student: Student, files: list[Entry], chosen: object) -> Evidence:
    """What file names say. Of several attempts, the one with the graded file counts."""
    graded = [e for e in files if isinstance(chosen, Entry) and chosen.path.startswith(e.path)]
    names = [entry.parts[-1] for entry in graded or files]
    if student.lms == "Canvas":
        return Evidence(marked=any(map(is_marked_late, names)))
    if student.lms == "Blackboard":
        return Evidence(time=max(filter(None, map(blackboard_time, names)), default=None))
    return Evidence()


def in_worksheet(member: Member) -> Evidence:
    """What a Moodle worksheet says. Only an English one is understood."""
    submitted = member.status.startswith("Submitted for grading")
    marked = bool(re.search(r"\blate\b", member.status)) if submitted else None
    for form in _MOODLE_TIMES:
        with contextlib.suppress(ValueError):
            return Evidence(marked, datetime.strptime(member.modified, form), timedelta(seconds=59))
    return Evidence(marked)


def in_metadata(entries: list[Entry]) -> Iterator[tuple[str, Evidence]]:
    """The times in a Gradescope export, by the names of its folders."""
    found = [each for each in entries if each.parts[-1] == _METADATA]
    entry = min(found, key=lambda each: len(each.parts), default=None)
    if not (entry and entry.read) or any(re.fullmatch(r"submission_\d+", p) for p in entry.parts):
        return
    content = entry.read(_METADATA_BYTES + 1)
    if len(content) > _METADATA_BYTES:
        raise UsageError(f"{_METADATA} is larger than {_METADATA_BYTES // 1024**2} MiB")
    try:  # this loader makes only texts, lists and dicts, whatever Ruby's tags say
        records = yaml.load(content, yaml.BaseLoader).items()
    except (yaml.YAMLError, RecursionError, AttributeError):
        raise UsageError(f"{_METADATA} is damaged: export the submissions again") from None
    for folder, record in records:
        with contextlib.suppress(LookupError, TypeError, ValueError):
            time = datetime.fromisoformat(re.sub(r" (?=[Z+-])", "", record[":created_at"]))
            if time.tzinfo:
                yield folder, Evidence(time=time)


def caveats(evidence: dict[Student, Evidence], due: datetime) -> Iterator[str]:
    """What a teacher who gave a deadline must know about the marks."""
    if any(each.time and not each.time.tzinfo for each in evidence.values()):
        yield f"The platform's times have no zone, so they were read as {due.tzname()}, like --due."
    unsettled = {s: e for s, e in evidence.items() if e._replace(marked=None).is_late(due) is None}
    if marked := sum(each.marked is not None for each in unsettled.values()):
        yield f"Rows with no exact time, marked by the platform's deadline and not --due: {marked}"
    if unknown := [student.label for student, each in unsettled.items() if each.marked is None]:
        whose = "any row" if len(unknown) == len(evidence) else "; ".join(unknown)
        yield (
            f"No reliable time, so lateness is not known, for {whose}. Times come from a "
            "Gradescope export, Blackboard's file names, or an English Moodle --gradebook."
        )


class Submissions(NamedTuple):
    """What to grade for each student, the files that belong to nobody, and who came when."""

    picks: dict[Student, Pick]
    strays: list[str]
    handed_in: dict[Student, Evidence]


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
        times = dict(in_metadata(entries)) if timed else {}
        handed_in = {
            student: times.get(student.name) or in_names(student, own, picks[student].chosen)
            for student, own in files.items()
        }
        yield Submissions(picks, strays, handed_in)
