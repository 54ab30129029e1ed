"""The routes that need the platform's token."""

import hmac
import time
from collections.abc import Callable, Coroutine
from datetime import UTC, datetime
from typing import Annotated, Any, Literal
from urllib.parse import quote, urlencode

from fastapi import APIRouter, Depends, Header, HTTPException, Path, Query, Request, Response
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from grader.errors import CourseError
from grader.service.api import Language, Solution
from grader.service.catalogue import Catalogue
from grader.service.platform.lessons import Lessons
from grader.service.platform.records import CURSOR, Attempts, Progress, Receipt, Records, Submission
from grader.service.problems import documented
from grader.service.settings import Settings

_NAME: dict[str, Any] = {"min_length": 1, "max_length": 255, "pattern": r"^[^\x00-\x1f]*$"}
_DAY = 86400


def _fits_a_path(learner: str) -> str:
    if learner in (".", ".."):
        raise ValueError("a URL cannot hold this name")
    return learner


_Learner = Annotated[str, Path(**_NAME), AfterValidator(_fits_a_path)]


class NewSubmission(Solution):
    exercise: str
    learner: Annotated[str, Field(**_NAME), AfterValidator(_fits_a_path)]


class LearnerProgress(BaseModel):
    learner: str
    exercises: list[Progress]


class NewLink(BaseModel):
    model_config = ConfigDict(extra="forbid")
    exercise: str
    lang: Language | None = None
    expires_in: int = Field(_DAY // 2, ge=1, le=30 * _DAY, strict=True, description="Seconds")


class Link(BaseModel):
    url: str
    expires_at: datetime


class Empty(BaseModel):
    """Refuses every field, so that a misplaced option is never ignored."""

    model_config = ConfigDict(extra="forbid")


class Selection(Empty):
    only: Literal["errored"] | None = None


class Regrade(BaseModel):
    exercise_version: str
    queued: int


class Deletion(BaseModel):
    deleted: int


def _guarded_router(token: str) -> APIRouter:
    bearer = HTTPBearer(auto_error=False, description="GRADER_API_TOKEN")

    class Guarded(APIRoute):
        """Asks for the token before the body is read, which a dependency cannot."""

        def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
            handle = super().get_route_handler()

            async def guard(request: Request) -> Response:
                given = await bearer(request)
                if not given or not hmac.compare_digest(given.credentials.encode(), token.encode()):
                    challenge = {"WWW-Authenticate": "Bearer"}
                    raise HTTPException(401, "The bearer token is wrong or missing.", challenge)
                return await handle(request)

            return guard

    return APIRouter(
        prefix="/v1",
        tags=["platform"],
        route_class=Guarded,
        dependencies=[Depends(bearer)],  # only for the OpenAPI schema
        responses=documented(400, 401, 404, 413, 422, 503),
    )


def routes(
    records: Records, lessons: Lessons, catalogue: Catalogue, settings: Settings
) -> APIRouter:
    router = _guarded_router(str(settings.api_token))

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
        receipt = records.add(exercise, body.learner, body.source, lang, key)
        request.state.logged = {"exercise": exercise.id, "submission": receipt.id}
        return receipt

    @router.get("/submissions/{id}")
    def get_submission(id: str) -> Submission:
        if submission := records.get(id):
            return submission
        raise HTTPException(404, "There is no such submission.")

    @router.get("/learners/{learner:path}/progress")
    def get_progress(learner: _Learner) -> LearnerProgress:
        """Lists the exercises that the learner has tried."""
        return LearnerProgress(learner=learner, exercises=records.progress(learner))

    @router.get("/learners/{learner:path}/attempts")
    def list_attempts(
        learner: _Learner,
        exercise: Annotated[str | None, Query(**_NAME)] = None,
        limit: Annotated[int, Query(ge=1, le=200)] = 50,
        cursor: Annotated[str | None, Query(pattern=CURSOR)] = None,
    ) -> Attempts:
        """The newest first. Pass a page's `next` as `cursor` to get the one after it."""
        return records.attempts(learner, exercise, limit, int(cursor) if cursor else None)

    @router.post("/learners/{learner:path}/links", status_code=201)
    def create_link(learner: _Learner, body: NewLink, request: Request) -> Link:
        """Whoever holds the link can read and add to this learner's attempts at this exercise."""
        exercise, expires_at = catalogue.get(body.exercise), int(time.time()) + body.expires_in
        query = {"lesson": lessons.sign(learner, exercise.id, expires_at)}
        query |= {"lang": body.lang} if body.lang else {}
        base = str(settings.public_url or request.base_url).rstrip("/")
        url = f"{base}/exercises/{quote(exercise.id)}?{urlencode(query)}"
        return Link(url=url, expires_at=datetime.fromtimestamp(expires_at, UTC))

    @router.delete("/learners/{learner:path}")
    def delete_learner(learner: _Learner) -> Deletion:
        """Deletes the learner's submissions, reports and unsent webhooks."""
        return Deletion(deleted=records.forget(learner))

    @router.post("/exercises/{id}/regrade", status_code=202, responses=documented(409))
    def regrade(
        id: str, which: Annotated[Selection, Query()], body: Empty | None = None
    ) -> Regrade:
        """Reads the exercise's files again, and queues its submissions. Earlier reports stay."""
        try:
            exercise = catalogue.reload(catalogue.get(id).id)
        except CourseError as error:
            raise HTTPException(409, f"Nothing was regraded: {error}") from None
        count = records.regrade(exercise, only_errored=which.only == "errored")
        return Regrade(exercise_version=exercise.fingerprints.exercise, queued=count)

    return router
