"""Finds the solution among a student's files, and never chooses in silence."""

import re
from typing import NamedTuple

from grader.classroom.download import Entry
from grader.classroom.inner_zips import UnreadableZip, unpacked
from grader.classroom.own_modules import module_names
from grader.classroom.roster import Wanted
from grader.classroom.versions import fullest, work_in
from grader.escaping import one_line
from grader.i18n import _
from grader.report import Problem
from grader.submission.source import read_source

_MOST_NAMED = 10
_MAY_HOLD_CODE = (".py", ".pyw", ".ipynb", ".rar", ".7z", ".tar", ".gz", ".tgz")
_TESTS = re.compile(r"(^|_)(tests?|conftest|__init__)[_.]", re.IGNORECASE)
_CHECKPOINT = re.compile(r"-checkpoint\.(ipynb|py)$")  # sent without its folder
_DOCUMENT = re.compile(rb'\{(\\rtf|\s*"(cells|metadata|nbformat)"\s*:)')  # RTF, or a notebook


class Pick(NamedTuple):
    """The file to grade, or why there is none."""

    chosen: Entry | Problem
    note: str = ""
    own_modules: frozenset[str] = frozenset()  # the student's other code, by its import names


def pick(files: list[Entry], wanted: Wanted) -> Pick:
    """Chooses among one student's files. Zips are opened if no other file is the solution."""
    files = [entry.opened() for entry in files]
    solutions = _solutions(files, wanted)
    if not solutions and any(entry.suffix == ".zip" for entry in files):
        try:
            files = unpacked(files)
        except UnreadableZip as error:
            return Pick(Problem("no_file", str(error)))
        solutions = _solutions(files, wanted)
    python = [entry for entry in files if entry.is_code]
    if not solutions:  # grading the only suspect tells the student what is wrong with it
        unreadable = [e for e in python if _fault(e)]
        code = [entry for entry in files if entry.suffix in _MAY_HOLD_CODE]
        solutions = unreadable[:1] or (python if len(code) == 1 else [])
    if len(solutions) == 1:
        (chosen,) = solutions
        if isinstance(chosen.notebook, Problem):
            return Pick(chosen.notebook, _("The notebook is {file}.").format(file=_names([chosen])))
        if _DOCUMENT.match(chosen.source()):
            message = _(
                "{file} is a notebook or a formatted document under a .py name. "
                "Save the code as plain text."
            )
            return Pick(Problem("no_file", message.format(file=_names([chosen]))))
        others = [entry for entry in files if entry is not chosen]
        note = _("The solution is {file}. Other files: {others}.")
        note = note.format(file=_names([chosen]), others=_names(others)) if others else ""
        return Pick(chosen, note, module_names(others))
    if solutions and not wanted.names:
        message = _("Several different files may be the program, so none was graded: {files}.")
        files = solutions
    elif solutions:
        message = _("Several different files define {name}, so none was graded: {files}.")
        files = solutions
    elif python and wanted.names:
        message = _("None of these files defines {name}: {files}.")
    elif files:
        message = _("There is no ordinary, readable .py or .ipynb file among: {files}.")
    else:
        message = _("No file was submitted.")
    kind = "ambiguous_file" if solutions else "no_file"
    return Pick(Problem(kind, message.format(name=", ".join(wanted.names), files=_names(files))))


def _fault(entry: Entry) -> Problem | None:
    source = entry.notebook or read_source(entry.source())
    return source if isinstance(source, Problem) else None


def _solutions(files: list[Entry], wanted: Wanted) -> list[Entry]:
    """The files that may be the solution, with the versions of one piece of work counted once."""
    patterns = [
        re.compile(rf"\b(def|class)\s+{name}\b|^{name}\s*(:.*)?=".encode(), re.MULTILINE)
        for name in wanted.names
    ]
    code = [entry for entry in files if entry.is_code]
    code = [entry for entry in code if not _CHECKPOINT.search(entry.parts[-1])] or code
    distinct: dict[int, Entry] = {}
    defined: dict[Entry, int] = {}
    for entry in code:  # reading each now also finds a damaged archive before any grading
        if (source := entry.source()).strip():
            distinct.setdefault(hash(source.replace(b"\r\n", b"\n")), entry)
            defined[entry] = sum(bool(pattern.search(source)) for pattern in patterns)
    found = list(distinct.values())
    found = [e for e in found if defined[e]] if patterns else _programs(found, wanted.exercise)
    damaged = any(isinstance(entry.notebook, Problem) for entry in code)
    if len(found) < 2 and not damaged:
        return found
    work = {entry: work_in(entry, wanted.tasks) for entry in found}
    complete = [entry for entry in found if defined[entry] == len(patterns) and all(work[entry])]
    if damaged and not complete:  # the rest of the work may be in that notebook
        return []
    found = complete or [entry for entry in found if any(work[entry])] or found
    best = fullest({entry: work[entry] for entry in found}, wanted.tasks) if wanted.tasks else None
    return [best] if best else found


def _programs(files: list[Entry], exercise: str) -> list[Entry]:
    """Any file is a program, so only names can tell. `main.py` cannot: editors make one unasked."""
    files = [entry for entry in files if not _TESTS.search(entry.parts[-1])] or files
    named = re.compile(rf"(?<![^\W_]){re.escape(exercise)}(?![^\W_])", re.IGNORECASE)
    return [entry for entry in files if named.search(entry.parts[-1])] or files


def _names(entries: list[Entry]) -> str:
    shared = len({entry.parts[0] for entry in entries}) == 1  # the student's own folder
    names = ["/".join(entry.parts[shared:] or entry.parts) for entry in entries[:_MOST_NAMED]]
    return one_line(", ".join(names + ["…"] * (len(entries) > _MOST_NAMED)))
