"""The summary of what a class got wrong."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from grader.classroom.alike import Groups
from grader.classroom.batch import Row
from grader.classroom.tables import mistakes
from grader.formats.text import BOLD, Style, practice_remarks
from grader.i18n import _, localised, ngettext
from grader.model.exercise import Check
from grader.model.homework import Assignment, Homework
from grader.report import exercise_reports, figure, total

_MOST_MISTAKES = 5
_BAR = 20


class Summary:
    """What the class got wrong. It keeps counts and a few examples, and no reports."""

    def __init__(self, exercise: Assignment) -> None:
        self._exercise = exercise
        self._statuses: Counter[str] = Counter()
        self._failures: Counter[str] = Counter()
        self._mistakes: Counter[str] = Counter()
        self._loaded: Counter[str] = Counter()  # by exercise, as the next is
        self._task_points: defaultdict[str, float] = defaultdict(float)
        self._groups = Groups()
        self._remarks: list[str] = []
        self._points = self._most = 0.0
        self._doubtful = self._graded = 0

    def add(self, row: Row) -> None:
        """Counts one student's result."""
        self._statuses[row.report.status] += 1
        self._remarks = self._remarks or practice_remarks(row.report)
        self._points += row.report.score
        self._most = row.report.max_score
        self._doubtful += bool(row.note or not row.graded)
        self._graded += row.graded
        self._mistakes.update(mistakes(row))
        for part in exercise_reports(row.report):
            if not (row.report.problem or part.problem):
                self._loaded[part.exercise] += 1
                self._task_points[part.exercise] += part.score
                self._failures.update(c.id for c in part.checks if c.verdict != "passed")
                self._groups.add(row.student.label, part)

    def render(self, style: Style) -> str:
        """The totals, the failure rates, the misconceptions and the solutions that fail alike."""
        count = self._statuses.total()
        headline = ngettext(
            "{count} student: {passed} passed, {failed} failed, {rejected} rejected.",
            "{count} students: {passed} passed, {failed} failed, {rejected} rejected.",
            count,
        ).format(count=count, **{s: self._statuses[s] for s in ("passed", "failed", "rejected")})
        average = total([self._points / (self._graded or 1)])
        mean = _("Mean score: {score}.").format(score=figure(average, self._most))
        lines = [style.paint(f"{headline} {mean}", BOLD), *self._remarks]
        if self._doubtful:
            doubt = _("Rows with a missing, unusable or extra file: {count}. See their notes.")
            lines += style.wrap(doubt.format(count=self._doubtful))
        if self._loaded:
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
            yield from self._rates(self._exercise.checks, self._loaded[self._exercise.id])
            return
        heading = _("{task}: mean score {score} of {most}; missing or not loaded: {count}.")
        for task in self._exercise.tasks:
            name, loaded = task.alone.id, self._loaded[task.alone.id]
            mean, absent = self._task_points[name] / self._graded, self._graded - loaded
            score, most = figure(total([mean]), task.points), figure(task.points)
            yield from style.wrap(heading.format(task=name, score=score, most=most, count=absent))
            yield from self._rates(task.checks, loaded) if loaded else ()

    def _rates(self, checks: tuple[Check, ...], loaded: int) -> Iterator[str]:
        width = max(len(check.id) for check in self._exercise.checks)
        for check in checks:
            failed = self._failures[check.id]
            bar = "█" * round(_BAR * failed / loaded)
            yield f"  {check.id:{width}} {failed:5} {failed / loaded:5.0%} {bar}".rstrip()
