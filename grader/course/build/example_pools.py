"""The cases that a student may see. Two guards keep examples true, and hidden cases hidden:

1. `Pools` leaves out each case that is a hidden one in other words, which `case_key` tells.
2. `Replayer` cuts a case's setup down to what it needs, and lets the case be shown only if the
   reference then gives the same results with no other case before it.
"""

import ast
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

from grader.course.build.steps import made_from, variables_of
from grader.course.build.trusted import TrustedFile
from grader.course.format.sources import Sources
from grader.judge.comparator import compare, with_expected
from grader.model.case import Case
from grader.model.exercise import CaseCheck
from grader.model.observation import Observation
from grader.model.values.comparing import identity
from grader.sandbox.session import keeping_children
from grader.submission.statements import (
    FUNCTIONS,
    NameGraph,
    Statement,
    bound_by,
    read_by,
    statements,
)

if TYPE_CHECKING:
    from grader.course.build.cases import CaseMaker

_SIZES = [size for size in (1, 2, 3, 4) for _ in range(10)]
_EVERY_STEP = ""  # in place of a variable, for setup such as `random.seed(n)`


def with_factor(cases: Iterable[Case], factor: float) -> tuple[Case, ...]:
    """The cases, with their time limits multiplied."""
    return tuple(case if factor == 1 else replace(case, time_factor=factor) for case in cases)


class Pools:
    """For each check, the cases that feedback may show. A pool is drawn when it is first needed.

    Its seed is fixed, so what students see tells nothing of the private one.
    """

    def __init__(
        self, maker: "CaseMaker", graded: list[Case], for_feedback: list[Case], replay: "Replayer"
    ) -> None:
        self._maker: CaseMaker | None = maker
        self._sources: Sources = maker.files
        self._reference: TrustedFile = maker.reference
        self._input_orders = maker.input_orders
        self._hidden = [case for case in graded if not case.public]
        self._written, self._replay = for_feedback, replay
        self._pools: dict[CaseCheck, tuple[Case, ...]] = {}

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_maker": None}  # it holds the author's code

    def __call__(self, check: CaseCheck) -> tuple[Case, ...]:
        """Cases are told apart by identity, so threads that draw at once must share one result."""
        if check not in self._pools:
            self._pools.setdefault(check, self._draw(check))
        return self._pools[check]

    @cached_property
    def _hidden_keys(self) -> set[object]:
        return {case_key(case) for case in self._hidden}

    def _new_maker(self) -> "CaseMaker":
        from grader.course.build.cases import CaseMaker
        from grader.course.format.exercise_files import ExerciseFiles

        files = ExerciseFiles(self._sources.root, self._sources.id, self._sources)
        return CaseMaker(files, self._reference, self._input_orders)

    def _draw(self, check: CaseCheck) -> tuple[Case, ...]:
        maker = self._maker = self._maker or self._new_maker()
        cases = [case for case in self._written if case.check == check.id]
        drawn = maker.drawn(check.id, "shown", _SIZES)
        cases += [replace(case, replay=self._replay) for case in drawn]
        public = dict.fromkeys(case for case in check.cases if case.public)
        shown = {}
        for case in (*with_factor(cases, check.time_factor), *public):
            *shorter, key = _cut_keys(case)
            # Equal values can still differ in their order or their aliases.
            place = key, identity(case.answer), case.comparison._replace(judge=None)
            if case in public:
                shown[place] = case
            elif key not in self._hidden_keys:
                cuts = tuple(step for step, cut in enumerate(shorter) if cut in self._hidden_keys)
                shown[place] = replace(case, hidden_cuts=cuts) if cuts else case
        return tuple(sorted(shown.values(), key=lambda case: case.size))


class Replayer:
    """Makes cases into examples. Each is run alone on the reference when it is first needed."""

    def __init__(self, reference: TrustedFile, setup: str, graded: Sequence[Case]) -> None:
        self._reference = reference
        self._setup, self._graded = setup if ast.parse(setup).body else "", graded
        self._known: dict[Case, Case | None] = {}

    def __call__(self, cases: Sequence[Case]) -> dict[Case, Case]:
        """Each case as it is shown. One that cannot be shown truly and safely is left out."""
        if new := [case for case in dict.fromkeys(cases) if case not in self._known]:
            shown = self._trimmed(new) if self._setup else {case: case for case in new}
            seen = self._reference.observe(shown.values(), reload_every=1)
            for (case, twin), observation in zip(shown.items(), seen, strict=False):
                self._known.setdefault(case, _confirmed(case, twin, observation))
            for case in new:
                self._known.setdefault(case, None)
        return {case: known for case in cases if (known := self._known[case])}

    def _trimmed(self, cases: Sequence[Case]) -> dict[Case, Case]:
        from grader.course.build.setup_trimming import Trimmer

        trimmer = Trimmer(self._reference, self._setup, self._graded)
        with keeping_children():
            return {case: twin for case in cases if (twin := trimmer.trimmed(case))}


