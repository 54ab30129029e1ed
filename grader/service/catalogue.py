"""The exercises on offer, each loaded and tried before the first request."""

import math
import time

from fastapi import HTTPException

from grader.course.exercise import Exercise
from grader.engine import Engine
from grader.report import Fingerprints, Report

_HURRY_SECONDS = 0.1
_HURRY_FACTOR = 6  # explaining a wrong answer costs up to five passing grades


class Catalogue:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._hurry_seconds = {each: self._try(each) for each in engine.course.ids()}

    def _try(self, exercise_id: str) -> float:
        """The time in which an ordinary solution is surely graded. The first run only warms up."""
        reference = self._engine.exercise(exercise_id).reference_path.read_bytes()
        self._engine.grade(exercise_id, reference)
        started = time.monotonic()
        self._engine.grade(exercise_id, reference)
        return _HURRY_SECONDS + _HURRY_FACTOR * (time.monotonic() - started)

    def all(self) -> list[Exercise]:
        return [self._engine.exercise(each) for each in self._hurry_seconds]

    def get(self, exercise_id: str) -> Exercise:
        if exercise_id not in self._hurry_seconds:
            raise HTTPException(404, "There is no such exercise. /v1/exercises lists them.")
        return self._engine.exercise(exercise_id)

    def reload(self, exercise_id: str) -> Exercise:
        return self._engine.reload(exercise_id)

    def can_match(self, exercise_id: str, wanted: Fingerprints) -> bool:
        """Reads the files again if another version is wanted than the loaded one."""
        exercise = self._engine.exercise(exercise_id)
        if exercise.fingerprints.exercise != wanted.exercise:
            exercise = self.reload(exercise_id)
        return exercise.fingerprints == wanted

    def grade(self, exercise_id: str, source: str, lang: str, hurry: bool) -> Report:
        within = self._hurry_seconds.get(exercise_id, math.inf) if hurry else math.inf
        return self._engine.grade(exercise_id, source, lang, within=within)
