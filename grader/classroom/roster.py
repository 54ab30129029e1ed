"""What the names and the records in a download say of each hand-in: whose it is, and how late."""

import contextlib
import os
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, NamedTuple

import yaml

from grader.classroom.download import CODE_SUFFIXES, DownloadEntry
from grader.course.handout import public_files
from grader.errors import UsageError
from grader.escaping import one_line
from grader.model.exercise import Assignment, names_of

if TYPE_CHECKING:
    from grader.classroom.gradebook import GradebookFile, Member


# Moodle's default group has no number.
_MOODLE = re.compile(r"(?P<name>.+?)(?:_(?P<id>\d+))?_assignsubmission_.*", re.DOTALL)
# The title, the username, "attempt" in any language, and a time. A receipt's name ends there.
_BLACKBOARD = re.compile(
    r"(?P<start>.+_[^_]+)_[^_]+_(?P<time>\d{4}(?:-\d\d){5})(?:(?P<receipt>\.txt)|_.+)", re.DOTALL
)
_RECEIPT_BYTES = 1024
_PLATFORM_PREFIXES = {
    "Moodle": re.compile(r"^.*?_assignsubmission_file_"),
    "Blackboard": re.compile(r"^.*?_\d{4}(-\d\d){5}_"),
    "Canvas": re.compile(r"^((LATE_|late_)?anon_[^_]+_\d+_|.*?_\d+_\d+_)"),
}
_CANVAS_REPEAT = re.compile(r"-\d+(?=\.\w+$)")
_COPY_NUMBER = re.compile(r" ?\(\d+\)(?=\.\w+$)")
_CANVAS_ANONYMOUS = re.compile(
    r"(?P<late>LATE_|late_)?(?P<name>anon)_(?P<id>[A-Za-z0-9]+)_.+", re.DOTALL
)
_CANVAS = re.compile(
    r"(?P<name>\w*?)(?P<late>_LATE|_late)?_(?P<id>\d+)_(?:(?P<file>\d+)_.+|text\.html|link\.html)",
    re.DOTALL,
)
_COPY_AND_SUFFIX = re.compile(r"( ?\(\d+\))?(\.py|\.ipynb)?(\.\w+)?$", re.IGNORECASE)

_METADATA = "submission_metadata.yml"
_METADATA_BYTES = 128 * 1024**2
_MOODLE_TIMES = [
    f"%A, {day}, {hour}" for day in ("%d %B %Y", "%B %d, %Y") for hour in ("%I:%M %p", "%H:%M")
]


class Student(NamedTuple):
    """A person or a team. `id` is their number on the platform that `lms` names."""

    name: str
    id: str = ""
    lms: str = ""
    label: str = ""  # the name, with the id if two students share it


class SolutionMarks(NamedTuple):
    """What marks a file as a solution: the exercise's id, and the names that it defines."""

    exercise: str
    names: tuple[str, ...]  # none for a program
    course_files: tuple[str, ...] = ()  # the exercise's own, of which a student may send copies

    @classmethod
    def of(cls, assignment: Assignment) -> "SolutionMarks":
        """What an exercise asks for, or all the tasks of a homework."""
        return cls(assignment.id, tuple(names_of(assignment)), tuple(public_files(assignment)))


def roster(
    entries: list[DownloadEntry], wanted: SolutionMarks, download_name: str
) -> tuple[dict[Student, list[DownloadEntry]], list[str]]:
    """Each student's files, in order of name, and the paths of those that belong to nobody."""
    depth = _wrapping_depth(entries, wanted, download_name)
    owners = _owners(entries, depth)
    flat = not any(owners)
    moodle_paths = sorted(
        e.parts for e, o in zip(entries, owners, strict=True) if o and o.lms == "Moodle"
    )
    files: dict[Student, list[DownloadEntry]] = defaultdict(list)
    strays = []
    for entry, owner in zip(entries, owners, strict=True):
        if entry.is_folder and (not owner or (not owner.lms and _encloses(entry, moodle_paths))):
            continue
        if not owner and (len(entry.parts) <= depth or not (flat or entry.suffix in CODE_SUFFIXES)):
            strays.append(entry.path)
            continue
        name = entry.parts[-1]
        owner = owner or Student(_COPY_AND_SUFFIX.sub("", name) or name)
        sent = entry._replace(sent_as=_sent_as(name, owner.lms))
        files[owner] += [] if entry.is_folder or _is_receipt(name) else [sent]
    namesakes = Counter(student.name for student in files)
    labelled = {
        student._replace(label=_label(student, namesakes[student.name] > 1)): own
        for student, own in sorted(files.items(), key=lambda each: each[0].name.casefold())
    }
    return labelled, strays


def _sent_as(name: str, lms: str) -> str:
    """A file's name without what the platform added."""
    name = _PLATFORM_PREFIXES[lms].sub("", name) if lms else name
    return _CANVAS_REPEAT.sub("", name) if lms == "Canvas" else name


def without_copy_number(name: str) -> str:
    """A file's name without the ` (1)` that a browser adds to a second download."""
    return _COPY_NUMBER.sub("", name)


def _is_marked_late(name: str) -> bool:
    """Whether the name of a file from Canvas says that it came after the deadline."""
    found = _CANVAS_ANONYMOUS.fullmatch(name) or _CANVAS.fullmatch(name)
    return bool(found and found["late"])


