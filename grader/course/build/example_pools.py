"""Each check's pool: the cases that feedback may show. One is drawn when it is first needed."""

import ast
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from grader.course.build.steps import StepCompiler, variables_of
from grader.course.build.trusted import TrustedFile
from grader.course.format.author_code import loading_seconds
from grader.course.format.sources import Sources
from grader.judge.comparator import compare, with_expected
from grader.model.case import Case
from grader.model.environment import Environment
from grader.model.exercise import CaseCheck
from grader.model.limits import MIB, Limits
from grader.model.observation import Ending, Observation, Outcome
from grader.model.values.comparing import identity
from grader.sandbox.messages import Trust
from grader.sandbox.session import Session

if TYPE_CHECKING:
    from grader.course.build.cases import CaseMaker


# MERGED: Tells whether two cases are the same one, so that no example repeats a hidden case.


def case_key(case: Case) -> object:
    """Equal if the steps do the same with equal values, be those arguments, inputs or literals."""
    return cut_keys(case)[-1]


def cut_keys(case: Case) -> list[object]:
    """For each step, the key of the case if it ended there, as an example may."""
    values = dict(zip(variables_of(case.steps), case.values, strict=True))
    stdin = case.stdin and tuple(case.stdin.split())
    steps: list[object] = []
    keys: list[object] = []
    for source, setup_reads in zip(case.steps.sources, case.steps.setup_reads, strict=True):
        indirect = frozenset((name, identity(values[name])) for name in setup_reads & values.keys())
        for step in ast.parse(source).body:
            _substitute(step, values)
            match step:
                case ast.Assign([ast.Name(name)], value) if literal := _literal(value):
                    values[name] = literal[0]
                case _:
                    steps.append((tuple(_flattened(step)), indirect))
        keys.append((tuple(steps), stdin))
    return keys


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


# MERGED: Makes cases into examples: each is run alone on the reference, with the setup that it
# needs.

_CALL_SECONDS, _TOTAL_SECONDS = 0.25, 600
_SLOWDOWN = 20  # ample for a run that is watched


class Replayer:
    """Runs a case only when it is first to be shown."""

    def __init__(
        self, reference: TrustedFile, environment: Environment, setup: str, graded: Sequence[Case]
    ) -> None:
        self._reference, self._environment = reference, environment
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

        trimmed = {}
        with closing(_Impatient(self._reference, self._environment)) as child:
            trimmer = Trimmer(self._setup, self._graded, child.observe)
            for case in cases:
                if (setup := trimmer.needed(case)) == case.steps.setup:
                    trimmed[case] = case
                elif setup is not None:
                    steps = StepCompiler(self._environment.names, setup or "pass").again(case.steps)
                    trimmed[case] = replace(case, steps=steps, replay=None)
        return trimmed


def _confirmed(case: Case, twin: Case, seen: Observation) -> Case | None:
    """What the setup prints is no part of an example's result, and may be less now."""
    if len(seen.outcomes) != len(case.expected.outcomes):
        return None
    if twin is not case:
        expected = [*case.expected.outcomes]
        at = case.steps.setup_step
        expected[at] = replace(expected[at], printed=seen.outcomes[at].printed)
        twin = replace(
            with_expected(twin, seen), expected=replace(case.expected, outcomes=expected)
        )
    return None if compare(twin, seen) else twin


class _Impatient:
    """A child of the reference that soon gives up: a part left out can make a loop endless."""

    def __init__(self, reference: TrustedFile, environment: Environment) -> None:
        self._reference, self._environment = reference, environment
        self._session: Session | None = None
        self._loading_seconds = 0.0

    def observe(self, case: Case) -> Observation:
        limits = self._environment.limits
        if not self._session:
            trust = Trust(str(self._reference.path), "", os.curdir, dict(os.environ))
            self._session = Session(
                self._reference.sandbox,
                self._environment,
                self._reference.source,
                limits=Limits(_CALL_SECONDS, _TOTAL_SECONDS, loading_seconds(limits)),
                trusted=trust,
            )
            self._loading_seconds = self._session.start().seconds
        factor = 1 + _SLOWDOWN * (case.expected.seconds + self._loading_seconds) / _CALL_SECONDS
        roomy = replace(case, answer_bytes=limits.answer_mib * MIB, drains=True, time_factor=factor)
        seen = [each.for_staff() for _case, each in self._session.run_hidden([roomy], 0, True)]
        if not seen or seen[0].is_fatal:
            self.close()
        return seen[0] if seen else Observation([Outcome(Ending.CRASHED)])

    def close(self) -> None:
        if self._session:
            self._session.stop()
        self._session = None


_SIZES = [size for size in (1, 2, 3, 4) for _ in range(10)]


def with_factor(cases: Iterable[Case], factor: float) -> tuple[Case, ...]:
    """The cases, with their time limits multiplied."""
    return tuple(case if factor == 1 else replace(case, time_factor=factor) for case in cases)


class Pools:
    """Pools are drawn with a fixed seed, so what students see tells nothing of the private one."""

    def __init__(
        self, maker: "CaseMaker", graded: list[Case], for_feedback: list[Case], replay: Replayer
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
        spec = next(each for each in maker.files.spec.checks if each.id == check.id)
        drafts = maker.files.guarded(lambda: maker.drawn(spec, "shown", _SIZES, True))
        cases = [case for case in self._written if case.check == check.id]
        cases += [replace(case, replay=self._replay) for case in maker.answered(drafts)]
        public = dict.fromkeys(case for case in check.cases if case.public)
        shown = {}
        for case in (*with_factor(cases, check.time_factor), *public):
            *shorter, key = cut_keys(case)
            # Equal values can still differ in their order or their aliases.
            place = key, identity(case.answer)
            if case in public:
                shown[place] = case
            elif key not in self._hidden_keys:
                cuts = tuple(step for step, cut in enumerate(shorter) if cut in self._hidden_keys)
                shown[place] = replace(case, hidden_cuts=cuts) if cuts else case
        return tuple(sorted(shown.values(), key=lambda case: case.size))
