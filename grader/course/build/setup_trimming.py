"""Finds the setup that an example needs, by running it on the reference with parts left out.

A part is needed if the example's results change without it, or the values that its steps hand to
the solution. For a part that a hidden case looks up, only results count. Nothing is ever put in.

First the statements that are not needed go. Then, in those that hidden cases use too, the items and
dict entries go that only hidden cases need. If what is left still holds an input of a hidden case,
there is no example.
"""

import ast
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

from grader.course.build.steps import StepCompiler, written_source
from grader.course.build.trusted import TrustedFile
from grader.model.case import Case, Experiment
from grader.model.observation import Outcome
from grader.model.values.comparing import identity
from grader.sandbox.child import trusted_calls

_Parts = Set[ast.AST]  # statements and items; the value of a dict's entry stands for the entry

_WATCH = Experiment(
    f"__import__('importlib').import_module({trusted_calls.__name__!r}).watch_arguments()"
)
_MOST_CHARACTERS = 2_000_000  # of setup to try for one example
_TELLING_LENGTH = 5  # a shorter text, such as 3 or [], is inside others by chance


class _Run(NamedTuple):
    results: object
    handed: list[str]  # to the solution, by the steps
    all_handed: str  # by the setup too
    held: str  # by the variables, once the setup has run


class _TooLong(Exception):
    """The search has used up its room, and the case goes without an example."""


