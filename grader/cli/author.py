"""`grader new`, `verify` and `schema`."""

import shlex
import sys
import textwrap
from argparse import Namespace
from pathlib import Path

from grader.authoring import proofs
from grader.authoring.scaffold import scaffold
from grader.authoring.subject import Subject
from grader.cli.common import open_engine, progress
from grader.course import authors_course
from grader.course.spec import json_schema
from grader.formats.text import BOLD, GREEN, RED, Style
from grader.text import visible


def new(options: Namespace) -> int:
    course = Path(options.course or ".")
    for path in scaffold(course, options.id):
        print(f"Wrote {visible(str(path))}")
    command = shlex.join(["grader", "verify", options.id, "--course", str(course)])
    print(f"\nIt works as it is. Make it your own, then run:\n\n    {visible(command)}")
    return 0


def verify(options: Namespace) -> int:
    options.course = authors_course(options.course)
    style, sound = Style.of(sys.stdout), True
    with open_engine(options) as engine:
        chosen = options.id or options.exercise or engine.course.default()
        for exercise_id in [engine.course.choose(chosen)] if chosen else engine.course.ids():
            with progress(exercise_id) as advance:
                results = list(proofs.verify(Subject(engine, exercise_id, advance)))
            for claim, problems in results:
                print(style.paint("✗", RED) if problems else style.paint("✓", GREEN), claim)
                for problem in problems:
                    print(textwrap.indent(visible(problem), "    "), end="\n\n")
            count = sum(len(result.problems) for result in results)
            verdict = f"is not sound. Problems: {count}." if count else "is sound."
            print(style.paint(visible(f"{exercise_id} {verdict}"), BOLD))
            sound &= not count
    return 0 if sound else 1


def schema(options: Namespace) -> int:
    sys.stdout.write(json_schema())
    return 0
