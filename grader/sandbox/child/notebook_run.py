"""Runs a notebook's cells as Jupyter does: in order, and a failure ends only its cell.

A cell goes on after a failure in two cases. One is a failure that the sandbox caused, such as a
missing file or module, which the student's Jupyter would not have had. The other is a failure that
has nothing to do with the exercise, above the only definition of something that it needs.
"""

import ast
import sys
import time
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import groupby
from types import CodeType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

from grader.model.environment import Environment
from grader.sandbox import messages
from grader.sandbox.child import failures, stand_ins, tracing
from grader.sandbox.child.namespace import ModuleCode, Modules, Names
from grader.sandbox.child.policy import Refused, StatementCompiler
from grader.submission import slicing
from grader.submission.layout import SourceFile, runs_as_main
from grader.submission.linking import folder_of
from grader.submission.notebook import RESET, RUN_FILE, SHELL, CellStatement, read_notebook
from grader.submission.slicing import Importable
from grader.submission.statements import STAR, Statement, bound_by, read_by, statements

_FUEL = 20_000  # lines, for each statement that follows a program's output
_MOST_NOTES = 5
_MOST_WATCHED = 100
_UNBOUND = object()
_sleep = time.sleep


class CompiledNotebook:
    """A notebook, or a homework's file, made ready once for one exercise."""

    def __init__(
        self, file: SourceFile, environment: Environment, importable: Importable, first_number: int
    ) -> None:
        """The grader knows a statement by its number, so each file's must be its own."""
        self.path, script = file.path, file.text
        self.graded = graded = environment.names
        is_main = runs_as_main(script, environment)
        self.statements = every = read_notebook(script, is_main, file.line)
        compiler = StatementCompiler(script, importable)
        if environment.only_compiles:
            _raise_syntax_error(every, compiler)
            every.clear()
        given = statements(ast.parse(environment.given).body)
        given_names = bound_by(given) | read_by(given)
        self.numbers = {each: number for number, each in enumerate(every, first_number)}
        endings = dict(environment.cut_statements)  # of those that ended an earlier child
        self.cut = {each: endings[n] for each, n in self.numbers.items() if n in endings}
        importing = [each for each in every if each.module and importable.is_own(each.node)]
        own = slicing.from_own_modules(every, importing)
        self.needs = slicing.NeededStatements(every, graded, own)
        self.running = slicing.connected(every, graded, given_names) | self.needs.all
        self.last_uses = slicing.last_uses(every, {*graded, *given_names})
        self.trailing = set() if graded else slicing.after_the_output(every, own)
        self.code: dict[Statement, CodeType | Exception] = {}
        for statement in (part for each in every if each in self.running for part in each.code):
            try:
                self.code[statement] = compiler.compile(statement.node)
            except failures.OF_COMPILING as error:
                self.code[statement] = error

    @property
    def cells(self) -> Iterator[tuple[int, list[CellStatement]]]:
        """The statements of each cell, by the line on which it begins."""
        for cell, group in groupby(self.statements, lambda each: each.piece.cell):
            yield cell, list(group)

    @property
    def replaced_files(self) -> set[str]:
        """The files that it writes anew. What was handed in under these names is their output."""
        written = (each.piece.written for each in self.statements)
        paths = {f"{each.module}.py" for each in written if each and not each.appends}
        return paths | {folder_of(self.path) + path for path in paths}

    @cached_property
    def without_demonstrations(self) -> set[CellStatement]:
        """What runs, less the calls of the notebook's own functions that are not visibly needed."""
        own = bound_by(each for each in self.statements if each.has_function)
        return self.needs.all | {each for each in self.running if not each.reads_at_once & own}

    @property
    def running_code(self) -> ast.Module:
        """All that runs, as one tree."""
        return slicing.code_of(self.statements, self.running)

    @property
    def graded_code(self) -> ast.Module:
        """What source rules look at. It has no definition that a later one replaces."""
        written = {
            each: each.piece.written.module for each in self.statements if each.piece.written
        }
        modules = set(written.values())  # they are looked at as the other files are
        imports = {each for each in self.statements if each.module in modules}
        return slicing.code_of(self.statements, (self.needs.making | imports).difference(written))


def _raise_syntax_error(notebook: list[CellStatement], compiler: StatementCompiler) -> None:
    for each in notebook:
        if each.error:
            raise each.error
        for statement in each.code:
            with suppress(Refused):
                compiler.compile(statement.node)


