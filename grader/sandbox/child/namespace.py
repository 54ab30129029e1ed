"""What code in the sandbox can reach by name: its builtins, and through them its modules.

The student's modules and the course's come as text, so no real file is read. A module that a
notebook writes with `%%writefile` joins them.
"""

import builtins
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from types import CodeType, ModuleType
from typing import Any, NamedTuple, NoReturn

from grader.model.environment import COMMON, DEFAULT_MODULES, FOR_FILES, WITH_FILES
from grader.sandbox.child.failures import Uncompiled
from grader.sandbox.child.policy import COURSE_FOLDER, INTROSPECTION, Refused, RefusedImport
from grader.sandbox.child.streams import Streams
from grader.submission.linking import ModuleTree, folder_of, is_package, packages_above
from grader.submission.statements import STAR, Statement

_REFUSED_BUILTINS = ("breakpoint", "compile", "eval", "exec", "help")
_REDUCED_SYS = frozenset(
    """__stderr__ __stdin__ __stdout__ argv byteorder exc_info exception exit flags float_info
    get_int_max_str_digits getdefaultencoding getrecursionlimit getrefcount getsizeof hash_info
    hexversion implementation int_info intern maxsize maxunicode platform set_int_max_str_digits
    setrecursionlimit stderr stdin stdout version version_info""".split()  # noqa: SIM905
)


class _ReducedSys(ModuleType):
    def __getattr__(self, name: str) -> object:
        if name not in _REDUCED_SYS:
            raise AttributeError(f"module 'sys' has no attribute {name!r}")
        return getattr(sys, name)

    def __setattr__(self, name: str, value: object) -> None:
        if name in _REDUCED_SYS:
            setattr(sys, name, value)
        else:
            super().__setattr__(name, value)


class Builtins(NamedTuple):
    """The builtins for each kind of code."""

    trusted: dict[str, Any]  # a reference or a declared mistake, which may import anything
    authors: dict[str, Any]  # a case's steps and the given code, which import less
    students: dict[str, Any]


def make_builtins(modules: Collection[str], streams: Streams) -> Builtins:
    """Made once in the fork server, for all its children."""
    named = {name.partition(".")[0] for name in modules}
    replaced: dict[str, ModuleType] = {
        "sys": _ReducedSys("sys"),
        "builtins": ModuleType("builtins"),
    }
    public = [name for name in _REDUCED_SYS if not name.startswith("_")]
    vars(replaced["sys"]).update(path=[], __all__=public)

    def guarded_import(
        standard: Collection[str],
        name: str,
        globals: Any = None,
        locals: Any = None,
        fromlist: Sequence[str] | None = None,
        level: int = 0,
    ) -> ModuleType | None:
        package = name.partition(".")[0]
        if name in replaced and name not in named:
            return replaced[name]
        if level == 0 and (package in named or (package in standard and name in sys.modules)):
            return __import__(name, None, None, fromlist or ())
        if fromlist in ([], ()) and name in sys.modules:
            return None  # C code imports this way, then takes the module from sys.modules
        wanted = "." * level + (name or next(iter(fromlist or ()), ""))
        raise RefusedImport(f"No module named {name!r}", name=wanted)

    def guarded_getattr(owner: object, name: str, /, *default: object) -> object:
        if name in INTROSPECTION:
            raise Refused(name)
        return getattr(owner, name, *default)

    trusted = {k: v for k, v in vars(builtins).items() if k not in ("__loader__", "__spec__")}
    trusted.update(exit=_exit, quit=_exit, input=streams.input)
    has_folder = WITH_FILES in modules
    default = DEFAULT_MODULES | FOR_FILES if has_folder else DEFAULT_MODULES
    trusted["open"] = _open_any
    # Steps run beside any solution, so they can count only on what is always loaded.
    authors = trusted | {"__import__": partial(guarded_import, default if has_folder else COMMON)}
    authors["open"] = _open_any if has_folder else _open
    students = authors | {name: _refusal(name) for name in _REFUSED_BUILTINS}
    students.update(__import__=partial(guarded_import, default), getattr=guarded_getattr)
    vars(replaced["builtins"]).update(students)
    return Builtins(trusted, authors, students)


def _open_any(file: Any, *args: Any, **kwargs: Any) -> object:
    return (_open if file in (0, 1, 2) else open)(file, *args, **kwargs)


def _open(file: object, mode: str = "r", *args: object, **kwargs: object) -> object:
    if file != 0:  # `open(0)` is a common way to read standard input
        raise Refused("open")
    return sys.stdin.buffer if "b" in mode else sys.stdin


def _exit(code: object = None) -> NoReturn:
    raise SystemExit(code)


def _refusal(name: str) -> Callable[..., NoReturn]:
    def refuse(*args: object, **kwargs: object) -> NoReturn:
        raise Refused(name)

    return refuse


# Modules that were sent as text

Names = dict[str, Any]
ModuleCode = Sequence[tuple[Statement, CodeType | Exception]]


def _run_plainly(code: ModuleCode, names: Names) -> None:
    for _statement, compiled in code:
        if isinstance(compiled, Exception):
            raise compiled
        exec(compiled, names)


