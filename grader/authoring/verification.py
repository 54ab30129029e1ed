"""An exercise under verification, and what each proof says of it."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

from grader.course.build.builder import Builder
from grader.engine import Engine

T = TypeVar("T")
R = TypeVar("R")


class Result(NamedTuple):
    """What one proof claims, the problems that refute it, and advice that fails nothing."""

    claim: str
    problems: list[str]
    advice: str = ""


class Verification:
    """One exercise, with all that its proofs share."""

    def __init__(
        self, engine: Engine, exercise_id: str, progress: Callable[[str, int, int], None]
    ) -> None:
        self.engine = engine
        self.builder = Builder(engine.course.files(exercise_id), engine.sandbox)
        self.files = self.builder.files
        self.exercise = self.builder.build(engine.seed)
        self.sandbox = engine.sandbox
        self.reference = self.builder.reference.source
        self._progress = progress

    def each(self, stage: str, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """Does the work on every core, and shows how far it has got."""
        results: list[R] = []
        with ThreadPoolExecutor(os.cpu_count()) as threads:
            for result in threads.map(work, items):
                results.append(result)
                self._progress(stage, len(results), len(items))
        return results
