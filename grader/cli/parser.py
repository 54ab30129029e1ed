"""The commands and their options."""

import argparse
import os
import re
import sys
from argparse import ArgumentParser
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

from grader import i18n
from grader.i18n import _
from grader.render import FORMATS

# MERGED: The subcommands and options of `grader lti`.

_DETAILS = {
    "issuer": ("URL", "the platform's issuer, also called its platform id"),
    "client-id": ("ID", "the id that the platform gave to the grader"),
    "deployment-id": ("ID", "one installation on the platform, or * for all. Run again for more"),
    "auth-url": ("URL", "where the platform takes a login (its OpenID Connect endpoint)"),
    "token-url": ("URL", "where the platform gives access tokens"),
    "jwks-url": ("URL", "where the platform publishes its keys"),
}


def add_commands(parser: ArgumentParser) -> None:
    """Each works on the server's database, whether or not the server is running."""
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, handler: str, summary: str) -> ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        sub.set_defaults(handler=f"lti:{handler}")
        where = "as for `grader serve` (default: %(default)s). GRADER_DATABASE_URL overrides it"
        sub.add_argument("--data", metavar="DIR", default="grader-data", help=where)
        sub.add_argument("--lang", choices=i18n.LANGUAGES, help="the language of refusals")
        return sub

    invite = command("invite", "invite", "print a one-time address for Dynamic Registration")
    invite.add_argument("--url", help="the grader's public address (default: GRADER_PUBLIC_URL)")
    add = command("add", "add", "register a platform by hand, or add a deployment to one")
    add.epilog = "Addresses must be https. Plain http is accepted for loopback only."
    for name, (metavar, meaning) in _DETAILS.items():
        add.add_argument(f"--{name}", required=True, metavar=metavar, help=meaning)
    command("list", "list_platforms", "list the registered platforms")
    remove = command("remove", "remove", "end a platform's launches and scores; attempts are kept")
    remove.add_argument("id", metavar="ID", help="the platform's id, from `grader lti list`")
    rotate = command("rotate", "rotate", "sign with a new key; the old one stays published a week")
    rotate.add_argument(
        "--revoke", action="store_true", help="withdraw the old keys at once, as after a leak"
    )


# MERGED: The options of `batch` and `gradescope`. Every command loads this, so keep its imports
# light.


def add_batch_options(batch: argparse.ArgumentParser) -> None:
    """Add the options that only `batch` has."""
    add = batch.add_argument
    add("path", metavar="PATH", help="a zip from Moodle, Canvas or Blackboard, or a folder")
    add("--format", choices=("table", "csv", "jsonl"), help="default: by --output, or table")
    add("--output", metavar="FILE", help="default: standard output")
    add("--delimiter", choices=(",", ";"), default=",", metavar="C", help="; for a Russian Excel")
    add("--feedback", metavar="DIR", help="write a report for each student there")
    add("--feedback-format", choices=("text", "html"), help="default: text")
    add("--hint", action="store_true", help="look for the faulty line of each wrong solution")
    add("--gradebook", metavar="FILE", help="the CSV from Moodle or Canvas to fill in")
    add("--gradebook-column", metavar="NAME", help="the column for the grades")
    add("--gradebook-output", metavar="FILE", help="default: beside it, ending in -graded")
    add("--groups", metavar="FILE", help="a Canvas group set's CSV, to grade teammates too")
    add("--due", metavar="TIME", type=_deadline, help="mark later work: 2027-03-01T23:59:59+03:00")
    add("--zip-encoding", metavar="NAME", default="utf-8", help="of the file names in a zip")


def add_gradescope_options(autograder: argparse.ArgumentParser) -> None:
    """Add the options that only `gradescope` has."""
    autograder.add_argument("--output", metavar="FILE", help="default: ID-autograder.zip")
    autograder.add_argument(
        "--python",
        metavar="VERSION",
        type=_python_version,
        default=f"{sys.version_info.major}.{sys.version_info.minor}",
        help="the Python that grades (default: this one, %(default)s)",
    )


def _deadline(text: str) -> datetime:
    example = "such as 2027-03-01T23:59:59+03:00, or 2027-03-01T20:59:59Z for UTC"
    try:
        due = datetime.fromisoformat(text.upper())
    except ValueError:
        raise argparse.ArgumentTypeError(f"give a date, a time and a zone, {example}") from None
    if not (due.tzinfo and re.match(r"[\d-]{10}[Tt ]", text)):
        raise argparse.ArgumentTypeError(f"give the time with its zone, {example}")
    return due


def _python_version(text: str) -> str:
    found = re.fullmatch(r"3\.([1-9][0-9])", text)
    if not found or int(found[1]) < 11:
        raise argparse.ArgumentTypeError("give a version such as 3.13, no older than 3.11")
    return text


def requested_language(argv: Sequence[str] | None) -> str:
    """Read before the rest, so that help and usage errors are in that language too."""
    early = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    early.add_argument("--lang", nargs="?")
    asked: str | None = early.parse_known_args(argv)[0].lang
    return asked if asked in i18n.LANGUAGES else i18n.locale_language()


class _Once(argparse.Action):
    """Stores a value, and refuses a different second one, where argparse would keep the last."""

    def __call__(self, parser: Any, options: Any, value: Any, flag: str | None = None) -> None:
        if value is not None:
            given = vars(options).setdefault("_given", {})
            first = given.setdefault("exercise" if self.dest == "id" else self.dest, value)
            if first != value:
                message = _("both {first!r} and {second!r} were given: choose one")
                raise argparse.ArgumentError(self, message.format(first=first, second=value))
        setattr(options, self.dest, value)


