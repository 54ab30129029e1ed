"""Grades Python function exercises in a sandbox."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from grader.engine import Grader
    from grader.errors import CourseError, GraderError, SandboxError, UsageError
    from grader.report import Report

__all__ = ["CourseError", "Grader", "GraderError", "Report", "SandboxError", "UsageError"]


def __getattr__(name: str) -> object:
    # Lazy, because the fork server imports this package and must not load the engine.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib import import_module

    home = {"Grader": "engine", "Report": "report"}.get(name, "errors")
    return getattr(import_module(f"grader.{home}"), name)
