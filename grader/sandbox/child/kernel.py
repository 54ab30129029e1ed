"""Runs a notebook's cells as a Jupyter kernel does: in order, and a failure ends only its cell.

A cell goes on after a failure in two cases. One is a failure that the sandbox caused, such as a
missing file or module, which the student's kernel would not have had. The other is a failure that
has nothing to do with the exercise, above the only definition of something that it needs.
"""

import sys
import time
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import groupby
from types import ModuleType, SimpleNamespace
from typing import Any, NamedTuple

from grader.sandbox import messages
from grader.sandbox.child import failures, stand_ins, tracing
from grader.sandbox.child.compiled_notebook import Notebook
from grader.sandbox.child.policy import Refused
from grader.submission import cells
from grader.submission.slicing import Entry
from grader.submission.statements import DEFINITIONS, Statement

# MERGED: Notes what happens while a notebook runs that may explain a failed check.

_MOST_REMARKS = 5
_MOST_WATCHED = 100
_UNBOUND = object()


class Failure(NamedTuple):
    """An error in one of a notebook's statements."""

    error: BaseException
    entry: Entry
    lost: Sequence[Entry]  # the statements that did not run to their end because of it


class Remarks:
    """The failures of one run, and the new values of the names that the graded code uses."""

    def __init__(self, notebook: Notebook, names: Mapping[str, Any]) -> None:
        self.failures: list[Failure] = []
        self._notebook, self._needs, self._names = notebook, notebook.needs, names
        self._graded = notebook.environment.names
        self._watched = dict.fromkeys(sorted(self._needs.read_by_calls)[:_MOST_WATCHED], _UNBOUND)
        self._rebound: dict[str, int] = {}
        self._solution_cell: int | None = None

    def after(self, entry: Entry) -> None:
        """Notes a new value for a builtin, or for a used name in a cell after the solution's."""
        is_later = self._solution_cell not in (None, entry.piece.cell)
        for name, before in self._watched.items():
            if (now := self._names.get(name, _UNBOUND)) is before:
                continue
            self._watched[name] = now
            if before is _UNBOUND:
                is_own = isinstance(entry.statement.node, DEFINITIONS) or entry.statement.module
                is_remarkable = name in self._names["__builtins__"] and not is_own
            else:
                is_remarkable = is_later and not stand_ins.cause_of(before)
            if is_remarkable:
                self._rebound[name] = entry.line
            if name in self._graded and self._solution_cell is None:
                self._solution_cell = entry.piece.cell

    def replies(self, absent: Mapping[str, BaseException]) -> Iterator[messages.Reply]:
        """`absent` has the names that were left with a stand-in, and the cause of each."""
        missed = {id(absent[name]) for name in self._needs.read_by_calls & absent.keys()}
        remarks = [found for each in self.failures if (found := self._remark(each, missed))]
        yield from sorted(remarks, key=lambda each: not each.is_vital)[:_MOST_REMARKS]
        for name, line in [*self._rebound.items()][:_MOST_REMARKS]:
            yield messages.Rebound(name[:100], line)

    def _remark(self, failure: Failure, missed: set[int]) -> messages.Failed | None:
        error, entry, lost = failure
        is_vital = id(error) in missed
        if "*" in entry.statement.binds:
            is_vital = any(name not in self._names for name in self._graded)
            is_needed = is_vital or entry in self._needs.making
        elif entry.statement.module and isinstance(
            error, ImportError
        ):  # most often, only a plot uses it
            is_needed = is_vital
        else:
            is_vital |= not self._needs.making.isdisjoint(lost)
            is_needed = is_vital or not self._needs.all.isdisjoint(lost)
        if not is_needed:
            return None
        if cut := self._notebook.cut.get(self._notebook.places[entry]):
            return messages.Failed(cut, "", [entry.line], is_vital)
        if error is entry.error or error is self._notebook.code.get(entry.statement):
            raised = failures.of_compiling(error)
        else:
            raised = failures.of_running(error, 0.0, [])
        return messages.Failed(raised.ending, raised.text, raised.lines or [entry.line], is_vital)