class NotebookRun:
    """One run of a notebook."""

    def __init__(
        self,
        notebook: CompiledNotebook,
        names: Names,
        modules: Modules,
        tell: Callable[[messages.Reply], None],
    ) -> None:
        """`names` is the module's namespace. It gets a notebook's builtins."""
        self._notebook, self._needs, self._names, self._tell = notebook, notebook.needs, names, tell
        self._graded = notebook.graded
        self._loading = stand_ins.NotebookLoading(is_program=not self._graded)
        self._modules = modules
        self._offered: dict[str, object] = stand_ins.showing_modules() | {
            "importlib": SimpleNamespace(reload=modules.reload)
        }
        self._import_allowed = modules.offered.students["__import__"]
        shell = stand_ins.StandIn(Refused(SHELL), self._loading)
        modules.run_code = self._run_module
        modules.students_builtins = modules.offered.students | {
            "__import__": self._import,
            "display": stand_ins.Silent(),
            SHELL: shell,
            RUN_FILE: self._run_file,
            RESET: self._reset,
        }
        names["__builtins__"] = modules.builtins(modules.students_builtins, notebook.path)
        self._at_start = dict(names)
        self._has_lost_star = False  # an `import *` has failed, so any name may be missing
        self._notes = _Notes(notebook, names)

    def run(self, announces: bool, with_demonstrations: bool) -> None:
        """If it `announces` each statement, the grader can leave out one that never ends."""
        notebook = self._notebook
        chosen = notebook.running if with_demonstrations else notebook.without_demonstrations
        time.sleep = lambda seconds: _sleep(seconds) if self._loading.is_over else None
        try:
            for line, cell in notebook.cells:
                self._run_cell(cell, chosen, announces)
                for name in notebook.last_uses.get(line, ()):
                    self._names.pop(name, None)
        finally:
            self._loading.is_over = True

    def check_syntax(self) -> None:
        """Notes the cells that Python cannot read, and runs nothing."""
        for _line, cell in self._notebook.cells:
            self._readable(cell)

    def _readable(self, cell: list[CellStatement]) -> list[CellStatement]:
        """Jupyter runs nothing of a cell that has a syntax error."""
        broken = [(each.error, each) for each in cell if each.error]
        if broken and self._needs.only_definitions.isdisjoint(cell):
            self._notes.failures.append(_Failure(*broken[0], cell))
            return []
        self._notes.failures += [_Failure(error, each, [each]) for error, each in broken]
        return [each for each in cell if not each.error]

    def _run_cell(
        self, cell: list[CellStatement], chosen: set[CellStatement], announces: bool
    ) -> None:
        cell = self._readable(cell)
        only = self._needs.only_definitions
        last_only = max((at for at, each in enumerate(cell) if each in only), default=0)
        for at, statement in enumerate(cell):
            if statement not in chosen:
                continue
            if announces and statement not in self._notebook.cut:
                number = self._notebook.numbers[statement]
                self._tell(messages.Running(number, statement in self._needs.all))
            error = self._run_statement(statement)
            self._notes.after(statement)
            if error is None:
                continue
            ends_cell = statement in self._needs.making or at >= last_only
            if ends_cell and not self._is_due_to_sandbox(error):
                self._notes.failures.append(_Failure(error, statement, cell[at:]))
                return
            self._notes.failures.append(_Failure(error, statement, [statement]))

    def _run_statement(self, statement: CellStatement) -> BaseException | None:
        if written := statement.piece.written:
            code = [(each, self._notebook.code[each]) for each in statement.code]
            self._modules.write(f"{written.module}.py", code, written.appends)
            return None
        if statement in self._notebook.cut:
            error = TimeoutError("the statement that makes this value was cut short")
            self._stand_in_for(statement, self._names, error)
            return error
        compiled = self._notebook.code[statement]
        # A program runs within a case, where nothing else could stop a stray endless loop.
        if statement not in self._notebook.trailing or sys.gettrace():
            return self._attempt(statement, compiled, self._names)
        tracing.follow(_FUEL, None)
        try:
            return self._attempt(statement, compiled, self._names)
        except tracing.OutOfFuel:
            return None
        finally:
            sys.settrace(None)

    def _attempt(
        self, statement: Statement, code: CodeType | Exception, names: Names
    ) -> BaseException | None:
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
            if self._is_due_to_sandbox(cause):
                self._stand_in_for(statement, names, cause)
            return cause
        return None

    def _is_due_to_sandbox(self, error: BaseException) -> bool:
        """Whether the sandbox caused it, so that the student's Jupyter would have gone on."""
        if isinstance(error, AttributeError):  # as for `sys.modules`
            return isinstance(error.obj, ModuleType)
        if isinstance(error, NameError):
            return self._has_lost_star
        return isinstance(error, ImportError | OSError | Refused)

    def _stand_in_for(self, statement: Statement, names: Names, error: BaseException) -> None:
        self._has_lost_star |= STAR in statement.binds
        stand_in = stand_ins.StandIn(error, self._loading)
        if statement.module in stand_ins.DRAWING:
            stand_in = self._loading.lasting(error)
        for name in statement.binds - statement.declares_global - {STAR}:
            names.setdefault(name, stand_in)

    def _import(self, name: str, *arguments: Any, **options: Any) -> Any:
        try:
            return self._import_allowed(name, *arguments, **options)
        except ImportError as error:
            package = name.partition(".")[0]
            if package in stand_ins.DRAWING and self._loading.is_over:
                return self._loading.lasting(error)
            if package not in self._offered:
                raise
            return self._offered[package]

    def _reset(self) -> None:
        self._names.clear()
        self._names.update(self._at_start)

    def _run_file(self, name: str, shares_names: bool) -> None:
        """What `%run` does. A function from the file keeps the file's own variables."""
        if not (path := self._modules.tree.to_run(name, self._notebook.path)):
            self._has_lost_star = True
            raise Refused(f"%run {name.rpartition('/')[2]}{'' if '.' in name else '.py'}")
        own = self._names if shares_names else {"__name__": "__main__"}
        builtins = self._names["__builtins__"]
        try:
            self._modules.run(path, own)
        except SystemExit as leaving:
            if leaving.code:
                raise
        finally:
            self._names.update(own, __builtins__=builtins)

    def _run_module(self, code: ModuleCode, names: Names) -> None:
        for statement, compiled in code:
            error = self._attempt(statement, compiled, names)
            if error and not self._is_due_to_sandbox(error):
                raise error

    def finish(self) -> None:
        """Takes the stand-ins away, and tells what may explain a failed check."""
        drawing = bound_by(e for e in self._notebook.statements if e.module in stand_ins.DRAWING)
        causes = {n: stand_ins.cause_of(v) for n, v in self._names.items() if n not in drawing}
        absent = {name: cause for name, cause in causes.items() if cause}
        for name in absent:
            del self._names[name]
        for reply in self._notes.replies(absent):
            self._tell(reply)


