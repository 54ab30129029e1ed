"""Follows a solution as it runs: to count or record lines, or to find a loop or recursion."""

import ast
import reprlib
import sys
from collections.abc import Callable, Collection
from itertools import islice
from time import thread_time
from traceback import walk_stack
from types import FrameType, FunctionType, ModuleType
from typing import Any

from grader.sandbox.child.policy import FILENAME

Record = list[Any]  # line, function's name, variables, what it returns or None, and depth of calls

_MOST_VARIABLES = 16
_VALUE_LENGTH = 120
_WATCH_SECONDS = 0.03


class _Short(reprlib.Repr):
    """Never takes an item from an iterator, and shows no address, which would vary."""

    def repr_dict(self, x: dict[Any, Any], level: int) -> str:
        """In the dict's own order, where the base class would sort."""
        items = islice(x.items(), self.maxdict if level > 0 else 0)
        parts = [f"{self.repr1(k, level - 1)}: {self.repr1(v, level - 1)}" for k, v in items]
        return "{" + ", ".join(parts + ["..."] * (len(parts) < len(x))) + "}"

    def repr_instance(self, x: Any, level: int) -> str:
        kind: Any = type(x)
        if kind.__repr__ is object.__repr__:
            return f"{kind.__name__}({self.repr_dict(getattr(x, '__dict__', {}), level)[1:-1]})"
        if (pd := sys.modules.get("pandas")) and issubclass(kind, pd.DataFrame | pd.Series):
            return self._table(x, level)
        text = repr(x)
        return text.partition(" at 0x")[0] + ">" if text[:1] == "<" and " at 0x" in text else text

    def _table(self, x: Any, level: int) -> str:
        """On one line: its shape, its first cells, and their labels unless those only count."""

        def listed(cells: Any) -> str:
            return self.repr_list(cells.tolist(), level)

        head = x.iloc[: self.maxlist + 1]
        if x.ndim == 1:
            text = f"Series {listed(head)}"
        else:
            columns = islice(head.items(), self.maxdict)
            cells = ", ".join(f"{name!r}: {listed(each)}" for name, each in columns)
            text = f"{len(x)}×{len(x.columns)} {{{cells}}}"
        is_numbered = head.index.tolist() == [*range(len(head))]
        return text if is_numbered else f"{text}, index={listed(head.index)}"


_short = _Short()
_short.maxlist = _short.maxtuple = _short.maxset = _short.maxdict = _short.maxdeque = 12
_short.maxstring = _VALUE_LENGTH
_short.maxlevel = 4


class OutOfFuel(BaseException):
    """The solution has run more lines than it was given."""


def follow(lines: int, record: Callable[[Record], None] | None) -> Callable[[], int]:
    """Lets the solution run so many more lines, and gives a way to ask how many are left."""
    failing = False

    def on_event(frame: FrameType, event: str, argument: Any) -> Any:
        nonlocal lines, failing
        lines -= 1
        if lines < 0:
            raise OutOfFuel
        if record and _is_recorded(frame):
            if event == "line" or (event == "return" and not failing):
                returned = _text(argument) if event == "return" else None
                name = frame.f_code.co_name
                record([frame.f_lineno, name, _variables(frame), returned, _depth(frame)])
            failing = event == "exception"
        return on_event

    def on_call(frame: FrameType, _event: str, _argument: Any) -> Any:
        return on_event if frame.f_code.co_filename == FILENAME else None

    sys.settrace(on_call)
    return lambda: lines


def _is_recorded(frame: FrameType) -> bool:
    code = frame.f_code
    is_inline = code.co_name.endswith(("comp>", "genexpr>", "lambda>"))
    return code.co_filename == FILENAME and not is_inline


def _depth(frame: FrameType) -> int:
    depth = 0
    while frame.f_back:
        frame = frame.f_back
        depth += _is_recorded(frame)
    return depth


def _variables(frame: FrameType) -> list[list[str]]:
    shown = [
        (name, value)
        for name, value in frame.f_locals.items()
        if name.isidentifier()
        and not name.startswith("__")
        and not isinstance(value, FunctionType | ModuleType | type)
    ]
    return [[name[:60], _text(value)] for name, value in shown[:_MOST_VARIABLES]]


def _text(value: object) -> str:
    try:
        text = _short.repr(value)
    except Exception:
        text = f"<{type(value).__name__}>"
    text = " ".join(part.strip() for part in text.split("\n"))
    return text if len(text) <= _VALUE_LENGTH else text[: _VALUE_LENGTH - 1] + "…"


def watch_for_recursion(graded: Collection[str], report: Callable[[], None]) -> None:
    """Reports the first call of a solution's function that is already running.

    It must be within a case, or within a call of a graded name, which may be filling a cache.
    """

    def on_call(frame: FrameType, _event: str, _argument: Any) -> None:
        if frame.f_code.co_filename != FILENAME:
            return
        callers = [each.f_code for each, _line in walk_stack(frame.f_back)]
        if any(each is frame.f_code for each in callers) and any(
            each.co_filename == "<step>" or each.co_qualname.partition(".")[0] in graded
            for each in callers
        ):
            sys.settrace(None)
            report()

    sys.settrace(on_call)


def find_loop(
    running: FrameType, tree: ast.AST, limit: float, report: Callable[[list[int]], None]
) -> None:
    """Reports the chain of lines that leads to the loop, if the call goes on running Python.

    The line that is running at this moment is a matter of chance, and often lies in a correct
    helper. So the call is watched a little longer. The deepest function that does not return in
    that time is the stuck one, and the innermost loop around all its lines is the endless loop.
    """
    stack = [frame for frame, _ in walk_stack(running) if frame.f_code.co_filename == FILENAME]
    visited: dict[FrameType, set[int]] = {frame: set() for frame in reversed(stack)}
    end = thread_time() + min(_WATCH_SECONDS, limit / 2)

    def trace(frame: FrameType, event: str, _argument: Any) -> Any:
        if event == "return":
            visited.pop(frame, None)
        elif frame in visited:
            visited[frame].add(frame.f_lineno)
        if thread_time() > end and visited:
            sys.settrace(None)
            *callers, stuck = visited
            lines = visited[stuck] | {stuck.f_lineno}
            report(
                [*(each.f_lineno for each in callers), _loop_around(tree, lines) or stuck.f_lineno]
            )
        return trace if frame in visited else None

    for frame in stack:
        frame.f_trace = trace
    sys.settrace(trace)


def _loop_around(tree: ast.AST, lines: set[int]) -> int | None:
    loops = (node for node in ast.walk(tree) if isinstance(node, ast.While | ast.For))
    starts = (
        n.lineno for n in loops if n.lineno <= min(lines) <= max(lines) <= (n.end_lineno or 0)
    )
    return max(starts, default=None)
