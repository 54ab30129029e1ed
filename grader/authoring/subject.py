"""An exercise under verification, and what each proof says of it."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.util import decode_source
from typing import NamedTuple, TypeVar

from grader.course.builder import Builder
from grader.course.scripts import read
from grader.engine import Engine

T = TypeVar("T")
R = TypeVar("R")


class Result(NamedTuple):
    claim: str
    problems: list[str]


class Subject:
    def __init__(
        self, engine: Engine, exercise_id: str, progress: Callable[[str, int, int], None]
    ) -> None:
        self.engine = engine
        self.builder = Builder(engine.course.root, exercise_id)
        self.exercise = self.builder.build(engine.seed)
        self.launcher = engine.launcher(self.exercise)
        self.reference = decode_source(read(self.exercise.reference_path))
        self._progress = progress

    def each(self, stage: str, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """Does the work on every core, and shows how far it has got."""
        results: list[R] = []
        with ThreadPoolExecutor(os.cpu_count()) as threads:
            for result in threads.map(work, items):
                results.append(result)
                self._progress(stage, len(results), len(items))
        return results
