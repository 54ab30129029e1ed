"""A report for a terminal: what to fix, then the table of checks."""

import math
import os
import shutil
import textwrap
from itertools import accumulate
from typing import NamedTuple, TextIO

from grader.escaping import one_line, visible
from grader.feedback.places import line_name
from grader.i18n import _, ngettext
from grader.report import (
    CheckResult,
    Example,
    Problem,
    Report,
    TaskResult,
    Verdict,
    figure,
    task_report,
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


def verdict_name(verdict: Verdict) -> str:
    """The verdict in the current language."""
    return {
        "passed": _("passed"),
        "failed": _("failed"),
        "error": _("error"),
        "timeout": _("timeout"),
        "memory": _("memory"),
        "not_run": _("not run"),
    }[verdict]


def mark(verdict: Verdict) -> str:
    """The sign that stands before a verdict."""
    return {"passed": "✓", "not_run": "·"}.get(verdict, "✗")


def render(report: Report, style: Style = PLAIN, height: float = math.inf) -> str:
    """To fit `height` lines, the table shrinks to a row of marks, and later explanations go."""
    if report.tasks and (not report.problem or any(task.problem for task in report.tasks)):
        sections = [lines for task in report.tasks for lines in _task_sections(report, task, style)]
    else:
        sections = _sections(report, style)
    table = _task_table(report, style) if report.tasks else _table(report, style)
    ending = [table, _summary(report, style)]

    def too_tall() -> bool:
        return sum(len(lines) + 1 for lines in sections + ending) > height

    if too_tall():
        marks = (_painted(mark(check.verdict), check, style) for check in report.checks)
        ending = [[" ".join(marks), *ending[1]]]
    while too_tall() and len(sections) > 1:
        sections.pop()
    return "\n\n".join("\n".join(lines) for lines in sections + ending) + "\n"


def _sections(report: Report, style: Style, heading: str = "") -> list[list[str]]:
    if report.problem:
        return [problem_text(report.problem, style, heading)]
    hidden = [_hidden_case(check, style) for check in report.checks if check.hidden_case]
    return _explanations(report, style) + hidden


def _task_sections(report: Report, task: TaskResult, style: Style) -> list[list[str]]:
    part = task_report(report, task)
    sections = _sections(part, style, _("The task could not be loaded"))
    sections += [style.wrap(remark, "  ") for remark in _not_run(part)]
    if sections:
        name = task.id if task.title == task.id else f"{task.id}: {task.title}"
        sections[0][:0] = [
            style.paint(line, BOLD) for line in style.wrap(f"== {one_line(name)} ==")
        ]
    return sections


def _task_table(report: Report, style: Style) -> list[str]:
    """A line for each task. Only one that is partly right needs its checks listed."""
    scores = [score_of(task) for task in report.tasks]
    id_width, score_width = max(len(task.id) for task in report.tasks), max(map(len, scores))
    lines = []
    for task, score in zip(report.tasks, scores, strict=True):
        part = task_report(report, task)
        sign, colour = ("✓", GREEN) if part.status == "passed" else ("✗", RED)
        label = style.paint(
            f"{sign} {one_line(task.id):{id_width}}  {score:>{score_width}}", colour
        )
        lines.append(f"{label}  {'' if task.title == task.id else one_line(task.title)}".rstrip())
        if part.status == "failed" and not report.problem:
            lines += [f"  {line}" for line in _table(part, style._replace(width=style.width - 2))]
    return lines


def problem_lines(report: Report, style: Style) -> list[str]:
    """Why a report's file was rejected."""
    assert report.problem
    return problem_text(report.problem, style)


def problem_text(problem: Problem, style: Style, heading: str = "") -> list[str]:
    """A heading, the faulty line if there is one, and the message."""
    lines = [style.paint(heading or _("The file could not be loaded"), f"{BOLD};{RED}")]
    if problem.line:
        place = _("line {line}: {code}").format(
            line=line_name(problem.line, problem.cell), code=problem.code
        )
        lines.append(f"  {place if problem.code else place.rstrip(': ')}")
    return lines + style.wrap(problem.message, "  ")


def failures(report: Report) -> list[tuple[str, CheckResult, list[str]]]:
    """For each cause, the widest first: a heading, the check that explains it, all it fails."""
    causes = []
    for check in report.checks:
        if check.verdict in ("passed", "not_run") or check.same_as:
            continue
        alike = [each.id for each in report.checks if check.id in (each.id, each.same_as)]
        count = len(alike)
        if check.mistake:
            many = ngettext(
                "{count} check fails in the same way", "{count} checks fail in the same way", count
            )
        else:
            many = ngettext(
                "{count} check fails. Start here", "{count} checks fail. Start here", count
            )
        causes.append((many.format(count=count) if count > 1 else check.title, check, alike))
    return sorted(causes, key=lambda cause: (-len(cause[2]), not cause[1].example))


def _explanations(report: Report, style: Style) -> list[list[str]]:
    sections = []
    for heading, check, alike in failures(report):
        lines = [style.paint(line, f"{BOLD};{RED}") for line in style.wrap(f"✗ {heading}")]
        if len(alike) > 1:
            lines += [style.paint(line, DIM) for line in style.wrap(", ".join(alike), "  ")]
        lines += explanation_lines(check, style)
        sections.append(lines)
    return sections


def explanation_lines(check: CheckResult, style: Style) -> list[str]:
    """A check's message, and its example if it has one."""
    lines = style.wrap(check.message or "", "  ")
    return [*lines, "", *example_lines(check.example, style)] if check.example else lines


def check_text(report: Report, check: CheckResult) -> str:
    """What is wrong with one check, for tools that show each on its own."""
    if check.verdict == "passed":
        return ""
    lines = [f"{verdict_name(check.verdict)}: {one_line(check.title)}"]
    if any(task.problem and check.id in task.checks for task in report.tasks):
        lines += PLAIN.wrap(check.message or "", "  ")  # the task's first check has the cause
    elif report.problem:
        lines += problem_lines(report, PLAIN)
    elif check.same_as:
        title = next(each.title for each in report.checks if each.id == check.same_as)
        lines += PLAIN.wrap(
            _("Start with “{title}”: that may fix this too.").format(title=title), "  "
        )
    else:
        lines += explanation_lines(check, PLAIN)
    return "\n".join(lines + (_hidden_case(check, PLAIN) if check.hidden_case else []))


def _hidden_case(check: CheckResult, style: Style) -> list[str]:
    assert check.hidden_case
    heading = _("Hidden case of {id}, for staff only").format(id=check.id)
    return [style.paint(heading, f"{BOLD};{YELLOW}"), *example_lines(check.hidden_case, style)]


def example_lines(example: Example, style: Style) -> list[str]:
    """An example as labelled rows: the call, the expected answer, and so on."""
    room = style.width - 18
    raised = bool(example.traceback)
    actual = textwrap.wrap(example.actual, room) if raised else call_lines(example.actual, room)
    rows = [
        (_("After"), call_lines(example.after, room) if example.after else []),
        (_("Call"), call_lines(example.call, room)),
        (_("Input"), _excerpt(example.stdin or "")),
        (_("Expected"), [style.paint(line, GREEN) for line in call_lines(example.expected, room)]),
        (_("Got"), [style.paint(line, RED) for line in actual]),
        (_("Where"), example.traceback.split("\n") if example.traceback else []),
        (_("Printed"), _excerpt(example.printed)),
    ]
    if example.diff:  # it says all that the two texts and the prints would
        colours = {"-": GREEN, "+": RED}
        diff = [style.paint(line, colours.get(line[:1], DIM)) for line in example.diff.split("\n")]
        rows[3:] = [(_("Difference"), [_("(- is missing, + is extra)"), *diff])]
    width = max(len(label) for label, values in rows if values)
    return [
        f"    {style.paint(('' if index else label).ljust(width), DIM)}  {value}"
        for label, values in rows
        for index, value in enumerate(values)
    ]


def _excerpt(text: str) -> list[str]:
    lines = [line[:_PRINTED_WIDTH] for line in text.rstrip("\n").split("\n")] if text else []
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


def _painted(text: str, check: CheckResult, style: Style) -> str:
    return style.paint(text, _COLOURS.get(check.verdict, YELLOW))


def _table(report: Report, style: Style) -> list[str]:
    verdict_width = max(len(verdict_name(check.verdict)) for check in report.checks)
    id_width = max(len(check.id) for check in report.checks)
    margin = verdict_width + id_width + 6
    lines = []
    for check in report.checks:
        label = f"{mark(check.verdict)} {verdict_name(check.verdict):{verdict_width}}"
        title = "" if check.title == check.id else one_line(check.title)
        first, *rest = textwrap.wrap(title, max(style.width - margin, 20)) or [""]
        verdict = _painted(label, check, style)
        lines.append(f"{verdict}  {style.paint(f'{check.id:{id_width}}', DIM)}  {first}".rstrip())
        lines += [" " * margin + line for line in rest]
    return lines


def score_of(result: Report | TaskResult | CheckResult) -> str:
    """Such as `2.1/10`."""
    return f"{figure(result.score, result.max_score)}/{figure(result.max_score)}"


def score_line(report: Report) -> str:
    """How many checks passed, and the points."""
    passed = sum(check.verdict == "passed" for check in report.checks)
    return ngettext(
        "{passed} of {count} check passed. Score: {score}/{most}.",
        "{passed} of {count} checks passed. Score: {score}/{most}.",
        len(report.checks),
    ).format(
        passed=passed,
        count=len(report.checks),
        score=figure(report.score, report.max_score),
        most=figure(report.max_score),
    )


def practice_remarks(report: Report) -> list[str]:
    """What every form of a practice report must say. For any other report, nothing."""
    remark = _("This is practice, and the result is not final: hidden checks will follow.")
    return [remark] if report.practice else []


def remarks(report: Report) -> list[str]:
    """What follows the score: why checks did not run, a missing protection, and which Python."""
    return _not_run(report) + _conditions(report)


def _not_run(report: Report) -> list[str]:
    skipped = [c.message or "" for c in report.checks if c.verdict == "not_run"]
    return [] if report.problem else list(dict.fromkeys(skipped))


def _conditions(report: Report) -> list[str]:
    found = practice_remarks(report)
    if report.isolation == "process":
        found.append(_("Run without kernel isolation: use this only for your own code."))
    if report.python:
        found.append(_("Graded with Python {version}.").format(version=report.python))
    return found


def _summary(report: Report, style: Style) -> list[str]:
    colour = GREEN if report.status == "passed" else RED
    score = style.paint(f"{report.exercise}: {score_line(report)}", f"{BOLD};{colour}")
    notes = _conditions(report) if report.tasks else remarks(report)  # the rest is under its task
    return [score, *(line for remark in notes for line in style.wrap(remark))]
