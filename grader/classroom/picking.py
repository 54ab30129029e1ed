"""Finds the solution among a student's files, and never chooses in silence."""

import re
from typing import NamedTuple

from grader.classroom.download import Entry
from grader.classroom.roster import is_python
from grader.i18n import _
from grader.report import Problem
from grader.text import one_line

_MOST_NAMED = 10


class Pick(NamedTuple):
    chosen: Entry | Problem
    note: str = ""


def pick(files: list[Entry], function: str) -> Pick:
    defines = re.compile(rf"\bdef\s+{function}\b|^{function}\s*=".encode(), re.MULTILINE)
    python = [entry for entry in files if is_python(entry) and entry.read]
    solutions: dict[int, Entry] = {}
    for entry in python:  # reading each now also finds a damaged archive before any grading
        assert entry.read
        if defines.search(source := entry.read()) or len(python) == 1:
            solutions.setdefault(hash(source.replace(b"\r\n", b"\n")), entry)
    if len(solutions) == 1:
        (chosen,) = solutions.values()
        others = [entry for entry in files if entry is not chosen]
        note = _("{file} was graded. Other files: {others}.")
        return Pick(
            chosen, note.format(file=_names([chosen]), others=_names(others)) * bool(others)
        )
    if solutions:
        message = _("Several different files define {name}, so none was graded: {files}.")
        files = list(solutions.values())
    elif python:
        message = _("None of these files defines {name}: {files}.")
    elif files:
        message = _("There is no ordinary, readable .py file among: {files}.")
    else:
        message = _("No file was submitted.")
    kind = "ambiguous_file" if solutions else "no_file"
    return Pick(Problem(kind, message.format(name=function, files=_names(files))))


def _names(entries: list[Entry]) -> str:
    shared = len({entry.parts[0] for entry in entries}) == 1  # the student's own folder
    names = ["/".join(entry.parts[shared:] or entry.parts) for entry in entries[:_MOST_NAMED]]
    return one_line(", ".join(names + ["…"] * (len(entries) > _MOST_NAMED)))