def _blackboard_time(name: str) -> datetime | None:
    """The time of the attempt in the name of a file from Blackboard. It has no zone."""
    found = _BLACKBOARD.fullmatch(name)
    try:
        return datetime.strptime(found["time"], "%Y-%m-%d-%H-%M-%S") if found else None
    except ValueError:
        return None


def _encloses(folder: DownloadEntry, paths: list[tuple[str, ...]]) -> bool:
    """Among sorted paths, those inside a folder come straight after it."""
    after = bisect_right(paths, folder.parts)
    return after < len(paths) and paths[after][: len(folder.parts)] == folder.parts


def _label(student: Student, shared: bool) -> str:
    if student.name and shared and student.id:
        return f"{student.name} ({student.id})"
    return student.name or student.id


def _moodle_owner(entry: DownloadEntry) -> Student | None:
    """Moodle's names are unmistakable, so they count at any depth."""
    found = next(filter(None, map(_MOODLE.fullmatch, entry.parts)), None)
    return Student(found["name"], found["id"] or "", "Moodle") if found else None


def _level(entries: list[DownloadEntry], depth: int) -> tuple[set[str], set[str]]:
    """The names of the folders and of the files at a depth."""
    inside = [entry for entry in entries if len(entry.parts) > depth]
    folders = {e.parts[depth] for e in inside if e.is_folder or len(e.parts) > depth + 1}
    return folders, {entry.parts[depth] for entry in inside} - folders


def _canvas_owners(files: set[str]) -> dict[str, Student]:
    """A teacher's own names can have numbers too, so these must look like a whole download."""
    matches = (_CANVAS_ANONYMOUS.fullmatch(name) or _CANVAS.fullmatch(name) for name in files)
    found = [match for match in matches if match]
    one_prefix = len(found) > 1 and len({match.groups() for match in found}) == 1
    if one_prefix or 2 * len(found) <= sum(name.lower().endswith(CODE_SUFFIXES) for name in files):
        return {}
    return {match[0]: Student(match["name"], match["id"], "Canvas") for match in found}


def _is_receipt(name: str) -> bool:
    found = _BLACKBOARD.fullmatch(name)
    return bool(found and found["receipt"])


def _blackboard_owners(entries: list[DownloadEntry], names: set[str]) -> dict[str, Student]:
    starts = {found[0]: found["start"] for found in map(_BLACKBOARD.fullmatch, names) if found}
    # A title and a username may both have underscores. A receipt tells where one ends.
    shared = os.path.commonprefix(list(starts.values()))  # noqa: RUF071 (these are not paths)
    title = shared[: shared.rfind("_") + 1]
    receipts = (e for e in entries if e.parts[-1] in starts and _is_receipt(e.parts[-1]))
    if (receipt := next(receipts, None)) and receipt.read:
        start = starts[receipt.parts[-1]]
        heading = receipt.read(_RECEIPT_BYTES).decode(errors="replace").partition("\n")[0]
        named = re.search(r"\(([^()]+)\)\s*$", heading)
        if named and start.endswith(f"_{named[1]}"):
            title = start.removesuffix(named[1])
    return {name: Student(s.removeprefix(title), lms="Blackboard") for name, s in starts.items()}


def _owners(entries: list[DownloadEntry], depth: int) -> list[Student | None]:
    folders, files = _level(entries, depth)
    named = {name: Student(name) for name in folders} | _canvas_owners(files)
    named |= _blackboard_owners(entries, files)
    return [_moodle_owner(e) or named.get("".join(e.parts[depth:][:1])) for e in entries]


def _wrapping_depth(entries: list[DownloadEntry], wanted: SolutionMarks, download_name: str) -> int:
    """How many folders enclose the whole class. A lone student's folder is not one of them."""
    stems = "|".join(map(re.escape, ("solution", "main", wanted.exercise, *wanted.names)))
    solution_name = re.compile(rf"({stems})[ ()\d-]*\.(py|ipynb)", re.I)
    depth = deepest = 0
    while True:
        folders, files = _level(entries, depth)
        python = {name for name in files if name.lower().endswith(CODE_SUFFIXES)}
        zips = {name for name in files if name.lower().endswith(".zip")}
        marked = any(map(_MOODLE.fullmatch, folders | files)) or any(
            map(_BLACKBOARD.fullmatch, files)
        )
        if marked or _canvas_owners(files):
            return depth
        if len(folders) < 2 and any(map(solution_name.fullmatch, python)):
            return deepest
        if len(folders) != 1 or python:
            return depth if len(folders | python) > 1 or len(zips) > 1 else deepest
        depth += 1
        if depth == 1 and folders == {download_name}:
            deepest = 1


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


def lateness(
    files: dict[Student, list[DownloadEntry]],
    graded: dict[Student, DownloadEntry | None],
    times: dict[str, datetime],
    gradebook: "GradebookFile | None",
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
            evidence[student] = _in_names(student, own, graded[student])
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


def _in_names(
    student: Student, files: list[DownloadEntry], chosen: DownloadEntry | None
) -> _Evidence:
    """What file names say. Of several attempts, the one with the graded file counts."""
    graded = [e for e in files if chosen and chosen.path.startswith(e.path)]
    names = [entry.parts[-1] for entry in graded or files]
    if student.lms == "Canvas":
        return _Evidence(marked=any(map(_is_marked_late, names)))
    if student.lms == "Blackboard":
        return _Evidence(time=max(filter(None, map(_blackboard_time, names)), default=None))
    return _Evidence()


def _in_worksheet(member: "Member") -> _Evidence:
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
