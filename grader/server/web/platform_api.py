"""The JSON routes that a learning platform calls with its token."""

import time
from datetime import UTC, datetime
from typing import Annotated, Any, Literal
from urllib.parse import quote, urlencode

from fastapi import APIRouter, Depends, Header, HTTPException, Path, Query, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from grader import i18n
from grader.errors import CourseError
from grader.model.corrections import Correction, checked_points, checked_text
from grader.model.exercise import full_points
from grader.server.store import (
    Store,
    corrections,
    enrolments,
    lessons,
    schema,
    submissions,
    versions,
)
from grader.server.store.enrolments import MOST_ATTEMPTS, Deadline, Placement, Rules
from grader.server.store.links import LONGEST_LINK_SECONDS, StaffLink
from grader.server.store.submissions import CURSOR, Attempts, Progress, Receipt, Submission
from grader.server.store.versions import Regrade, RegradeProgress
from grader.server.web import site_of
from grader.server.web.access import BEARER, guarded_by, require_token
from grader.server.web.guest_api import Language, Solution
from grader.server.web.request_guard import documented
from grader.server.web.uploads import readable

_NAME: dict[str, Any] = {"min_length": 1, "max_length": 255, "pattern": r"^[^\x00-\x1f]*$"}
_DAY = 86400


def _fits_a_path(learner: str) -> str:
    if learner in (".", ".."):
        raise ValueError("a URL cannot hold this name")
    return learner


_Learner = Annotated[str, Path(**_NAME), AfterValidator(_fits_a_path)]
_Id = Annotated[str, Path(**_NAME)]
_Class = Annotated[str | None, Field(alias="class", **_NAME)]
_Name = Annotated[str | None, Field(**_NAME)]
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


class NewStaffLink(LinkOptions):
    """`name` is the teacher's, for the history of grades and comments."""

    name: _Name = None


class NewLink(LinkOptions):
    """Which exercise a lesson link opens, and by which rules."""

    exercise: str
    name: _Name = None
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


class GradeOptions(Empty):
    """Which class a grade is in, and the name of the teacher who sets or deletes it."""

    class_id: _Class = None
    author: _Name = None


class NewGrade(GradeOptions):
    """A teacher's own grade. The learner reads the comment."""

    score: float = Field(strict=True)
    comment: str | None = None


class Deletion(BaseModel):
    """How many submissions, or grades, were deleted."""

    deleted: int


def store_of(request: Request) -> Store:
    """The store of the server that got this request."""
    store: Store = request.app.state.store
    return store


def public_address(request: Request, path: str = "") -> str:
    """The address by which browsers reach this path. Without one, it has no slash at the end."""
    return str(store_of(request).settings.public_url or request.base_url).rstrip("/") + path


async def _require_token(request: Request) -> None:
    await require_token(request, store_of(request).settings.api_token)


router = APIRouter(
    prefix="/v1",
    tags=["platform"],
    route_class=guarded_by(_require_token),
    dependencies=[Depends(BEARER)],  # only for the OpenAPI schema
    responses=documented(400, 401, 404, 413, 422, 503),
)


@router.post("/submissions", status_code=202)
async def submit(
    body: NewSubmission,
    request: Request,
    idempotency_key: Annotated[str | None, Header(**_NAME)] = None,
) -> Receipt:
    """202 means that the submission is committed, and will end as graded or errored."""
    store = store_of(request)
    exercise, lang = store.catalogue.get(body.exercise), body.lang or site_of(request).lang
    key = idempotency_key and idempotency_key.strip('"')
    if key == "":
        raise HTTPException(422, "The Idempotency-Key is empty.")
    source = readable(await body.read(request, lang))
    placement = Placement(exercise.id, body.class_id or "")
    receipt = await run_in_threadpool(
        submissions.add, store, body.learner, placement, source, lang, key
    )
    request.state.logged = {"exercise": exercise.id, "submission": receipt.id}
    return receipt


@router.get("/submissions/{id}")
def get_submission(id: str, request: Request) -> Submission:
    """Gives a submission, with its report once it is graded."""
    if submission := submissions.get(store_of(request).database, id):
        return submission
    raise HTTPException(404, "There is no such submission.")


@router.get("/learners/{learner:path}/progress")
def get_progress(learner: _Learner, request: Request, class_id: _InClass = None) -> LearnerProgress:
    """Lists the exercises that the learner has tried, or has a grade for."""
    own = enrolments.numbers(learner=learner, class_id=class_id)
    exercises = submissions.progress(store_of(request).database, own)
    return LearnerProgress(learner=learner, exercises=exercises)


@router.get("/learners/{learner:path}/attempts")
def list_attempts(
    learner: _Learner,
    request: Request,
    exercise: Annotated[str | None, Query(**_NAME)] = None,
    class_id: _InClass = None,
    limit: Annotated[int, Query(ge=1, le=200)] = 50,
    cursor: Annotated[str | None, Query(pattern=CURSOR)] = None,
) -> Attempts:
    """The newest first. Pass a page's `next` as `cursor` to get the one after it."""
    own = enrolments.numbers(learner=learner, exercise=exercise, class_id=class_id)
    before = int(cursor) if cursor else None
    return submissions.attempts(store_of(request).database, own, limit, before)


