"""The builtins that code in the sandbox sees, and with them the modules that it may import."""

import builtins
import sys
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any, NamedTuple, NoReturn

from grader.model.environment import Environment
from grader.sandbox.child.policy import INTROSPECTION, Refused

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
    authors: dict[str, Any]  # a case's steps and the given code, which import what a student may
    students: dict[str, Any]


def make_builtins(environment: Environment) -> Builtins:
    """Made once in the fork server, for all its children."""
    allowed, named_modules = environment.packages, environment.modules
    reduced_sys = _ReducedSys("sys")
    vars(reduced_sys).update(path=[], __all__=[n for n in _REDUCED_SYS if not n.startswith("_")])

    def guarded_import(
        name: str,
        globals: Any = None,
        locals: Any = None,
        fromlist: Sequence[str] | None = None,
        level: int = 0,
    ) -> ModuleType | None:
        if name == "sys" and "sys" not in named_modules:
            return reduced_sys
        if level == 0 and name.partition(".")[0] in allowed:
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
    trusted.update(exit=_exit, quit=_exit, input=_input)
    authors = trusted | {"__import__": guarded_import, "open": _open}
    students = authors | {name: _refusal(name) for name in _REFUSED_BUILTINS}
    trusted["open"] = lambda file, *a, **k: (_open if file == 0 else open)(file, *a, **k)
    return Builtins(trusted, authors, students | {"getattr": guarded_getattr})


def _input(prompt: object = "", /) -> str:
    """The prompt is not written, since it is no part of a program's output."""
    if not (line := sys.stdin.readline()):
        raise EOFError("EOF when reading a line")
    return str(line.removesuffix("\n"))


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
