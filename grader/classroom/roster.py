"""Says whose each file is, from the names that Moodle, Canvas or a teacher gave them."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

from grader.classroom.download import Entry

_MOODLE = re.compile(r"(?P<name>.+?)_(?P<id>\d+)_assignsubmission_.*", re.DOTALL)
_CANVAS_ANONYMOUS = re.compile(r"(?:LATE_|late_)?(?P<name>anon)_(?P<id>[A-Za-z0-9]+)_.+", re.DOTALL)
_CANVAS = re.compile(
    r"(?P<name>\w*?)(?:_LATE|_late)?_(?P<id>\d+)_(?:\d+_.+|text\.html|link\.html)", re.DOTALL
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
    inside = [entry for entry in entries if len(entry.parts) > depth]
    owners = [_owner(entry, depth) for entry in inside]
    flat = not any(owners)
    files: dict[Student, list[Entry]] = defaultdict(list)
    strays = []
    for entry, owner in zip(inside, owners, strict=True):
        name = entry.parts[depth]
        if not owner and not flat and not is_python(entry):
            strays.append(entry.path)
            continue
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


def _owner(entry: Entry, depth: int) -> Student | None:
    name = entry.parts[depth]
    is_folder = entry.is_folder or len(entry.parts) > depth + 1
    if found := _MOODLE.fullmatch(name):
        return Student(found["name"], found["id"], "Moodle")
    if is_folder:
        return Student(name)
    if found := _CANVAS_ANONYMOUS.fullmatch(name) or _CANVAS.fullmatch(name):
        return Student(found["name"], found["id"], "Canvas")
    return None


def _wrapping_depth(entries: list[Entry], function: str, download_name: str) -> int:
    """How many folders enclose the whole class. A lone student's folder is not one of them."""
    solution_name = re.compile(rf"(solution|main|{re.escape(function)}).*\.py", re.IGNORECASE)
    depth = deepest = 0
    while True:
        inside = [entry for entry in entries if len(entry.parts) > depth]
        owners = {_owner(entry, depth) or entry.parts[depth] for entry in inside}
        if any(isinstance(owner, Student) and owner.lms for owner in owners):
            return depth
        if any(isinstance(owner, str) and solution_name.fullmatch(owner) for owner in owners):
            return deepest
        if len(owners) != 1 or not isinstance(only := owners.pop(), Student):
            count = sum(isinstance(o, Student) or o.lower().endswith(".py") for o in owners)
            return depth if count > 1 else deepest
        depth += 1
        if depth == 1 and only.name == download_name:
            deepest = 1
