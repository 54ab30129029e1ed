"""`grader new`, `verify` and `schema`."""

import shlex
import sys
import textwrap
from argparse import Namespace
from pathlib import Path

from grader.authoring import proofs
from grader.authoring.export import export
from grader.authoring.scaffold import scaffold
from grader.authoring.verification import Result, Verification
from grader.cli.common import note, open_engine, progress, warn_of_public_seed
from grader.course import authors_course
from grader.course.format import exercise_files
from grader.course.format.spec import json_schema
from grader.escaping import visible
from grader.model.homework import Homework
from grader.render.text import BOLD, GREEN, RED, Style

# MERGED: `grader export`.


def run(options: Namespace) -> int:
    """Writes a practice course."""
    options.course = authors_course(options.course)
    with open_engine(options, own_code=True) as engine:
        ids = [*dict.fromkeys(map(engine.course.choose, options.ids))] or engine.course.ids()
        export(engine, Path(options.out), ids)
    warn_of_public_seed(options.seed)
    note("Grade with the same seed: only its hidden cases are sure to be left out.")
    command = shlex.join(["grader", "list", "--course", options.out])
    print(visible(f"Wrote {options.out}, which is safe to publish. Try it:\n\n    {command}"))
    return 0


def new(options: Namespace) -> int:
    """Writes a small working exercise."""
    course = Path(options.course or ".")
    for path in scaffold(course, options.id, options.kind):
        print(f"Wrote {visible(str(path))}")
    command = shlex.join(["grader", "verify", options.id, "--course", str(course)])
    print(f"\nIt works as it is. Make it your own, then run:\n\n    {visible(command)}")
    return 0


def verify(options: Namespace) -> int:
    """Prints each proof. Ends with 1 if one has found a problem."""
    options.course = authors_course(options.course)
    style, unsound = Style.of(sys.stdout), set[str]()
    with open_engine(options) as engine:
        chosen = options.id or options.exercise or engine.course.default()
        course = engine.course
        ids = [course.choose(chosen)] if chosen else course.ids()
        # A homework is sound only if its exercises are.
        for exercise_id in dict.fromkeys(n for each in ids for n in (*course.members(each), each)):
            if not chosen and (missing := course.missing_modules(exercise_id)):
                print(
                    visible(
                        f"{exercise_id} was not verified. {exercise_files.install_advice(missing)}"
                    )
                )
                continue
            loaded = course.homework(exercise_id) and engine.exercise(exercise_id)
            if isinstance(loaded, Homework):
                results = list(proofs.verify_homework(engine, loaded))
                if faulty := [each.id for each in loaded.exercises if each.id in unsound]:
                    results.append(Result("Its exercises are sound", [f"see {', '.join(faulty)}"]))
            else:
                with progress(exercise_id) as advance:
                    results = list(proofs.verify(Verification(engine, exercise_id, advance)))
            for claim, problems, advice in results:
                print(style.paint("✗", RED) if problems else style.paint("✓", GREEN), claim)
                for text in filter(None, [*problems, advice]):
                    print(textwrap.indent(visible(text), "    "), end="\n\n")
            count = sum(len(result.problems) for result in results)
            verdict = f"is not sound. Problems: {count}." if count else "is sound."
            print(style.paint(visible(f"{exercise_id} {verdict}"), BOLD))
            unsound |= {exercise_id} if count else set()
    return 1 if unsound else 0


def schema(options: Namespace) -> int:
    """Prints the JSON Schema of exercise.yaml."""
    sys.stdout.write(json_schema())
    return 0
