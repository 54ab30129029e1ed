"""A student's commands: `check`, `try`, `list`, `show` and `start`."""

import os
import shlex
import sys
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from grader.cli.common import Commands, exercise_named_by, note, open_engine, read_submission
from grader.errors import CourseError, UsageError
from grader.escaping import one_line, visible
from grader.i18n import _, current_language, localised
from grader.render import FORMATS

if TYPE_CHECKING:
    from grader.model.exercise import Assignment


def add_commands(commands: Commands) -> None:
    """Declares them."""
    shared = "--exercise --course --seed --isolation --staff"
    add = commands.add("check", _check, _("grade one solution"), shared).add_argument
    add("file", metavar="FILE", help=_("a file, a folder or a zip, or - for standard input"))
    add("--format", choices=tuple(FORMATS), default="text", help=_("the form of the report"))
    add("--watch", action="store_true", help=_("grade again after every save"))
    add("--hint", action="store_true", help=_("say which line to look at"))
    add("--trace", action="store_true", help=_("show a failing call step by step"))

    shared = "--exercise --course --isolation"
    add = commands.add("try", _try, _("run your own calls on your solution"), shared).add_argument
    add("file", metavar="FILE", help=_("a file, a folder or a zip"))
    add(
        "code",
        metavar="CODE",
        help=_("Python to run, or a program's input; - reads it from standard input"),
    )

    commands.add("list", _list, _("list the exercises"), "--course")
    shared = "exercise --exercise --course"
    commands.add("show", _show, _("print an exercise's statement"), shared)
    add = commands.add("start", _start, _("write a starter file"), shared).add_argument
    add("--output", metavar="FILE", help=_("the file to write (default: ID.py)"))


def _check(options: Namespace) -> int:
    from grader.cli.check import check_once, watch

    if options.watch and options.file == "-":
        raise UsageError(_("--watch needs a file, not standard input."))
    for flag in ("hint", "trace"):
        formats = [name for name, flags in FORMATS.items() if flag in flags]
        if getattr(options, flag) and options.format not in formats:
            message = _("--{flag} works only with these formats: {formats}.")
            raise UsageError(message.format(flag=flag, formats=", ".join(formats)))
    source = read_submission(options.file)
    with open_engine(options, own_code=True) as engine:
        if options.exercise is None:
            options.exercise = exercise_named_by(engine.course, options.file, source)
        return (watch if options.watch else check_once)(engine, source, options)


def _try(options: Namespace) -> int:
    """Ends with 1 if the file does not load or a step fails."""
    from grader.assistance import Tryout
    from grader.grading.trying import MOST_CHARACTERS
    from grader.render.text import BOLD, RED, Style, problem_text
    from grader.report import Problem

    source, style = read_submission(options.file), Style.of(sys.stdout)
    code = sys.stdin.read(MOST_CHARACTERS + 1) if options.code == "-" else options.code
    with open_engine(options, own_code=True) as engine:
        chosen = options.exercise or exercise_named_by(engine.course, options.file, source)
        if isinstance(source, Problem):
            tryout = Tryout(source)
        else:
            tryout = engine.try_steps(chosen, source, code, current_language(), options.file)
    lines = problem_text(tryout.problem, style) if tryout.problem else []
    for step in tryout.steps:
        lines.append(style.paint(">>> " + step.code.replace("\n", "\n... "), BOLD))
        lines += step.printed.splitlines()
        if step.error:
            lines += [*step.traceback.splitlines(), style.paint(step.error, RED)]
        elif step.value is not None:
            lines.append(step.value)
        for name, value in step.changed.items():
            lines.append("# " + _("Afterwards, {name} is {value}").format(name=name, value=value))
    print("\n".join(lines))
    return 1 if tryout.problem or any(step.error for step in tryout.steps) else 0


def _list(options: Namespace) -> int:
    """Prints the ids and titles. A faulty exercise is reported, and the rest are still listed."""
    from grader.course import Course
    from grader.course.format.exercise_files import install_advice
    from grader.render.text import BOLD, Style

    course, style = Course(options.course), Style.of(sys.stdout)
    titles, lacking, members, status = {}, {}, {}, 0
    for each in course.ids():
        try:
            lacking[one_line(each)] = course.missing_modules(each)
            members[one_line(each)] = [one_line(name) for name in course.members(each)]
            titles[one_line(each)] = one_line(localised(course.title(each)))
        except CourseError as error:
            note(f"grader: {error}")
            status = error.exit_status
    width = max(map(len, titles), default=0)
    for name, title in titles.items():
        print(f"{style.paint(name.ljust(width), BOLD)}  {'' if title == name else title}".rstrip())
        if members[name] != [name]:
            print(f"{'':{width}}  {_('Homework: {ids}').format(ids=', '.join(members[name]))}")
        if lacking[name]:
            print(f"{'':{width}}  {install_advice(lacking[name])}")
    return status


