"""Lesson links, which are signed addresses that open one learner's attempts at one exercise."""

import hmac
import json
import re
import secrets
import time
from collections.abc import Collection
from datetime import UTC, datetime
from hashlib import sha256
from typing import NamedTuple

import sqlalchemy as sa
from itsdangerous import BadData

from grader.server.catalogue import Catalogue
from grader.server.errors import InvalidLink, NotFound
from grader.server.store import enrolments, schema, shared_secrets
from grader.server.store.database import Database, upsert
from grader.server.store.enrolments import Placement, Recipient, Rules
from grader.server.store.schema import departures
from grader.server.store.submissions import (
    CURSOR,
    Attempts,
    NewAttempt,
    Progress,
    Repeat,
    Scope,
    Submission,
    SubmissionStore,
)
from grader.server.throttle import Throttle

# MERGED: Remembers that a learner was deleted, for as long as a link made before that could last.
#
# Each deletion draws a mark, which later links carry and earlier ones lack. A learner is known here
# only by a keyed digest of their name.

LONGEST_LINK_SECONDS = 30 * 86400
_KEPT_SECONDS = LONGEST_LINK_SECONDS + 3600  # servers' clocks may differ


def record(database: Database, digest: str) -> None:
    """Notes a deletion, under a new mark."""
    with database.transaction() as db:
        upsert(db, departures, digest=digest, mark=secrets.token_hex(8), deleted_at=time.time())


def mark(db: sa.Connection, digest: str) -> str | None:
    """What this learner's links must carry, if anything."""
    found: str | None = db.scalar(sa.select(departures.c.mark).where(departures.c.digest == digest))
    return found


def expire(database: Database) -> float:
    """Drops the deletions that no link can predate. Returns the seconds until the next time."""
    with database.transaction() as db:
        db.execute(departures.delete().where(departures.c.deleted_at < time.time() - _KEPT_SECONDS))
    return 3600


_PAGE_SIZE = 10
_NOT_VALID = "The lesson link is not valid."


class _Link(NamedTuple):
    """What a link says. Those of version 0.1.0 have only the first three."""

    learner: str
    exercise: str
    expires_at: int
    mark: str | None = None  # see `deleted_learners`
    class_id: str = ""
    link: str = ""

    @property
    def placement(self) -> Placement:
        return Placement(self.exercise, self.class_id, self.link)


class Terms(NamedTuple):
    """The course rules as they stand for one learner now. None means no limit."""

    name: str | None = None
    max_attempts: int | None = None
    attempts_left: int | None = None
    due: datetime | None = None
    is_past_due: bool = False


class Lesson(NamedTuple):
    """What the page shows to the holder of a lesson link."""

    owner: str  # keeps apart the drafts of learners who share a browser
    former_owner: str  # what version 0.1.0 kept this learner's draft under
    terms: Terms
    progress: Progress | None
    history: Attempts
    shown: Submission | None


