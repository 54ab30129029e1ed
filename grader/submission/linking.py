"""What the imports and the names in a hand-in's files refer to.

A module is known by its path. A package's is that of its `__init__.py`, even if it has none.
"""

import ast
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from importlib.machinery import FrozenImporter
from typing import Any

from grader.model.environment import Environment
from grader.submission.layout import SourceFile
from grader.submission.notebook import RUN_FILE
from grader.submission.statements import (
    DEFINITIONS,
    STAR,
    NameGraph,
    as_imported,
    at_any_depth,
    bound_by,
    read_by,
    statements,
)

_PACKAGE = "__init__.py"
Bodies = Mapping[str, Sequence[ast.stmt]]  # the statements of each file, by its path

_UNDOTTED_WORD = re.compile(r"(?<![.\w])\w+")
_QUOTED_WORD = re.compile(r"""['"](\w+)['"]""")
_COURSE_NAME = re.compile(r"^(?:def +|class +)?(\w+) *[(:=]", re.MULTILINE)


def folder_of(path: str) -> str:
    """With its last `/`, or "" at the top."""
    return path[: path.rfind("/") + 1]


def is_package(path: str) -> bool:
    """Whether other modules can be inside it."""
    return path == folder_of(path) + _PACKAGE


@lru_cache(maxsize=1024)
def packages_above(path: str) -> tuple[str, ...]:
    """The packages that a module is in, the outermost first."""
    above = (path[: at + 1] + _PACKAGE for at, sign in enumerate(path) if sign == "/")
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
        starts: Iterable[str] = []
        if level and level <= len(folders := (importer or "").split("/")):
            starts = ["/".join([*folders[:-level], _PACKAGE])]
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
        package = f"{folder}{name}/{_PACKAGE}"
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

    @cached_property
    def _hides_library(self) -> Callable[[str], bool]:
        """It is made late, since that would cost every child many pages."""
        return cache(self._find_hiding)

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


def plain_name(name: str) -> str:
    """A linked name as its file has it."""
    return name.rpartition(":")[2]


def run_files(tree: ModuleTree, graded: Bodies) -> set[str | None]:
    """The files that a notebook's `%run` names."""
    nodes = ((path, e) for path, body in graded.items() for e in at_any_depth(body))
    return {tree.to_run(name, path) for path, node in nodes if (name := run_by(node))}


def imported_bodies(tree: ModuleTree, graded: Bodies) -> dict[str, list[ast.stmt]]:
    """The files that the graded ones may import, at any remove. A faulty one has no statements."""

    def imports(path: str, body: Iterable[ast.stmt]) -> Iterator[str]:
        return tree.imported_by(at_any_depth(body), path)

    pending = [each for path, body in graded.items() for each in imports(path, body)]
    pending += [each for path in graded for each in packages_above(path) if each in tree.files]
    found: dict[str, list[ast.stmt]] = {}
    run = run_files(tree, graded)
    while pending:
        if (path := pending.pop()) not in found:
            found[path] = []
            with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
                body = ast.parse(tree.files[path].in_place).body
                found[path] = body if path in run else [*as_imported(body)]
            pending += imports(path, found[path])
    return found


