"""The JSON routes that a learning platform calls with its token."""

import time
from datetime import UTC, datetime
from functools import partial
from typing import Annotated, Any, Literal
from urllib.parse import quote, urlencode

from fastapi import APIRouter, Depends, Header, HTTPException, Path, Query, Request
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from grader.errors import CourseError
from grader.report import Problem
from grader.server.catalogue import Catalogue
from grader.server.settings import Settings
from grader.server.store.enrolments import MOST_ATTEMPTS, Deadline, Placement, Rules
from grader.server.store.lessons import LONGEST_LINK_SECONDS, Lessons
from grader.server.store.regrading import Regrade, RegradeProgress, Regrader
from grader.server.store.submissions import (
    CURSOR,
    Attempts,
    NewAttempt,
    Progress,
    Receipt,
    Scope,
    Submission,
    SubmissionStore,
)
from grader.server.web.access import BEARER, guarded_by, require_token
from grader.server.web.error_responses import documented
from grader.server.web.guest_api import Language, Solution
from grader.server.web.uploads import code_in

_NAME: dict[str, Any] = {"min_length": 1, "max_length": 255, "pattern": r"^[^\x00-\x1f]*$"}
_DAY = 86400


def _fits_a_path(learner: str) -> str:
    if learner in (".", ".."):
        raise ValueError("a URL cannot hold this name")
    return learner


_Learner = Annotated[str, Path(**_NAME), AfterValidator(_fits_a_path)]
_Class = Annotated[str | None, Field(alias="class", **_NAME)]
_InClass = Annotated[str | None, Query(alias="class", **_NAME)]


class NewSubmission(Solution):
    """A solution to store and grade. `learner` is the platform's name for its author."""

    exercise: str
    learner: Annotated[str, Field(**_NAME), AfterValidator(_fits_a_path)]
    class_id: _Class = None


class LearnerProgress(BaseModel):
    """A learner's progress at each exercise that they have tried."""

    learner: str
    exercises: list[Progress]


class LinkOptions(BaseModel):
    """Which class a link is for, in which language, and for how long."""

    model_config = ConfigDict(extra="forbid")
    lang: Language | None = None
    expires_in: int = Field(
        _DAY // 2, ge=1, le=LONGEST_LINK_SECONDS, strict=True, description="Seconds"
    )
    class_id: _Class = None


class NewLink(LinkOptions):
    """Which exercise a lesson link opens, and by which rules."""

    exercise: str
    name: Annotated[str | None, Field(**_NAME)] = None
    max_attempts: int | None = Field(None, ge=1, le=MOST_ATTEMPTS, strict=True)
    due: Deadline | None = None


class Link(BaseModel):
    """The signed address of a learner's page, or of the staff pages."""

    url: str
    expires_at: datetime


class Empty(BaseModel):
    """Refuses every field, so that a misplaced option is never ignored."""

    model_config = ConfigDict(extra="forbid")


class Selection(Empty):
    """Which submissions to regrade. The default is all of them."""

    only: Literal["errored"] | None = None


class Deletion(BaseModel):
    """How many submissions were deleted."""

    deleted: int


def public_address(request: Request, settings: Settings) -> str:
    """The server's address as browsers reach it, with no slash at the end."""
    return str(settings.public_url or request.base_url).rstrip("/")


def link_to(
    request: Request, settings: Settings, path: str, query: dict[str, str | None], expires_at: int
) -> Link:
    """The public address of a page. Empty parameters are left out."""
    base = public_address(request, settings)
    url = f"{base}/{path}?{urlencode({name: value for name, value in query.items() if value})}"
    return Link(url=url, expires_at=datetime.fromtimestamp(expires_at, UTC))


def guarded_router(token: str) -> APIRouter:
    """A router under /v1 whose routes need the token."""
    return APIRouter(
        prefix="/v1",
        tags=["platform"],
        route_class=guarded_by(partial(require_token, token=token)),
        dependencies=[Depends(BEARER)],  # only for the OpenAPI schema
        responses=documented(400, 401, 404, 413, 422, 503),
    )


