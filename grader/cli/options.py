"""How a command is declared, and the options that several commands share."""

import os
from argparse import Action, ArgumentError, ArgumentParser, Namespace
from collections.abc import Callable
from typing import Any

from grader import i18n
from grader.i18n import _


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
