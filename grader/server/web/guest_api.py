"""The JSON routes that anyone may call, without a token."""

from dataclasses import asdict, dataclass
from typing import Annotated, Literal, Self

import msgspec
from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, ConfigDict, Field, model_validator

from grader import i18n
from grader.assistance import Trace, Tryout
from grader.course.handout import Transcript, examples, public_files, starter, statement
from grader.engine import Engine
from grader.model.exercise import Assignment, names_of, reported_questions
from grader.report import Example, Problem, QuestionResult, Report, ShownFile
from grader.server.web import site_of
from grader.server.web.access import guarded_by, has_token, require_token
from grader.server.web.request_guard import documented
from grader.server.web.uploads import MOST_SENT, code_in, readable
from grader.submission.source import is_zip_name

Language = Literal["en", "ru"]


@dataclass(frozen=True)
class StudentHint:
    """A hint without its repair."""

    lines: tuple[int, ...]
    message: str


@dataclass(frozen=True)
class ChosenExample:
    """What tells one example of a report from the others."""

    __pydantic_config__ = ConfigDict(extra="ignore")  # a report's example may be sent whole
    call: str
    stdin: str | None = None
    after: str | None = None
    files_id: str | None = None

    def as_example(self) -> Example:
        """The form in which the engine looks it up."""
        return Example(expected="", actual="", **asdict(self))


class Solution(BaseModel):
    """Either `source` or `files`, and a language.

    `source` is Python, or a notebook's text if `filename` ends in .ipynb. `files` maps the relative
    path of each file to its text.
    """

    model_config = ConfigDict(
        extra="forbid",
        json_schema_extra={"oneOf": [{"required": ["source"]}, {"required": ["files"]}]},
    )
    source: str | None = None
    files: Annotated[dict[str, str], Field(max_length=MOST_SENT)] | None = None
    filename: str | None = None
    lang: Language | None = None

    @model_validator(mode="after")
    def _require_one_form(self) -> Self:
        if (self.source is None) == (self.files is None):
            raise ValueError("give either `source` or `files`")
        if self.files is not None and self.filename is not None:
            raise ValueError("`filename` goes only with `source`")
        if is_zip_name(self.filename):
            raise ValueError("JSON cannot hold a zip, so send what is in it as `files`")
        return self

    async def read(self, request: Request, lang: str) -> str | Problem:
        """Its code as one text, or why there is none."""
        sent = (self.source or "") if self.files is None else self.files
        return await code_in(request, sent, self.filename, lang)


class OwnSteps(Solution):
    """A solution, and the `code` to run on it. For a program, that is its input."""

    code: str


class HintRequest(Solution):
    """A wrong solution. Asking for its `repair` takes the token."""

    repair: bool = False


class HintAnswer(BaseModel):
    """The hint, if one was found. `repaired` is the source that passed, for staff who ask."""

    hint: StudentHint | None
    repaired: str | None = None


class TraceRequest(Solution):
    """A solution, and an `example` from its report."""

    example: ChosenExample


class TraceAnswer(BaseModel):
    """The trace, unless the example is not a public one or no line of the solution ran."""

    trace: Trace | None


class CheckSummary(BaseModel):
    """One scored part of an exercise."""

    id: str
    title: str
    max_score: int | float


class ExampleStep(BaseModel):
    """One statement, and what it should print, give or raise. That may be empty."""

    code: str
    expected: str


class PublicExample(BaseModel):
    """A case that students may see: its code, its input text, and what should come of it."""

    call: str
    expected: str
    stdin: str | None
    steps: list[ExampleStep]
    notes: list[str]
    files: list[ShownFile]  # the case's own, in short
    left: list[ShownFile]  # those that it must write or remove


class ExerciseView(BaseModel):
    """All that a student may see of an exercise. The statement is Markdown."""

    id: str
    title: str
    version: str
    function: str
    names: list[str]
    exercises: list[str]  # a homework's tasks, or else its own id
    statement: str
    starter: str
    files: list[str]  # the names of those in /exercises/{id}/files.zip
    examples: list[PublicExample]
    checks: list[CheckSummary]
    questions: list[QuestionResult]  # of a homework, which a teacher marks by hand
    hints: bool  # whether the course allows them


def _example(shown: Transcript) -> PublicExample:
    steps = [ExampleStep(code=code, expected=expected) for code, expected in shown.steps]
    return PublicExample.model_validate(shown._asdict() | {"steps": steps})