class Trimmer:
    """Makes many short runs, so it is best used within `keeping_children`."""

    def __init__(self, reference: TrustedFile, setup: str, graded: Sequence[Case]) -> None:
        self._reference, self._setup = reference, _Setup(setup)
        self._public = [case for case in graded if case.public]
        self._hidden = [case for case in graded if not (case.public or case.steps.function)]
        self._run = cache(self._run_anew)
        self._whole = self._setup.source(set())
        self._literals = {each: _literals([each]) for each in self._setup.statements}
        self._room, self._secrets = 0, set[str]()

    def trimmed(self, case: Case) -> Case | None:
        """The case with only the setup that it needs, or None if that cannot be shown safely."""
        if (setup := self._needed(case)) is None:
            return None
        if setup == case.steps.setup:
            return case
        compiler = StepCompiler(self._reference.environment.names, setup or "pass")
        return replace(case, steps=compiler.again(case.steps), replay=None)

    def _needed(self, case: Case) -> str | None:
        self._room = _MOST_CHARACTERS
        first, second = self._run(case, self._whole), self._run_anew(case, self._whole)
        if (first.results, first.handed) != (second.results, second.handed):
            return None  # where all runs differ, every part would seem needed
        self._secrets = self._values(self._hidden) - self._values([case, *self._public])
        gone: set[ast.AST] = set()
        try:
            while self._drop_statements(case, gone):
                pass
            for statement in self._setup.statements:
                if statement not in gone and self._matters(self._hidden, {statement}):
                    self._drop_items(case, statement, gone, self._is_handed(case, statement, gone))
            while self._drop_statements(case, gone):
                pass
        except _TooLong:
            return None
        source = self._setup.source(gone)
        return None if self._holds_hidden_input(case, source) else source

    def _drop_statements(self, case: Case, gone: set[ast.AST]) -> bool:
        """One pass from the end. Then pairs, since two may undo each other, as push and pop do."""
        count = len(gone)
        for size in (1, 2):
            kept = [each for each in reversed(self._setup.statements) if each not in gone]
            for start in range(len(kept) - size + 1):
                parts = {*kept[start : start + size]}
                if not self._matters([case], parts, gone, self._is_looked_up(parts, gone)):
                    gone |= parts
        return len(gone) > count

    def _drop_items(
        self, case: Case, node: ast.AST, gone: set[ast.AST], is_handed: bool, in_row: bool = False
    ) -> None:
        """Those that only hidden cases need. A row that the solution gets keeps all its fields."""
        in_row = in_row or isinstance(node, ast.Tuple)
        for part, is_item in self._setup.inside(node):
            is_secret = is_item and not in_row and self._is_looked_up({part}, gone)
            is_kept = is_handed or self._is_handed(case, part, gone)
            if (
                (is_secret or (is_item and not is_kept))
                and not self._matters([case], {part}, gone, is_secret)
                and not self._matters(self._public, {part}, only_results=is_secret)
            ):
                if self._matters(self._hidden, {part}):
                    gone.add(part)
            elif is_item and not is_kept and (pair := self._with_its_taker(case, part, gone)):
                gone |= pair
            else:
                self._drop_items(case, part, gone, is_kept, in_row or hasattr(node, "elts"))

    def _with_its_taker(self, case: Case, item: ast.AST, gone: _Parts) -> _Parts:
        """A hidden case's item, and a statement that only takes it out again, as `pop` does."""
        text = _literal_text(item)
        if text and any(text in self._run(each, self._whole).all_handed for each in self._hidden):
            for statement in self._setup.statements:
                if statement not in gone and not self._matters([case], {item, statement}, gone):
                    return {item, statement}
        return set()

    def _is_handed(self, case: Case, part: ast.AST, gone: _Parts) -> bool:
        """Spares trying each item of a table that the solution gets, whole or one by one."""
        handed = self._run(case, self._setup.source(gone)).all_handed
        text, data = _literal_text(part), _data_in(part)
        is_whole = text.startswith("[") and text in handed
        return bool(data) and (is_whole or set(handed.splitlines()).issuperset(map(repr, data)))

    def _is_looked_up(self, parts: _Parts, gone: _Parts) -> bool:
        """Whether a hidden case finds them by a value that the rest of the setup does not name."""
        labels = {text for part in parts for text in self._labels(part)} & self._secrets
        if not labels:
            return False
        inside = _literals([*parts, *filter(None, map(self._setup.key_of.get, parts))])
        kept = [texts for each, texts in self._literals.items() if each not in gone]
        is_only_here = any(sum(texts[each] for texts in kept) <= inside[each] for each in labels)
        return is_only_here and self._matters(self._hidden, parts, only_results=True)

    def _labels(self, part: ast.AST) -> Iterable[str]:
        """An entry goes by its key, and an item by its value or a text in it."""
        if isinstance(part, ast.stmt):
            return self._literals.get(part) or _literals([part])
        if key := self._setup.key_of.get(part):
            return [_literal_text(key)]
        return [_literal_text(part), *(repr(each) for each in _data_in(part) if type(each) is str)]

    def _matters(
        self,
        cases: Sequence[Case],
        parts: _Parts,
        gone: _Parts = frozenset(),
        only_results: bool = False,
    ) -> bool:
        """Whether it tells on the cases to leave out the parts, beside those that are `gone`."""
        before, after = self._setup.source(gone), self._setup.source({*gone, *parts})
        if self._room < 0:
            raise _TooLong
        return any(
            one.results != other.results or not (only_results or one.handed == other.handed)
            for one, other in ((self._run(c, before), self._run(c, after)) for c in cases)
        )

    def _holds_hidden_input(self, case: Case, source: str) -> bool:
        """As when the example's random numbers are drawn after those of a hidden case."""
        run, written = self._run(case, source), _literals([ast.parse(source)])
        known = "\n".join([run.all_handed, *self._values(self._public)])
        inputs = {text for each in self._hidden for text in self._run(each, self._whole).handed}
        return any(
            (text in written or text.strip("'") in run.held) and text.strip("'") not in known
            for text in inputs & self._secrets
            if len(text) >= _TELLING_LENGTH
        )

    def _values(self, cases: Sequence[Case]) -> set[str]:
        """The plain values that the cases hand over or expect. A computed number names nothing."""
        answers = (each.value for case in cases for each in case.expected.outcomes)
        texts = [text for case in cases for text in self._run(case, self._whole).handed]
        texts += [
            trusted_calls.written(each) for each in answers if not isinstance(each, int | float)
        ]
        return {text for text in texts if text[0] != "<"}

    def _run_anew(self, case: Case, setup: str) -> _Run:
        self._room -= len(setup)
        try:
            steps = StepCompiler((), setup or "pass", records=False).again(case.steps)
        except SyntaxError:
            return _Run(object(), [], "", "")
        comparison = case.comparison._replace(printed=True)
        watched = replace(case, steps=steps, comparison=comparison, experiment=_WATCH)
        (seen,) = self._reference.observe([watched], impatient=True)
        prepared, *outcomes = seen.outcomes
        results = [
            (
                (each.ending, each.classes, identity(each.value)),
                case.comparison.message and each.text,
                case.comparison.printed and trusted_calls.LINE.sub("", each.printed),
            )
            for each in outcomes
        ]
        after = case.comparison.arguments and identity(seen.inputs_after)
        return _Run(
            object() if seen.is_fatal else (prepared.ending, prepared.classes, results, after),
            _marked(trusted_calls.HANDED, outcomes),
            "\n".join(_marked(trusted_calls.HANDED, seen.outcomes)),
            "\n".join(_marked(trusted_calls.HELD, outcomes)),
        )