def routes(
    records: SubmissionStore,
    lessons: Lessons,
    regrader: Regrader,
    catalogue: Catalogue,
    settings: Settings,
) -> APIRouter:
    """The routes for submissions, learners and regrading."""
    router = guarded_router(str(settings.api_token))

    @router.post("/submissions", status_code=202)
    def submit(
        body: NewSubmission,
        request: Request,
        idempotency_key: Annotated[str | None, Header(**_NAME)] = None,
    ) -> Receipt:
        """202 means that the submission is committed, and will end as graded or errored."""
        exercise, lang = catalogue.get(body.exercise), body.lang or request.app.state.lang
        key = idempotency_key and idempotency_key.strip('"')
        if key == "":
            raise HTTPException(422, "The Idempotency-Key is empty.")
        source = code_in(request, body.source, body.filename, lang)
        if isinstance(source, Problem):
            raise HTTPException(413 if source.kind == "too_large" else 422, source.message)
        placement = Placement(exercise.id, body.class_id or "")
        receipt = records.add(exercise, NewAttempt(body.learner, placement, source, lang), key)
        request.state.logged = {"exercise": exercise.id, "submission": receipt.id}
        return receipt

    @router.get("/submissions/{id}")
    def get_submission(id: str) -> Submission:
        """Gives a submission, with its report once it is graded."""
        if submission := records.get(id):
            return submission
        raise HTTPException(404, "There is no such submission.")

    @router.get("/learners/{learner:path}/progress")
    def get_progress(learner: _Learner, class_id: _InClass = None) -> LearnerProgress:
        """Lists the exercises that the learner has tried."""
        exercises = records.progress(Scope(learner, class_id=class_id))
        return LearnerProgress(learner=learner, exercises=exercises)

    @router.get("/learners/{learner:path}/attempts")
    def list_attempts(
        learner: _Learner,
        exercise: Annotated[str | None, Query(**_NAME)] = None,
        class_id: _InClass = None,
        limit: Annotated[int, Query(ge=1, le=200)] = 50,
        cursor: Annotated[str | None, Query(pattern=CURSOR)] = None,
    ) -> Attempts:
        """The newest first. Pass a page's `next` as `cursor` to get the one after it."""
        return records.attempts(
            Scope(learner, exercise, class_id), limit, int(cursor) if cursor else None
        )

    @router.post("/learners/{learner:path}/links", status_code=201)
    def create_link(learner: _Learner, body: NewLink, request: Request) -> Link:
        """Whoever holds the link can read and add to this learner's attempts at this exercise."""
        exercise, expires_at = catalogue.get(body.exercise), int(time.time()) + body.expires_in
        placement = Placement(exercise.id, body.class_id or "")
        rules = Rules(body.max_attempts, body.due.timestamp() if body.due else None)
        query = {"lesson": lessons.admit(learner, placement, rules, expires_at, body.name)}
        path = f"exercises/{quote(exercise.id)}"
        return link_to(request, settings, path, query | {"lang": body.lang}, expires_at)

    @router.delete("/learners/{learner:path}")
    def delete_learner(learner: _Learner) -> Deletion:
        """Deletes the learner's submissions, reports and unsent webhooks, and ends their links."""
        return Deletion(deleted=lessons.forget(learner))

    @router.post("/exercises/{id}/regrade", status_code=202, responses=documented(409))
    def regrade(
        id: str, which: Annotated[Selection, Query()], body: Empty | None = None
    ) -> Regrade:
        """Reads the files again, and queues the submissions to it and to homeworks that hold it."""
        try:
            return regrader.start(offered(id), only_errored=which.only == "errored")
        except CourseError as error:
            raise HTTPException(409, f"Nothing was regraded: {error}") from None

    @router.get("/exercises/{id}/regrade")
    def get_regrade_progress(id: str) -> RegradeProgress:
        """Counts the submissions that a regrade reaches, and those of them that are not done."""
        return regrader.progress(offered(id))

    def offered(exercise_id: str) -> str:
        return exercise_id if catalogue.offers(exercise_id) else catalogue.get(exercise_id).id

    return router
