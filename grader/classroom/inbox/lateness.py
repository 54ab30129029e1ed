"""Says whose work was late, from a platform's own marks or from the times that it gives."""

import contextlib
import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

import yaml

from grader.classroom.gradebook.filling import GradebookFile
from grader.classroom.gradebook.worksheets import Member
from grader.classroom.inbox.download import DownloadEntry
from grader.classroom.inbox.picking import Pick
from grader.classroom.inbox.roster import Student, blackboard_time, is_marked_late
from grader.errors import UsageError
from grader.escaping import one_line

_METADATA = "submission_metadata.yml"
_METADATA_BYTES = 128 * 1024**2
_MOODLE_TIMES = [
    f"%A, {day}, {hour}" for day in ("%d %B %Y", "%B %d, %Y") for hour in ("%I:%M %p", "%H:%M")
]


class _Evidence(NamedTuple):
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


def marks(
    files: dict[Student, list[DownloadEntry]],
    picks: dict[Student, Pick],
    times: dict[str, datetime],
    gradebook: GradebookFile | None,
    due: datetime | None,
) -> tuple[dict[Student, bool | None], list[str]]:
    """Whether each student was late, and what the teacher must know about these marks."""
    evidence = {}
    for student, own in files.items():
        member = gradebook.member(student) if gradebook else None
        if member and (member.status or member.modified):
            evidence[student] = _in_worksheet(member)
        elif student.name in times:
            evidence[student] = _Evidence(time=times[student.name])
        else:
            evidence[student] = _in_names(
                student, own, picks[student].graded or picks[student].chosen
            )
    late = {student: each.is_late(due) for student, each in evidence.items()}
    count = sum(map(bool, late.values()))
    remarks = [f"Late submissions, graded with nothing deducted: {count}"] if count else []
    return late, [*remarks, *map(one_line, _caveats(evidence, due) if due else ())]


def gradescope_times(entries: list[DownloadEntry]) -> dict[str, datetime]:
    """The times in a Gradescope export, by the names of its folders."""
    found = [each for each in entries if each.parts[-1] == _METADATA]
    entry = min(found, key=lambda each: len(each.parts), default=None)
    if not (entry and entry.read) or any(re.fullmatch(r"submission_\d+", p) for p in entry.parts):
        return {}
    content = entry.read(_METADATA_BYTES + 1)
    if len(content) > _METADATA_BYTES:
        raise UsageError(f"{_METADATA} is larger than {_METADATA_BYTES // 1024**2} MiB")
    try:  # this loader makes only texts, lists and dicts, whatever Ruby's tags say
        records = yaml.load(content, yaml.BaseLoader).items()
    except (yaml.YAMLError, RecursionError, AttributeError):
        raise UsageError(f"{_METADATA} is damaged: export the submissions again") from None
    times = {}
    for folder, record in records:
        with contextlib.suppress(LookupError, TypeError, ValueError):
            time = datetime.fromisoformat(re.sub(r" (?=[Z+-])", "", record[":created_at"]))
            if time.tzinfo:
                times[folder] = time
    return times


def _in_names(student: Student, files: list[DownloadEntry], chosen: object) -> _Evidence:
    """What file names say. Of several attempts, the one with the graded file counts."""
    graded = [
        e for e in files if isinstance(chosen, DownloadEntry) and chosen.path.startswith(e.path)
    ]
    names = [entry.parts[-1] for entry in graded or files]
    if student.lms == "Canvas":
        return _Evidence(marked=any(map(is_marked_late, names)))
    if student.lms == "Blackboard":
        return _Evidence(time=max(filter(None, map(blackboard_time, names)), default=None))
    return _Evidence()


def _in_worksheet(member: Member) -> _Evidence:
    """What a Moodle worksheet says. Only an English one is understood."""
    submitted = member.status.startswith("Submitted for grading")
    marked = bool(re.search(r"\blate\b", member.status)) if submitted else None
    for form in _MOODLE_TIMES:
        with contextlib.suppress(ValueError):
            return _Evidence(
                marked, datetime.strptime(member.modified, form), timedelta(seconds=59)
            )
    return _Evidence(marked)


def _caveats(evidence: dict[Student, _Evidence], due: datetime) -> Iterator[str]:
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
