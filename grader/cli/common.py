"""What several commands share."""

import os
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from grader.errors import UsageError
from grader.escaping import visible
from grader.i18n import _

if TYPE_CHECKING:
    from grader.engine import Engine


def open_engine(options: Namespace, own_code: bool = False) -> "Engine":
    """Kernel isolation is dropped unasked only for one's own code, where there is none to have."""
    from grader.engine import Engine

    isolation = options.isolation
    if isolation is None and own_code and sys.platform in ("darwin", "win32"):
        isolation = "process"
        note(_("This system has no kernel isolation: the code runs as an ordinary process."))
    return Engine(options.course, getattr(options, "seed", None), isolation or "kernel")


def read_submission(name: str) -> bytes:
    """One byte past the limit is enough to refuse a file."""
    from grader.submission.source import size_limit

    try:
        if name == "-":
            return sys.stdin.buffer.read(size_limit(name) + 1)
        with Path(name).open("rb") as file:
            return file.read(size_limit(name) + 1)
    except FileNotFoundError:
        raise UsageError(_("There is no file {name}.").format(name=name)) from None
    except OSError as error:
        message = _("Cannot read {name}: {reason}.")
        raise UsageError(message.format(name=name, reason=error.strerror)) from None


def job_count(options: Namespace) -> int:
    """The number that was asked for, or else the cores that this process may use."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return options.jobs or cores or 1


def warn_of_public_seed(seed: str | None) -> None:
    """Tells a teacher that students could draw the same hidden cases."""
    from grader.course import DEFAULT_SEED, seed_in_use

    if seed_in_use(seed) == DEFAULT_SEED:
        note(_("No private seed: any install can draw these hidden cases. Set GRADER_SEED."))


def note(message: str) -> None:
    """Writes a remark to standard error, apart from the results."""
    print(visible(message), file=sys.stderr)


@contextmanager
def progress(label: str) -> Iterator[Callable[[str, int, int], None]]:
    """Yields a function that takes the stage, the steps done and their total."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(
        *columns,
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    ) as bar:
        task, stages = bar.add_task(""), set()

        def advance(stage: str, done: int, total: int) -> None:
            bar.update(task, description=escape(f"{label}: {stage}"), completed=done, total=total)
            if not console.is_terminal and stage not in stages:
                stages.add(stage)
                note(f"{label}: {stage} ({total})")

        yield advance
