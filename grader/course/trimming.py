"""Finds the setup that an example needs, by running it on the reference with parts left out.

A part is needed if the example's results change without it, or the values that its steps hand to
the solution. Those are no secret, since a solution can print them.
"""

import ast
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

from grader.course.setup_parts import GONE, Changes, SetupParts, inner_parts
from grader.course.steps import StepCompiler
from grader.model.case import Case, Experiment
from grader.model.observation import Observation
from grader.sandbox.child import handing
from grader.values.comparing import identity

_WATCH = Experiment(f"__import__('importlib').import_module({handing.__name__!r}).watch()")
_WATCHED_LINE = re.compile(f"({handing.HANDED}|{handing.HELD})(.*)\n")
_MOST_CHARACTERS = 2_000_000  # of setup to try for one example
_TELLING_LENGTH = 5  # a shorter value, such as 3 or [], is anywhere by chance


class _Run(NamedTuple):
    effect: object  # equal for runs that the solution cannot tell apart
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
        self._room = 0

    def needed(self, case: Case) -> str | None:
        """The setup to show with a case, or None if there is none that is safe."""
        self._room, whole = _MOST_CHARACTERS, self._parts.source({})
        changes: dict[ast.AST, Any] = {}
        with suppress(_TooLong):
            if self._run(case, whole).effect != self._run_anew(case, whole).effect:
                return None  # where all runs differ, every part would seem needed
            while self._drop_statements(case, changes):
                pass
            for statement in self._parts.statements:
                if statement not in changes and self._matters(self._hidden, {statement: GONE}):
                    self._censor(case, statement, changes)
            while self._drop_statements(case, changes):
                pass
            source = self._parts.source(changes)
            return None if source and self._holds_hidden_input(case, source) else source
        return None

    def _drop_statements(self, case: Case, changes: dict[ast.AST, Any]) -> bool:
        """One pass from the end. Then pairs, since two may undo each other, as push and pop do."""
        count = len(changes)
        for size in (1, 2):
            kept = [each for each in reversed(self._parts.statements) if each not in changes]
            for start in range(len(kept) - size + 1):
                fewer = dict.fromkeys(kept[start : start + size], GONE)
                if not self._matters([case], changes | fewer):
                    changes |= fewer
        return len(changes) > count

    def _censor(self, case: Case, node: ast.AST, changes: dict[ast.AST, Any]) -> None:
        """Leaves out of a statement what hidden cases need, and no public one does."""
        handed = self._run(case, self._parts.source(changes)).all_handed
        for part, stand_ins in inner_parts(node):
            if _is_literal_in(part, handed):
                continue
            for change in ({part: each} for each in stand_ins):
                if self._matters([case], changes | change) or self._matters(self._public, change):
                    continue
                if self._matters(self._hidden, change):
                    changes |= change
                break
            else:
                self._censor(case, part, changes)

    def _holds_hidden_input(self, case: Case, source: str) -> bool:
        """As when the example's random numbers are drawn after those of a hidden case."""
        run = self._run(case, source)
        known = "\n".join([run.all_handed, *self._handed(self._public)])
        return any(
            len(text) >= _TELLING_LENGTH and text in run.held and text not in known
            for text in self._handed(self._hidden)
            if not text.startswith("<")  # an object of the solution's own making
        )

    def _handed(self, cases: Sequence[Case]) -> Iterator[str]:
        whole = self._parts.source({})
        return (text for case in cases for text in self._run(case, whole).handed)

    def _matters(self, cases: Sequence[Case], changes: Changes) -> bool:
        whole, source = self._parts.source({}), self._parts.source(changes)
        self._room -= len(source)
        if self._room < 0:
            raise _TooLong
        return any(self._run(c, source).effect != self._run(c, whole).effect for c in cases)

    def _run_anew(self, case: Case, setup: str) -> _Run:
        try:
            with warnings.catch_warnings(action="ignore"):  # a stand-in may make no sense
                steps = StepCompiler((), setup or "pass", records=False).again(case.steps)
        except SyntaxError:
            return _Run(object(), [], "", "")
        comparison = case.comparison._replace(printed=True)
        seen = self._observe(replace(case, steps=steps, comparison=comparison, experiment=_WATCH))
        lines = [_WATCHED_LINE.findall(each.printed) for each in seen.outcomes]
        results = [
            (
                (each.ending, each.classes, identity(each.value)),
                case.comparison.message and each.text,
                case.comparison.printed and _WATCHED_LINE.sub("", each.printed),
                [text for mark, text in watched if mark == handing.HANDED],
            )
            for each, watched in zip(seen.outcomes, lines, strict=True)
        ]
        after = case.comparison.arguments and identity(seen.inputs_after)
        return _Run(
            object() if seen.is_fatal else (results[0][0], results[1:], after),
            [text for result in results[1:] for text in result[-1]],
            "\n".join(text for result in results for text in result[-1]),
            "".join(text for watched in lines for mark, text in watched if mark == handing.HELD),
        )


def _is_literal_in(part: Any, handed: str) -> bool:
    """Spares trying each item of a table that the solution gets whole."""
    try:
        text = handing.written(ast.literal_eval(part))
    except (ValueError, TypeError):
        return False
    return text.startswith("[") and len(text) >= _TELLING_LENGTH and text in handed
