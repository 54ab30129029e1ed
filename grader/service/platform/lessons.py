"""Lesson links, and what the page shows to the learner who holds one."""

import hmac
import re
import time
from hashlib import sha256
from typing import NamedTuple

import sqlalchemy as sa
from fastapi import HTTPException
from itsdangerous import BadData, URLSafeSerializer

from grader.service.catalogue import Catalogue
from grader.service.platform.database import Database
from grader.service.platform.records import CURSOR, Attempts, Progress, Records, Submission
from grader.service.platform.tables import keys
from grader.service.throttle import Throttle

_PAGE_SIZE = 10


class Lesson(NamedTuple):
    owner: str  # keeps apart the drafts of learners who share a browser
    progress: Progress | None
    history: Attempts
    shown: Submission | None


class Lessons:
    def __init__(
        self,
        database: Database,
        records: Records,
        catalogue: Catalogue,
        throttle: Throttle,
        token: str,
    ) -> None:
        with database.transaction() as db:
            query = sa.select(keys.c.secret).where(keys.c.purpose == "lesson links")
            secret: str = db.execute(query).scalar_one()
        # With the random half, a link is no help in guessing the token. A new token ends all links.
        self._key = (secret + token).encode()
        self._signer = URLSafeSerializer(self._key, signer_kwargs={"digest_method": sha256})
        self._records = records
        self._catalogue = catalogue
        self._throttle = throttle

    def sign(self, learner: str, exercise_id: str, expires_at: int) -> str:
        return self._signer.dumps([learner, exercise_id, expires_at])

    def _learner(self, link: str, exercise_id: str) -> str:
        try:
            learner, exercise, expires_at = self._signer.loads(link)
        except BadData:
            raise HTTPException(401, "The lesson link is not valid.") from None
        if exercise != exercise_id or time.time() > expires_at:
            raise HTTPException(401, "The lesson link has expired, or is for another exercise.")
        return str(learner)

    def submit(self, link: str, exercise_id: str, source: str, lang: str) -> str:
        learner = self._learner(link, exercise_id)
        self._throttle.admit(f"learner {learner}")
        return self._records.add(self._catalogue.get(exercise_id), learner, source, lang).id

    def open(self, link: str, exercise_id: str, attempt_id: str, before: str) -> Lesson:
        """Shows the given attempt, or else the newest on the page."""
        learner = self._learner(link, exercise_id)
        cursor = int(before) if re.fullmatch(CURSOR, before) else None
        newest = self._records.attempts(learner, exercise_id, 1, cursor).attempts
        shown = None
        if wanted := attempt_id or next((each.id for each in newest), None):
            shown = self._records.get(wanted)
            if not shown or (shown.learner, shown.exercise) != (learner, exercise_id):
                raise HTTPException(404, "There is no such attempt.")
        # The page stops asking once `shown` is graded, so the rest must not be older than that.
        history = self._records.attempts(learner, exercise_id, _PAGE_SIZE, cursor)
        progress = {each.exercise: each for each in self._records.progress(learner)}
        owner = hmac.new(self._key, f"draft of {learner}".encode(), sha256).hexdigest()[:16]
        return Lesson(owner, progress.get(exercise_id), history, shown)