class _Setup:
    """One setup, which is never changed itself."""

    def __init__(self, text: str) -> None:
        self.statements = ast.parse(text).body
        self._written = {each: _without_comments(text, each) for each in self.statements}
        self._statement_of = {node: each for each in self.statements for node in ast.walk(each)}
        self.key_of: dict[ast.AST, ast.AST] = {
            value: key
            for node in self._statement_of
            if isinstance(node, ast.Dict)
            for key, value in zip(node.keys, node.values, strict=True)
            if key
        }

    def source(self, gone: _Parts) -> str:
        """A statement that loses nothing stays as the author wrote it."""
        changed = {self._statement_of[node] for node in gone}
        return "\n".join(
            ast.unparse(ast.fix_missing_locations(_without(each, gone)))
            if each in changed
            else self._written[each]
            for each in self.statements
            if each not in gone
        )

    def inside(self, node: ast.AST) -> Iterator[tuple[ast.AST, bool]]:
        """Each child that holds data, and whether it can be left out."""
        is_dict = isinstance(node, ast.Dict)
        for child in node.values if isinstance(node, ast.Dict) else ast.iter_child_nodes(node):
            if child in self.key_of or _data_in(child):
                yield child, is_dict or hasattr(node, "elts") or isinstance(child, ast.stmt)


def _data_in(part: ast.AST) -> list[object]:
    """The numbers and texts that are written in it."""
    values = (node.value for node in ast.walk(part) if isinstance(node, ast.Constant))
    return [value for value in values if type(value) in (int, float, complex, str, bytes)]


def _without_comments(text: str, statement: ast.stmt) -> str:
    written = written_source(text, statement)
    return ast.unparse(statement) if "#" in written else written


def _without(node: Any, gone: _Parts) -> Any:
    if isinstance(node, list):
        return [_without(each, gone) for each in node if each not in gone]
    if not isinstance(node, ast.AST):
        return node
    fields = dict(ast.iter_fields(node))
    if isinstance(node, ast.Dict):
        pairs = zip(node.keys, node.values, strict=True)
        fields["keys"] = [key for key, value in pairs if value not in gone]
    fields = {name: _without(value, gone) for name, value in fields.items()}
    if fields.get("body") == []:
        fields["body"] = [ast.Pass()]
    return type(node)(**fields)


def _marked(mark: str, outcomes: list[Outcome]) -> list[str]:
    lines = (line for each in outcomes for line in trusted_calls.LINE.findall(each.printed))
    return [text for found, text in lines if found == mark]


def _literals(parts: Iterable[ast.AST]) -> Counter[str]:
    nodes = (node for part in parts for node in ast.walk(part) if isinstance(node, ast.expr))
    return Counter(filter(None, map(_literal_text, nodes)))


def _literal_text(node: Any) -> str:
    """As the reference's child would write its value, if it is a literal."""
    try:
        return trusted_calls.written(ast.literal_eval(node))
    except (ValueError, TypeError):
        return ""
