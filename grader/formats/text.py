"""A report for a terminal: what to fix, then the table of checks."""

import math
import os
import shutil
import textwrap
from itertools import accumulate
from typing import NamedTuple, TextIO

from grader.i18n import _, ngettext
from grader.report import CheckResult, Example, Report, Verdict
from grader.text import one_line, visible

BOLD, DIM, RED, GREEN, YELLOW = "1", "2", "31", "32", "33"
_COLOURS = {"passed": GREEN, "failed": RED, "not_run": DIM}
_PRINTED_LINES = 12
_PRINTED_WIDTH = 400


class Style(NamedTuple):
    width: int = 80
    colour: bool = False

    @classmethod
    def of(cls, stream: TextIO) -> "Style":
        if not stream.isatty():
            return cls()
        colour = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        return cls(min(max(shutil.get_terminal_size().columns, 40), 100), colour)

    def paint(self, text: str, code: str) -> str:
        return f"\x1b[{code}m{text}\x1b[0m" if self.colour else text

    def wrap(self, text: str, indent: str = "") -> list[str]:
        wrapper = textwrap.TextWrapper(self.width, indent, indent, break_on_hyphens=False)
        return [line for part in visible(text).split("\n") for line in wrapper.wrap(part)]


PLAIN = Style()


def verdict_name(verdict: Verdict) -> str:
    return {
        "passed": _("passed"),
        "failed": _("failed"),
        "error": _("error"),
        "timeout": _("timeout"),
        "memory": _("memory"),
        "not_run": _("not run"),
    }[verdict]


def mark(verdict: Verdict) -> str:
    return {"passed": "✓", "not_run": "·"}.get(verdict, "✗")


def render(report: Report, style: Style = PLAIN, height: float = math.inf) -> str:
    """To fit `height` lines, the table shrinks to a row of marks, and later explanations go."""
    sections = [problem_lines(report, style)] if report.problem else _explanations(report, style)
    if not report.problem:
        sections += [_hidden_case(check, style) for check in report.checks if check.hidden_case]
    ending = [_table(report, style), _summary(report, style)]

    def too_tall() -> bool:
        return sum(len(lines) + 1 for lines in sections + ending) > height

    if too_tall():
        marks = (_painted(mark(check.verdict), check, style) for check in report.checks)
        ending = [[" ".join(marks), *ending[1]]]
    while too_tall() and len(sections) > 1:
        sections.pop()
    return "\n\n".join("\n".join(lines) for lines in sections + ending) + "\n"


def problem_lines(report: Report, style: Style) -> list[str]:
    problem = report.problem
    assert problem
    lines = [style.paint(_("The file could not be loaded"), f"{BOLD};{RED}")]
    if problem.line:
        place = _("line {line}: {code}").format(line=problem.line, code=problem.code)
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
    lines = style.wrap(check.message or "", "  ")
    return [*lines, "", *example_lines(check.example, style)] if check.example else lines


def check_text(report: Report, check: CheckResult) -> str:
    """What is wrong with one check, for tools that show each on its own."""
    if check.verdict == "passed":
        return ""
    lines = [f"{verdict_name(check.verdict)}: {one_line(check.title)}"]
    if report.problem:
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
    printed = [line[:_PRINTED_WIDTH] for line in example.printed.rstrip("\n").split("\n")]
    if (more := len(printed) - _PRINTED_LINES) > 0:
        rest = ngettext("… and {count} more line", "… and {count} more lines", more)
        printed[_PRINTED_LINES:] = [rest.format(count=more)]
    room = style.width - 18
    raised = bool(example.traceback)
    actual = textwrap.wrap(example.actual, room) if raised else call_lines(example.actual, room)
    rows = [
        (_("After"), call_lines(example.after, room) if example.after else []),
        (_("Call"), call_lines(example.call, room)),
        (_("Expected"), [style.paint(line, GREEN) for line in call_lines(example.expected, room)]),
        (_("Got"), [style.paint(line, RED) for line in actual]),
        (_("Where"), example.traceback.split("\n") if example.traceback else []),
        (_("Printed"), printed if example.printed else []),
    ]
    width = max(len(label) for label, values in rows if values)
    return [
        f"    {style.paint(('' if index else label).ljust(width), DIM)}  {value}"
        for label, values in rows
        for index, value in enumerate(values)
    ]


def call_lines(call: str, room: int) -> list[str]:
    """Breaks between the largest parts that fit, and never near a string, so it can be pasted."""
    if "'" in call or '"' in call:
        return [call]
    depths = list(accumulate((each in "([{") - (each in ")]}") for each in call))
    lines, start = [], 0
    while len(call) - start > room:
        commas = [i for i in range(start, start + room) if call[i] == ","]
        if not commas:
            break
        end = min(reversed(commas), key=depths.__getitem__) + 1
        lines.append(call[start:end])
        start = end + 1 if call[end] == " " else end
    first, *rest = [*lines, call[start:]]
    return [first, *(f"  {line}" for line in rest)]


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


def score_line(report: Report) -> str:
    passed = sum(check.verdict == "passed" for check in report.checks)
    return ngettext(
        "{passed} of {count} check passed. Score: {score}/{most}.",
        "{passed} of {count} checks passed. Score: {score}/{most}.",
        len(report.checks),
    ).format(passed=passed, count=len(report.checks), score=report.score, most=report.max_score)


def remarks(report: Report) -> list[str]:
    """What follows the score: why checks did not run, and a missing protection."""
    skipped = [c.message or "" for c in report.checks if c.verdict == "not_run"]
    found = [] if report.problem else list(dict.fromkeys(skipped))
    if report.isolation == "process":
        found.append(_("Run without kernel isolation: use this only for your own code."))
    return found


def _summary(report: Report, style: Style) -> list[str]:
    colour = GREEN if report.status == "passed" else RED
    score = style.paint(f"{report.exercise}: {score_line(report)}", f"{BOLD};{colour}")
    return [score, *(line for remark in remarks(report) for line in style.wrap(remark))]
