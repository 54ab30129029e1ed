"""`grader export`."""

import shlex
from argparse import Namespace
from pathlib import Path

from grader.authoring.export import export
from grader.cli.common import note, open_engine, warn_of_public_seed
from grader.course import authors_course
from grader.escaping import visible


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
