"""Finds the loop that a call is stuck in, when the grader is about to stop it.

The line that is running at that moment is a matter of chance, and often lies in a correct helper.
So the call is watched a little longer. The deepest function that does not return in that time is
the stuck one, and the innermost loop around all the lines that it runs is the endless loop.
"""

import ast
import sys
from collections.abc import Callable
from time import thread_time
from traceback import walk_stack
from types import FrameType
from typing import Any

from grader.sandbox.child.policy import FILENAME

WATCH_SECONDS = 0.03


def watch(
    running: FrameType, tree: ast.AST, limit: float, report: Callable[[list[int]], None]
) -> None:
    """Reports the chain of lines that leads to the loop, if the call goes on running Python."""
    stack = [frame for frame, _ in walk_stack(running) if frame.f_code.co_filename == FILENAME]
    visited: dict[FrameType, set[int]] = {frame: set() for frame in reversed(stack)}
    end = thread_time() + min(WATCH_SECONDS, limit / 2)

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
