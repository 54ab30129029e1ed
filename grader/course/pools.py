"""Each check's pool: the cases that feedback may show. One is drawn when it is first needed."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from grader.course.case_keys import case_key, cut_keys
from grader.course.replaying import Replayer
from grader.course.sources import Sources
from grader.course.trusted import TrustedFile
from grader.model.case import Case
from grader.model.exercise import CaseCheck
from grader.values.comparing import identity

if TYPE_CHECKING:
    from grader.course.cases import CaseMaker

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
        from grader.course.cases import CaseMaker
        from grader.course.files import ExerciseFiles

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