def _show(options: Namespace) -> int:
    """Prints a statement with its examples and checks."""
    import platform

    from rich.console import Console
    from rich.markdown import Markdown
    from rich.table import Table

    from grader.course import Course, handout
    from grader.model.exercise import Exercise
    from grader.render.text import Style, prompted

    exercise = Course(options.course).load(options.exercise)
    style = Style.of(sys.stdout)
    console = Console(
        width=style.width,
        color_system="standard" if style.colour else None,
        markup=False,
        emoji=False,
        highlight=False,
    )
    # A homework has its own title and text, then each task in full.
    for part in dict.fromkeys([exercise, *exercise.exercises]):
        is_task = isinstance(part, Exercise)
        console.print(("" if part is exercise else "\n") + handout.heading(part), style="bold")
        print(f"\n{visible(part.declaration)}\n" if is_task and part.declaration else "")
        markdown = Markdown(visible(handout.own_statement(part)), "ansi_dark", hyperlinks=False)
        _make_visible(markdown.parsed)
        console.print(markdown)
        if examples := handout.examples(part) if is_task else []:
            console.print(f"\n{_('Examples')}", style="bold")
        for example in examples:
            lines = handout.example_lines(example, lambda code: prompted(code, style.width - 6))
            print("", *lines, sep="\n")
    console.print(f"\n{_('Checks')}\n", style="bold")
    table = Table(_("Check"), _("Points"), _("What it examines"), box=None, pad_edge=False)
    for check in exercise.checks:
        table.add_row(check.id, str(check.points), one_line(localised(check.title)))
    console.print(table)
    graded_with = _("Solutions are graded with Python {version}.")
    console.print(f"\n{graded_with.format(version=platform.python_version())}")
    return 0


def _make_visible(tokens: list[Any]) -> None:
    """Parsing Markdown makes new controls, out of entities and the escapes in links."""
    for token in tokens:
        token.content = visible(token.content)
        _make_visible(token.children or [])


def _start(options: Namespace) -> int:
    """Writes a starter file with the exercise's files beside it, and overwrites nothing."""
    import subprocess

    from grader.course import Course
    from grader.course.handout import starter, starter_notebook
    from grader.submission.source import is_notebook_name

    exercise = Course(options.course).load(options.exercise)
    path = Path(options.output or f"{exercise.id}.py")
    if is_notebook_name(path.name):  # its kernel starts in the notebook's folder
        course = options.course and _way_to(options.course, path.parent)
        text = starter_notebook(exercise, course)
    else:
        text = starter(exercise)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
        _write_public_files(exercise, path.parent)
    except FileExistsError as error:
        message = _("{name} already exists, and was left as it is. Choose a name with --output.")
        raise UsageError(message.format(name=error.filename)) from None
    except OSError as error:
        message = _("Cannot write {name}: {reason}.")
        name = error.filename or path
        raise UsageError(message.format(name=name, reason=error.strerror)) from None
    command = ["grader", "check", str(path), "--exercise", exercise.id, "--watch"]
    command += ["--course", options.course] if options.course else []
    command += ["--lang", options.lang] if options.lang else []
    message = _("Wrote {name}.\nEdit it, and have it checked after every save:")
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    print(visible(f"{message.format(name=path)}\n\n    {join(command)}"))
    return 0


def _write_public_files(exercise: "Assignment", folder: Path) -> None:
    from grader.course.handout import pieces, public_files

    for name, file in public_files(exercise).items():
        path = folder / name
        if os.path.lexists(path):
            print(one_line(_("{name} already exists, and was left as it is.").format(name=path)))
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as copy:
            copy.writelines(pieces(file))
        print(one_line(_("Wrote {name}.").format(name=path)))


def _way_to(course: str, folder: Path) -> str:
    try:
        return Path(os.path.relpath(course, folder)).as_posix()
    except ValueError:  # they are on different drives
        return Path(course).resolve().as_posix()
