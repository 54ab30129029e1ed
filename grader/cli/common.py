"""What commands share: how one is declared, their common options, and what those options open."""

import os
import sys
from argparse import Action, ArgumentError, ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from grader import i18n
from grader.errors import UsageError
from grader.escaping import visible
from grader.i18n import _

if TYPE_CHECKING:
    from grader.course import Course
    from grader.engine import Engine
    from grader.report import Isolation, Problem
    from grader.submission.source import HandIn


class Commands:
    """The subcommands of a parser."""

    def __init__(self, parser: ArgumentParser) -> None:
        self._parsers = parser.add_subparsers(dest="command", required=True, metavar=_("COMMAND"))
        self._shared = _shared_options()

    def add(
        self, name: str, run: Callable[[Namespace], int], summary: str, shared: str = ""
    ) -> ArgumentParser:
        """Declares a command with some `shared` options. Add its own ones to the result."""
        parser = self._parsers.add_parser(
            name, help=summary, description=summary, allow_abbrev=False
        )
        parser.register("action", None, _Once)
        parser.set_defaults(run=run)
        for option in [*shared.split(), "--lang"]:
            parser.add_argument(option, **self._shared[option])
        return parser

    def group(self, name: str, summary: str) -> "Commands":
        """Declares a command that has subcommands of its own."""
        return Commands(self._parsers.add_parser(name, help=summary, description=summary))


def _shared_options() -> dict[str, dict[str, Any]]:
    return {
        "exercise": {"nargs": "?", "metavar": "ID", "help": _("the exercise")},
        "--exercise": {"metavar": "ID", "help": _("the exercise")},
        "--course": {"metavar": "DIR", "help": _("the course folder")},
        "--seed": {
            "metavar": "TEXT",
            "default": os.environ.get("GRADER_SEED"),
            "help": _("the seed of the hidden cases (or GRADER_SEED)"),
        },
        "--isolation": {
            "choices": ("kernel", "process"),
            "help": _("`process` turns kernel confinement off: only for your own code"),
        },
        "--jobs": {
            "type": positive,
            "metavar": "N",
            "help": "how many at once (default: all cores)",
        },
        "--staff": {"action": "store_true", "help": _("show the hidden cases that failed")},
        "--data": {
            "metavar": "DIR",
            "default": "grader-data",
            "help": "for SQLite (default: %(default)s). GRADER_DATABASE_URL overrides it",
        },
        "--lang": {"choices": i18n.LANGUAGES, "help": _("the language of messages")},
    }


def positive(text: str) -> int:
    """A number from 1 up. A refusal quotes this function's name."""
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


class _Once(Action):
    """Stores a value, and refuses a different second one, where argparse would keep the last."""

    def __call__(self, parser: Any, options: Any, value: Any, flag: str | None = None) -> None:
        if value is None:  # an `ID` that is left out must not undo `--exercise`
            return
        first = vars(options).setdefault("_given", {}).setdefault(self.dest, value)
        if first != value:
            message = _("both {first!r} and {second!r} were given: choose one")
            raise ArgumentError(self, message.format(first=str(first), second=str(value)))
        setattr(options, self.dest, value)


def open_engine(options: Namespace, own_code: bool = False) -> "Engine":
    """The engine that a command's options ask for."""
    from grader.engine import Engine

    return Engine(options.course, getattr(options, "seed", None), isolation_of(options, own_code))


def isolation_of(options: Namespace, own_code: bool) -> "Isolation":
    """Kernel isolation is dropped unasked only for one's own code, where there is none to have."""
    isolation: Isolation | None = options.isolation
    if isolation is None and own_code and sys.platform in ("darwin", "win32"):
        isolation = "process"
        note(_("This system has no kernel isolation: the code runs as an ordinary process."))
    return isolation or "kernel"


def read_submission(name: str) -> "HandIn | Problem":
    """A file's bytes, or a folder's files. One byte past the limit is enough to refuse a file."""
    from grader.submission.source import size_limit

    try:
        if name == "-":
            return sys.stdin.buffer.read(size_limit(name) + 1)
        if name and Path(name).is_dir():
            from grader.submission.source import read_folder

            return read_folder(name)
        with Path(name).open("rb") as file:
            return file.read(size_limit(name) + 1)
    except FileNotFoundError:
        raise UsageError(_("There is no file {name}.").format(name=name)) from None
    except OSError as error:
        message = _("Cannot read {name}: {reason}.")
        unread = error.filename or name
        raise UsageError(message.format(name=unread, reason=error.strerror)) from None


def exercise_named_by(course: "Course", name: str, hand_in: "HandIn | Problem") -> str | None:
    """The exercise that a file, a folder or a zip is named after, or else the files in it."""
    from grader.submission.source import is_zip_name

    if isinstance(hand_in, bytes) and not is_zip_name(name):
        return course.named_by(name, hand_in)
    if own := course.named_by(os.path.abspath(name)):  # noqa: PTH100 (a link keeps its name)
        return own
    from grader.submission.source import read_zip

    files = read_zip(hand_in) if isinstance(hand_in, bytes) else hand_in
    if not isinstance(files, dict):
        return None
    ids = {course.named_by(path, each) for path, each in files.items() if isinstance(each, bytes)}
    named = sorted(filter(None, ids))
    if len(named) < 2:
        return next(iter(named), None)
    homeworks = [each for each in course.ids() if set(named) <= {each, *course.members(each)}]
    if len(homeworks) != 1:
        message = _("Choose an exercise with --exercise: {ids}.")
        raise UsageError(message.format(ids=", ".join(named)))
    return homeworks[0]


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