_FUEL = 20_000  # lines, for each statement that follows a program's output
_sleep = time.sleep

Names = dict[str, Any]


class Kernel:
    """One run of a notebook."""

    def __init__(
        self, notebook: Notebook, names: Names, tell: Callable[[messages.Reply], None]
    ) -> None:
        """`names` is the module's namespace, with its builtins."""
        self._notebook, self._needs, self._names, self._tell = notebook, notebook.needs, names, tell
        self._graded = notebook.environment.names
        self._cut = notebook.cut
        self._places = notebook.places
        self._loading = stand_ins.Loading(is_program=not self._graded)
        self._files: dict[str, list[Statement]] = {}
        self._modules: dict[str, Any] = {}
        self._offered: dict[str, object] = stand_ins.showing_modules() | {
            "importlib": SimpleNamespace(reload=self._reload)
        }
        self._import_allowed = names["__builtins__"]["__import__"]
        shell = stand_ins.Absent(Refused(cells.SHELL), self._loading)
        self._builtins = names["__builtins__"] = names["__builtins__"] | {
            "__import__": self._import,
            "display": stand_ins.Silent(),
            cells.SHELL: shell,
            cells.RUN_FILE: self._run_file,
            cells.RESET: self._reset,
        }
        self._at_start = dict(names)
        self._has_lost_star = False
        self._remarks = Remarks(notebook, names)

    def run(self, announces: bool, with_demonstrations: bool) -> None:
        """If it `announces` each statement, the grader can leave out one that never ends."""
        notebook = self._notebook
        chosen = notebook.running if with_demonstrations else notebook.without_demonstrations
        time.sleep = lambda seconds: _sleep(seconds) if self._loading.is_over else None
        try:
            for cell, entries in groupby(notebook.book, lambda entry: entry.piece.cell):
                self._run_cell(list(entries), chosen, announces)
                for name in notebook.last_uses.get(cell, ()):
                    self._names.pop(name, None)
        finally:
            self._loading.is_over = True

    def check_syntax(self) -> None:
        """Notes the cells that Python cannot read, and runs nothing."""
        for _cell, entries in groupby(self._notebook.book, lambda entry: entry.piece.cell):
            self._readable(list(entries))

    def _readable(self, cell: list[Entry]) -> list[Entry]:
        """A kernel runs nothing of a cell that has a syntax error."""
        broken = [(each.error, each) for each in cell if each.error]
        if broken and self._needs.sole.isdisjoint(cell):
            self._remarks.failures.append(Failure(*broken[0], cell))
            return []
        self._remarks.failures += [Failure(error, each, [each]) for error, each in broken]
        return [each for each in cell if not each.error]

    def _run_cell(self, cell: list[Entry], chosen: set[Entry], announces: bool) -> None:
        cell = self._readable(cell)
        last_sole = max((at for at, each in enumerate(cell) if each in self._needs.sole), default=0)
        for at, entry in enumerate(cell):
            if entry not in chosen:
                continue
            if announces and self._places[entry] not in self._cut:
                self._tell(messages.Running(self._places[entry], entry in self._needs.all))
            error = self._run_entry(entry)
            self._remarks.after(entry)
            if error is None:
                continue
            if not self._is_ours(error) and (entry in self._needs.making or at >= last_sole):
                self._remarks.failures.append(Failure(error, entry, cell[at:]))
                return
            self._remarks.failures.append(Failure(error, entry, [entry]))

    def _run_entry(self, entry: Entry) -> BaseException | None:
        if written := entry.piece.written:
            if not written.appends:
                self._files.pop(written.module, None)
            self._files.setdefault(written.module, []).extend(entry.module)
            return None
        if self._places[entry] in self._cut:
            error = TimeoutError("the statement that makes this value was cut short")
            self._stand_in_for(entry.statement, self._names, error)
            return error
        # A program runs within a case, where nothing else could stop a stray endless loop.
        if entry not in self._notebook.trailing or sys.gettrace():
            return self._attempt(entry.statement, self._names)
        tracing.follow(_FUEL, None)
        try:
            return self._attempt(entry.statement, self._names)
        except tracing.OutOfFuel:
            return None
        finally:
            sys.settrace(None)

    def _attempt(self, statement: Statement, names: Names) -> BaseException | None:
        code = self._notebook.code[statement]
        try:
            if isinstance(code, Exception):
                raise code
            if awaiting := eval(code, names):  # it has a top-level `await`
                with suppress(StopIteration):
                    awaiting.send(None)
        except (MemoryError, tracing.OutOfFuel):
            raise  # memory that was filled stays full, so the grader starts again without this
        except BaseException as error:
            if isinstance(error, SystemExit) and not self._graded:
                raise
            traceback.clear_frames(error.__traceback__)  # they may hold much memory
            values = map(names.get, statement.reads_at_once)
            cause = stand_ins.cause_behind(error, values)
            if self._is_ours(cause):
                self._stand_in_for(statement, names, cause)
            return cause
        return None

    def _is_ours(self, error: BaseException) -> bool:
        if isinstance(error, AttributeError):  # as for `sys.modules`
            return isinstance(error.obj, ModuleType)
        if isinstance(error, NameError):
            return self._has_lost_star
        return isinstance(error, ImportError | OSError | Refused)

    def _stand_in_for(self, statement: Statement, names: Names, error: BaseException) -> None:
        self._has_lost_star |= "*" in statement.binds
        for name in statement.binds - statement.declares_global - {"*"}:
            names.setdefault(name, stand_ins.Absent(error, self._loading))

    def _import(self, name: str, *arguments: Any, **options: Any) -> Any:
        if name in self._files:
            if name not in self._modules:
                sys.modules.setdefault(name, self._modules.setdefault(name, ModuleType(name)))
                try:
                    self._run_module(name, vars(self._modules[name]))
                except BaseException:
                    del self._modules[name]
                    raise
            return self._modules[name]
        try:
            return self._import_allowed(name, *arguments, **options)
        except ImportError as error:
            package = name.partition(".")[0]
            if package in stand_ins.DRAWING and self._loading.is_over:
                return stand_ins.lasting(error)
            if package not in self._offered:
                raise
            return self._offered[package]

    def _reload(self, module: ModuleType) -> ModuleType:
        if (name := module.__name__) in self._files:
            self._run_module(name, vars(module))
        return module

    def _reset(self) -> None:
        self._names.clear()
        self._names.update(self._at_start)

    def _run_file(self, name: str, shares_names: bool) -> None:
        """What `%run` does. A function from the file keeps the file's own variables."""
        if name not in self._files:
            self._has_lost_star = True
            raise Refused(f"%run {name}.py")
        own = self._names if shares_names else {"__name__": "__main__"}
        try:
            self._run_module(name, own)
        except SystemExit as leaving:
            if leaving.code:
                raise
        finally:
            self._names.update(own)

    def _run_module(self, name: str, names: Names) -> None:
        names.update(__builtins__=self._builtins, __file__=f"{name}.py")
        for statement in self._files[name]:
            if (error := self._attempt(statement, names)) and not self._is_ours(error):
                raise error

    def finish(self) -> None:
        """Takes the stand-ins away, and tells what may explain a failed check."""
        absent = {n: e for n, value in self._names.items() if (e := stand_ins.cause_of(value))}
        for name in absent:
            del self._names[name]
        for entry in self._notebook.book:
            if entry.statement.module in stand_ins.DRAWING:
                for name in entry.statement.binds & absent.keys():
                    self._names[name] = stand_ins.lasting(absent.pop(name))
        for reply in self._remarks.replies(absent):
            self._tell(reply)
