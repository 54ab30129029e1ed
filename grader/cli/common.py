"""What several commands share."""

import os
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from grader.engine import Engine
from grader.escaping import visible
from grader.i18n import _


def open_engine(options: Namespace, own_code: bool = False) -> Engine:
    """Kernel isolation is dropped unasked only for one's own code, where there is none to have."""
    isolation = options.isolation
    if isolation is None and own_code and sys.platform in ("darwin", "win32"):
        isolation = "process"
        note(_("This system has no kernel isolation: the code runs as an ordinary process."))
    return Engine(options.course, getattr(options, "seed", None), isolation or "kernel")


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


def write_utf8(text: str) -> None:
    """For other programs, which expect UTF-8 whatever the terminal's encoding."""
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode())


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
