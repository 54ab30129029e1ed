"""Keeps a run from replacing its own inputs, or the results of another exercise.

A gradebook has no room to say which exercise filled it, so a hidden file beside each output does.
"""

from contextlib import suppress
from pathlib import Path

from grader.errors import UsageError
from grader.escaping import one_line


def refuse_overwriting(inputs: list[Path], outputs: list[Path], exercise: str) -> None:
    """Raises `UsageError` if writing the outputs would lose something."""
    paths = [path.resolve() for path in inputs + outputs]
    if len(set(paths)) < len(paths):
        raise UsageError("each input and output needs a name of its own")
    for output in outputs:
        earlier = _exercise_of(output)
        if earlier and earlier != exercise:
            raise UsageError(
                f"{output} holds the results of {one_line(earlier)}. "
                f"Choose another name for those of {exercise}, or remove it"
            )


def label_outputs(outputs: list[Path], exercise: str) -> None:
    """Records which exercise the finished outputs are of."""
    for output in filter(_holds_results, outputs):
        with suppress(OSError):  # the results are written, and matter more than their label
            _label(output).write_text(exercise, encoding="utf-8")


def _exercise_of(output: Path) -> str | None:
    with suppress(OSError):
        if _holds_results(output):
            return _label(output).read_text(encoding="utf-8", errors="replace").strip()
    return None


def _holds_results(output: Path) -> bool:
    return output.is_file() or (output.is_dir() and any(output.iterdir()))


def _label(output: Path) -> Path:
    target = output.resolve()
    return target.parent / f".{target.name}.grader-exercise"
