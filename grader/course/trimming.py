"""Finds the setup that an example needs, by running it on the reference with parts left out.

A part is needed if the example's results change without it, or the values that its steps hand to
the solution. For a part that spells out a hidden case's argument or answer, only results count.
"""

import ast
import re
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

from grader.course.setup_parts import GONE, Changes, SetupParts, data_in, inner_parts
from grader.course.steps import StepCompiler
from grader.model.case import Case, Experiment
from grader.model.observation import Observation, Outcome
from grader.sandbox.child import handing
from grader.values.comparing import identity

_WATCH = Experiment(f"__import__('importlib').import_module({handing.__name__!r}).watch()")
_WATCHED_LINE = re.compile(f"({handing.HANDED}|{handing.HELD})(.*)\n")
_MOST_CHARACTERS = 2_000_000  # of setup to try for one example
_TELLING_LENGTH = 5  # a shorter value, such as 3 or [], is anywhere by chance


class _Run(NamedTuple):
    results: object
    handed: list[str]  # to the solution, by the steps
    all_handed: str  # by the setup too
    held: str  # by the variables, once the setup has run


class _TooLong(Exception):
    pass


class Trimmer:
    """Works with one child of the reference. `observe` runs a case there, in a fresh load."""

    def __init__(
        self, setup: str, graded: Sequence[Case], observe: Callable[[Case], Observation]
    ) -> None:
        self._parts, self._observe = SetupParts(setup), observe
        self._public = [case for case in graded if case.public]
        self._hidden = [case for case in graded if not (case.public or case.steps.function)]
        self._run = cache(self._run_anew)
        self._room, self._secrets = 0, set[str]()

    def needed(self, case: Case) -> str | None:
        """The setup to show with a case, or None if there is none that is safe."""
        self._room, whole = _MOST_CHARACTERS, self._parts.source({})
        first, second = self._run(case, whole), self._run_anew(case, whole)
        if (first.results, first.handed) != (second.results, second.handed):
            return None  # where all runs differ, every part would seem needed
        self._secrets = self._values(self._hidden) - self._values([case, *self._public])
        changes: dict[ast.AST, Any] = {}
        try:
            while self._drop_statements(case, changes):
                pass
            for statement in self._parts.statements:
                if statement in changes or self._is_handed(case, statement, changes):
                    continue
                if self._matters(self._hidden, {statement: GONE}):
                    self._censor(case, statement, changes)
            while self._drop_statements(case, changes):
                pass
        except _TooLong:
            return None
        source = self._parts.source(changes)
        return None if self._holds_hidden_input(case, source) else source

    def _drop_statements(self, case: Case, changes: dict[ast.AST, Any]) -> bool:
        """One pass from the end. Then pairs, since two may undo each other, as push and pop do."""
        count = len(changes)
        for size in (1, 2):
            kept = [each for each in reversed(self._parts.statements) if each not in changes]
            for start in range(len(kept) - size + 1):
                fewer = dict.fromkeys(kept[start : start + size], GONE)
                if not self._matters([case], fewer, changes):
                    changes |= fewer
        return len(changes) > count

    def _censor(self, case: Case, node: ast.AST, changes: dict[ast.AST, Any]) -> None:
        """Leaves out of a statement what hidden cases need, and no public one does."""
        for part, stand_ins in inner_parts(node):
            if self._is_handed(case, part, changes):
                continue
            for change in ({part: each} for each in stand_ins):
                if self._matters([case], change, changes) or self._matters(self._public, change):
                    continue
                if self._matters(self._hidden, change):
                    changes |= change
                break
            else:
                self._censor(case, part, changes)

    def _is_handed(self, case: Case, part: ast.AST, changes: Changes) -> bool:
        """Spares trying each item of a table that the solution gets, whole or one by one."""
        handed, text = self._run(case, self._parts.source(changes)).all_handed, _literal_text(part)
        is_whole = len(text) >= _TELLING_LENGTH and text in handed
        is_piecemeal = set(handed.splitlines()).issuperset(map(repr, data_in(part)))
        return (is_whole or is_piecemeal) and not self._has_secret([part])

    def _matters(self, cases: Sequence[Case], change: Changes, made: Changes | None = None) -> bool:
        """Whether a change tells on the cases, after those that are `made`."""
        made = made or {}
        before, after = self._parts.source(made), self._parts.source({**made, **change})
        if self._room < 0:
            raise _TooLong
        only_results = cases is not self._hidden and self._has_secret(change)
        return any(
            one.results != other.results or not (only_results or one.handed == other.handed)
            for one, other in ((self._run(c, before), self._run(c, after)) for c in cases)
        )

    def _has_secret(self, parts: Iterable[ast.AST]) -> bool:
        nodes = (node for part in parts for node in ast.walk(part))
        return any(_literal_text(node) in self._secrets for node in nodes)

    def _holds_hidden_input(self, case: Case, source: str) -> bool:
        """As when the example's random numbers are drawn after those of a hidden case."""
        run, whole = self._run(case, source), self._parts.source({})
        known = "\n".join([run.all_handed, *self._values(self._public)])
        inputs = {text for each in self._hidden for text in self._run(each, whole).handed}
        bare = (text.strip("'") for text in inputs & self._secrets)  # a part of a string counts
        return any(text in run.held and text not in known for text in bare)

    def _values(self, cases: Sequence[Case]) -> set[str]:
        """The plain values that the cases hand over or expect, if they are long enough to tell."""
        whole = self._parts.source({})
        texts = [text for case in cases for text in self._run(case, whole).handed]
        texts += [handing.written(each.value) for case in cases for each in case.expected.outcomes]
        return {text for text in texts if len(text) >= _TELLING_LENGTH and text[0] != "<"}

    def _run_anew(self, case: Case, setup: str) -> _Run:
        self._room -= len(setup)
        try:
            with warnings.catch_warnings(action="ignore"):  # a stand-in may make no sense
                steps = StepCompiler((), setup or "pass", records=False).again(case.steps)
        except SyntaxError:
            return _Run(object(), [], "", "")
        comparison = case.comparison._replace(printed=True)
        seen = self._observe(replace(case, steps=steps, comparison=comparison, experiment=_WATCH))
        prepared, *outcomes = seen.outcomes
        results = [
            (
                (each.ending, each.classes, identity(each.value)),
                case.comparison.message and each.text,
                case.comparison.printed and _WATCHED_LINE.sub("", each.printed),
            )
            for each in outcomes
        ]
        after = case.comparison.arguments and identity(seen.inputs_after)
        return _Run(
            object() if seen.is_fatal else (prepared.ending, prepared.classes, results, after),
            _marked(handing.HANDED, outcomes),
            "\n".join(_marked(handing.HANDED, seen.outcomes)),
            "\n".join(_marked(handing.HELD, outcomes)),
        )


def _marked(mark: str, outcomes: list[Outcome]) -> list[str]:
    lines = (line for each in outcomes for line in _WATCHED_LINE.findall(each.printed))
    return [text for found, text in lines if found == mark]


def _literal_text(node: Any) -> str:
    """As the reference's child would write its value, if it is a literal."""
    try:
        return handing.written(ast.literal_eval(node))
    except (ValueError, TypeError):
        return ""