@router.post("/learners/{learner:path}/links", status_code=201)
def create_link(learner: _Learner, body: NewLink, request: Request) -> Link:
    """Whoever holds the link can read and add to this learner's attempts at this exercise."""
    store, expires_at = store_of(request), int(time.time()) + body.expires_in
    placement = Placement(store.catalogue.get(body.exercise).id, body.class_id or "")
    rules = Rules(body.max_attempts, body.due.timestamp() if body.due else None)
    lesson = lessons.admit(store, learner, placement, rules, expires_at, body.name)
    path = f"/exercises/{quote(placement.exercise)}"
    return _link(request, path, expires_at, lesson=lesson, lang=body.lang)


@router.post("/staff/links", status_code=201)
def create_staff_link(request: Request, body: NewStaffLink | None = None) -> Link:
    """Whoever holds the link can read the class's work, grade it, and extend its rules."""
    body = body or NewStaffLink.model_validate({})
    expires_at = int(time.time()) + body.expires_in
    key = store_of(request).signer.sign(StaffLink(body.class_id or "", expires_at, body.name or ""))
    return _link(request, "/staff", expires_at, key=key, lang=body.lang)


def _link(request: Request, path: str, expires_at: int, **query: str | None) -> Link:
    given = urlencode({name: value for name, value in query.items() if value})
    url = public_address(request, f"{path}?{given}")
    return Link(url=url, expires_at=datetime.fromtimestamp(expires_at, UTC))


@router.put("/learners/{learner:path}/grades/{exercise}")
def set_grade(
    learner: _Learner, exercise: _Id, body: NewGrade, request: Request, class_id: _InClass = None
) -> Progress:
    """It stands as the learner's `best_score`, through attempts and regrades, until deleted."""
    store, class_id = store_of(request), body.class_id or class_id
    most = full_points(store.catalogue.get(exercise))
    try:
        with i18n.language("en"):
            score, text = checked_points(body.score, most), checked_text(body.comment or "")
    except ValueError as error:
        raise HTTPException(422, str(error)) from None
    if not (number := _graded_enrolment(store, learner, exercise, class_id)):
        with store.database.transaction() as db:
            number = enrolments.enrol(db, learner, Placement(exercise, class_id or "")).number
    grade = Correction(kind="grade", text=text, score=score, max_score=most)
    corrections.add(store, number, grade, body.author or "")
    own = enrolments.numbers().where(schema.enrolments.c.number == number)
    return submissions.progress_of(enrolments.read(store.database, own))


# It comes before the deletion of a learner, whose path would match too.
@router.delete("/learners/{learner:path}/grades/{exercise}")
def delete_grade(
    learner: _Learner,
    exercise: _Id,
    request: Request,
    class_id: _InClass = None,
    body: GradeOptions | None = None,
) -> Deletion:
    """Gives the learner back the score that their work has earned."""
    if b"/grades/" not in request.scope["raw_path"]:  # the slashes were quoted: they are in an id
        return delete_learner(f"{learner}/grades/{exercise}", request)
    store, body = store_of(request), body or GradeOptions.model_validate({})
    if not (number := _graded_enrolment(store, learner, exercise, body.class_id or class_id)):
        _offered(store, exercise)
        return Deletion(deleted=0)
    undone = corrections.undo(
        store, number, schema.corrections.c.kind == "grade", body.author or ""
    )
    return Deletion(deleted=min(undone, 1))


def _graded_enrolment(
    store: Store, learner: str, exercise: str, class_id: str | None
) -> int | None:
    """Without a class, it is the one in the unnamed class, or else the learner's only one."""
    own = enrolments.numbers(learner=learner, exercise=exercise, class_id=class_id)
    own = own.add_columns(schema.placements.c.class_id, schema.enrolments.c.has_own_grade)
    found = store.database.rows(own.where(~schema.enrolments.c.superseded))
    found = [each for each in found if not each.class_id] or found
    if len({each.class_id for each in found}) > 1:
        raise HTTPException(422, "The learner has this exercise in several classes. Give `class`.")
    found = [each for each in found if each.has_own_grade] or found  # of the class's links
    if len(found) > 1:
        raise HTTPException(
            422, "The class has several links to this exercise. Use its staff pages."
        )
    return int(found[0].number) if found else None


@router.delete("/learners/{learner:path}")
def delete_learner(learner: _Learner, request: Request) -> Deletion:
    """Deletes the learner's submissions, grades and unsent webhooks, and ends their links."""
    return Deletion(deleted=submissions.delete_learner(store_of(request), learner))


@router.post("/exercises/{id}/regrade", status_code=202, responses=documented(409))
def regrade(
    id: str, request: Request, which: Annotated[Selection, Query()], body: Empty | None = None
) -> Regrade:
    """Reads the files again, and queues the submissions to it and to homeworks that hold it."""
    store = store_of(request)
    try:
        return versions.regrade(store, _offered(store, id), only_errored=which.only == "errored")
    except CourseError as error:
        raise HTTPException(409, f"Nothing was regraded: {error}") from None


@router.get("/exercises/{id}/regrade")
def get_regrade_progress(id: str, request: Request) -> RegradeProgress:
    """Counts the submissions that a regrade reaches, and those of them that are not done."""
    store = store_of(request)
    return versions.regrade_progress(store, _offered(store, id))


def _offered(store: Store, exercise_id: str) -> str:
    """Refuses an unknown id, but not that of a faulty exercise."""
    catalogue = store.catalogue
    return exercise_id if catalogue.offers(exercise_id) else catalogue.get(exercise_id).id