class _Failure(NamedTuple):
    """An error in one of a notebook's statements."""

    error: BaseException
    statement: CellStatement
    lost: Sequence[CellStatement]  # the statements that did not run to their end because of it


class _Notes:
    """What may explain a failed check: failed statements, and new values of names that it uses."""

    def __init__(self, notebook: CompiledNotebook, names: Mapping[str, Any]) -> None:
        self.failures: list[_Failure] = []
        self._notebook, self._needs, self._names = notebook, notebook.needs, names
        self._graded = notebook.graded
        self._watched = dict.fromkeys(sorted(self._needs.read_by_calls)[:_MOST_WATCHED], _UNBOUND)
        self._rebound: dict[str, int] = {}
        self._solution_cell: int | None = None

    def after(self, statement: CellStatement) -> None:
        """Notes a new value for a builtin, or for a used name in a cell after the solution's."""
        is_later = self._solution_cell not in (None, statement.piece.cell)
        for name, before in self._watched.items():
            if (now := self._names.get(name, _UNBOUND)) is before:
                continue
            self._watched[name] = now
            if before is _UNBOUND:
                is_notable = name in self._names["__builtins__"] and statement.acts
            else:
                is_notable = is_later and not stand_ins.cause_of(before)
            if is_notable:
                self._rebound[name] = statement.line
            if name in self._graded and self._solution_cell is None:
                self._solution_cell = statement.piece.cell

    def replies(self, absent: Mapping[str, BaseException]) -> Iterator[messages.Reply]:
        """`absent` has the names that were left with a stand-in, and the cause of each."""
        missed = {id(absent[name]) for name in self._needs.read_by_calls & absent.keys()}
        notes = [found for each in self.failures if (found := self._note_of(each, missed))]
        yield from sorted(notes, key=lambda each: not each.is_vital)[:_MOST_NOTES]
        for name, line in [*self._rebound.items()][:_MOST_NOTES]:
            yield messages.Rebound(name[:100], line)

    def _note_of(self, failure: _Failure, missed: set[int]) -> messages.Failed | None:
        error, statement, lost = failure
        is_vital = id(error) in missed
        if STAR in statement.binds:
            is_vital = any(name not in self._names for name in self._graded)
            is_needed = is_vital or statement in self._needs.making
        elif statement.module and isinstance(error, ImportError):
            is_needed = is_vital  # most often, only a plot uses it
        else:
            is_vital |= not self._needs.making.isdisjoint(lost)
            is_needed = is_vital or not self._needs.all.isdisjoint(lost)
        if not is_needed:
            return None
        if cut := self._notebook.cut.get(statement):
            return messages.Failed(cut, "", [statement.line], is_vital)
        faults = (statement.error, self._notebook.code.get(statement))
        if isinstance(error, failures.Uncompiled) or any(error is each for each in faults):
            raised = failures.of_compiling(error)
        else:
            raised = failures.of_running(error, 0.0, [])
        lines = raised.lines or [statement.line]
        return messages.Failed(raised.ending, raised.text, lines, is_vital)
