"""A solution's file: how it is compiled and loaded, and the names that steps get from it."""

import ast
import builtins
import decimal
import gc
import linecache
import os
import random
import sys
from collections.abc import Callable
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from grader.model.environment import RUN_PROGRAM
from grader.sandbox.child.failures import NothingDefined
from grader.sandbox.child.namespace import Builtins
from grader.sandbox.child.notebook_run import CompiledNotebook, NotebookRun
from grader.sandbox.child.policy import FILENAME, GIVEN_FILENAME, compile_submission
from grader.sandbox.child.streams import Streams
from grader.sandbox.messages import FileToLoad, Reply, Starting
from grader.submission.notebook import is_sliced
from grader.submission.source_rules import source_faults

_MOST_NAMES = 500
_BUILT_IN_ERRORS = {
    value: name
    for name, value in vars(builtins).items()
    if isinstance(value, type) and issubclass(value, BaseException) and value.__name__ == name
}


class CompiledFile(NamedTuple):
    """What is to run, and the source rules that it breaks."""

    code: CodeType | CompiledNotebook
    source_faults: list[tuple[str, str, int]]
    tree: ast.Module | None = None  # if one had to be made


def compile_file(file: FileToLoad) -> CompiledFile:
    """It runs none of the file. For a faulty one, it raises one of `failures.OF_COMPILING`."""
    environment, source, trusted = file
    if trusted:
        return CompiledFile(compile(source, FILENAME, "exec", dont_inherit=True), [])
    if not is_sliced(source, environment):
        code, tree = compile_submission(source, environment)
        return CompiledFile(code, source_faults(tree, environment) if tree else [], tree)
    gc.disable()  # a long notebook is many objects, which no case should pay to look at
    notebook = CompiledNotebook(source, environment)
    gc.freeze()
    gc.enable()
    faults = source_faults(notebook.graded_code, environment) if environment.source_rules else []
    return CompiledFile(notebook, faults)


class SolutionModule:
    """One compiled file, which can be loaded again and again."""

    def __init__(
        self,
        file: FileToLoad,
        compiled: CompiledFile,
        offered: Builtins,
        streams: Streams,
        reply: Callable[[Reply], None],
    ) -> None:
        self._environment, self._source, self._trusted = environment, source, trusted = file
        self._code, self._source_faults, self._tree = compiled
        self._streams, self._reply = streams, reply
        self._given = environment.given and compile(environment.given, GIVEN_FILENAME, "exec")
        self._builtins = offered.trusted if trusted else offered.students
        self._authors_builtins = offered.authors
        linecache.cache[FILENAME] = (len(source), None, source.splitlines(True), FILENAME)
        if trusted:
            os.chdir(trusted.folder)
            os.environ.update(trusted.variables | dict(os.environ))
        self.has_started = False  # until then, any error is our own
        self.names: dict[str, Any] = {}  # what each case's namespace starts from
        self.missing: list[str] = []

    def load(self, patch: str = "") -> None:
        """Runs the file as a module. A program is only made ready, since each case runs it."""
        self._patch = patch and compile(patch, FILENAME, "exec", dont_inherit=True)
        required = self._environment.names
        self.names = {"__builtins__": self._authors_builtins, "__name__": "case"}
        is_first = not self.has_started
        notebook = self._code if isinstance(self._code, CompiledNotebook) else None
        if not required:
            self.names[RUN_PROGRAM] = self._run_program
            if notebook and is_first:
                run = NotebookRun(notebook, {"__builtins__": self._builtins}, self._reply)
                run.check_syntax()
                self._start()
                run.finish()
            self._start()
            return
        defined = self._run_as(
            "__main__" if notebook and notebook.is_main else "solution", is_first
        )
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
            self._reply(Starting(self._source_faults))

    def running_code(self) -> ast.Module:
        """The tree in which to look for an endless loop."""
        if isinstance(self._code, CompiledNotebook):
            return self._code.running_code
        return self._tree or ast.parse(self._source)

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
            self._run_as("__main__")
        except SystemExit as leaving:
            if leaving.code not in (None, 0):
                raise

    def _run_as(self, name: str, is_first: bool = False) -> dict[str, Any]:
        seed_generators(0, 0)
        sys.modules[name] = module = ModuleType(name)  # dataclasses look their module up there
        if not is_first:
            gc.collect()  # the last run's functions and variables keep each other in memory
        defined, trusted = vars(module), self._trusted
        defined["__file__"] = trusted.path if trusted else FILENAME
        if self._given or trusted:
            self._start()
        if self._given:
            defined["__builtins__"] = self._authors_builtins
            exec(self._given, defined)
            self.names |= {key: value for key, value in defined.items() if key[:2] != "__"}
        defined["__builtins__"] = self._builtins
        if trusted and trusted.base:
            exec(trusted.base, defined)
        if self._environment.names or not self._patch:
            if isinstance(self._code, CompiledNotebook):
                self._run_notebook(self._code, defined, is_first)
            else:
                self._start()
                exec(self._code, defined)
        if self._patch:
            exec(self._patch, defined)
        return defined

    def _run_notebook(
        self, notebook: CompiledNotebook, defined: dict[str, Any], is_first: bool
    ) -> None:
        """Demonstrations would slow the search for a hint, and may run a draft that recursed."""
        is_graded = not (self._patch or self._environment.watches_recursion)
        is_told = is_first or not self._environment.names
        run = NotebookRun(notebook, defined, self._reply if is_told else lambda _reply: None)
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
