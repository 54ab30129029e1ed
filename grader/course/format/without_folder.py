"""Loads an exercise's code in the grader's own process, which has no working folder.

Annotations, judges and properties are needed here. What fails for lack of the folder is passed
over, since each file also runs whole in a child, where any real fault shows.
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

_LOOKING = ("os.listdir", "os.scandir", "os.walk", "os.putenv")
_is_reading_only = ContextVar("is_reading_only", default=False)


class CourseModules:
    """Lets the code of an exercise with a workspace import the `.py` files among its `files`."""

    def __init__(self, folder: Path, sources: Mapping[str, str]) -> None:
        self._folder, self._sources = folder, sources
        self._loaded: dict[str, ModuleType] = {}
        self.builtins = vars(builtins) | {
            "__import__": self._import,
            "print": lambda *_, **__: None,
        }

    def compile(self, source: bytes | str, path: Path, only_defines: bool = False) -> CodeType:
        """Code that goes on after a statement fails. If it `only_defines`, it has no bare calls."""
        tree = ast.parse(source, path)
        futures = [
            at for at, node in enumerate(tree.body) if vars(node).get("module") == "__future__"
        ]
        first = max(futures, default=-1) + 1
        for at, node in enumerate(tree.body[first:], first):
            is_dropped = only_defines and isinstance(
                node, ast.Expr | ast.For | ast.While | ast.With
            )
            passing = ast.ExceptHandler(ast.Name("Exception", ast.Load()), None, [ast.Pass()])
            attempt = ast.Pass() if is_dropped else ast.Try([node], [passing], [], [])
            tree.body[at] = ast.copy_location(attempt, node)
        return compile(ast.fix_missing_locations(tree), path, "exec", dont_inherit=True)

    def run(self, code: CodeType, names: dict[str, Any]) -> None:
        """Loads code that is meant for a working folder, and lets it change no file here."""
        _watch_files()
        with _reading_only(True):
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
            with _reading_only(False):  # a library may keep a cache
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
def _reading_only(value: bool) -> Iterator[None]:
    token = _is_reading_only.set(value)
    try:
        yield
    finally:
        _is_reading_only.reset(token)


@cache
def _watch_files() -> None:
    def refuse_changes(event: str, arguments: tuple[Any, ...]) -> None:
        if _is_reading_only.get():
            writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
            if writes or (event.startswith("os.") and event not in _LOOKING):
                raise PermissionError(event)

    sys.addaudithook(refuse_changes)