def _confirmed(case: Case, twin: Case, seen: Observation) -> Case | None:
    """What the setup prints is no part of an example's result, and may be less now."""
    if len(seen.outcomes) != len(case.expected.outcomes):
        return None
    if twin is not case:
        expected = [*case.expected.outcomes]
        at = case.steps.setup_step
        expected[at] = replace(expected[at], printed=seen.outcomes[at].printed)
        trimmed = replace(case.expected, outcomes=expected)
        twin = replace(with_expected(twin, seen), expected=trimmed)
    return None if compare(twin, seen) else twin


def case_key(case: Case) -> object:
    """Equal if the steps do the same with equal values, be those arguments, inputs or literals."""
    return _cut_keys(case)[-1]


def _cut_keys(case: Case) -> list[object]:
    """For each step, the key of the case if it ended there, as an example may."""
    inputs = variables_of(case.steps)
    values = dict(zip(inputs, case.values, strict=True))
    stdin = case.stdin and tuple(case.stdin.split())
    files = frozenset(each._replace(original=None) for each in case.files)
    steps: list[object] = []
    keys: list[object] = []
    for source in case.steps.sources:
        used = _used_through_setup(case.steps.setup, inputs, source)
        indirect = frozenset((name, identity(values[name])) for name in used & values.keys())
        for step in ast.parse(source).body:
            _substitute(step, values)
            match step:
                case ast.Assign([ast.Name(name)], value) if literal := _literal(value):
                    values[name] = literal[0]
                case _:
                    steps.append((tuple(_flattened(step)), indirect))
        keys.append((tuple(steps), stdin, files))
    return keys


def _used_through_setup(setup: str, inputs: tuple[str, ...], step: str) -> set[str]:
    """The names that can affect a step by way of the setup. In doubt it is more of them."""
    if not (setup and inputs):
        return set()
    effects = _effects(setup, inputs)
    read = read_by(statements(ast.parse(step).body)) | {_EVERY_STEP}
    direct = (name for changed, reads in effects if changed & read for name in reads)
    return NameGraph(effects).reached_from(direct)


@lru_cache(maxsize=64)
def _effects(setup: str, inputs: tuple[str, ...]) -> list[tuple[set[str], set[str]]]:
    """For each statement, the variables that it may change, and the names that it reads.

    One that calls or changes anything may change every variable that it can reach by name.
    """
    described = statements(ast.parse(setup).body)
    variables = bound_by(each for each in described if not each.module) | {*inputs}
    sources, effects = made_from(described, inputs), []
    for each in described:
        changed = each.binds.difference(inputs)
        if _acts(each):
            reached = sources.reached_from(each.reads)
            changed |= reached if reached <= variables else {_EVERY_STEP}
        effects.append((changed, each.reads))
    return effects


def _acts(statement: Statement) -> bool:
    if isinstance(statement.node, FUNCTIONS):
        return False
    nodes = ast.walk(statement.node)
    return bool(statement.changes) or any(isinstance(n, ast.Call | ast.AugAssign) for n in nodes)


def _substitute(step: ast.stmt, values: dict[str, Any]) -> None:
    """Puts the values in place of their names."""

    def replaced(node: object) -> object:
        match node:
            case ast.Name(name, ast.Load()) if name in values:
                return ast.Constant(values[name])
            case list():
                return [*map(replaced, node)]
        return node

    for parent in list(ast.walk(step)):
        for field, child in ast.iter_fields(parent):
            setattr(parent, field, replaced(child))


def _flattened(step: ast.stmt) -> Iterator[object]:
    """The step's tree, with the identity of each literal in place of its spelling."""
    pending: list[object] = [step]
    while pending:
        match node := pending.pop():
            case ast.expr() if literal := _literal(node):
                yield identity(literal[0])
            case ast.AST():
                yield type(node)
                pending += [child for _, child in ast.iter_fields(node)]
            case list():
                yield len(node)
                pending += node
            case _:
                yield node


def _literal(node: ast.expr) -> tuple[Any] | None:
    try:
        return (ast.literal_eval(node),)
    except (ValueError, TypeError, OverflowError):
        return None
