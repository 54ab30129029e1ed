"""The options of `batch` and `gradescope`. Every command loads this, so keep its imports light."""

import argparse
import re
import sys
from datetime import datetime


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
