"""Groups the wrong solutions that fail alike, so that a class's common mistake stands out."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from grader.escaping import one_line, visible
from grader.formats.likeness import likeness
from grader.formats.text import BOLD, YELLOW, Style, example_lines
from grader.i18n import _
from grader.report import Example, Report

_MOST_GROUPS = 5  # for each task: this many with a declared mistake, and this many without
_MOST_CHARACTERS = 300
_MOST_LINES = 6


class _Sample(NamedTuple):
    """One member of a group, cut down to what the summary shows."""

    student: str
    checks: str
    mistake: str | None
    example: Example | None
    message: str


class Groups:
    """Counts every group by a digest, and keeps a sample only of the largest."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        # Declared mistakes are ranked apart, so that they never crowd out the undeclared.
        self._largest: defaultdict[tuple[str, bool], dict[str, _Sample]] = defaultdict(dict)

    def add(self, student: str, report: Report) -> None:
        """Counts the report of one exercise, or of one task of a homework."""
        if not (found := likeness(report)):
            return
        key, lead, failed, shown = found
        self._counts[key] += 1
        largest = self._largest[report.exercise, bool(lead.mistake)]
        if key not in largest:
            largest[key] = _Sample(
                _cut(one_line(student)),
                _cut(", ".join(failed)),
                lead.mistake,
                shown and _cut_example(shown),
                _cut(lead.message or ""),
            )
            if len(largest) > _MOST_GROUPS:
                del largest[min(reversed(largest), key=self._counts.__getitem__)]

    def lines(self, task: str, style: Style) -> Iterator[str]:
        """A task's largest groups of two or more, largest first."""
        samples = self._largest[task, False] | self._largest[task, True]
        for key in sorted(samples, key=self._counts.__getitem__, reverse=True):
            if self._counts[key] > 1:
                yield from _group_lines(self._counts[key], samples[key], style)


def _group_lines(count: int, sample: _Sample, style: Style) -> Iterator[str]:
    name = sample.mistake or style.paint(_("No declared mistake"), f"{BOLD};{YELLOW}")
    yield f"{count:5}  {name}"
    details = _("Sample: {student}. Failed checks: {checks}.")
    yield from style.wrap(details.format(student=sample.student, checks=sample.checks), " " * 7)
    if sample.example:
        narrower = style._replace(width=style.width - 3)
        yield from (f"   {line}" for line in example_lines(sample.example, narrower))
    else:
        yield from style.wrap(sample.message, " " * 7)


def _cut_example(example: Example) -> Example:
    return Example(
        _cut(example.call),
        _cut(example.expected),
        _cut(example.actual),
        after=example.after and _cut(example.after),
        stdin=example.stdin and _cut(example.stdin),
        diff=example.diff and _cut(example.diff),
    )


def _cut(text: str) -> str:
    start = "\n".join(text[:_MOST_CHARACTERS].split("\n")[:_MOST_LINES])
    return visible(start if start == text else f"{start}…")
