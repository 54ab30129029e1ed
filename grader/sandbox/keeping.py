"""Lets the many short questions of one explanation share a child for each file of the course.

Where there is no fork, each new child is a new interpreter, and takes far longer than its work.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from grader.sandbox.session import Session

_kept: ContextVar[dict[object, Session] | None] = ContextVar("kept", default=None)


@contextmanager
def keeping_children() -> Iterator[None]:
    """Sessions that are put in `kept_sessions` within this block last until its end."""
    sessions: dict[object, Session] = {}
    token = _kept.set(sessions)
    try:
        yield
    finally:
        _kept.reset(token)
        for session in sessions.values():
            session.stop()


def kept_sessions() -> dict[object, Session] | None:
    """Those of the enclosing `keeping_children`, if there is one."""
    return _kept.get()
