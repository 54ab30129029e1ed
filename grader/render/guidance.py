"""What may follow a report in a terminal: a hint, its repair, and a trace."""

import difflib
from collections import Counter
from dataclasses import dataclass, field

from grader.escaping import visible
from grader.i18n import _, ngettext
from grader.render.text import BOLD, DIM, GREEN, RED, YELLOW, Style
from grader.report import Example, Trace, TraceStep

_FIRST_ROWS, _LAST_ROWS = 30, 10
_MOST_REPEATS = 10  # matching a line costs the square of its count


@dataclass
class _Row:
    step: TraceStep
    effects: list[str] = field(default_factory=list)
    is_call: bool = False


def hint_lines(message: str, style: Style) -> list[str]:
    """A hint, or the reason why there is none."""
    return [style.paint(_("Where to look"), f"{BOLD};{YELLOW}"), *style.wrap(message, "  ")]


def repair_diff(source: str, repaired: str, context: int = 1) -> list[str]:
    """The repair behind a hint, as a unified diff without file names."""
    old, new = (each.rstrip("\n").split("\n") for each in (source, repaired))
    counts, lines = Counter(new), []
    matcher = difflib.SequenceMatcher(lambda line: counts[line] > _MOST_REPEATS, old, new)
    for group in matcher.get_grouped_opcodes(context):
        first, last = group[0], group[-1]
        lines.append(f"@@ -{_range(first[1], last[2])} +{_range(first[3], last[4])} @@")
        for tag, start, end, new_start, new_end in group:
            lines += [f"{' ' if tag == 'equal' else '-'}{line}" for line in old[start:end]]
            lines += [f"+{line}" for line in new[new_start:new_end] if tag != "equal"]
    return lines


def _range(start: int, end: int) -> str:
    return str(end) if end - start == 1 else f"{start + (end > start)},{end - start}"


def repair_lines(source: str, repaired: str, style: Style) -> list[str]:
    """The repair behind a hint, under its heading."""
    diff = repair_diff(source, repaired)
    colours = {"-": RED, "+": GREEN}
    return [
        style.paint(_("The repair, for staff only"), f"{BOLD};{YELLOW}"),
        *(f"  {style.paint(visible(line), colours.get(line[0], DIM))}" for line in diff),
    ]


def trace_lines(example: Example, trace: Trace, style: Style) -> list[str]:
    """A row for each line that ran, with what it changed. A long trace loses its middle."""
    rows = _rows(trace)
    skipped = len(rows) - _FIRST_ROWS - _LAST_ROWS
    if skipped > 1:
        del rows[_FIRST_ROWS:-_LAST_ROWS]
    has_cells = any(row.step.cell for row in rows)
    table = [(_("Cell:line") if has_cells else _("Line"), _("Code"), [_("What changed")])]
    for row in rows:
        step = row.step
        place = f"{step.cell}:{step.line}" if step.cell else str(step.line)
        code = f"{step.function}(…)" if row.is_call else step.code
        table.append(("" if row.is_call else place, "  " * min(step.depth, 4) + code, row.effects))
    left = max(len(place) for place, _code, _effects in table)
    middle = min(max(len(code) for _place, code, _effects in table), style.width // 2)
    right = max(style.width - left - middle - 6, 20)
    heading = _("Step by step: {call}").format(call=example.call.split("\n")[-1])
    lines = [style.paint(_cut(heading, style.width), BOLD)]
    for index, (place, code, effects) in enumerate(table):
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
    running: dict[int, _Row] = {}
    for step in trace.steps:
        running = {depth: row for depth, row in running.items() if depth <= step.depth}
        last = running.pop(step.depth, None)
        is_module = step.function == "<module>"
        if not last or last.step.function != step.function:
            last = _Row(step, is_call=True)
            rows += [] if is_module else [last]
        before = {} if last.is_call else last.step.variables
        last.effects += [f"{n} = {v}" for n, v in step.variables.items() if before.get(n) != v]
        if step.returned is None:
            running[step.depth] = _Row(step)
            rows.append(running[step.depth])
        elif not is_module:
            last.effects.append(_("returns {value}").format(value=step.returned))
    return rows


def _cut(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"
