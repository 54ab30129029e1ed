"""Faults that are not the student's. None of them ever becomes a grade."""


class GraderError(Exception):
    """The base of every error that the grader raises on purpose."""

    exit_status = 3


class UsageError(GraderError, ValueError):
    """The caller asked for something that does not exist or makes no sense."""

    exit_status = 2


class CourseError(GraderError):
    """A file of the course is faulty. The text names the file, the line and the cause."""

    exit_status = 2

    @classmethod
    def at(cls, path: object, line: int | None, cause: str) -> "CourseError":
        """The error for a cause at a line of a file."""
        return cls(f"{path}:{line}: {cause}" if line else f"{path}: {cause}")


class SandboxError(GraderError):
    """The sandbox could not start, or was broken from outside."""


def is_stop(error: BaseException) -> bool:
    """Whether a signal has raised it, and not an author's `sys.exit()` or `pytest.fail()`."""
    import signal
    from traceback import walk_tb

    handler = getattr(signal.getsignal(signal.SIGTERM), "__code__", None)
    codes = [frame.f_code for frame, _line in walk_tb(error.__traceback__)]
    return isinstance(error, KeyboardInterrupt) or handler in codes
