"""Loads an exercise's code in the grader's own process, which has no working folder.

Judges and properties run here, and so must load whole. Other code is only looked at, as for its
annotations, and what fails in it is passed over: it also runs in a child, where a fault shows.
"""

import ast
import builtins
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from grader.submission.statements import STAR, bound_by, statements

_LOOKING = ("open", "os.listdir", "os.scandir")
_is_watched = ContextVar("is_watched", default=False)


class NoWorkingFolder(Exception):
    """Not an OSError, which much code would catch and take for a missing file."""


class _Change(NoWorkingFolder):
    """The statement would change a file. What it leaves matters only in a working folder."""


class CourseModules:
    """Lets the code of an exercise with a workspace import the `.py` files among its `files`."""

    def __init__(self, folder: Path, sources: Mapping[str, str], is_called: bool) -> None:
        """Unless something in the code `is_called` here, any of its statements may fail."""
        self._folder, self._sources = folder, sources
        self._loaded: dict[str, ModuleType] = {}
        self.builtins = vars(builtins) | {
            "__import__": self._import,
            "print": lambda *_, **__: None,
            "_passed_over_": _Change if is_called else Exception,
        }
        self._is_called = is_called

    def compile(self, source: bytes | str, path: Path) -> CodeType:
        """Code that goes on after a statement that is passed over."""
        body = ast.parse(source, path).body
        futures = [at for at, node in enumerate(body) if vars(node).get("module") == "__future__"]
        first = max(futures, default=-1) + 1
        if not self._is_called:  # a demonstration defines nothing
            body[first:] = [node for node in body[first:] if not isinstance(node, ast.Expr)]
        tree = ast.Module([*body[:first], *map(self._attempt, body[first:])], [])
        return compile(ast.fix_missing_locations(tree), path, "exec", dont_inherit=True, optimize=0)

    def _attempt(self, node: ast.stmt) -> ast.stmt:
        """A name that gets no value gets `...`, so that it can still be a parameter's default."""
        names = set() if self._is_called else bound_by(statements([node])) - {STAR}
        filling = ast.parse(f"[globals().setdefault(name, ...) for name in {sorted(names)}]").body
        handler = ast.ExceptHandler(ast.Name("_passed_over_", ast.Load()), None, filling)
        return ast.copy_location(ast.Try([node], [handler], [], []), node)

    def run(self, code: CodeType, names: dict[str, Any]) -> None:
        """Loads code that is meant for a working folder, and lets it change no file here."""
        _watch_files()
        with _watched(True):
            exec(code, names)

    def _import(
        self,
        name: str,
        globals: Any = None,
        locals: Any = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        whole = resolve_name("." * level + name, globals["__package__"]) if level else name
        if not (module := self._module(whole)):
            with _watched(False):  # a library may keep a cache
                return __import__(name, globals, locals, fromlist or (), level)
        for each in fromlist or ():
            if not hasattr(module, each):
                self._module(f"{whole}.{each}")
        return module if fromlist else self._loaded[whole.partition(".")[0]]

    def _module(self, name: str) -> ModuleType | None:
        path, (package, _, last) = name.replace(".", "/"), name.rpartition(".")
        is_package = any(each.startswith(f"{path}/") for each in self._sources)
        file = f"{path}/__init__.py" if is_package else f"{path}.py"
        if not (is_package or file in self._sources):
            return None
        parent = self._module(package) if package else None
        if name not in self._loaded:
            module = self._loaded[name] = ModuleType(f"<{self._folder / file}>")
            sys.modules[module.__name__] = module
            vars(module).update(__builtins__=self.builtins, __file__=str(self._folder / file))
            vars(module).update(__package__=name if is_package else package)
            source = self._sources.get(file, "")
            self.run(self.compile(source, self._folder / file), vars(module))
            if parent:
                setattr(parent, last, module)
        return self._loaded[name]


@contextmanager
def _watched(value: bool) -> Iterator[None]:
    token = _is_watched.set(value)
    try:
        yield
    finally:
        _is_watched.reset(token)


@cache
def _watch_files() -> None:
    def refuse(event: str, arguments: tuple[Any, ...]) -> None:
        if not (_is_watched.get() and event.startswith(("open", "os.", "shutil."))):
            return
        if event in _LOOKING and not (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
            if not isinstance(path := arguments[0] or ".", int) and not os.path.isabs(path):  # noqa: PTH117
                raise NoWorkingFolder(
                    f"judges and properties run outside the working folder: find {path!r} through "
                    "`__file__`"
                )
        elif event not in ("os.walk", "os.putenv"):
            raise _Change

    sys.addaudithook(refuse)