class _Version(argparse.Action):
    """Looks the version up only when asked, because that is slow to import."""

    def __call__(self, parser: Any, *unused: Any, **also_unused: Any) -> None:
        from importlib.metadata import version

        print(f"grader {version('exercise-grader')} (Python {sys.version.split()[0]})")
        parser.exit()


def _shared_options() -> dict[str, Callable[[argparse.ArgumentParser], object]]:
    return {
        "id": lambda p: p.add_argument("id", nargs="?", metavar="ID", help=_("the exercise")),
        "exercise": lambda p: p.add_argument("--exercise", metavar="ID", help=_("the exercise")),
        "course": lambda p: p.add_argument("--course", metavar="DIR", help=_("the course folder")),
        "seed": lambda p: p.add_argument(
            "--seed",
            metavar="TEXT",
            default=os.environ.get("GRADER_SEED"),
            help=_("the seed of the hidden cases (or GRADER_SEED)"),
        ),
        "isolation": lambda p: p.add_argument(
            "--isolation",
            choices=("kernel", "process"),
            help=_("`process` turns kernel confinement off: only for your own code"),
        ),
        "jobs": lambda p: p.add_argument(
            "--jobs", type=positive, metavar="N", help="how many at once (default: all cores)"
        ),
        "staff": lambda p: p.add_argument(
            "--staff", action="store_true", help=_("show the hidden cases that failed")
        ),
    }


def build_parser() -> argparse.ArgumentParser:
    """The parser of every command, with its help in the current language."""
    vars(argparse)["_"] = _  # its own words are in our catalogue, and it has no other hook
    parser = argparse.ArgumentParser(
        prog="grader", description=_("Checks solutions to Python exercises.")
    )
    parser.add_argument("--version", action=_Version, nargs=0, help=_("print the version"))
    commands = parser.add_subparsers(required=True, metavar=_("COMMAND"))
    shared = _shared_options()

    def command(name: str, handler: str, summary: str, options: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        sub.register("action", None, _Once)
        sub.set_defaults(handler=handler)
        for option in options.split():
            shared[option](sub)
        sub.add_argument("--lang", choices=i18n.LANGUAGES, help=_("the language of messages"))
        return sub

    grading = "exercise course seed isolation staff"
    check = command("check", "check:run", _("grade one file"), grading)
    check.add_argument("file", metavar="FILE", help=_("the solution, or - for standard input"))
    check.add_argument(
        "--format",
        choices=tuple(FORMATS),
        default="text",
        help=_("the form of the report"),
    )
    check.add_argument("--watch", action="store_true", help=_("grade again after every save"))
    check.add_argument("--hint", action="store_true", help=_("say which line to look at"))
    check.add_argument("--trace", action="store_true", help=_("show a failing call step by step"))

    trying = command(
        "try", "trying:run", _("run your own calls on your solution"), "exercise course isolation"
    )
    trying.add_argument("file", metavar="FILE", help=_("the solution"))
    trying.add_argument(
        "code",
        metavar="CODE",
        help=_("Python to run, or a program's input; - reads it from standard input"),
    )

    command("list", "student:list_exercises", _("list the exercises"), "course")
    command("show", "student:show", _("print an exercise's statement"), "id exercise course")
    start = command("start", "student:start", _("write a starter file"), "id exercise course")
    start.add_argument("--output", metavar="FILE", help=_("the file to write (default: ID.py)"))

    batch = command("batch", "teacher:run_batch", _("grade a whole class"), f"{grading} jobs")
    add_batch_options(batch)
    summary = _("write a Gradescope autograder")
    autograder = command("gradescope", "teacher:gradescope", summary, "id exercise course seed")
    add_gradescope_options(autograder)

    summary = _("write a practice course without the answers")
    export = command("export", "author:run", summary, "course seed isolation")
    export.add_argument("out", metavar="OUT", help=_("the folder to write"))
    export.add_argument(
        "ids", nargs="*", metavar="ID", help=_("what to export (default: everything)")
    )

    new = command("new", "author:new", _("scaffold an exercise"), "course")
    new.add_argument("id", metavar="ID", help=_("the exercise"))
    new.add_argument(
        "--kind",
        choices=("function", "class", "program", "array"),
        default="function",
        help=_("what a solution is (default: function)"),
    )
    proving = "id exercise course seed isolation"
    command("verify", "author:verify", _("prove that an exercise is sound"), proving)
    command("schema", "author:schema", _("print the JSON Schema of exercise.yaml"), "")

    serving = "course seed isolation jobs"
    serve = command("serve", "server:serve", _("serve the exercise pages and the API"), serving)
    serve.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
    serve.add_argument("--port", type=port, default=8000, help="default: %(default)s")
    serve.add_argument(
        "--data", metavar="DIR", default="grader-data", help="for SQLite (default: %(default)s)"
    )
    serve.epilog = "Its other settings are environment variables: see docs/deployment.md."
    command("worker", "server:worker", _("grade a platform's submissions from a queue"), serving)
    summary = _("connect course platforms by LTI 1.3")
    add_commands(commands.add_parser("lti", help=summary, description=summary))

    command("doctor", "doctor:run", _("say which protections work on this host"), "")
    return parser


def positive(text: str) -> int:
    """An option's value as a number from 1 up."""
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def port(text: str) -> int:
    """An option's value as a TCP port."""
    if int(text) not in range(2**16):
        raise ValueError(text)
    return int(text)