def _view(exercise: Assignment, lang: str) -> ExerciseView:
    with i18n.language(lang):
        return ExerciseView(
            id=exercise.id,
            title=i18n.localised(exercise.title),
            version=exercise.fingerprints.exercise,
            function=exercise.function,
            names=names_of(exercise),
            exercises=[each.id for each in exercise.exercises],
            statement=statement(exercise),
            starter=starter(exercise),
            files=list(public_files(exercise)),
            examples=[_example(each) for each in examples(exercise)],
            hints=exercise.hints,
            questions=list(reported_questions(exercise)),
            checks=[
                CheckSummary(id=check.id, title=i18n.localised(check.title), max_score=check.points)
                for check in exercise.checks
            ],
        )


def _json(result: Report | Tryout) -> Response:
    return Response(msgspec.json.encode(result), media_type="application/json")


async def _require_welcome(request: Request) -> None:
    """Runs before the body is read, so that a refused notebook costs nothing."""
    if request.method != "POST":  # every POST here runs code
        return
    site = site_of(request)
    if not await has_token(request, site.settings.api_token):
        site.guests.require_runs()
        if request.scope["route"].endpoint not in (try_steps, trace):
            await run_in_threadpool(site.guests.require_hidden_cases, request.path_params["id"])
    site.runner.admit(request)


_REFUSALS = documented(400, 403, 404, 413, 429, 503)
router = APIRouter(
    prefix="/v1/exercises",
    tags=["anyone"],
    responses=documented(422),
    route_class=guarded_by(_require_welcome),
)


@router.get("")
def list_exercises(request: Request, lang: Language | None = None) -> list[ExerciseView]:
    """Lists the exercises of the course."""
    site = site_of(request)
    return [_view(exercise, lang or site.lang) for exercise in site.catalogue.all()]


@router.get("/{id}", responses=documented(404))
def get_exercise(id: str, request: Request, lang: Language | None = None) -> ExerciseView:
    """Gives one exercise, with its statement, starter code and public examples."""
    site = site_of(request)
    return _view(site.catalogue.get(id), lang or site.lang)


@router.post("/{id}/check", response_model=Report, responses=_REFUSALS)
async def check(
    id: str, solution: Solution, request: Request, lang: Language | None = None
) -> Response:
    """Grades a solution, and stores nothing."""
    site = site_of(request)
    exercise, language = site.catalogue.get(id), solution.lang or lang or site.lang
    source = await solution.read(request, language)
    if isinstance(source, Problem):  # nothing runs, so it need not wait for a turn
        return _json(
            await run_in_threadpool(site.catalogue.engine.grade, exercise, source, language)
        )
    return _json(await site.runner.run(request, "", Engine.grade, id, source, language))


@router.post("/{id}/try", response_model=Tryout, responses=_REFUSALS)
async def try_steps(
    id: str, steps: OwnSteps, request: Request, lang: Language | None = None
) -> Response:
    """Shows what a student's own steps give, print or raise. It grades and stores nothing."""
    site = site_of(request)
    exercise, language = site.catalogue.get(id), steps.lang or lang or site.lang
    source = await steps.read(request, language)
    if isinstance(source, Problem):
        return _json(Tryout(source))
    return _json(
        await site.runner.run(
            request, "", Engine.try_steps, exercise.id, source, steps.code, language
        )
    )


@router.post("/{id}/hint", response_model_exclude_unset=True, responses=_REFUSALS | documented(401))
async def hint(
    id: str, asked: HintRequest, request: Request, lang: Language | None = None
) -> HintAnswer:
    """Names the lines to look at in a wrong solution. It stores nothing."""
    site = site_of(request)
    if asked.repair:
        await require_token(request, site.settings.api_token)
    language = asked.lang or lang or site.lang
    source = readable(await asked.read(request, language))
    found = await site.runner.hint(request, "", id, source, language)
    answer = HintAnswer(hint=StudentHint(found.lines, found.message) if found else None)
    if asked.repair:
        answer.repaired = found.repaired if found else None
    return answer


@router.post("/{id}/trace", responses=_REFUSALS)
async def trace(
    id: str, asked: TraceRequest, request: Request, lang: Language | None = None
) -> TraceAnswer:
    """Gives the lines and variables of a solution's way through a public example."""
    site = site_of(request)
    source = readable(await asked.read(request, asked.lang or lang or site.lang))
    found = await site.runner.run(request, "", Engine.trace, id, source, asked.example.as_example())
    return TraceAnswer(trace=found)
