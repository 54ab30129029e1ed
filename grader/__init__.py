"""Grades Python exercises in a sandbox."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from grader.assistance import Hint
    from grader.engine import Grader
    from grader.errors import CourseError, GraderError, SandboxError, UsageError
    from grader.jupyter import check_notebook
    from grader.report import Report

__all__ = [
    "CourseError",
    "Grader",
    "GraderError",
    "Hint",
    "Report",
    "SandboxError",
    "UsageError",
    "check_notebook",
]


def __getattr__(name: str) -> object:
    # Lazy, because the fork server imports this package and must not load the engine.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib import import_module

    homes = {
        "Grader": "engine",
        "Hint": "assistance",
        "Report": "report",
        "check_notebook": "jupyter",
    }
    home = homes.get(name, "errors")
    return getattr(import_module(f"grader.{home}"), name)
