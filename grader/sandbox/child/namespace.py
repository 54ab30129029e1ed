"""What a submission sees: its builtins, the modules it may import, and its standard streams."""

import builtins
import contextlib
import io
import sys
from collections.abc import Callable, Collection, Sequence
from types import ModuleType
from typing import Any, NoReturn

from grader.limits import DEFAULT_MODULES, PRINTED_BYTES
from grader.sandbox.child.policy import FILENAME, INTROSPECTION, Refused

_REFUSED_BUILTINS = ("breakpoint", "compile", "eval", "exec", "help", "input", "open")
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


def make_builtins(named_modules: Collection[str]) -> dict[str, Any]:
    allowed = DEFAULT_MODULES | {name.partition(".")[0] for name in named_modules}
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
        raise RefusedImport(f"No module named {name!r}", name="." * level + name)

    def guarded_getattr(owner: object, name: str, /, *default: object) -> object:
        if name in INTROSPECTION:
            raise Refused(name)
        return getattr(owner, name, *default)

    names = {k: v for k, v in vars(builtins).items() if k not in ("__loader__", "__spec__")}
    names.update({name: _refusal(name) for name in _REFUSED_BUILTINS})
    names.update(__import__=guarded_import, getattr=guarded_getattr, exit=_exit, quit=_exit)
    return names


def _exit(code: object = None) -> NoReturn:
    raise SystemExit(code)


def _refusal(name: str) -> Callable[..., NoReturn]:
    def refuse(*args: object, **kwargs: object) -> NoReturn:
        raise Refused(name)

    return refuse


def new_module(names: dict[str, Any]) -> ModuleType:
    module = ModuleType("solution")
    vars(module).update(__builtins__=names, __file__=FILENAME)
    sys.modules["solution"] = module  # dataclasses look their module up here
    return module


class _NoInput(io.RawIOBase):
    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> NoReturn:
        raise Refused("input")


class Printed(io.RawIOBase):
    """Keeps the start of what is printed. C buffers stand before it, so a flood stays cheap."""

    def __init__(self) -> None:
        self.kept = b""
        self.stream = io.TextIOWrapper(io.BufferedWriter(self), "utf-8", "backslashreplace", "\n")
        self.no_input = io.TextIOWrapper(io.BufferedReader(_NoInput()), "utf-8")

    def install(self) -> None:
        streams = {"stdin": self.no_input, "stdout": self.stream, "stderr": self.stream}
        for name, stream in streams.items():
            setattr(sys, name, stream)
            setattr(sys, f"__{name}__", stream)
        sys.argv = [FILENAME]

    def writable(self) -> bool:
        return True

    def close(self) -> None:
        """Stays open when a submission wraps the stream anew and drops the wrapper."""

    def write(self, data: Any) -> int:
        self.kept += data[: PRINTED_BYTES - len(self.kept)]
        return len(data)

    def take(self) -> str:
        with contextlib.suppress(Exception):  # the submission may have replaced or detached it
            sys.stdout.flush()
            self.stream.flush()
        kept, self.kept = self.kept, b""
        return kept.decode("utf-8", "ignore")
