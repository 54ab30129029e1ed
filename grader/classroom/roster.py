"""Says whose each file is, from the names that Moodle, Canvas or a teacher gave them."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

from grader.classroom.download import Entry

_MOODLE = re.compile(r"(?P<name>.+?)_(?P<id>\d+)_assignsubmission_.*", re.DOTALL)
_CANVAS_ANONYMOUS = re.compile(r"(?:LATE_|late_)?(?P<name>anon)_(?P<id>[A-Za-z0-9]+)_.+", re.DOTALL)
_CANVAS = re.compile(
    r"(?P<name>\w*?)(?:_LATE|_late)?_(?P<id>\d+)_(?:(?P<file>\d+)_.+|text\.html|link\.html)",
    re.DOTALL,
)
_COPY_AND_SUFFIX = re.compile(r"( ?\(\d+\))?(\.py)?(\.\w+)?$", re.IGNORECASE)


class Student(NamedTuple):
    name: str
    id: str = ""
    lms: str = ""
    label: str = ""  # the name, with the id if two students share it


class Roster(NamedTuple):
    files: dict[Student, list[Entry]]
    strays: list[str]  # files that belong to nobody


def roster(entries: list[Entry], function: str, download_name: str) -> Roster:
    depth = _wrapping_depth(entries, function, download_name)
    owners = _owners(entries, depth)
    flat = not any(owners)
    enclosing = {e.parts[:n] for e in entries if _moodle_owner(e) for n in range(len(e.parts))}
    files: dict[Student, list[Entry]] = defaultdict(list)
    strays = []
    for entry, owner in zip(entries, owners, strict=True):
        if entry.is_folder and (not owner or (entry.parts in enclosing and not owner.lms)):
            continue
        if not owner and (len(entry.parts) <= depth or not (flat or is_python(entry))):
            strays.append(entry.path)
            continue
        name = entry.parts[-1]
        owner = owner or Student(_COPY_AND_SUFFIX.sub("", name) or name)
        files[owner] += [] if entry.is_folder else [entry]
    namesakes = Counter(student.name for student in files)
    labelled = {
        student._replace(label=_label(student, namesakes[student.name] > 1)): own
        for student, own in sorted(files.items(), key=lambda each: each[0].name.casefold())
    }
    return Roster(labelled, strays)


def is_python(entry: Entry) -> bool:
    return not entry.is_folder and entry.parts[-1].lower().endswith(".py")


def _label(student: Student, shared: bool) -> str:
    if student.name and shared and student.id:
        return f"{student.name} ({student.id})"
    return student.name or student.id


def _moodle_owner(entry: Entry) -> Student | None:
    """Moodle's names are unmistakable, so they count at any depth."""
    found = next(filter(None, map(_MOODLE.fullmatch, entry.parts)), None)
    return Student(found["name"], found["id"], "Moodle") if found else None


def _level(entries: list[Entry], depth: int) -> tuple[set[str], set[str]]:
    """The names of the folders and of the files at a depth."""
    inside = [entry for entry in entries if len(entry.parts) > depth]
    folders = {e.parts[depth] for e in inside if e.is_folder or len(e.parts) > depth + 1}
    return folders, {entry.parts[depth] for entry in inside} - folders


def _canvas_owners(files: set[str]) -> dict[str, Student]:
    """A teacher's own names can have numbers too, so these must look like a whole download."""
    matches = (_CANVAS_ANONYMOUS.fullmatch(name) or _CANVAS.fullmatch(name) for name in files)
    found = [match for match in matches if match]
    one_prefix = len(found) > 1 and len({match.groups() for match in found}) == 1
    if one_prefix or 2 * len(found) <= sum(name.lower().endswith(".py") for name in files):
        return {}
    return {match[0]: Student(match["name"], match["id"], "Canvas") for match in found}


def _owners(entries: list[Entry], depth: int) -> list[Student | None]:
    folders, files = _level(entries, depth)
    named = {name: Student(name) for name in folders} | _canvas_owners(files)
    return [_moodle_owner(e) or named.get("".join(e.parts[depth:][:1])) for e in entries]


def _wrapping_depth(entries: list[Entry], function: str, download_name: str) -> int:
    """How many folders enclose the whole class. A lone student's folder is not one of them."""
    solution_name = re.compile(rf"(solution|main|{re.escape(function)})[ ()\d-]*\.py", re.I)
    depth = deepest = 0
    while True:
        folders, files = _level(entries, depth)
        python = {name for name in files if name.lower().endswith(".py")}
        if any(map(_MOODLE.fullmatch, folders | files)) or _canvas_owners(files):
            return depth
        if len(folders) < 2 and any(map(solution_name.fullmatch, python)):
            return deepest
        if len(folders) != 1 or python:
            return depth if len(folders | python) > 1 else deepest
        depth += 1
        if depth == 1 and folders == {download_name}:
            deepest = 1
