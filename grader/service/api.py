"""The routes that anyone may call."""

from typing import Literal

import msgspec
from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, ConfigDict

from grader import i18n
from grader.course import statement
from grader.course.exercise import Exercise
from grader.report import Report
from grader.service.catalogue import Catalogue
from grader.service.guests import Guests
from grader.service.problems import documented

Language = Literal["en", "ru"]


class Solution(BaseModel):
    model_config = ConfigDict(extra="forbid")
    source: str
    lang: Language | None = None


class CheckSummary(BaseModel):
    id: str
    title: str
    max_score: int | float


class PublicExample(BaseModel):
    call: str
    expected: str


class ExerciseView(BaseModel):
    id: str
    title: str
    version: str
    function: str
    statement: str
    starter: str
    examples: list[PublicExample]
    checks: list[CheckSummary]


def _view(exercise: Exercise, lang: str) -> ExerciseView:
    with i18n.language(lang):
        return ExerciseView(
            id=exercise.id,
            title=i18n.localised(exercise.title),
            version=exercise.fingerprints.exercise,
            function=exercise.function,
            statement=statement.statement(exercise),
            starter=statement.starter(exercise),
            examples=[PublicExample(call=c, expected=e) for c, e in statement.examples(exercise)],
            checks=[
                CheckSummary(id=check.id, title=i18n.localised(check.title), max_score=check.points)
                for check in exercise.checks
            ],
        )


def routes(catalogue: Catalogue, guests: Guests, default_lang: str) -> APIRouter:
    router = APIRouter(prefix="/v1/exercises", tags=["anyone"], responses=documented(422))

    @router.get("")
    def list_exercises(lang: Language | None = None) -> list[ExerciseView]:
        return [_view(exercise, lang or default_lang) for exercise in catalogue.all()]

    @router.get("/{id}", responses=documented(404))
    def get_exercise(id: str, lang: Language | None = None) -> ExerciseView:
        """The statement is Markdown."""
        return _view(catalogue.get(id), lang or default_lang)

    refusals = documented(400, 404, 413, 429, 503)

    @router.post("/{id}/check", response_model=Report, responses=refusals)
    async def check(
        id: str, solution: Solution, request: Request, lang: Language | None = None
    ) -> Response:
        """Grades a solution, and stores nothing."""
        language = solution.lang or lang or default_lang
        report = await guests.check(request, id, solution.source, language)
        return Response(msgspec.json.encode(report), media_type="application/json")

    return router
