"""Which of a hand-in's files, or of the course's, an import means.

A module is known by its path. A package's is that of its `__init__.py`, even if it has none.
"""

import ast
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from importlib.machinery import FrozenImporter

from grader.model.environment import Environment
from grader.submission.notebook import RUN_FILE
from grader.submission.several_files import SourceFile

PACKAGE = "__init__.py"

_QUOTED_WORD = re.compile(r"""['"](\w+)['"]""")


def folder_of(path: str) -> str:
    """With its last `/`, or "" at the top."""
    return path[: path.rfind("/") + 1]


def is_package(path: str) -> bool:
    """Whether other modules can be inside it."""
    return path == folder_of(path) + PACKAGE


@lru_cache(maxsize=1024)
def packages_above(path: str) -> tuple[str, ...]:
    """The packages that a module is in, the outermost first."""
    above = (path[: at + 1] + PACKAGE for at, sign in enumerate(path) if sign == "/")
    return tuple(each for each in above if each != path)


class ModuleTree:
    """The files that code may import. The course's replace the student's of the same name."""

    def __init__(self, files: Sequence[SourceFile], environment: Environment) -> None:
        self.course = dict(environment.course_modules)
        self.files = {file.path: file for file in files if file.path not in self.course}
        self.allowed = environment.packages
        self.written: set[str] = set()  # by a notebook's cells, so far
        self.main = ""  # the file that is run. Its folder is searched first, as in Python
        self._course_packages = {each for path in self.course for each in packages_above(path)}
        self._packages = {each for path in self.files for each in packages_above(path)}
        self._packages |= self._course_packages
        self._listed: dict[str, list[str]] = {}  # see `_starred`
        # Where a solution adds to the search path, any of its folders may be meant.
        adds = any("sys.path" in file.text for file in files)
        self._added = sorted(set(map(folder_of, self.files))) if adds else []

    def find(self, name: str, level: int, importer: str | None) -> list[str]:
        """The module for each part of a name, or none if that is not among the files.

        A relative name has one more, for its dots. The course's own code has no `importer`.
        """
        parts = name.split(".") if name else []
        if level:
            folders = (importer or "").split("/")
            first = "/".join([*folders[:-level], PACKAGE]) if level <= len(folders) else None
        else:
            first = self._outermost(parts.pop(0), importer) if parts else None
        found = [first]
        for part in parts:
            found.append(found[-1] and self.submodule(found[-1], part))
        return [each for each in found if each] if found[-1] else []

    def submodule(self, package: str, name: str) -> str | None:
        """The module of this name in a package."""
        return self._member(folder_of(package), name) if is_package(package) else None

    def _member(self, folder: str, name: str) -> str | None:
        package = f"{folder}{name}/{PACKAGE}"
        found = (path for path in (package, f"{folder}{name}.py") if self._has_code(path))
        return next(found, package if package in self._packages else None)

    def _has_code(self, path: str) -> bool:
        return path in self.files or path in self.course or path in self.written

    def _outermost(self, name: str, importer: str | None) -> str | None:
        found = self._member("", name)
        if found and (found in self.course or found in self._course_packages):
            return found if self._has_code(found) or name not in self.allowed else None
        if importer is None or importer in self.course or _is_part_of_python(name):
            return None
        folders = [*map(folder_of, reversed(packages_above(self.main))), ""]
        if is_package(self.main):
            folders.insert(0, folder_of(self.main))
        if name not in self.allowed:
            folders += [folder_of(importer), *self._added]
        for folder in folders:
            found = self._member(folder, name)
            if found and (
                name not in self.allowed or (self._has_code(found) and found != importer)
            ):
                return found
        return None

    def imported_by(self, nodes: Iterable[ast.AST], importer: str) -> Iterator[str]:
        """The student's files that these statements run, not counting the statements in them."""
        for node in nodes:
            for path in self._named_by(node, importer):
                yield from (each for each in (*packages_above(path), path) if each in self.files)

    def _named_by(self, node: ast.AST, importer: str) -> list[str]:
        match node:
            case ast.Import(names):
                return [path for each in names for path in self.find(each.name, 0, importer)]
            case ast.ImportFrom(module, names, level) if found := self.find(
                module or "", level, importer
            ):
                inner = (self.submodule(found[-1], each.name) for each in names)
                return [*found, *filter(None, inner), *self._starred(found[-1], names)]
        return [path] if (name := run_by(node)) and (path := self.to_run(name, importer)) else []

    def _starred(self, package: str, names: list[ast.alias]) -> list[str]:
        """The modules that a package's `__all__` may list."""
        if names[0].name != "*" or package not in self.files or not is_package(package):
            return []
        if package not in self._listed:
            words = sorted(set(_QUOTED_WORD.findall(self.files[package].text)))
            self._listed[package] = [e for word in words if (e := self.submodule(package, word))]
        return self._listed[package]

    def to_run(self, name: str, importer: str) -> str | None:
        """The file that `%run name.py` means."""
        last = name.rpartition("/")[2] + ".py"
        paths = (f"{folder_of(importer)}{name.lstrip('/')}.py", f"{name.lstrip('/')}.py", last)
        return last if last in self.written else next(filter(self._has_code, paths), None)

    def is_own(self, node: ast.AST, importer: str) -> bool:
        """Whether this imports, or runs, one of the files."""
        return bool(self._named_by(node, importer))


def run_by(node: ast.AST) -> str | None:
    """The name that follows a notebook's `%run`, if this is one."""
    match node:
        case ast.Expr(ast.Call(ast.Name(function), [ast.Constant(str(name)), _])):
            return name if function == RUN_FILE else None
    return None


def _is_part_of_python(name: str) -> bool:
    """No file can stand in for such a module, as `time` or `io`."""
    return name in sys.builtin_module_names or bool(FrozenImporter.find_spec(name))
