"""`grader list`, `show` and `start`."""

import os
import platform
import shlex
import subprocess
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from grader.course import Course, statement
from grader.course.format import exercise_files
from grader.course.starter import starter, starter_notebook
from grader.errors import CourseError, UsageError
from grader.escaping import one_line, visible
from grader.i18n import _, localised
from grader.model.exercise import Exercise
from grader.render.text import BOLD, Style, prompted
from grader.submission.source import is_notebook_name


def list_exercises(options: Namespace) -> int:
    """Prints the ids and titles. A faulty exercise is reported, and the rest are still listed."""
    course, style = Course(options.course), Style.of(sys.stdout)
    titles, lacking, members, status = {}, {}, {}, 0
    for each in course.ids():
        try:
            lacking[one_line(each)] = course.missing_modules(each)
            members[one_line(each)] = [one_line(name) for name in course.members(each)]
            titles[one_line(each)] = one_line(localised(course.title(each)))
        except CourseError as error:
            print(visible(f"grader: {error}"), file=sys.stderr)
            status = error.exit_status
    width = max(map(len, titles), default=0)
    for name, title in titles.items():
        print(f"{style.paint(name.ljust(width), BOLD)}  {'' if title == name else title}".rstrip())
        if members[name] != [name]:
            print(f"{'':{width}}  {_('Homework: {ids}').format(ids=', '.join(members[name]))}")
        if lacking[name]:
            print(f"{'':{width}}  {exercise_files.install_advice(lacking[name])}")
    return status


def show(options: Namespace) -> int:
    """Prints a statement with its examples and checks."""
    from rich.console import Console
    from rich.markdown import Markdown
    from rich.table import Table

    exercise = Course(options.course).load(options.id or options.exercise)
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
        console.print(("" if part is exercise else "\n") + statement.heading(part), style="bold")
        print(f"\n{visible(part.declaration)}\n" if is_task and part.declaration else "")
        markdown = Markdown(visible(statement.own_statement(part)), "ansi_dark", hyperlinks=False)
        _make_visible(markdown.parsed)
        console.print(markdown)
        if examples := statement.examples(part) if is_task else []:
            console.print(f"\n{_('Examples')}", style="bold")
        for example in examples:
            lines = statement.example_lines(example, lambda code: prompted(code, style.width - 6))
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


def start(options: Namespace) -> int:
    """Writes a starter file, and never overwrites one."""
    exercise = Course(options.course).load(options.id or options.exercise)
    path = Path(options.output or f"{exercise.id}.py")
    if is_notebook_name(path.name):  # its kernel starts in the notebook's folder
        course = options.course and _way_to(options.course, path.parent)
        text = starter_notebook(exercise, course)
    else:
        text = starter(exercise)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        message = _("{name} already exists, and was left as it is. Choose a name with --output.")
        raise UsageError(message.format(name=path)) from None
    except OSError as error:
        message = _("Cannot write {name}: {reason}.")
        raise UsageError(message.format(name=path, reason=error.strerror)) from None
    command = ["grader", "check", str(path), "--exercise", exercise.id, "--watch"]
    command += ["--course", options.course] if options.course else []
    command += ["--lang", options.lang] if options.lang else []
    message = _("Wrote {name}.\nEdit it, and have it checked after every save:")
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    print(visible(f"{message.format(name=path)}\n\n    {join(command)}"))
    return 0


def _way_to(course: str, folder: Path) -> str:
    try:
        return Path(os.path.relpath(course, folder)).as_posix()
    except ValueError:  # they are on different drives
        return Path(course).resolve().as_posix()
