"""A report for a terminal: what to fix, then the table of checks."""

import math
import os
import shutil
import textwrap
import unicodedata
from itertools import accumulate, zip_longest
from typing import NamedTuple, TextIO

from grader.escaping import one_line, visible
from grader.i18n import _, ngettext
from grader.render import view
from grader.report import (
    CheckResult,
    Example,
    Problem,
    Report,
    Table,
    exercise_reports,
    quoted_line,
)

BOLD, DIM, RED, GREEN, YELLOW = "1", "2", "31", "32", "33"
_COLOURS = {"passed": GREEN, "failed": RED, "not_run": DIM}
_PRINTED_LINES = 12
_PRINTED_WIDTH = 400


class Style(NamedTuple):
    """How wide the text may be, and whether it has colour."""

    width: int = 80
    colour: bool = False

    @classmethod
    def of(cls, stream: TextIO) -> "Style":
        """The style that suits a terminal, or a plain one for a file or a pipe."""
        if not stream.isatty():
            return cls()
        colour = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        return cls(min(max(shutil.get_terminal_size().columns, 40), 100), colour)

    def paint(self, text: str, code: str) -> str:
        """The text in a colour, if colour is on."""
        return f"\x1b[{code}m{text}\x1b[0m" if self.colour else text

    def wrap(self, text: str, indent: str = "") -> list[str]:
        """Anyone's text as safe lines that fit the width."""
        lines = []
        for part in visible(text).split("\n"):
            own = " " * min(len(part) - len(part.lstrip(" ")), self.width // 2)  # as code has
            wrapper = textwrap.TextWrapper(self.width, indent, indent + own, break_on_hyphens=False)
            lines += wrapper.wrap(part)
        return lines


PLAIN = Style()


def render(report: Report, style: Style = PLAIN, height: float = math.inf) -> str:
    """To fit `height` lines, the table shrinks to a row of marks, and later explanations go."""
    sections = [lines for part in view.parts(report) for lines in _sections(part, style)]
    table = _task_table(report, style) if report.tasks else _table(report, style)
    summary = _summary(report, style)
    ending = [table, summary]

    def too_tall() -> bool:
        return sum(len(lines) + 1 for lines in sections + ending) > height

    if too_tall():
        marks = (_painted(view.mark(check.verdict), check, style) for check in report.checks)
        ending = [[" ".join(marks), *summary]]
    while too_tall() and len(sections) > 1:
        sections.pop()
    return "\n\n".join("\n".join(lines) for lines in sections + ending) + "\n"


def check_text(report: Report, check: CheckResult) -> str:
    """What is wrong with one check, for tools that show each on its own."""
    if check.verdict == "passed":
        return ""
    lines = [f"{view.verdict_name(check.verdict)}: {one_line(check.title)}"]
    lines += PLAIN.wrap(view.partial_credit(check), "  ")
    if any(task.problem and check.id in task.checks for task in report.tasks):
        lines += PLAIN.wrap(check.message or "", "  ")  # the task's first check has the cause
    elif report.problem:
        lines += problem_text(report.problem, PLAIN)
    elif check.same_as:
        title = next(each.title for each in report.checks if each.id == check.same_as)
        advice = _("Start with “{title}”: that may fix this too.")
        lines += PLAIN.wrap(advice.format(title=title), "  ")
    else:
        lines += _explanation(check, PLAIN)
    for heading, example in view.hidden_cases(check):
        lines += _hidden_case(heading, example, PLAIN)
    return "\n".join(lines)


def _sections(part: view.Part, style: Style) -> list[list[str]]:
    report = part.report
    sections = [problem_text(report.problem, style, part.problem_heading)] if report.problem else []
    sections += [_failure(failure, style) for failure in part.failures]
    sections += [_hidden_case(*each, style) for each in view.hidden_cases(*report.checks)]
    if part.task and report.attempted:  # the table marks the others
        sections += [style.wrap(remark, "  ") for remark in view.why_not_run(part)]
    if part.task and sections:
        heading = [style.paint(line, BOLD) for line in style.wrap(f"== {one_line(part.name)} ==")]
        sections[0] = heading + sections[0]
    return sections


def problem_text(problem: Problem, style: Style, heading: str = "") -> list[str]:
    """A heading, the faulty line if there is one, and the message."""
    lines = [style.paint(heading or _("The file could not be loaded"), f"{BOLD};{RED}")]
    if problem.line:
        place = quoted_line(problem.line, problem.cell, problem.file, problem.code)
        lines.append(f"  {visible(place)}")
    return lines + style.wrap(problem.message, "  ")


def _failure(failure: view.Failure, style: Style) -> list[str]:
    lines = [style.paint(line, f"{BOLD};{RED}") for line in style.wrap(f"✗ {failure.heading}")]
    if len(failure.checks) > 1:
        ids = ", ".join(check.id for check in failure.checks)
        lines += [style.paint(line, DIM) for line in style.wrap(ids, "  ")]
    return lines + _explanation(failure.lead, style)


def _explanation(check: CheckResult, style: Style) -> list[str]:
    lines = style.wrap(check.message or "", "  ")
    return [*lines, "", *example_lines(check.example, style)] if check.example else lines


def _hidden_case(heading: str, example: Example, style: Style) -> list[str]:
    return [style.paint(heading, f"{BOLD};{YELLOW}"), *example_lines(example, style)]


def example_lines(example: Example, style: Style) -> list[str]:
    """An example in two columns, with the labels on the left, and then its tables."""
    rows, lines = view.example_rows(example), []
    width = max(len(row.label) for row in rows if row.kind != "file")
    for row in rows:
        label = row.label
        if len(label) > width:  # a file's name may be of any length
            lines.append(f"    {style.paint(label, DIM)}")
            label = ""
        for line in _row_lines(row, example, style):
            lines.append(f"    {style.paint(label.ljust(width), DIM)}  {line}")
            label = ""
    for table in example.tables:
        lines += ["", *(f"    {line}".rstrip() for line in _value_table(table, style))]
    return lines


def _value_table(table: Table, style: Style) -> list[str]:
    """In columns, with signs around the marked cell, since there may be no colour."""
    rows = [[f" {one_line(cell)} " for cell in row] for row in (table.header, *table.rows)]
    widths = [max(map(_width, column)) for column in zip_longest(*rows, fillvalue="")]
    lines = [style.paint(one_line(view.caption(table.role, table.name)), DIM)]
    for y, row in enumerate(rows, -1):
        cells = []
        for x, cell in enumerate(row):
            padding = " " * (widths[x] - _width(cell))
            if (y, x) == table.marked:
                cell = style.paint(f">{cell[1:-1]}<", RED if table.role == "actual" else GREEN)
            cells.append(padding + cell if x else cell + padding)
        lines.append("".join(cells))
    return lines


def _width(text: str) -> int:
    """In a terminal's columns."""
    spacing = (each for each in text if not unicodedata.combining(each))
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in spacing)


