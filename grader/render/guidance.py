"""What may follow a report: a hint, its repair, and a trace.

The pages share `repair_diff` and `with_changes`. The rest lays them out for a terminal.
"""

import difflib
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from grader.assistance import Trace, TraceStep
from grader.escaping import visible
from grader.i18n import _, ngettext
from grader.render.text import BOLD, DIM, GREEN, RED, YELLOW, Style
from grader.report import Example
from grader.submission.layout import locate

_FIRST_ROWS, _LAST_ROWS = 30, 10
_MOST_REPEATS = 10  # matching a line costs the square of its count


def repair_diff(source: str, repaired: str, context: int = 1) -> list[str]:
    """The repair behind a hint, as a unified diff. Only one of several files is named.

    `difflib.unified_diff` cannot be told to pass over repeated lines, so a large file stalls it.
    """
    old, new = (each.rstrip("\n").split("\n") for each in (source, repaired))
    counts, lines = Counter(new), []
    matcher = difflib.SequenceMatcher(lambda line: counts[line] > _MOST_REPEATS, old, new)
    for group in matcher.get_grouped_opcodes(context):
        first, last = group[0], group[-1]
        place = locate(source, next(each[1] for each in group if each[0] != "equal") + 1)
        if place.file:  # numbers in the whole text would be those of no file
            lines.append(f"@@ {_place(*place)} @@")
        else:
            lines.append(f"@@ -{_range(first[1], last[2])} +{_range(first[3], last[4])} @@")
        for tag, start, end, new_start, new_end in group:
            lines += [f"{' ' if tag == 'equal' else '-'}{line}" for line in old[start:end]]
            lines += [f"+{line}" for line in new[new_start:new_end] if tag != "equal"]
    return lines


def _place(line: int, cell: int | None, file: str | None) -> str:
    return visible(":".join(str(part) for part in (file, cell, line) if part))


def _range(start: int, end: int) -> str:
    return str(end) if end - start == 1 else f"{start + (end > start)},{end - start}"


class StepChanges(NamedTuple):
    """A step of a trace, and how it differs from the step before it in the same call."""

    step: TraceStep
    changed: dict[str, str]  # the variables that are new, or have a new value
    begins_call: bool


def with_changes(trace: Trace) -> Iterator[StepChanges]:
    """Each step in turn. The calls of a recursion are kept apart."""
    running: dict[int, TraceStep] = {}  # the last step of each unfinished call, by depth
    for step in trace.steps:
        last = running.get(step.depth)
        begins_call = not last or (last.function, last.file) != (step.function, step.file)
        before = last.variables if last and not begins_call else {}
        running = {depth: each for depth, each in running.items() if depth < step.depth}
        if step.returned is None:
            running[step.depth] = step
        changed = {name: now for name, now in step.variables.items() if before.get(name) != now}
        yield StepChanges(step, changed, begins_call)


def hint_lines(message: str, style: Style) -> list[str]:
    """A hint, or the reason why there is none."""
    return [style.paint(_("Where to look"), f"{BOLD};{YELLOW}"), *style.wrap(message, "  ")]


def repair_lines(source: str, repaired: str, style: Style) -> list[str]:
    """The repair behind a hint, under its heading."""
    diff = repair_diff(source, repaired)
    colours = {"-": RED, "+": GREEN}
    return [
        style.paint(_("The repair, for staff only"), f"{BOLD};{YELLOW}"),
        *(f"  {style.paint(visible(line), colours.get(line[0], DIM))}" for line in diff),
    ]


class _Row(NamedTuple):
    place: str
    code: str
    effects: list[str]


def trace_lines(example: Example, trace: Trace, style: Style) -> list[str]:
    """A row for each line that ran, with what it changed. A long trace loses its middle."""
    rows = _rows(trace)
    skipped = len(rows) - _FIRST_ROWS - _LAST_ROWS
    if skipped > 1:
        del rows[_FIRST_ROWS:-_LAST_ROWS]
    places = _("Cell:line") if any(step.cell for step in trace.steps) else _("Line")
    rows.insert(0, _Row(places, _("Code"), [_("What changed")]))
    left = max(len(row.place) for row in rows)
    middle = min(max(len(row.code) for row in rows), style.width // 2)
    right = max(style.width - left - middle - 6, 20)
    heading = _("Step by step: {call}").format(call=example.call.split("\n")[-1])
    lines = [style.paint(_cut(heading, style.width), BOLD)]
    for index, (place, code, effects) in enumerate(rows):
        if skipped > 1 and index == _FIRST_ROWS + 1:
            gap = ngettext("… and {count} more line", "… and {count} more lines", skipped)
            lines.append(style.paint(f"  {gap.format(count=skipped)}", DIM))
        start = f"  {place:>{left}}  {_cut(code, middle):{middle}}  "
        together = ", ".join(effects)
        for effect in [together] if len(together) <= right else effects:
            line = (start + _cut(effect, right)).rstrip()
            lines.append(line if index else style.paint(line, DIM))
            start = " " * len(start)
    return lines + (style.wrap(_("The code ran on after this step."), "  ") if trace.is_cut else [])


def _rows(trace: Trace) -> list[_Row]:
    """A step holds the variables before its line, so a change belongs to the call's last row."""
    rows: list[_Row] = []
    last: dict[int, _Row] = {}  # by depth
    for step, changed, begins_call in with_changes(trace):
        indent, is_function = "  " * min(step.depth, 4), step.function != "<module>"
        if begins_call:
            last[step.depth] = _Row("", f"{indent}{step.function}(…)", [])
            if is_function:
                rows.append(last[step.depth])
        effects = last[step.depth].effects
        effects += [f"{name} = {value}" for name, value in changed.items()]
        if step.returned is None:
            place = _place(step.line, step.cell, step.file)
            last[step.depth] = _Row(place, indent + step.code, [])
            rows.append(last[step.depth])
        elif is_function:
            effects.append(_("returns {value}").format(value=step.returned))
    return rows


def _cut(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"
