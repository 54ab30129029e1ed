"""The summary of what a class got wrong."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from grader.classroom.rows import Row
from grader.escaping import one_line, visible
from grader.i18n import _, localised, ngettext
from grader.model.exercise import Assignment, Check, Homework
from grader.render.text import BOLD, YELLOW, Style, example_lines
from grader.render.view import failure_kind, practice_remarks
from grader.report import CheckResult, Example, Report, exercise_reports, figure, total

_MOST_GROUPS = 5  # for each task: this many with a declared mistake, and this many without
_MOST_CHARACTERS = 300
_MOST_LINES = 6
_MOST_MISTAKES = 5
_BAR = 20


class _GroupSample(NamedTuple):
    """One member of a group, cut down to what the summary shows."""

    student: str
    checks: str
    mistake: str | None
    example: Example | None
    message: str


class FailureGroups:
    """Groups the wrong solutions that fail alike, so that a class's common mistake stands out."""

    def __init__(self) -> None:
        self._counts: defaultdict[str, Counter[str]] = defaultdict(Counter)  # by task
        self._samples: dict[str, _GroupSample] = {}

    def add(self, student: str, report: Report) -> None:
        """Counts the report of one exercise, or of one task of a homework."""
        if not (found := failure_kind(report)):
            return
        key, lead, failed, shown = found
        self._counts[report.exercise][key] += 1
        if key not in self._samples:
            file = lead.example and lead.example.file
            self._samples[key] = _GroupSample(
                _cut(one_line(f"{student} ({file})" if file else student)),
                _cut(", ".join(failed)),
                lead.mistake,
                shown and _cut_example(shown),
                _cut(lead.message or ""),
            )

    def lines(self, task: str, style: Style) -> Iterator[str]:
        """A task's largest groups of two or more, largest first."""
        shown: Counter[bool] = Counter()  # declared mistakes must not crowd out the undeclared
        for key, count in self._counts[task].most_common():
            sample = self._samples[key]
            shown[bool(sample.mistake)] += 1
            if count > 1 and shown[bool(sample.mistake)] <= _MOST_GROUPS:
                yield from _group_lines(count, sample, style)


def _group_lines(count: int, sample: _GroupSample, style: Style) -> Iterator[str]:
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
        files=example.files,
    )


def _cut(text: str) -> str:
    start = "\n".join(text[:_MOST_CHARACTERS].split("\n")[:_MOST_LINES])
    return visible(start if start == text else f"{start}…")


class Summary:
    """What the class got wrong. It keeps counts and a few examples, and no reports."""

    def __init__(self, exercise: Assignment) -> None:
        self._exercise = exercise
        self._statuses: Counter[str] = Counter()
        self._failures: Counter[str] = Counter()
        self._mistakes: Counter[str] = Counter()
        self._loaded: Counter[str] = Counter()  # by exercise, as the next two are
        self._untouched: Counter[str] = Counter()
        self._task_points: defaultdict[str, float] = defaultdict(float)
        self._dependent = {check.id for check in exercise.checks if check.depends_on}
        self._groups = FailureGroups()
        self._remarks: list[str] = []
        self._points = self._most = 0.0
        self._doubtful = self._graded = self._scored = self._own_grades = self._unmarked = 0

    def add(self, row: Row) -> None:
        """Counts one student's result."""
        self._statuses[row.report.status] += 1
        self._remarks = self._remarks or practice_remarks(row.report)
        final = row.final
        self._points += final.score or 0
        self._most = final.max_score or 0
        self._scored += final.score is not None
        self._own_grades += bool(final.grade)
        self._unmarked += bool(row.unmarked)
        self._doubtful += bool(row.note or not row.graded)
        self._graded += row.graded
        self._mistakes.update(row.mistakes)
        for part in exercise_reports(row.report):
            if not part.attempted:
                self._untouched[part.exercise] += 1
            elif not (row.report.problem or part.problem):
                self._loaded[part.exercise] += 1
                self._task_points[part.exercise] += part.score
                self._failures.update(c.id for c in part.checks if self._has_failed(c))
                self._groups.add(row.student.label, part)

    def _has_failed(self, check: CheckResult) -> bool:
        """One that has waited for another in vain says nothing of its own topic."""
        is_blocked = check.verdict == "not_run" and check.id in self._dependent
        return check.verdict != "passed" and not is_blocked

    def render(self, style: Style) -> str:
        """The totals, the failure rates, the misconceptions and the solutions that fail alike."""
        count = self._statuses.total()
        headline = ngettext(
            "{count} student: {passed} passed, {failed} failed, {rejected} rejected.",
            "{count} students: {passed} passed, {failed} failed, {rejected} rejected.",
            count,
        ).format(count=count, **{s: self._statuses[s] for s in ("passed", "failed", "rejected")})
        average = total([self._points / (self._scored or 1)])
        mean = _("Mean score: {score}.").format(score=figure(average, self._most))
        lines = [style.paint(f"{headline} {mean}", BOLD), *self._remarks]
        if self._own_grades:
            lines.append(_("Rows with your own grade: {count}.").format(count=self._own_grades))
        if self._unmarked:
            waiting = _(
                "Rows with unmarked questions: {count}. Their scores lack those points, and go "
                "into no gradebook until you give the marks with --corrections."
            )
            lines += style.wrap(waiting.format(count=self._unmarked))
        if self._doubtful:
            doubt = _("Rows with a missing, unusable or extra file: {count}. See their notes.")
            lines += style.wrap(doubt.format(count=self._doubtful))
        if self._loaded or self._untouched:
            lines += ["", style.paint(_("Failure rate among the files that loaded"), BOLD)]
            lines += self._by_task(style)
        if self._mistakes:
            lines += ["", style.paint(_("Commonest misconceptions"), BOLD)]
            messages = {each.id: localised(each.message) for each in self._exercise.mistakes}
            for mistake, students in self._mistakes.most_common(_MOST_MISTAKES):
                lines += [f"{students:5}  {mistake}", *style.wrap(messages[mistake], " " * 7)]
        return "\n".join([*lines, *self._alike(style)]) + "\n"

    def _alike(self, style: Style) -> Iterator[str]:
        heading = _("Solutions that fail alike")
        for task in self._exercise.exercises:
            if lines := list(self._groups.lines(task.id, style)):
                title = heading if task.id == self._exercise.id else f"{heading}: {task.id}"
                yield from ["", style.paint(title, BOLD), *lines]

    def _by_task(self, style: Style) -> Iterator[str]:
        if not isinstance(self._exercise, Homework):
            yield from self._rates(self._exercise.id, self._exercise.checks)
            return
        heading = _("{task}: mean score {score} of {most}; missing or not loaded: {count}.")
        for task in self._exercise.tasks:
            name = task.alone.id
            absent = self._graded - self._loaded[name] - self._untouched[name]
            mean = self._task_points[name] / self._graded
            score, most = figure(total([mean]), task.points), figure(task.points)
            yield from style.wrap(heading.format(task=name, score=score, most=most, count=absent))
            yield from self._rates(name, task.checks)

    def _rates(self, task: str, checks: tuple[Check, ...]) -> Iterator[str]:
        if untouched := self._untouched[task]:
            yield "  " + _("Not attempted, and left out of the rates: {count}.").format(
                count=untouched
            )
        if not (loaded := self._loaded[task]):
            return
        width = max(len(check.id) for check in self._exercise.checks)
        for check in checks:
            failed = self._failures[check.id]
            bar = "█" * round(_BAR * failed / loaded)
            yield f"  {check.id:{width}} {failed:5} {failed / loaded:5.0%} {bar}".rstrip()
