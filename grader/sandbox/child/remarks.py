"""Notes what happens while a notebook runs that may explain a failed check."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from grader.sandbox import messages
from grader.sandbox.child import failures, stand_ins
from grader.sandbox.child.compiled_notebook import Notebook
from grader.submission.book import Entry
from grader.submission.statements import DEFINITIONS

_MOST_REMARKS = 5
_MOST_WATCHED = 100
_UNBOUND = object()


class Failure(NamedTuple):
    """An error in one of a notebook's statements."""

    error: BaseException
    entry: Entry
    lost: Sequence[Entry]  # the statements that did not run to their end because of it


class Remarks:
    """The failures of one run, and the new values of the names that the graded code uses."""

    def __init__(self, notebook: Notebook, names: Mapping[str, Any]) -> None:
        self.failures: list[Failure] = []
        self._notebook, self._needs, self._names = notebook, notebook.needs, names
        self._graded = notebook.environment.names
        self._watched = dict.fromkeys(sorted(self._needs.read_by_calls)[:_MOST_WATCHED], _UNBOUND)
        self._rebound: dict[str, int] = {}
        self._solution_cell: int | None = None

    def after(self, entry: Entry) -> None:
        """Notes a new value for a builtin, or for a used name in a cell after the solution's."""
        is_later = self._solution_cell not in (None, entry.piece.cell)
        for name, before in self._watched.items():
            if (now := self._names.get(name, _UNBOUND)) is before:
                continue
            self._watched[name] = now
            if before is _UNBOUND:
                is_own = isinstance(entry.statement.node, DEFINITIONS) or entry.statement.module
                is_remarkable = name in self._names["__builtins__"] and not is_own
            else:
                is_remarkable = is_later and not stand_ins.cause_of(before)
            if is_remarkable:
                self._rebound[name] = entry.line
            if name in self._graded and self._solution_cell is None:
                self._solution_cell = entry.piece.cell

    def replies(self, absent: Mapping[str, BaseException]) -> Iterator[messages.Reply]:
        """`absent` has the names that were left with a stand-in, and the cause of each."""
        missed = {id(absent[name]) for name in self._needs.read_by_calls & absent.keys()}
        remarks = [found for each in self.failures if (found := self._remark(each, missed))]
        yield from sorted(remarks, key=lambda each: not each.is_vital)[:_MOST_REMARKS]
        for name, line in [*self._rebound.items()][:_MOST_REMARKS]:
            yield messages.Rebound(name[:100], line)

    def _remark(self, failure: Failure, missed: set[int]) -> messages.Failed | None:
        error, entry, lost = failure
        is_vital = id(error) in missed
        if "*" in entry.statement.binds:
            is_vital = any(name not in self._names for name in self._graded)
            is_needed = is_vital or entry in self._needs.making
        elif entry.statement.module and isinstance(
            error, ImportError
        ):  # most often, only a plot uses it
            is_needed = is_vital
        else:
            is_vital |= not self._needs.making.isdisjoint(lost)
            is_needed = is_vital or not self._needs.all.isdisjoint(lost)
        if not is_needed:
            return None
        if cut := self._notebook.cut.get(self._notebook.places[entry]):
            return messages.Failed(cut, "", [entry.line], is_vital)
        if error is entry.error or error is self._notebook.code.get(entry.statement):
            raised = failures.of_compiling(error)
        else:
            raised = failures.of_running(error, 0.0, [])
        return messages.Failed(raised.ending, raised.text, raised.lines or [entry.line], is_vital)
