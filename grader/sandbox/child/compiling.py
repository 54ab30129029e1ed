"""Makes a hand-in ready to run: the files that are graded, and those that they import."""

import ast
import gc
import re
from collections.abc import Mapping
from functools import cache, partial
from types import CodeType
from typing import Any, NamedTuple

from grader.model.environment import Environment
from grader.sandbox.child import failures
from grader.sandbox.child.importing import ModuleCode
from grader.sandbox.child.notebook_run import CompiledNotebook
from grader.sandbox.child.policy import FILENAME, compile_helper, compile_submission
from grader.sandbox.messages import FileToLoad
from grader.submission.choosing import graded_files, is_starter
from grader.submission.layout import SourceFile, files_of, is_sliced, runs_as_main
from grader.submission.linking import Linked, ModuleTree, imported_bodies, packages_above, run_files
from grader.submission.slicing import Importable
from grader.submission.source_rules import source_faults

_DEFINED = re.compile(r"^(?:def|class) +(\w+)", re.MULTILINE)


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
