"""Turns a hand-in into the names that steps use.

`compile_file` makes the graded files and those that they import ready, and runs none of them.
A `SolutionModule` then loads them, as often as the cases need.
"""

import ast
import builtins
import decimal
import gc
import linecache
import os
import random
import re
import sys
from collections.abc import Callable, Mapping
from functools import cache, partial
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from grader.model.environment import RUN_PROGRAM, Environment
from grader.sandbox.child import failures
from grader.sandbox.child.failures import NothingDefined
from grader.sandbox.child.namespace import Builtins, ModuleCode, Modules, Names
from grader.sandbox.child.notebook_run import CompiledNotebook, NotebookRun
from grader.sandbox.child.policy import FILENAME, GIVEN_FILENAME, compile_helper, compile_submission
from grader.sandbox.child.streams import Streams
from grader.sandbox.messages import FileToLoad, Reply, Starting
from grader.submission.choosing import graded_files, is_starter
from grader.submission.layout import SourceFile, files_of, is_sliced, runs_as_main
from grader.submission.linking import Linked, ModuleTree, imported_bodies, packages_above, run_files
from grader.submission.slicing import Importable
from grader.submission.source_rules import source_faults

_DEFINED = re.compile(r"^(?:def|class) +(\w+)", re.MULTILINE)
_MOST_NAMES = 500
_BUILT_IN_ERRORS = {
    value: name
    for name, value in vars(builtins).items()
    if isinstance(value, type) and issubclass(value, BaseException) and value.__name__ == name
}


class GradedFile(NamedTuple):
    """A file that is run for the required names that it has, or as the program."""

    file: SourceFile
    names: tuple[str, ...]
    code: CodeType | CompiledNotebook
    is_main: bool = False
    tree: ast.Module | None = None  # if one had to be made

    @property
    def running(self) -> list[ast.stmt]:
        """The statements that run."""
        if isinstance(self.code, CompiledNotebook):
            return self.code.running_code.body
        return (self.tree or ast.parse(self.file.in_place)).body

    @property
    def ruled(self) -> list[ast.stmt]:
        """The statements that source rules look at."""
        if isinstance(self.code, CompiledNotebook):
            return self.code.graded_code.body
        return self.running


class CompiledFile(NamedTuple):
    """What is to run, and the source rules that it breaks."""

    graded: list[GradedFile]
    modules: ModuleTree
    helpers: Mapping[str, ModuleCode | Exception]
    source_faults: list[tuple[str, str, int]]

    @property
    def running_code(self) -> ast.Module:
        """The tree in which to look for an endless loop."""
        graded = [node for each in self.graded for node in each.running]
        return ast.Module([*graded, *(n for e in self.helpers.values() for n in _nodes(e))], [])


def compile_file(file: FileToLoad) -> CompiledFile:
    """It runs none of the code. For a faulty file, it raises one of `failures.OF_COMPILING`."""
    environment, source, trusted, starters, others = file
    if starters:
        raise failures.NothingDefined("starter" * is_starter(source, environment, starters, others))
    whole, several = SourceFile("", source), [] if trusted else files_of(source)
    modules = ModuleTree(several, environment)
    if trusted:
        code = compile(source, FILENAME, "exec", dont_inherit=True)
        graded = [GradedFile(whole, environment.names, code, not environment.names)]
        return CompiledFile(graded, modules, {}, [])
    homes = graded_files(modules, environment) if several else {}
    if several and not homes:
        raise failures.NothingDefined(" ".join(_DEFINED.findall(source)))
    graded, numbered = [], 0
    modules.main = next(iter(homes.values()), whole).path
    for each in dict.fromkeys(homes.values()) or [whole]:
        names = tuple(name for name in environment.names if homes.get(name, whole) is each)
        graded.append(_compile_graded(each, environment._replace(names=names), modules, numbered))
        numbered += len(each.text) + 1
    helpers = _compile_helpers(graded, modules, environment) if several else {}
    if any(isinstance(code, Exception) for code in helpers.values()):
        _raise_sure_fault(graded, helpers, modules)
    return CompiledFile(graded, modules, helpers, _faults(graded, helpers, modules, environment))


