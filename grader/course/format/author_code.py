"""Loads a course's Python in the grader's process, for its judges, properties and annotations."""

import ast
import contextvars
import dis
import re
import sys
import threading
import traceback
from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from pathlib import Path
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import TYPE_CHECKING, Any, TypeVar

from grader.errors import CourseError, is_stop
from grader.model.environment import Environment
from grader.model.limits import Limits
from grader.model.values.inputs import live

if TYPE_CHECKING:
    from grader.course.format.without_folder import CourseModules

T = TypeVar("T")
Blame = Callable[[int | None, str], Exception]  # makes the error for a line and a cause

_TICK = 0.25
_IMPORT_DISCOUNT = 50  # time in an import counts this much less: a slow library is no fault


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
                line = _last_line(traceback.walk_tb(error.__traceback__), Path("<given>"))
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
            line = _last_line(traceback.walk_tb(error.__traceback__), self.path)
            cause = f"{doing} raised {type(error).__name__}: {error}"
            raise CourseError.at(self.path, line, cause) from error


class Helper:
    """A function of checks.py, which is given real arrays in place of inert ones."""

    def __init__(self, module: AuthorModule, name: str) -> None:
        self._module, self._name = module, name

    def __call__(self, *values: Any) -> Any:
        """What the author's function returns."""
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
            return _last_line(traceback.walk_tb(error.__traceback__), self._path), error
        return None

    def _heed(self, called: str, dropped: Any) -> None:
        """Gets the value of each bare call, which may be a test that lacks its `assert`."""
        is_false = dropped is False or dropped is getattr(sys.modules.get("numpy"), "False_", False)
        if not (is_false or isinstance(dropped, re.Match)) or _asserts(
            self._module.names.get(called)
        ):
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
    from grader.course.format.without_folder import CourseModules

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


def _last_line(frames: Iterable[tuple[FrameType, int]], path: Path) -> int | None:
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
