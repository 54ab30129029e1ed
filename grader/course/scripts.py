"""Runs a course's own Python. It is trusted, and so runs in the grader's process."""

import contextvars
import functools
import sys
import threading
import traceback
from collections.abc import Callable, Iterable
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any, TypeVar

from grader.errors import CourseError

T = TypeVar("T")


def read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise CourseError.at(path, None, error.strerror or str(error)) from None


class Script:
    """One file of the course. Whatever goes wrong in it is a CourseError with its line."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.source = read(path)
        self._module = ModuleType(f"<{path}>")
        # Standard output carries the report, so an author's debug prints go elsewhere.
        vars(self._module).update(__file__=str(path), print=_print_aside)
        sys.modules[self._module.__name__] = self._module  # dataclasses look for it there
        try:
            code = compile(self.source, path, "exec", dont_inherit=True)
        except (SyntaxError, ValueError) as error:
            cause = str(getattr(error, "msg", error))
            if "utf-8" in cause.lower() or "null bytes" in cause:
                cause += ": save the file as UTF-8"
            raise CourseError.at(path, getattr(error, "lineno", None), cause) from None
        self.call("loading the file", exec, code, vars(self._module))

    def function(self, name: str) -> Callable[..., Any] | None:
        found = vars(self._module).get(name)
        return found if callable(found) else None

    def call(self, doing: str, function: Callable[..., T], *arguments: Any) -> T:
        try:
            return function(*arguments)
        except (Exception, SystemExit) as error:
            line = _last_line(traceback.walk_tb(error.__traceback__), self.path)
            cause = f"{doing} raised {type(error).__name__}: {error}"
            raise CourseError.at(self.path, line, cause) from error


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

    run = functools.partial(contextvars.copy_context().run, attempt)
    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    thread.join(seconds)
    if frame := sys._current_frames().get(thread.ident or 0) if thread.is_alive() else None:
        for each, line in traceback.walk_stack(frame):
            if (path := Path(each.f_code.co_filename)).parent.parent in (course, course / "cases"):
                raise CourseError.at(path, line, f"still running after {seconds:g} s")
    thread.join()
    if errors:
        raise errors[0]
    return results[0]