class Modules:
    """What can be imported beside the libraries, and what has been since the last `reset`."""

    def __init__(
        self,
        tree: ModuleTree,
        helpers: Mapping[str, ModuleCode | Exception],
        offered: Builtins,
        folder: str,
    ) -> None:
        """`helpers` has the code of the student's files, or why one has none.

        The files seem to lie in the `folder`, which ends with its separator.
        """
        self.folder = folder
        self.tree, self._helpers, self.offered = tree, helpers, offered
        self._course: dict[str, CodeType] = {}
        self._loaded: dict[str, ModuleType] = {}
        self._registered: set[str] = set()
        self.reset()

    def reset(self, patches: Mapping[str, CodeType] | None = None, replace: bool = False) -> None:
        """Forgets every module. A hint's patch runs after its file's code, or may `replace` it."""
        for name in self._registered:
            sys.modules.pop(name, None)
        self._loaded, self._registered = {}, set()
        self._code = {**self._helpers, **dict.fromkeys(patches if patches and replace else (), ())}
        self._patches = patches or {}
        self.tree.written.clear()
        self._found: dict[tuple[str, int, str | None], list[str]] = {}  # a loop may import
        # How each graded file runs, and the name for its module if that is not its own.
        self.graded: dict[str, tuple[str | None, Callable[[Names], None]]] = {}
        # A notebook gives the modules that it imports its own ways.
        self.students_builtins = self.offered.students
        self.run_code: Callable[[ModuleCode, Names], None] = _run_plainly

    def builtins(self, base: Names, importer: str | None) -> Names:
        """These builtins, with imports as that file sees them. The course's code has no path."""
        return base | {"__import__": partial(self._import, base["__import__"], importer)}

    def write(self, path: str, code: ModuleCode, appends: bool) -> None:
        """What `%%writefile` does. A module of the course stays as it is."""
        before = self._code.get(path, ()) if appends else ()
        self._code[path] = before if isinstance(before, Exception) else [*before, *code]
        self.tree.written.add(path)
        self._found.clear()

    def load(self, path: str) -> ModuleType:
        """The module, which runs if it has not yet, and after the packages around it."""
        parent = None
        for each in (*packages_above(path), path):
            parent = self._loaded.get(each) or self._new_module(each, parent)
        assert parent
        return parent

    def reload(self, module: ModuleType) -> ModuleType:
        """What `importlib.reload` does. A library stays as it is."""
        for path, loaded in [*self._loaded.items()]:
            if loaded is module and path not in self.graded:
                self.run(path, vars(module))
        return module

    def run(self, path: str, names: Names) -> None:
        """Runs a file's code with these variables."""
        names["__file__"] = self.folder + self._seen_from_main(path)
        if path in self.tree.course:
            names["__builtins__"] = self.builtins(self.offered.authors, path)
            exec(self._course_code(path), names)
            return
        if isinstance(code := self._code.get(path, ()), Exception):
            raise Uncompiled(code)
        names["__builtins__"] = self.builtins(self.students_builtins, path)
        self.run_code(code, names)
        if path in self._patches:
            exec(self._patches[path], names)

    def _course_code(self, path: str) -> CodeType:
        if path not in self._course:
            text = self.tree.course[path]
            self._course[path] = compile(text, COURSE_FOLDER + path, "exec", dont_inherit=True)
        return self._course[path]

    def _seen_from_main(self, path: str) -> str:
        """The working folder stands for the one that has the graded file."""
        return path if path in self.tree.course else path.removeprefix(folder_of(self.tree.main))

    def _new_module(self, path: str, parent: ModuleType | None) -> ModuleType:
        last = (folder_of(path)[:-1] if is_package(path) else path[:-3]).rpartition("/")[2]
        is_inner = parent and folder_of(self._seen_from_main(path))
        name, run = self.graded.get(path) or (None, partial(self.run, path))
        if not name:
            name = self._free_name(f"{parent.__name__}.{last}" if parent and is_inner else last)
            self._registered.add(name)
        # Dataclasses and `pickle` look a module up by its name.
        module = self._loaded[path] = sys.modules[name] = ModuleType(name)
        if is_package(path):
            module.__path__ = []
        if parent:
            vars(parent).setdefault(last, module)  # for a circular import
        try:
            run(vars(module))
        except BaseException:
            del self._loaded[path]
            sys.modules.pop(name, None)
            if parent and vars(parent).get(last) is module:
                delattr(parent, last)
            raise
        if parent:
            setattr(parent, last, module)
        return module

    def _free_name(self, name: str) -> str:
        """Libraries must still find the real `statistics`, beside a student's."""
        taken = (sys.modules, sys.stdlib_module_names, self.tree.allowed, ("", "solution"))
        while any(name in each for each in taken):
            name += "_"
        return name

    def _import(
        self,
        import_library: Callable[..., Any],
        importer: str | None,
        name: str,
        globals: Any = None,
        locals: Any = None,
        fromlist: Sequence[str] | None = None,
        level: int = 0,
    ) -> Any:
        is_from_c = fromlist in ([], ()) and name in sys.modules
        if is_from_c or not (found := self._find(name, level, importer)):
            return import_library(name, globals, locals, fromlist, level)
        module = self.load(found[-1])
        if not fromlist:
            return self.load(found[0])
        for member in vars(module).get("__all__", ()) if STAR in fromlist else fromlist:
            inner = None if member in vars(module) else self.tree.submodule(found[-1], member)
            if inner and self._is_known(inner):
                setattr(module, member, self.load(inner))
        return module

    def _find(self, name: str, level: int, importer: str | None) -> list[str]:
        if (key := (name, level, importer)) not in self._found:
            found = self.tree.find(*key)
            self._found[key] = found if all(map(self._is_known, found)) else []
        return self._found[key]

    def _is_known(self, path: str) -> bool:
        """A file that no import statement names has not been checked, and so cannot run."""
        return path not in self.tree.files or path in self._code or path in self.graded
