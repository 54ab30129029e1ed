"""Loads a course's Python in the grader's process, for its judges, properties and annotations."""

import ast
import builtins
import contextvars
import dis
import os
import re
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, lru_cache, partial
from importlib.util import resolve_name
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar

from grader.errors import CourseError, is_stop
from grader.model.environment import Environment, Limits
from grader.model.values.inputs import live
from grader.submission.statements import STAR, bound_by, statements

T = TypeVar("T")
Blame = Callable[[int | None, str], Exception]  # makes the error for a line and a cause

_TICK = 0.25
_IMPORT_DISCOUNT = 50  # time in an import counts this much less: a slow library is no fault
_LOOKING = ("open", "os.listdir", "os.scandir")
_is_watched = ContextVar("is_watched", default=False)


def loading_seconds(limits: Limits) -> float:
    """How long an author's code may run before it is taken to be endless."""
    return 6 + 2 * limits.total_seconds


class AuthorModule:
    """One file of the course. Whatever goes wrong in it is a CourseError with its line."""

    def __init__(
        self,
        path: Path,
        content: bytes,
        given: str = "",
        blame_given: Blame | None = None,
        *,
        code: CodeType | None = None,
        beside: "CourseModules | None" = None,
    ) -> None:
        """`code` is what the same content was compiled to earlier. Its faults have no line."""
        self.path, self.content = path, content
        self.code = code or compiled(path, content, beside)
        module = ModuleType(f"<{path}>")
        self.names = vars(module)
        # Standard output carries the report, so an author's debug prints go elsewhere.
        self.names.update(__file__=str(path), print=_print_aside)
        if beside:
            self.names["__builtins__"] = beside.builtins
        sys.modules[module.__name__] = module  # dataclasses look for it there
        self._settings = contextvars.Context()
        load = beside.run if beside else exec
        if blame_given:
            try:
                given_code = compiled(Path("<given>"), given, beside)
                self._settings.run(load, given_code, self.names)
            except (Exception, SystemExit) as error:
                line = _last_line(error, Path("<given>"))
                raise blame_given(line, f"it raised {type(error).__name__}: {error}") from error
        self.call("loading the file", self._settings.run, load, self.code, self.names)

    def run(self, function: Callable[..., T], *arguments: Any) -> T:
        """Calls a function under what this file has set for decimal or NumPy, in any thread."""
        return self._settings.copy().run(function, *arguments)

    def call(self, doing: str, function: Callable[..., T], *arguments: Any) -> T:
        """Runs a function of this file. `doing` says what for, in case it raises."""
        try:
            return self.run(function, *arguments)
        except (Exception, SystemExit) as error:
            line = _last_line(error, self.path)
            cause = f"{doing} raised {type(error).__name__}: {error}"
            raise CourseError.at(self.path, line, cause) from error


class Helper:
    """A function of checks.py, which is given real arrays in place of inert ones."""

    def __init__(self, module: AuthorModule, name: str) -> None:
        self._module, self._name = module, name

    def __call__(self, *values: Any) -> Any:
        return self._module.run(self._module.names[self._name], *map(live, values))


class Condition:
    """A case's `then`: statements that see the names of checks.py, and raise at a wrong answer."""

    def __init__(self, module: AuthorModule, source: str, path: Path, first_line: int = 1) -> None:
        self._module, self._source, self._path, self._first_line = module, source, path, first_line

    def __call__(self, answer: Any) -> bool:
        """Whether they accept this copy of an answer."""
        return self.refusal(answer) is None

    def refusal(self, answer: Any) -> tuple[int | None, BaseException] | None:
        """The line that raises, and its exception."""
        code = _statements(self._source, self._path, self._first_line)
        try:
            # In one namespace, so that a comprehension or a lambda sees the statements' variables.
            own = {"answer": live(answer, with_iterators=True), "_heed": self._heed}
            names = self._module.names | own
            self._module.run(exec, code, names)
        except BaseException as error:
            if is_stop(error):
                raise
            return _last_line(error, self._path), error
        return None

    def _heed(self, called: str, dropped: Any) -> None:
        """Gets the value of each bare call, which may be a test that lacks its `assert`."""
        is_false = dropped is False or dropped is getattr(sys.modules.get("numpy"), "False_", False)
        is_verdict = is_false or isinstance(dropped, re.Match)
        if not is_verdict or _asserts(self._module.names.get(called)):
            return
        if is_false:
            raise ValueError(f"`{called}` gives False")
        # A wrong answer would give None, as any statement may.
        raise TypeError("a match is dropped: write `assert` before it")

    def imports(self) -> str | None:
        """Code that stands in for checks.py, or None if they need what only that file defines."""
        nodes = list(ast.walk(ast.parse(self._source)))
        used = {node.id for node in nodes if isinstance(node, ast.Name)}
        # With their own, so that loading finds a library that is missing.
        lines = [ast.unparse(e) for e in nodes if isinstance(e, ast.Import | ast.ImportFrom)]
        for name in sorted(used & self._module.names.keys() - {"answer", "print"}):
            value = self._module.names[name]
            own, home = getattr(value, "__name__", ""), getattr(value, "__module__", "")
            if sys.modules.get(own, ...) is value and not own.startswith("<"):
                lines.append(f"import {own} as {name}")
            elif getattr(sys.modules.get(home), own, ...) is value and not home.startswith("<"):
                lines.append(f"from {home} import {own} as {name}")
            else:
                return None
        return "\n".join(lines)


