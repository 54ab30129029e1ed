"""Which of a hand-in's files, or of the course's, an import means.

A module is known by its path. A package's is that of its `__init__.py`, even if it has none.
"""

import ast
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from importlib.machinery import FrozenImporter

from grader.model.environment import Environment
from grader.submission.notebook import RUN_FILE
from grader.submission.several_files import SourceFile

PACKAGE = "__init__.py"

_UNDOTTED_WORD = re.compile(r"(?<![.\w])\w+")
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
        self._hides_library = cache(self._find_hiding)
        # Where a solution adds to the search path, any of its folders may be meant.
        adds = any("sys.path" in file.text for file in files)
        self._added = sorted(set(map(folder_of, self.files))) if adds else []

    def find(self, name: str, level: int, importer: str | None) -> list[str]:
        """The module for each part of a name, or none if that is not among the files.

        A relative name has one more, for its dots. The course's own code has no `importer`.
        """
        parts = name.split(".") if name else []
        starts: Iterable[str] = []
        if level and level <= len(folders := (importer or "").split("/")):
            starts = ["/".join([*folders[:-level], PACKAGE])]
        elif parts and not level:  # a file that seems to import itself means another, if it can
            starts = sorted(self._outermost(parts.pop(0), importer), key=lambda e: e == importer)
        for first in starts:
            found = [first]
            for part in parts:
                if inner := self.submodule(found[-1], part):
                    found.append(inner)
                else:
                    break
            else:
                return found
        return []

    def submodule(self, package: str, name: str) -> str | None:
        """The module of this name in a package."""
        return self._member(folder_of(package), name) if is_package(package) else None

    def _member(self, folder: str, name: str) -> str | None:
        package = f"{folder}{name}/{PACKAGE}"
        found = (path for path in (package, f"{folder}{name}.py") if self._has_code(path))
        return next(found, package if package in self._packages else None)

    def _has_code(self, path: str) -> bool:
        return path in self.files or path in self.course or path in self.written

    def _outermost(self, name: str, importer: str | None) -> Iterator[str]:
        """What a top-level name may mean, in the order of the folders that are searched."""
        found = self._member("", name)
        if found and (found in self.course or found in self._course_packages):
            if self._has_code(found) or name not in self.allowed:
                yield found
            return
        if importer is None or importer in self.course or _is_part_of_python(name):
            return
        folders = [*map(folder_of, reversed(packages_above(self.main))), ""]
        if is_package(self.main):
            folders.insert(0, folder_of(self.main))
        if name not in self.allowed:
            folders += [folder_of(importer), *self._added]
        for found in filter(None, (self._member(folder, name) for folder in folders)):
            if name not in self.allowed or (found != importer and self._hides_library(found)):
                yield found

    def _find_hiding(self, path: str) -> bool:
        """A stray `random.py` does not hide the library, if it has nothing that is asked of it."""
        if path not in self.files or is_package(path):
            return self._has_code(path)
        name, own = path.removeprefix(folder_of(path)).removesuffix(".py"), self.files[path].text
        uses = re.compile(rf"\b{name}(?:\.(\w+)| ++import ++\(?\s*+(\w+))")
        asked = {"".join(e) for file in self.files.values() for e in uses.findall(file.text)}
        asked.discard("py")  # as in a comment that names the file
        return not asked or "import *" in own or not asked.isdisjoint(_UNDOTTED_WORD.findall(own))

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
