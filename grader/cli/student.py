"""`grader list`, `show` and `start`."""

import shlex
import sys
from argparse import Namespace
from pathlib import Path

from grader.course import Course, statement
from grader.errors import UsageError
from grader.formats.text import BOLD, Style, call_lines
from grader.i18n import _, localised
from grader.text import one_line, visible


def list_exercises(options: Namespace) -> int:
    course, style = Course(options.course), Style.of(sys.stdout)
    titles = {one_line(each): one_line(localised(course.title(each))) for each in course.ids()}
    width = max(map(len, titles))
    for name, title in titles.items():
        print(f"{style.paint(name.ljust(width), BOLD)}  {'' if title == name else title}".rstrip())
    return 0


def show(options: Namespace) -> int:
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
    console.print(one_line(localised(exercise.title)), style="bold")
    print(f"\n{visible(exercise.declaration)}\n")
    console.print(Markdown(visible(statement.statement(exercise)), code_theme="ansi_dark"))
    if examples := statement.examples(exercise):
        console.print(f"\n{_('Examples')}", style="bold")
    for call, answer in examples:
        print("\n>>> " + "\n... ".join(call_lines(call, style.width - 6)), answer, sep="\n")
    console.print(f"\n{_('Checks')}\n", style="bold")
    table = Table(_("Check"), _("Points"), _("What it examines"), box=None, pad_edge=False)
    for check in exercise.checks:
        table.add_row(check.id, str(check.points), one_line(localised(check.title)))
    console.print(table)
    return 0


def start(options: Namespace) -> int:
    exercise = Course(options.course).load(options.id or options.exercise)
    path, text = Path(options.output or f"{exercise.id}.py"), statement.starter(exercise)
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
    print(visible(f"{message.format(name=path)}\n\n    {shlex.join(command)}"))
    return 0