@lru_cache(maxsize=4096)
def _statements(source: str, path: Path, first_line: int) -> CodeType:
    tree = ast.increment_lineno(ast.parse(source), first_line - 1)
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr):
            called = ast.Constant(ast.unparse(getattr(node.value, "func", node)))
            node.value = ast.Call(ast.Name("_heed", ast.Load()), [called, node.value], [])
    return compile(ast.fix_missing_locations(tree), path, "exec", dont_inherit=True, optimize=0)


def _asserts(function: object) -> bool:
    """Whether a helper makes assertions of its own, so that what it returns is no verdict."""
    steps = dis.get_instructions(function) if isinstance(function, FunctionType) else ()
    return any(e.opname == "RAISE_VARARGS" or str(e.argval).startswith("assert") for e in steps)


def modules_beside(
    folder: Path, environment: Environment, is_called: bool
) -> "CourseModules | None":
    """What the files of an exercise with a workspace are loaded with."""
    if not environment.workspace:
        return None
    return CourseModules(folder, dict(environment.course_modules), is_called)


def compiled(path: Path, content: bytes | str, beside: "CourseModules | None" = None) -> CodeType:
    """A file's code, or the fault in it."""
    try:
        if beside:
            return beside.compile(content, path)
        return compile(content, path, "exec", dont_inherit=True, optimize=0)
    except (SyntaxError, ValueError) as error:
        cause = str(getattr(error, "msg", error))
        if "utf-8" in cause.lower() or "null bytes" in cause:
            cause += ": save the file as UTF-8"
        raise CourseError.at(path, getattr(error, "lineno", None), cause) from None


def _print_aside(*values: object, **options: Any) -> None:
    print(*values, **{"file": sys.stderr, **options})


def _last_line(error: BaseException, path: Path) -> int | None:
    frames = traceback.walk_tb(error.__traceback__)
    lines = [line for frame, line in frames if frame.f_code.co_filename == str(path)]
    return lines[-1] if lines else None


def within(seconds: float, course: Path, work: Callable[[], T]) -> T:
    """Does work that calls the course's code, and names the line if that never ends."""
    results: list[T] = []
    errors: list[BaseException] = []

    def attempt() -> None:
        try:
            results.append(work())
        except BaseException as error:
            errors.append(error)

    run = partial(contextvars.copy_context().run, attempt)
    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    left = seconds
    while thread.is_alive():
        thread.join(_TICK)  # counted in ticks, so that a suspension is only one
        if frame := sys._current_frames().get(thread.ident or 0):
            stack = [(Path(each.f_code.co_filename), n) for each, n in traceback.walk_stack(frame)]
            importing = any(path.name.startswith("<frozen importlib") for path, _ in stack)
            left -= _TICK / _IMPORT_DISCOUNT if importing else _TICK
            for path, line in stack if left <= 0 else ():
                if path.parent.parent in (course, course / "cases"):
                    raise CourseError.at(path, line, f"still running after {seconds:g} s")
    if errors:
        raise errors[0]
    return results[0]


class NoWorkingFolder(Exception):
    """Not an OSError, which much code would catch and take for a missing file."""


class _Change(NoWorkingFolder):
    """The statement would change a file. What it leaves matters only in a working folder."""


class CourseModules:
    """Lets the code of an exercise with a workspace import the `.py` files among its `files`.

    This process has no working folder. Judges and properties run here, and so must load whole.
    Other code is only looked at, as for its annotations, and what fails in it is passed over: it
    also runs in a child, where a fault shows.
    """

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
