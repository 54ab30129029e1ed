"""The builtins that code in the sandbox sees, and with them the modules that it may import."""

import builtins
import sys
from collections.abc import Callable, Collection, Sequence
from functools import partial
from types import ModuleType
from typing import Any, NamedTuple, NoReturn

from grader.model.environment import COMMON, DEFAULT_MODULES, FOR_FILES, WITH_FILES
from grader.sandbox.child.policy import INTROSPECTION, Refused
from grader.sandbox.child.streams import Streams

_REFUSED_BUILTINS = ("breakpoint", "compile", "eval", "exec", "help")
_REDUCED_SYS = frozenset(
    """__stderr__ __stdin__ __stdout__ argv byteorder exc_info exception exit flags float_info
    get_int_max_str_digits getdefaultencoding getrecursionlimit getrefcount getsizeof hash_info
    hexversion implementation int_info intern maxsize maxunicode platform set_int_max_str_digits
    setrecursionlimit stderr stdin stdout version version_info""".split()  # noqa: SIM905
)


class RefusedImport(ModuleNotFoundError):
    """An ImportError, so that `try: import numpy` falls back as it would without NumPy."""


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
