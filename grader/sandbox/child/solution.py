"""A solution: how it is loaded, and the names that steps get from it."""

import ast
import builtins
import decimal
import gc
import linecache
import os
import random
import sys
from collections.abc import Callable
from functools import partial
from types import FunctionType, ModuleType
from typing import Any

from grader.model.environment import RUN_PROGRAM
from grader.sandbox.child.compiling import CompiledFile, GradedFile
from grader.sandbox.child.failures import NothingDefined
from grader.sandbox.child.importing import Modules, Names
from grader.sandbox.child.namespace import Builtins
from grader.sandbox.child.notebook_run import CompiledNotebook, NotebookRun
from grader.sandbox.child.policy import FILENAME, GIVEN_FILENAME
from grader.sandbox.child.streams import Streams
from grader.sandbox.messages import FileToLoad, Reply, Starting
from grader.submission.layout import SourceFile, files_of

_MOST_NAMES = 500
_BUILT_IN_ERRORS = {
    value: name
    for name, value in vars(builtins).items()
    if isinstance(value, type) and issubclass(value, BaseException) and value.__name__ == name
}


class SolutionModule:
    """One compiled solution, which can be loaded again and again."""

    def __init__(
        self,
        file: FileToLoad,
        compiled: CompiledFile,
        offered: Builtins,
        streams: Streams,
        reply: Callable[[Reply], None],
    ) -> None:
        environment, source, trusted, *_for_comparing = file
        self._environment, self._trusted, self._compiled = environment, trusted, compiled
        folder = os.getcwd() + os.sep if environment.workspace else ""  # noqa: PTH109
        self._modules = Modules(compiled.modules, compiled.helpers, offered, folder)
        self._streams, self._reply = streams, reply
        self._given = environment.given and compile(environment.given, GIVEN_FILENAME, "exec")
        self._builtins = offered.trusted if trusted else offered.students
        self._authors_builtins = offered.authors
        if environment.course_modules:
            self._authors_builtins = self._modules.builtins(offered.authors, None)
        linecache.cache[FILENAME] = (len(source), None, source.splitlines(True), FILENAME)
        if trusted:
            os.chdir(trusted.folder)
            os.environ.update(trusted.variables | dict(os.environ))
        self.has_started = False  # until then, any error is our own
        self.names: dict[str, Any] = {}  # what each case's namespace starts from
        self.missing: list[str] = []

    def load(self, patch: str = "") -> None:
        """Runs the file as a module. A program is only made ready, since each case runs it."""
        parts = files_of(patch) or [SourceFile("", patch)] if patch else []
        self._patches = {
            each.path: compile(each.in_place, FILENAME, "exec", dont_inherit=True) for each in parts
        }
        required, first = self._environment.names, self._compiled.graded[0]
        self.names = {"__builtins__": self._authors_builtins, "__name__": "case"}
        is_first = not self.has_started
        if not required:
            self.names[RUN_PROGRAM] = self._run_program
            if isinstance(first.code, CompiledNotebook) and is_first:
                run = NotebookRun(first.code, {}, self._modules, self._reply)
                run.check_syntax()
                self._start()
                run.finish()
            self._start()
            return
        defined = self._run(is_first)
        self.missing = [
            name
            for name in required
            if name not in defined
            or (name in self._environment.functions and not callable(defined[name]))
        ]
        if len(self.missing) == len(required):
            functions = [name for name, value in defined.items() if _is_function(value)]
            raise NothingDefined(" ".join(functions[:_MOST_NAMES]))
        self.names |= {name: defined[name] for name in required if name not in self.missing}
        self.names["_incomplete_"] = bool(self.missing)

    def _start(self) -> None:
        """Comes before any code that is not ours. From then on, the grader believes no reply."""
        if not self.has_started:
            self.has_started = True
            lines = [each.file.line for each in self._compiled.graded if each.file.path]
            self._reply(Starting(self._compiled.source_faults, lines))

    def running_code(self) -> ast.Module:
        """The tree in which to look for an endless loop."""
        return self._compiled.running_code

    def classes_of(self, error: BaseException) -> list[str]:
        """Goes by identity, so that a class with a built-in one's name is not taken for it."""
        found = []
        for kind in type(error).__mro__:
            found += [name for name, value in self.names.items() if value is kind]
            found += [_BUILT_IN_ERRORS[kind]] if kind in _BUILT_IN_ERRORS else []
        return found

    def _run_program(self) -> None:
        self._streams.install()
        decimal.setcontext(decimal.DefaultContext)
        try:
            self._run()
        except SystemExit as leaving:
            if leaving.code not in (None, 0):
                raise

    def _run(self, is_first: bool = False) -> Names:
        """Runs the graded files afresh, and gives what they define."""
        seed_generators(0, 0)
        modules, graded = self._modules, self._compiled.graded
        modules.reset(self._patches, replace=not self._environment.names)
        for each in graded:
            if not each.is_main:
                name = "solution" if each is graded[0] else None
                modules.graded[each.file.path] = name, partial(self._run_file, each, is_first)
        if self._compiled.helpers:  # a package runs before the graded file in it
            self._start()
        found: Names = {}
        for each in graded:
            if each.is_main:
                sys.modules["__main__"] = module = ModuleType("__main__")
                self._run_file(each, is_first, defined := vars(module))
            else:
                defined = vars(modules.load(each.file.path))
            if len(graded) == 1:
                return defined
            found |= {name: defined[name] for name in each.names if name in defined}
        return found

    def _run_file(self, graded: GradedFile, is_first: bool, defined: Names) -> None:
        trusted, modules, path = self._trusted, self._modules, graded.file.path
        if not is_first:
            gc.collect()  # the last run's functions and variables keep each other in memory
        defined["__file__"] = trusted.path if trusted else modules.folder + FILENAME
        if self._given or trusted:
            self._start()
        if self._given:
            defined["__builtins__"] = self._authors_builtins
            exec(self._given, defined)
            self.names |= {key: value for key, value in defined.items() if key[:2] != "__"}
        defined["__builtins__"] = self._builtins
        if path or modules.tree.course:
            defined["__builtins__"] = modules.builtins(self._builtins, path)
        if trusted and trusted.base:
            exec(trusted.base, defined)
        if self._environment.names or not self._patches:
            if isinstance(graded.code, CompiledNotebook):
                self._run_notebook(graded.code, defined, is_first)
            else:
                self._start()
                exec(graded.code, defined)
        if path in self._patches:
            exec(self._patches[path], defined)

    def _run_notebook(
        self, notebook: CompiledNotebook, defined: dict[str, Any], is_first: bool
    ) -> None:
        """Demonstrations would slow the search for a hint, and may run a draft that recursed."""
        is_graded = not (self._patches or self._environment.watches_recursion)
        is_told = is_first or not self._environment.names
        tell = self._reply if is_told else lambda _reply: None
        run = NotebookRun(notebook, defined, self._modules, tell)
        self._start()
        try:
            run.run(is_first, with_demonstrations=is_graded)
        finally:
            run.finish()


def seed_generators(python_seed: int | str, library_seed: int) -> None:
    """Seeds `random`, and NumPy and PyTorch if they are loaded."""
    random.seed(python_seed)
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed(library_seed)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(library_seed)


def _is_function(value: object) -> bool:
    kinds = FunctionType | type
    return isinstance(value, kinds) or (callable(value) and hasattr(value, "__wrapped__"))