class Lessons:
    """Makes and verifies lesson links, and reads and adds attempts for those who hold one."""

    def __init__(
        self,
        database: Database,
        records: SubmissionStore,
        catalogue: Catalogue,
        throttle: Throttle,
        token: str,
    ) -> None:
        self._signer = shared_secrets.signer(database, token)
        self._secret = shared_secrets.secret_of(database).encode()
        self._database = database
        self._records = records
        self._catalogue = catalogue
        self._throttle = throttle

    def admit(
        self,
        learner: str,
        placement: Placement,
        rules: Rules,
        expires_at: int,
        name: str | None = None,
        recipient: Recipient | None = None,
    ) -> str:
        """Enrols a learner, and gives the `lesson` parameter of their link.

        The rules are stored, so they hold for the learner's earlier links to this placement too.
        """
        with self._database.transaction() as db:
            enrolments.admit(db, learner, placement, rules, name, recipient)
            mark = self._mark(db, learner)
        where = placement.class_id, placement.link
        return self._signer.dumps(_Link(learner, placement.exercise, expires_at, mark, *where))

    def class_named_in(self, signed: str) -> str:
        """The class of a link, even of one that no longer opens. A forged link has none."""
        try:
            return _Link(*self._signer.loads(signed)).class_id
        except BadData:
            return ""

    def forget(self, learner: str) -> int:
        """Ends the learner's links, then deletes their attempts. Returns how many there were."""
        record(self._database, self._digest("departure", learner))
        return self._records.forget(learner)

    def _mark(self, db: sa.Connection, learner: str) -> str | None:
        """What a link must carry to show that it was made after its learner's last deletion."""
        return mark(db, self._digest("departure", learner))

    def _require_current(self, db: sa.Connection, link: _Link) -> None:
        is_deleted = self._mark(db, link.learner) not in (None, link.mark)
        if is_deleted or enrolments.is_cut_off(db, link.class_id):
            raise InvalidLink(_NOT_VALID)

    def _read(self, signed: str, exercise_id: str) -> _Link:
        try:
            link = _Link(*self._signer.loads(signed))
        except BadData:
            raise InvalidLink(_NOT_VALID) from None
        if link.exercise != exercise_id or time.time() > link.expires_at:
            raise InvalidLink("The lesson link has expired, or is for another exercise.")
        with self._database.transaction() as db:
            self._require_current(db, link)
        return link

    def _digest(self, *parts: str) -> str:
        return hmac.new(self._secret, json.dumps(parts).encode(), sha256).hexdigest()

    def _owner(self, link: _Link) -> str:
        return self._digest("draft", link.learner, link.class_id, link.link)[:16]

    def owner_of(self, signed: str, exercise_id: str) -> str:
        """The `owner` of the lesson that a link opens."""
        return self._owner(self._read(signed, exercise_id))

    def is_limited(self, exercise_ids: Collection[str]) -> bool:
        """Whether any class limits the attempts at one of these exercises or homeworks."""
        placed, enrolled = schema.placements.c, schema.enrolments.c
        # A platform's link has its rule before any learner has opened it.
        on_link = (placed.link != "") & placed.max_attempts.is_not(None)
        on_learner = sa.exists().where(
            enrolled.placement == placed.number, enrolled.max_attempts > 0
        )
        in_use = placed.replaced_at.is_(None) & ~placed.class_id.endswith(enrolments.PREVIEW)
        limited = sa.exists().where(placed.exercise.in_(exercise_ids), in_use, on_link | on_learner)
        with self._database.transaction() as db:
            return bool(db.scalar(sa.select(limited)))

    def submit(self, signed: str, exercise_id: str, source: str, lang: str) -> Repeat | None:
        """Adds an attempt, or else returns the earlier one that this would only repeat."""
        link = self._read(signed, exercise_id)
        self._throttle.admit(f"learner {link.learner}")

        def rules_for(db: sa.Connection, enrolment: enrolments.Enrolment) -> Rules:
            self._require_current(db, link)  # the learner may have been deleted meanwhile
            if enrolment.superseded:
                raise InvalidLink("The course now has another exercise in this place.")
            return enrolments.rules_of(enrolment)

        new = NewAttempt(link.learner, link.placement, source, lang)
        return self._records.add_by_rules(self._catalogue.get(exercise_id), new, rules_for)

    def open(self, signed: str, exercise_id: str, attempt_id: str, before: str) -> Lesson:
        """Shows the given attempt, or else the newest on the page."""
        link = self._read(signed, exercise_id)
        scope = Scope(link.learner, exercise_id, link.class_id, link.link)
        cursor = int(before) if re.fullmatch(CURSOR, before) else None
        newest = self._records.attempts(scope, 1, cursor).attempts
        shown = None
        if wanted := attempt_id or next((each.id for each in newest), None):
            shown = self._records.get(wanted, scope)
            if not shown:
                raise NotFound("There is no such attempt.")
        # The page stops asking once `shown` is graded, so the rest must not be older than that.
        history = self._records.attempts(scope, _PAGE_SIZE, cursor)
        progress = next(iter(self._records.progress(scope)), None)
        former = hmac.new(
            self._signer.secret_key, f"draft of {link.learner}".encode(), sha256
        ).hexdigest()
        return Lesson(self._owner(link), former[:16], self._terms(scope), progress, history, shown)

    def _terms(self, scope: Scope) -> Terms:
        with self._database.transaction() as db:
            enrolment = db.execute(scope.select(schema.enrolments)).first()
        if not enrolment:
            return Terms()
        rules = enrolments.rules_of(enrolment)
        due = None if rules.due is None else datetime.fromtimestamp(rules.due, UTC)
        left = rules.attempts_left(enrolment.used)
        return Terms(enrolment.name, rules.max_attempts, left, due, rules.is_late(time.time()))
