"""An author's commands: `import`, `export`, `new`, `verify` and `schema`."""

import shlex
import sys
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from grader.cli.common import (
    Commands,
    isolation_of,
    note,
    open_engine,
    progress,
    warn_of_public_seed,
)
from grader.errors import UsageError
from grader.escaping import visible
from grader.i18n import _

if TYPE_CHECKING:
    from grader.authoring.verification import Result
    from grader.engine import Engine


def add_commands(commands: Commands) -> None:
    """Declares them."""
    summary = _("make an exercise from the tests that you have")
    add = commands.add("import", _import, summary, "--course --isolation").add_argument
    kinds = _("a pytest or unittest file, doctests, a folder of .in and .out files, or a notebook")
    add("tests", metavar="TESTS", help=kinds)
    add("--solution", metavar="FILE", help=_("your solution, which passes the tests"))
    add("--id", metavar="ID", help=_("the new exercise (default: from the files' names)"))
    add(
        "--public",
        choices=("first", "all", "none"),
        default="first",
        help=_("the cases that students see, where the tests do not say (default: first)"),
    )

    summary = _("write a practice course without the answers")
    add = commands.add("export", _export, summary, "--course --seed --isolation").add_argument
    add("out", metavar="OUT", help=_("the folder to write"))
    add("ids", nargs="*", metavar="ID", help=_("what to export (default: everything)"))

    add = commands.add("new", _new, _("scaffold an exercise"), "--course").add_argument
    add("id", metavar="ID", help=_("the exercise"))
    add(
        "--kind",
        choices=("function", "class", "program", "array"),
        default="function",
        help=_("what a solution is (default: function)"),
    )

    shared = "exercise --exercise --course --seed --isolation"
    commands.add("verify", _verify, _("prove that an exercise is sound"), shared)
    commands.add("schema", _schema, _("print the JSON Schema of exercise.yaml"))


def _import(options: Namespace) -> int:
    from contextlib import closing

    from grader.authoring.importing.command import default_id, import_tests
    from grader.authoring.importing.moved import Source
    from grader.sandbox.launchers import Sandbox

    for name in filter(None, (options.tests, options.solution)):
        if not Path(name).exists():
            raise UsageError(_("There is no file {name}.").format(name=name))
    tests = Path(options.tests).resolve()
    solution = Path(options.solution).resolve() if options.solution else None
    source = Source(tests, solution, options.id or default_id(tests, solution))
    with closing(Sandbox(isolation_of(options, own_code=True))) as sandbox:
        return import_tests(source, Path(options.course or "."), options.public, sandbox)


def _export(options: Namespace) -> int:
    from grader.authoring.export import export
    from grader.course import authors_course

    options.course = authors_course(options.course)
    with open_engine(options, own_code=True) as engine:
        ids = [*dict.fromkeys(map(engine.course.choose, options.ids))] or engine.course.ids()
        export(engine, Path(options.out), ids)
    warn_of_public_seed(options.seed)
    note("Grade with the same seed: only its hidden cases are sure to be left out.")
    command = shlex.join(["grader", "list", "--course", options.out])
    print(visible(f"Wrote {options.out}, which is safe to publish. Try it:\n\n    {command}"))
    return 0


def _new(options: Namespace) -> int:
    from grader.authoring.scaffold import scaffold

    course = Path(options.course or ".")
    for path in scaffold(course, options.id, options.kind):
        print(f"Wrote {visible(str(path))}")
    command = shlex.join(["grader", "verify", options.id, "--course", str(course)])
    print(f"\nIt works as it is. Make it your own, then run:\n\n    {visible(command)}")
    return 0


def _verify(options: Namespace) -> int:
    """Ends with 1 if a proof has found a problem."""
    from grader.course import authors_course
    from grader.course.format.exercise_files import install_advice

    options.course = authors_course(options.course)
    unsound: set[str] = set()
    with open_engine(options) as engine:
        course = engine.course
        chosen = options.exercise or course.default()
        ids = [course.choose(chosen)] if chosen else course.ids()
        # A homework is sound only if its exercises are, so they come first.
        for name in dict.fromkeys(n for each in ids for n in (*course.members(each), each)):
            if not chosen and (missing := course.missing_modules(name)):
                print(visible(f"{name} was not verified. {install_advice(missing)}"))
                continue
            results = _proofs(engine, name, unsound)
            _print_proofs(name, results)
            if any(each.problems for each in results):
                unsound.add(name)
    return 1 if unsound else 0


def _proofs(engine: "Engine", name: str, unsound: set[str]) -> list["Result"]:
    from grader.authoring import proofs
    from grader.authoring.verification import Result, Verification
    from grader.model.exercise import Homework

    loaded = engine.course.homework(name) and engine.exercise(name)
    if not isinstance(loaded, Homework):
        with progress(name) as advance:
            return list(proofs.verify(Verification(engine, name, advance)))
    results = list(proofs.verify_homework(engine, loaded))
    if faulty := [each.id for each in loaded.exercises if each.id in unsound]:
        results.append(Result("Its exercises are sound", [f"see {', '.join(faulty)}"]))
    return results


def _print_proofs(name: str, results: list["Result"]) -> None:
    from textwrap import indent

    from grader.render.text import BOLD, GREEN, RED, Style

    style = Style.of(sys.stdout)
    for claim, problems, advice in results:
        print(style.paint("✗", RED) if problems else style.paint("✓", GREEN), claim)
        for text in filter(None, [*problems, advice]):
            print(indent(visible(text), "    "), end="\n\n")
    count = sum(len(result.problems) for result in results)
    verdict = f"is not sound. Problems: {count}." if count else "is sound."
    print(style.paint(visible(f"{name} {verdict}"), BOLD))


def _schema(options: Namespace) -> int:
    from grader.course.format.spec import json_schema

    sys.stdout.write(json_schema())
    return 0
