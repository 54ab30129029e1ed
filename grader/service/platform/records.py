"""What the API and the lesson page write and read: submissions, attempts and progress."""

import time
import uuid
from collections.abc import Callable
from datetime import datetime
from typing import Annotated, Literal

import msgspec
import sqlalchemy as sa
from fastapi import HTTPException
from pydantic import AfterValidator, BaseModel

from grader.course.exercise import Exercise
from grader.report import Report, Status
from grader.service.platform import editions
from grader.service.platform.database import Database
from grader.service.platform.tables import URGENT, results, submissions

State = Literal["queued", "graded", "errored"]
Score = Annotated[int | float, AfterValidator(lambda n: int(n) if n == int(n) else n)]  # not 14.0
CURSOR = "^[0-9]{1,18}$"  # a row's number
_row = submissions.c


class Receipt(BaseModel):
    id: str
    state: State


class Attempt(Receipt):
    learner: str
    exercise: str
    exercise_version: str
    revision: int
    submitted_at: datetime
    status: Status | None
    score: Score | None
    max_score: Score | None


class Submission(Attempt):
    source: str
    report: Report | None
    earlier_reports: list[Report]


class Attempts(BaseModel):
    attempts: list[Attempt]
    next: str | None


class Progress(BaseModel):
    exercise: str
    attempts: int
    best_score: Score | None
    max_score: Score | None
    solved: bool
    solved_at: datetime | None


class Records:
    def __init__(self, database: Database, announce: bool, on_queued: Callable[[], None]) -> None:
        self._database = database
        self._announce = announce
        self._on_queued = on_queued

    def _queued(self, exercise: Exercise) -> dict[str, object]:
        version = exercise.fingerprints.exercise
        fresh = {"state": "queued", "tries": 0, "claimed_until": 0}
        return fresh | {"exercise_version": version, "announce": self._announce}

    def add(
        self, exercise: Exercise, learner: str, source: str, lang: str, key: str | None = None
    ) -> Receipt:
        """Returns once the row is committed."""
        stored = source.encode(errors="surrogatepass")
        request = {"exercise": exercise.id, "learner": learner, "source": stored, "lang": lang}
        receipt = Receipt(id=str(uuid.uuid4()), state="queued")
        new = {"id": receipt.id, "idempotency_key": key, "submitted_at": time.time(), "revision": 1}
        while True:
            try:
                with self._database.transaction() as db:
                    values = request | new | self._queued(exercise) | {"due_at": URGENT}
                    db.execute(submissions.insert(), values)
                self._on_queued()
                return receipt
            except sa.exc.IntegrityError:
                if key is None:
                    raise
            with self._database.transaction() as db:
                first = db.execute(submissions.select().where(_row.idempotency_key == key)).first()
            if first and any(first._mapping[name] != value for name, value in request.items()):
                raise HTTPException(422, "This Idempotency-Key was used with another body.")
            if first:  # or else its learner was deleted this instant, and the key is free again
                return Receipt(id=first.id, state=first.state)

    def get(self, submission_id: str) -> Submission | None:
        if not submission_id.isprintable():
            return None
        joined = submissions.outerjoin(results)
        query = sa.select(submissions, results.c.report, results.c.revision.label("of_revision"))
        query = query.select_from(joined).where(_row.id == submission_id)
        with self._database.transaction() as db:
            rows = db.execute(query.order_by(results.c.revision)).all()
        if not rows:
            return None
        reports = {row.of_revision: parse_report(row.report) for row in rows if row.report}
        return Submission.model_validate(
            rows[0]._asdict()
            | {"source": rows[0].source.decode(errors="replace")}
            | {
                "report": reports.pop(rows[0].revision, None),
                "earlier_reports": [*reports.values()],
            }
        )

    def attempts(
        self, learner: str, exercise: str | None, limit: int, before: int | None
    ) -> Attempts:
        """The newest first. New submissions do not shift the later pages."""
        query = sa.select(_row.number, *(_row[name] for name in Attempt.model_fields))
        query = query.where(_row.learner == learner).order_by(_row.number.desc()).limit(limit + 1)
        if exercise is not None:
            query = query.where(_row.exercise == exercise)
        if before is not None:
            query = query.where(_row.number < before)
        with self._database.transaction() as db:
            rows = db.execute(query).all()
        return Attempts(
            attempts=[Attempt(**row._asdict()) for row in rows[:limit]],
            next=str(rows[limit - 1].number) if len(rows) > limit else None,
        )

    def progress(self, learner: str) -> list[Progress]:
        """The best attempt has the greatest share of its own maximum, which edits may change."""
        solved_at = sa.func.min(sa.case((_row.status == "passed", _row.submitted_at)))
        share = sa.func.coalesce(_row.score / sa.func.nullif(_row.max_score, 0), _row.score, -1)
        best_first = (share.desc(), _row.number.desc())
        ranked = sa.select(
            _row.exercise,
            sa.func.count().over(partition_by=_row.exercise).label("attempts"),
            _row.score.label("best_score"),
            _row.max_score,
            solved_at.over(partition_by=_row.exercise).label("solved_at"),
            sa.func.row_number()
            .over(partition_by=_row.exercise, order_by=best_first)
            .label("place"),
        )
        own = ranked.where(_row.learner == learner).subquery()
        query = own.select().where(own.c.place == 1).order_by(own.c.exercise)
        with self._database.transaction() as db:
            rows = db.execute(query).all()
        return [Progress(**row._asdict(), solved=row.solved_at is not None) for row in rows]

    def regrade(self, exercise: Exercise, only_errored: bool) -> int:
        update = submissions.update().where(_row.exercise == exercise.id)
        if only_errored:
            update = update.where(_row.state == "errored")
        again = {"revision": _row.revision + 1, "due_at": time.time()}
        with self._database.transaction() as db:
            editions.publish(db, [exercise])
            count = db.execute(update.values(self._queued(exercise) | again)).rowcount
        self._on_queued()
        return count

    def forget(self, learner: str) -> int:
        with self._database.transaction() as db:
            count = db.execute(submissions.delete().where(_row.learner == learner)).rowcount
        self._database.wipe_log()
        return count


def parse_report(stored: str) -> Report:
    return msgspec.json.decode(stored, type=Report)