class Linked:
    """Several modules' statements with one set of names, which are only read, and never run.

    A top-level name gets its file's path in front, as in `filters.py:blur`. A name that is imported
    from another of the files is written as it is there, and so is `filters.blur`.
    """

    def __init__(self, tree: ModuleTree, bodies: Bodies) -> None:
        self._tree = tree
        self._bound: dict[str, set[str]] = {}
        self._defined: dict[str, set[str]] = {}  # which no `import *` can be meant by
        self._exported: dict[str, set[str]] = {}  # by `__all__`
        self._starred: dict[str, list[str]] = {}
        self._same: dict[str, str] = {}  # each name leads to another for the same thing
        self._spelt_out: set[str] = set()  # see `_starred_from_library`
        imports = {path: [*self._read(path, body)] for path, body in bodies.items()}
        self._starred = {path: self._all_starred(path) for path in bodies}
        for path, pairs in imports.items():
            for name, module, member in pairs:
                self._join(f"{path}:{name}", self._member(module, member))
        self._modules: dict[str, list[str]] = {}  # by the name that stands for a whole one
        packages = {each for path in tree.files for each in packages_above(path)}
        for module in sorted({*tree.files, *bodies, *packages, _PACKAGE} - {""}):
            self._modules.setdefault(self._root(f"{module}:"), []).append(module)
        self.name = cache(self._name)
        self.bodies = {path: [self._copied(n, path) for n in body] for path, body in bodies.items()}

    @property
    def body(self) -> list[ast.stmt]:
        """All the statements. Whatever gets hold of a whole module reaches all that is in it."""
        wholes: list[ast.stmt] = []
        for name, modules in self._modules.items():
            whole: Any = ast.parse("class _: ()").body[0]
            inside = (each for module in modules for each in self._contents(module))
            whole.name, whole.body[0].value.elts = name, [ast.Name(e, ast.Load()) for e in inside]
            wholes.append(ast.fix_missing_locations(whole))
        return [*wholes, *(node for body in self.bodies.values() for node in body)]

    def _name(self, path: str, name: str) -> str:
        """How a file's name is written here. A builtin's stays as it is."""
        if (home := self._home(path, name)) is not None:
            return self._root(f"{home}:{name}")
        inner = (self._tree.submodule(each, name) for each in self._starred.get(path, ()))
        return next((self._root(f"{each}:") for each in inner if each), name)

    def used_names(self, graded: Mapping[str, str]) -> dict[str, list[str]]:
        """For each file, the names that the graded ones reach, or the graded files as they load.

        `graded` gives the path for each name.
        """
        roots = {self.name(path, name) for name, path in graded.items()}
        for path in set(graded.values()):
            roots |= read_by(each for each in statements(self.bodies[path]) if each.acts)
        every = statements(self.body)
        links = [(each.binds, each.reads) for each in every]
        links += [(each.changes, each.reads) for each in every if each.acts and not each.asserts]
        live = NameGraph(links).reached_from(roots)
        return {
            path: [name for name in names if self.name(path, name) in live]
            for path, names in self._bound.items()
        }

    def _read(self, path: str, body: Sequence[ast.stmt]) -> Iterator[tuple[str, str, str]]:
        """Notes the file's names. Gives those that it imports, each with its module and member."""
        every = statements(body)
        bound = self._bound[path] = bound_by(every) - {STAR}
        defined = self._defined[path] = bound_by(each for each in every if not each.acts)
        starred = self._starred[path] = []
        match [each.node for each in every if "__all__" in each.binds | each.reads]:
            case [ast.Assign([ast.Name("__all__")], ast.List(items) | ast.Tuple(items))]:
                if all(isinstance(each, ast.Constant) for each in items):
                    self._exported[path] = {vars(each)["value"] for each in items}
        for node in at_any_depth(body):
            for name, module, member in self._own_imports(node, path):
                if name == STAR:
                    starred.append(module)
                else:
                    bound.add(name)
                    defined.add(name)
                    yield name, module, member

    def _own_imports(self, node: ast.AST, path: str) -> Iterator[tuple[str, str, str]]:
        """The course's modules are libraries here. A whole module has no member."""
        tree = self._tree
        match node:
            case ast.Import(names):
                for each in names:
                    if (found := tree.find(each.name, 0, path)) and found[-1] not in tree.course:
                        module = found[-1] if each.asname else found[0]
                        yield each.asname or each.name.partition(".")[0], module, ""
            case ast.ImportFrom(name, names, level) if found := tree.find(name or "", level, path):
                for each in names if found[-1] not in tree.course else ():
                    if tree.submodule(found[-1], each.name) not in tree.course:
                        yield each.asname or each.name, found[-1], each.name
            case _ if (name := run_by(node)) and (run := tree.to_run(name, path)):
                if run not in tree.course:
                    yield STAR, run, STAR

    def _all_starred(self, path: str) -> list[str]:
        """The files whose names `import *` brings, at any remove. The last import comes first."""
        found, pending = {path: None}, [*self._starred[path]]
        while pending:
            if (module := pending.pop()) not in found:
                found[module] = None
                pending += self._starred.get(module, ())
        return [*found][1:]

    def _home(self, path: str, name: str) -> str | None:
        """The file whose name this is, which `import *` may have brought from another."""
        home = None
        for module in (path, *self._starred.get(path, ())):
            if name not in self._bound.get(module, ()):
                continue
            if module == path or name in self._exported.get(module, [name]):
                if name in self._defined[module]:
                    return module
                home = module
        return home

    def _member(self, module: str, name: str) -> str:
        """A module's attribute, which may be a module in it, or both."""
        if not name:
            return f"{module}:"
        home, inner = self._home(module, name), self._tree.submodule(module, name)
        return f"{inner}:" if inner and not home else f"{home or module}:{name}"

    def _contents(self, module: str) -> Iterator[str]:
        yield from (self.name(module, name) for name in sorted(self._bound.get(module, ())))
        yield from (self._root(f"{each}:") for each in self._starred.get(module, ()))
        if is_package(module):
            folder = folder_of(module)
            yield from (self._root(f"{each}:") for each in self._bound if each.startswith(folder))

    def _root(self, name: str) -> str:
        while name in self._same:
            further = self._same[name]
            self._same[name] = self._same.get(further, further)  # which keeps the chains short
            name = further
        return name

    def _join(self, name: str, other: str) -> None:
        if (root := self._root(name)) != (other_root := self._root(other)):
            self._same[root] = other_root

    def _copied(self, top: ast.stmt, path: str) -> ast.stmt:
        """It walks with a loop, since an `elif` chain may be too long for recursion."""
        holder = ast.Module([top], [])
        pending: list[ast.AST] = [holder]

        def copy_of(value: Any, parent: ast.AST) -> Any:
            if not isinstance(value, ast.AST) or not value._fields:
                return value
            node = ast.AST.__new__(type(value))  # `copy.copy` takes several times as long
            vars(node).update(vars(value))
            pending.append(node := self._renamed(node, parent, path))
            return node

        while pending:
            node = pending.pop()
            for field, value in ast.iter_fields(node):
                if isinstance(value, list):
                    setattr(node, field, [copy_of(each, node) for each in value])
                elif isinstance(value, ast.expr | ast.arguments | ast.arg | ast.pattern):
                    setattr(node, field, copy_of(value, node))
        return holder.body[0]

    def _renamed(self, node: ast.AST, parent: ast.AST, path: str) -> ast.AST:
        """A local name is renamed along with a top-level one, so it still hides that."""
        match node:
            case ast.Name(name):
                node.id = self.name(path, name)
            case ast.arg(name):
                node.arg = self.name(path, name)
            case ast.Global(names) | ast.Nonlocal(names):
                node.names = [self.name(path, name) for name in names]
            case ast.Attribute(ctx=context) if member := self._through_modules(node, path):
                return ast.copy_location(ast.Name(member, context), node)
            case ast.Import() | ast.ImportFrom():
                own = [name for name, _module, _member in self._own_imports(node, path)]
                if own and isinstance(parent, ast.ClassDef):  # which then holds what it imports
                    held: list[ast.expr] = [ast.Name(each, ast.Load()) for each in own]
                    holding = ast.copy_location(ast.Expr(ast.Tuple(held, ast.Load())), node)
                    return ast.fix_missing_locations(holding)
                return self._library_import(node, path)
            case ast.Expr() if (run := run_by(node)) and f"{run}.py" in self._tree.course:
                star = ast.ImportFrom(run.replace("/", "."), [ast.alias(STAR)], 0)
                return self._library_import(ast.copy_location(star, node), path)
        if isinstance(node, DEFINITIONS) and not isinstance(parent, ast.ClassDef):
            node.name = self.name(path, node.name)
        return node

    def _through_modules(self, node: ast.expr, path: str) -> str | None:
        """The name for such as `package.filters.blur`."""
        members = []
        while isinstance(node, ast.Attribute):
            members.append(node.attr)
            node = node.value
        if not isinstance(node, ast.Name):
            return None
        name = self.name(path, node.id)
        for member in reversed(members):
            if len(modules := self._modules.get(name, [])) != 1:
                return None
            if not (self._home(modules[0], member) or self._tree.submodule(modules[0], member)):
                return None
            name = self._root(self._member(modules[0], member))
        return name

    def _library_import(self, node: ast.Import | ast.ImportFrom, path: str) -> ast.stmt:
        """What is left of an import without the student's own files."""
        own = {name for name, _module, _member in self._own_imports(node, path)}
        names = []
        for each in node.names:
            bound = each.asname or each.name.partition(".")[0]
            if bound in own:
                continue
            if bound == STAR:
                names += self._starred_from_library(node, path)
            else:
                names.append(ast.alias(each.name if each.asname else bound, self.name(path, bound)))
        node.names = names
        return node if names else ast.copy_location(ast.Pass(), node)

    def _starred_from_library(self, node: Any, path: str) -> list[ast.alias]:
        """A course's module is not loaded yet, so its names are spelt out."""
        found = self._tree.find(node.module or "", node.level, path)
        if not found or found[-1] in self._spelt_out or found[-1] not in self._tree.course:
            return [ast.alias(STAR)]
        self._spelt_out.add(found[-1])
        return [ast.alias(name) for name in _COURSE_NAME.findall(self._tree.course[found[-1]])]