def _compile_graded(
    file: SourceFile, environment: Environment, modules: ModuleTree, first_number: int
) -> GradedFile:
    _require_readable(file)
    importable, names = Importable.of(environment, modules, file.path), environment.names
    is_main = runs_as_main(file.text, environment)
    if not is_sliced(file.text, environment):
        code, tree = compile_submission(file.in_place, environment, importable)
        if environment.only_compiles:
            raise failures.NothingDefined
        return GradedFile(file, names, code, is_main, tree)
    gc.disable()  # a long notebook is many objects, which no case should pay to look at
    notebook = CompiledNotebook(file, environment, importable, first_number)
    gc.freeze()
    gc.enable()
    for path in notebook.replaced_files:
        modules.files.pop(path, None)
    return GradedFile(file, names, notebook, is_main)


def _require_readable(file: SourceFile) -> None:
    if not file.is_readable:
        line = file.line + file.text.count("\n", 0, max(file.text.find("\ufffd"), 0))
        raise SyntaxError("the file is not UTF-8 text", (FILENAME, line, 1, ""))


def _compile_helpers(
    graded: list[GradedFile], modules: ModuleTree, environment: Environment
) -> dict[str, ModuleCode | Exception]:
    """A faulty file has its error in place of code, since it matters only if it is imported."""
    bodies = {each.file.path: each.running for each in graded}
    imported = imported_bodies(modules, bodies)
    for each in graded:
        if not each.is_main:  # a file that runs as `__main__` runs again if it is imported
            imported.pop(each.file.path, None)
    if not imported:
        return {}
    homes = {name: each.file.path for each in graded for name in each.names or [""]}
    used = cache(lambda: Linked(modules, imported | bodies).used_names(homes))
    in_parts = any(isinstance(each.code, CompiledNotebook) for each in graded)

    def used_in(path: str) -> list[str]:
        return used()[path]

    run = run_files(modules, bodies)
    helpers: dict[str, ModuleCode | Exception] = {}
    for path in imported:
        file, importable = modules.files[path], Importable.of(environment, modules, path)
        try:
            _require_readable(file)
            names = None if path in run else partial(used_in, path)
            helpers[path] = compile_helper(file.in_place, environment, importable, names, in_parts)
        except failures.OF_COMPILING as error:
            helpers[path] = error
    return helpers


def _raise_sure_fault(
    graded: list[GradedFile], helpers: Mapping[str, ModuleCode | Exception], modules: ModuleTree
) -> None:
    """For a faulty file that is imported as the solution loads. A notebook may go on without it."""
    plain = {each.file.path: each for each in graded if isinstance(each.code, CodeType)}
    imported = (each.file.path for each in graded if not each.is_main)
    pending, seen = [*plain, *(each for path in imported for each in packages_above(path))], set()
    while pending:
        if (path := pending.pop()) in seen:
            continue
        seen.add(path)
        if isinstance(code := helpers.get(path, ()), Exception):
            raise code
        pending += modules.imported_by(plain[path].running if path in plain else _nodes(code), path)


def _nodes(code: ModuleCode | Exception) -> list[ast.stmt]:
    parts: list[Any] = [] if isinstance(code, Exception) else [each.node for each, _code in code]
    return [node for part in parts for node in (part.body if type(part) is ast.Module else [part])]


def _faults(
    graded: list[GradedFile],
    helpers: Mapping[str, ModuleCode | Exception],
    modules: ModuleTree,
    environment: Environment,
) -> list[tuple[str, str, int]]:
    if not environment.source_rules:
        return []
    bodies = {path: _nodes(code) for path, code in helpers.items()}
    notebooks = (each.code for each in graded if isinstance(each.code, CompiledNotebook))
    for cell in (each for notebook in notebooks for each in notebook.statements):
        if written := cell.piece.written:
            modules.written.add(path := f"{written.module}.py")  # until the solution is run
            body: list[Any] = [each.node for each in cell.written_body]
            bodies[path] = bodies.get(path, []) + body if written.appends else body
    if not (modules.files or modules.course or bodies):
        return source_faults(ast.Module(graded[0].ruled, []), environment)
    linked = Linked(modules, bodies | {each.file.path: each.ruled for each in graded})
    names = tuple(linked.name(each.file.path, name) for each in graded for name in each.names)
    return source_faults(ast.Module(linked.body, []), environment._replace(names=names))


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
