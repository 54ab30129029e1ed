"""Checks a student's work from a cell of a running notebook."""

import atexit
import json
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from grader import i18n
from grader.course.format.sources import PRACTICE_MARKER, is_practice
from grader.engine import Engine
from grader.errors import SandboxError, UsageError
from grader.i18n import _
from grader.model.environment import SOURCE_BYTES
from grader.render import html, text
from grader.report import Isolation, Problem, Report
from grader.submission.notebook import read_notebook
from grader.submission.source import names_imported, read_source, with_imported
from grader.submission.statements import bound_by, dependencies

_NOTEBOOK = "notebook.ipynb"  # a kernel does not know its own file


@dataclass(frozen=True, repr=False)
class NotebookResult:
    """A report that a notebook can display, as HTML or as plain text."""

    report: Report
    lang: str

    def __repr__(self) -> str:
        with i18n.language(self.lang):
            notes = (line for note in self._notes() for line in text.PLAIN.wrap(note))
            return "\n".join([text.render(self.report).rstrip("\n"), *notes])

    def _repr_html_(self) -> str:
        with i18n.language(self.lang):
            return html.fragment(self.report, notes=self._notes())

    def _notes(self) -> list[str]:
        if self.report.problem and self.report.problem.kind == "too_large":
            return [_("Every run of a cell counts. Restart the kernel, and retry.")]
        if self.report.status == "passed":
            return []
        notes = [_("Only cells that you have run are checked. Cell 7 means the one run as [7].")]
        if any(check.example and check.example.stdin is not None for check in self.report.checks):
            notes.append(_("Each run of a cell prints again, so run all the program's cells anew."))
        return notes


def check_notebook(
    exercise: str, course: str | os.PathLike[str] | None = None, lang: str | None = None
) -> NotebookResult:
    """Grades the cells that have been run in this kernel. End a cell with it to see the result."""
    lang = lang or i18n.locale_language()
    with i18n.language(lang):
        ipython = sys.modules.get("IPython")
        if not (shell := ipython and ipython.get_ipython()):
            raise UsageError(_("check_notebook works only in a notebook. Use `grader check FILE`."))
        root = None if course is None else Path(course).resolve()
        try:
            report = _grade(_engine(root, _exported_at(root), "kernel"), exercise, shell)
        except SandboxError:  # it may do without, as this kernel has already run the same code
            report = _grade(_engine(root, _exported_at(root), "process"), exercise, shell)
    return NotebookResult(report, lang)


def _grade(engine: Engine, exercise: str, shell: Any) -> Report:
    history = _history(shell, is_program=not engine.exercise(exercise).function)
    return engine.grade(exercise, _with_modules(history), i18n.current_language())


def _with_modules(history: str) -> dict[str, str | bytes] | Problem:
    """The notebook, and the files in the kernel's folder that it imports."""
    if isinstance(script := read_source(history, _NOTEBOOK), Problem):
        return script
    files: dict[str, str | bytes] = {_NOTEBOOK: history}

    def names_in(path: Path) -> set[str]:
        if path.name == _NOTEBOOK:
            return names_imported(script)
        with path.open("rb") as file:
            content = files[path.as_posix()] = file.read(SOURCE_BYTES + 1)
        return names_imported(content.decode(errors="replace"))

    found = with_imported(Path(_NOTEBOOK), names_in, _modules_named)
    return dict.fromkeys(map(Path.as_posix, found), "") | files  # if too many, some are not read


def _modules_named(names: set[str]) -> Iterator[Path]:
    """It enters only the folders that have such a name."""
    for folder, folders, files in os.walk(os.curdir):
        folders[:] = names.intersection(folders)
        for path in (Path(folder, name) for name in files if name.endswith(".py")):
            is_named = path.stem in names or (path.stem == "__init__" and folder != os.curdir)
            if is_named and path.is_file() and os.access(path, os.R_OK):
                yield path


def _history(shell: Any, is_program: bool) -> str:
    """The cells that have run, each at the place that its `In [n]` says."""
    runs = shell.history_manager.input_hist_raw[1:]
    forgotten = shell.displayhook.prompt_count - len(runs)  # `%reset` clears them, and counts on
    cells = [{"cell_type": "raw"}] * forgotten
    kept = _last_attempt(runs) if is_program else runs
    cells += [{"cell_type": "code", "source": run} for run in kept]
    return json.dumps({"cells": cells})


def _last_attempt(runs: list[str]) -> list[str]:
    """Blanks a program's earlier attempts, which would read its input and print a second time.

    The last one begins at the last run that reads input, or else at the last that prints. An
    earlier run that does either is kept only if it defines a name that a later one lacks.
    """
    cells = [read_notebook(run, as_main=True) for run in runs]
    reads = [{name for each in cell for name in each.reads_at_once} for cell in cells]
    called = dependencies(each for cell in cells for each in cell if each.has_function)
    for names, run in zip(reads, runs, strict=True):
        names |= {"input"} if "stdin" in run else set()
    reading, printing = called.leading_to({"input"}), called.leading_to({"print"})
    starts = [at for using in (printing, reading) for at, r in enumerate(reads) if r & using]
    kept, lacking = list(runs), set[str]()
    for at in reversed(range(len(runs))):
        is_attempt = reads[at] & (reading | printing) and at < starts[-1]
        if is_attempt and not bound_by(cells[at]) & lacking:
            kept[at] = ""
            continue
        for each in reversed(cells[at]):
            lacking = lacking - each.binds | each.reads
    return kept


def _exported_at(root: Path | None) -> int:
    """Changes when a practice course is downloaded again, so that it is then read again."""
    return (root / PRACTICE_MARKER).stat().st_ctime_ns if root and is_practice(root) else 0


@cache
def _engine(root: Path | None, _version: int, isolation: Isolation) -> Engine:
    """Kept warm."""
    engine = Engine(root, isolation=isolation)
    atexit.register(engine.close)
    return engine