def _row_lines(row: view.ExampleRow, example: Example, style: Style) -> list[str]:
    room = style.width - 18
    match row.kind:
        case "after" | "call":
            return call_lines(row.text, room)
        case "input" | "printed":
            return _excerpt(row.text)
        case "expected":
            return [style.paint(line, GREEN) for line in call_lines(row.text, room)]
        case "actual":
            broken = textwrap.wrap if example.traceback else call_lines  # an error is prose
            return [style.paint(line, RED) for line in broken(row.text, room)]
        case "diff":
            colours, lines = {"-": GREEN, "+": RED}, row.text.split("\n")
            return [row.legend, *(style.paint(line, colours.get(line[:1], DIM)) for line in lines)]
    return row.text.split("\n")


def _excerpt(text: str) -> list[str]:
    lines = [line[:_PRINTED_WIDTH] for line in text.rstrip("\n").split("\n")]
    if (more := len(lines) - _PRINTED_LINES) > 0:
        rest = ngettext("… and {count} more line", "… and {count} more lines", more)
        lines[_PRINTED_LINES:] = [rest.format(count=more)]
    return lines


def call_lines(call: str, room: int) -> list[str]:
    """Breaks between the largest parts that fit, and never near a string, so it can be pasted."""
    if "\n" in call:
        return [part for line in call.split("\n") for part in call_lines(line, room)]
    if "'" in call or '"' in call:
        return [call]
    depths = list(accumulate((each in "([{") - (each in ")]}") for each in call))
    lines, start = [], 0
    while len(call) - start > room:
        commas = [i for i in range(start, start + room) if call[i] == "," and depths[i] > 0]
        if not commas:
            break
        end = min(reversed(commas), key=depths.__getitem__) + 1
        lines.append(call[start:end])
        start = end + 1 if call[end] == " " else end
    first, *rest = [*lines, call[start:]]
    return [first, *(f"  {line}" for line in rest)]


def prompted(code: str, room: int) -> str:
    """One statement, as it would be typed at Python's prompt."""
    return ">>> " + "\n... ".join(call_lines(code, room))


def _task_table(report: Report, style: Style) -> list[str]:
    """A line for each task. Only one that is partly right needs its checks listed."""
    scores = [view.score_of(task) for task in report.tasks]
    id_width, score_width = max(len(task.id) for task in report.tasks), max(map(len, scores))
    lines = []
    for task, part, score in zip(report.tasks, exercise_reports(report), scores, strict=True):
        sign, colour = ("✓", GREEN) if part.status == "passed" else ("✗", RED)
        label = style.paint(
            f"{sign} {one_line(task.id):{id_width}}  {score:>{score_width}}", colour
        )
        lines.append(f"{label}  {'' if task.title == task.id else one_line(task.title)}".rstrip())
        if not part.attempted:
            lines[-1] += f"  ({_('not attempted')})"
        elif part.status == "failed" and not report.problem:
            lines += [f"  {line}" for line in _table(part, style._replace(width=style.width - 2))]
    return lines


def _table(report: Report, style: Style) -> list[str]:
    verdict_width = max(len(view.verdict_name(check.verdict)) for check in report.checks)
    id_width = max(len(check.id) for check in report.checks)
    margin = verdict_width + id_width + 6
    lines = []
    for check in report.checks:
        label = f"{view.mark(check.verdict)} {view.verdict_name(check.verdict):{verdict_width}}"
        title = "" if check.title == check.id else one_line(check.title)
        texts, room = (title, view.partial_credit(check)), max(style.width - margin, 20)
        first, *rest = [line for text in texts for line in textwrap.wrap(text, room)] or [""]
        verdict = _painted(label, check, style)
        lines.append(f"{verdict}  {style.paint(f'{check.id:{id_width}}', DIM)}  {first}".rstrip())
        lines += [" " * margin + line for line in rest]
    return lines


def _painted(text: str, check: CheckResult, style: Style) -> str:
    return style.paint(text, _COLOURS.get(check.verdict, YELLOW))


def _summary(report: Report, style: Style) -> list[str]:
    colour = GREEN if report.status == "passed" else RED
    score = style.paint(f"{report.exercise}: {view.score_line(report)}", f"{BOLD};{colour}")
    # Each task has said why its own checks did not run.
    remarks = view.conditions(report) if report.tasks else view.remarks(report)
    return [score, *(line for remark in remarks for line in style.wrap(remark))]
