"""`--hint` and `--trace` of `grader check`."""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from grader.engine import Engine
from grader.formats import text
from grader.i18n import _, current_language
from grader.report import Example, Hint, Report, Trace, exercise_reports
from grader.submission.source import read_source


@dataclass
class Guide:
    """The help that the options ask for. Nothing is searched for until it is wanted."""

    engine: Engine
    report: Report
    source: bytes
    options: Namespace

    def fields(self) -> dict[str, Any]:
        """What is added to the report's JSON."""
        fields: dict[str, Any] = {}
        if self.options.hint:
            fields["hint"] = self._hint and asdict(self._hint)
            if self._hint and not self.options.staff:
                del fields["hint"]["repaired"]
        if self.options.trace:
            fields["trace"] = self._trace and asdict(self._trace)
        return fields

    def hint_message(self) -> str | None:
        """The hint, or why there is none. None if none is wanted."""
        if not self.options.hint or self.report.status == "passed":
            return None
        if not self.engine.exercise(self.report.exercise).hints:
            return _("This course has turned hints off.")
        if self.report.problem:
            return _("There is no hint until the file can be loaded.")
        return self._hint.message if self._hint else _("No hint was found. Start from the report.")

    def sections(self, style: text.Style) -> Iterator[list[str]]:
        """What follows the report in a terminal."""
        if not (self.options.trace or self.options.hint):
            return
        from grader.formats import guidance

        if self.options.trace and self.report.status != "passed":
            if self._example and self._trace:
                yield guidance.trace_lines(self._example, self._trace, style)
            else:
                yield style.wrap(_("There is no failing example to step through."))
        if message := self.hint_message():
            yield guidance.hint_lines(message, style)
            if self.options.staff and self._hint:
                source = read_source(self.source, self.options.file)
                assert isinstance(source, str)
                yield guidance.repair_lines(source, self._hint.repaired, style)

    @cached_property
    def _hint(self) -> Hint | None:
        if self.report.status != "failed":
            return None
        exercise, filename = self.report.exercise, self.options.file
        return self.engine.hint(exercise, self.source, current_language(), filename)

    @cached_property
    def _example(self) -> Example | None:
        parts = exercise_reports(self.report)
        checks = (check for part in parts for _heading, check, _alike in text.failures(part))
        return next((check.example for check in checks if check.example), None)

    @cached_property
    def _trace(self) -> Trace | None:
        if not self._example:
            return None
        return self.engine.trace(
            self.report.exercise, self.source, self._example, self.options.file
        )
