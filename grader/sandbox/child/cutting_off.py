"""Cuts a trusted child off from its surroundings, to learn whether a course's code needs them.

The grader sends these functions as the values of ordinary cases. After `cut_off` it has the file
loaded and run again. What comes out as before owes nothing to files, variables or the clock.
"""

import datetime
import os
import sys
import time
from collections.abc import Callable
from itertools import takewhile
from types import ModuleType
from typing import Any

_LATER = datetime.timedelta(days=400, seconds=4000)
_attempts: set[str] = set()  # code may catch an error, and do otherwise once a file is there


def cut_off() -> None:
    """From now on no file opens, no variable is set, and it is another day in another zone."""
    for name in list(takewhile("solution".__ne__, reversed(sys.modules))):  # the rest came earlier
        if _is_authors_own(name, sys.modules[name]):
            del sys.modules[name]  # so importing it again is opening a file
    os.environ.clear()
    _move_the_clock()
    variables: Any = type(os.environ)
    variables.__getitem__ = _noted(variables.__getitem__)
    for name in ("stat", "lstat", "access"):  # these have no audit event
        setattr(os, name, lambda *_, **__: _refuse_files("os.stat", ()))
    sys.addaudithook(_refuse_files)
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_NOFILE, (0, 0))  # this binds C libraries too


def libraries_used() -> list[str] | None:
    """The installed packages that are loaded, or None if the code has looked for anything else."""
    libraries = [
        name
        for name, module in list(sys.modules.items())
        if "." not in name and _is_installed(_file(module)) and _own_name(module) == name
    ]
    is_unwatched = sys.platform == "win32" and libraries  # there, C code can still open files
    return None if _attempts or is_unwatched else libraries


def _file(module: ModuleType) -> str:
    return getattr(module, "__dict__", {}).get("__file__") or ""


def _own_name(module: ModuleType) -> str | None:
    return getattr(vars(module).get("__spec__"), "name", None)


def _is_installed(path: str) -> bool:
    return "site-packages" in path or "dist-packages" in path


def _is_authors_own(name: str, module: ModuleType) -> bool:
    package, path = name.partition(".")[0], _file(module)
    is_ours = package == "grader" or package in sys.stdlib_module_names
    return bool(path and _own_name(module)) and not is_ours and not _is_installed(path)


def _noted(look_up: Callable[[object, str], str]) -> Callable[[object, str], str]:
    def noting(variables: object, name: str) -> str:
        _attempts.add(name)
        return look_up(variables, name)

    return noting


def _refuse_files(event: str, _arguments: object) -> None:
    if event == "open" or event.startswith("os."):
        _attempts.add(event)
        raise PermissionError(event)


def _move_the_clock() -> None:
    now, in_utc = time.time_ns, time.gmtime

    class Later(datetime.datetime):
        @classmethod
        def now(cls, tz: datetime.tzinfo | None = None) -> Any:
            return super().now(tz) + _LATER

        @classmethod
        def utcnow(cls) -> Any:
            return super().utcnow() + _LATER

    Later.__name__ = "datetime.datetime"  # for `repr`
    vars(datetime).update(datetime=Later)
    vars(time).update(
        time_ns=lambda: now() + int(_LATER.total_seconds()) * 10**9,
        time=lambda: time.time_ns() / 10**9,
        gmtime=lambda seconds=None: in_utc(time.time() if seconds is None else seconds),
    )
    if sys.platform != "win32":
        os.environ["TZ"] = "FAR-23:59"
        time.tzset()
