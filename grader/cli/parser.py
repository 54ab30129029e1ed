"""Every command and option, in one place."""

import argparse
import os
from collections.abc import Callable, Sequence

from grader import i18n
from grader.i18n import _


def requested_language(argv: Sequence[str] | None) -> str:
    """Read before the rest, so that help and usage errors are in that language too."""
    early = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    early.add_argument("--lang", nargs="?")
    asked: str | None = early.parse_known_args(argv)[0].lang
    return asked if asked in i18n.LANGUAGES else i18n.locale_language()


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
    vars(argparse)["_"] = _  # its own words are in our catalogue, and it has no other hook
    parser = argparse.ArgumentParser(
        prog="grader", description=_("Checks solutions to Python function exercises.")
    )
    commands = parser.add_subparsers(required=True, metavar=_("COMMAND"))
    shared = _shared_options()

    def command(name: str, handler: str, summary: str, options: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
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
        choices=("text", "json", "junit", "gradescope"),
        default="text",
        help=_("the form of the report"),
    )
    check.add_argument("--watch", action="store_true", help=_("grade again after every save"))

    command("list", "student:list_exercises", _("list the exercises"), "course")
    command("show", "student:show", _("print an exercise's statement"), "id exercise course")
    start = command("start", "student:start", _("write a starter file"), "id exercise course")
    start.add_argument("--output", metavar="FILE", help=_("the file to write (default: ID.py)"))

    batch = command("batch", "teacher:run_batch", _("grade a whole class"), f"{grading} jobs")
    _add_batch_options(batch)
    summary = _("write a Gradescope autograder")
    autograder = command("gradescope", "teacher:gradescope", summary, "id exercise course seed")
    autograder.add_argument("--output", metavar="FILE", help="default: ID-autograder.zip")

    new = command("new", "author:new", _("scaffold an exercise"), "course")
    new.add_argument("id", metavar="ID", help=_("the exercise"))
    proving = "id exercise course seed isolation"
    command("verify", "author:verify", _("prove that an exercise is sound"), proving)
    command("schema", "author:schema", _("print the JSON Schema of exercise.yaml"), "")

    serving = "course seed isolation jobs"
    serve = command("serve", "service:serve", _("serve the exercise pages and the API"), serving)
    serve.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
    serve.add_argument("--port", type=port, default=8000, help="default: %(default)s")
    serve.add_argument(
        "--data", metavar="DIR", default="grader-data", help="for SQLite (default: %(default)s)"
    )
    serve.epilog = "Its other settings are environment variables: see docs/deployment.md."
    command("worker", "service:worker", _("grade a platform's submissions from a queue"), serving)

    command("doctor", "doctor:run", _("say which protections work on this host"), "")
    return parser


def _add_batch_options(batch: argparse.ArgumentParser) -> None:
    add = batch.add_argument
    add("path", metavar="PATH", help="a zip from Moodle or Canvas, or a folder")
    add("--format", choices=("table", "csv", "jsonl"), help="default: by --output, or table")
    add("--output", metavar="FILE", help="default: standard output")
    add("--delimiter", choices=(",", ";"), default=",", metavar="C", help="; for a Russian Excel")
    add("--feedback", metavar="DIR", help="write a report for each student there")
    add("--gradebook", metavar="FILE", help="the CSV from Moodle or Canvas to fill in")
    add("--gradebook-column", metavar="NAME", help="the column for the grades")
    add("--gradebook-output", metavar="FILE", help="default: beside it, ending in -graded")
    add("--zip-encoding", metavar="NAME", default="utf-8", help="of the file names in a zip")


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def port(text: str) -> int:
    if int(text) not in range(2**16):
        raise ValueError(text)
    return int(text)
