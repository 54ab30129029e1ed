"""What the holder of a lesson link can see and send: one learner's attempts at one exercise."""

import re
import time
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from grader.model.exercise import Assignment
from grader.server.errors import InvalidLink, NoAttemptsLeft, NotFound, ReadOnlyLink
from grader.server.store import Store, corrections, enrolments, links, schema, submissions
from grader.server.store.breakdown import Breakdown
from grader.server.store.enrolments import Placement, Rules
from grader.server.store.links import LessonLink
from grader.server.store.submissions import CURSOR, Attempts, Progress, Submission

_PAGE_SIZE = 10
_NOT_VALID = "The lesson link is not valid, has expired, or is for another exercise."


class Lesson(NamedTuple):
    """What the page shows. A link of version 0.1.0 may have no enrolment to give the rest."""

    owner: str  # keeps apart the drafts of learners who share a browser
    former_owner: str  # what version 0.1.0 kept this learner's draft under
    class_id: str
    history: Attempts
    shown: Submission | None
    is_read_only: bool = False
    name: str | None = None
    progress: Progress | None = None
    rules: Rules = Rules()
    attempts_left: int | None = None
    is_past_due: bool = False
    breakdown: Breakdown = Breakdown()
    from_teacher: Sequence[corrections.Note] = ()  # only those in force


class RepeatedAttempt(NamedTuple):
    """The attempt that already has the code that was sent."""

    id: str
    is_newest: bool


def admit(
    store: Store,
    learner: str,
    placement: Placement,
    rules: Rules,
    expires_at: int,
    name: str | None = None,
) -> str:
    """Enrols a learner, and gives the `lesson` parameter of their link.

    The rules are stored, so they hold for the learner's earlier links to this placement too.
    """
    with store.database.transaction() as db:
        before = enrolments.enrol(db, learner, placement, rules)
        enrolments.change(db, before.number, rules._asdict() | {"name": name or before.name})
        return signed_link(store, db, learner, placement, expires_at)


def signed_link(
    store: Store,
    db: sa.Connection,
    learner: str,
    placement: Placement,
    expires_at: int,
    is_read_only: bool = False,
) -> str:
    """The `lesson` parameter for a learner who is enrolled."""
    mark = links.deletion_mark(db, store.signer, learner)
    where = placement.class_id, placement.link
    link = LessonLink(learner, placement.exercise, expires_at, mark, *where, is_read_only)
    return store.signer.sign(link)


class Lessons:
    """Serves the exercise's page. `signed` is always the `lesson` parameter of its address."""

    def __init__(self, store: Store, throttle: Callable[[str], None]) -> None:
        """`throttle` counts a client's submission, and may refuse it."""
        self._store = store
        self._throttle = throttle

    def open(self, signed: str, exercise_id: str, attempt_id: str, before: str) -> Lesson:
        """Shows the given attempt, or else the newest on the page."""
        link, database = self._verified(signed, exercise_id), self._store.database
        own = enrolments.numbers(
            learner=link.learner, exercise=exercise_id, class_id=link.class_id, link=link.link
        )
        cursor = int(before) if re.fullmatch(CURSOR, before) else None
        newest = submissions.attempts(database, own, 1, cursor).attempts
        shown = None
        if wanted := attempt_id or next((each.id for each in newest), None):
            shown = submissions.get(database, wanted, own)
            if not shown:
                raise NotFound("There is no such attempt.")
        # The page stops asking once `shown` is graded, so the rest must not be older than that.
        history = submissions.attempts(database, own, _PAGE_SIZE, cursor)
        former_owner = self._store.signer.digest_with_token(f"draft of {link.learner}")[:16]
        lesson = Lesson(
            self._owner(link), former_owner, link.class_id, history, shown, link.is_read_only
        )
        if not (found := enrolments.read(database, own)):
            return lesson
        rules = enrolments.rules_of(enrolment := found[0])
        return lesson._replace(
            name=enrolment.name,
            progress=submissions.progress_of(found),
            rules=rules,
            attempts_left=rules.attempts_left(enrolment.used),
            is_past_due=rules.is_late(time.time()),
            breakdown=Breakdown.read(enrolment.breakdown),
            from_teacher=[
                e for e in corrections.notes(database, enrolment.number) if e.is_in_force
            ],
        )

    def submit(
        self, signed: str, exercise_id: str, source: str, lang: str
    ) -> RepeatedAttempt | None:
        """Stores an attempt, which may be late, or refuses it with `NoAttemptsLeft`.

        The same code uses one attempt at most. It is graded again only if the result may be better:
        the grader had failed, the exercise has changed, or it is no longer late. Otherwise the
        earlier attempt is returned, so that code which relies on chance gets no free tries.
        """
        link, store = self._verified(signed, exercise_id), self._store
        if link.is_read_only:
            raise ReadOnlyLink("This link only shows the work. Open the exercise from the course.")
        self._throttle(f"learner {link.learner}")
        exercise, now = store.catalogue.get(exercise_id), time.time()
        placement = Placement(exercise_id, link.class_id, link.link)
        with store.database.transaction() as db:
            enrolment = enrolments.enrol(db, link.learner, placement)
            self._require_not_withdrawn(db, link)  # the learner may have been deleted meanwhile
            if enrolment.superseded:
                raise InvalidLink("The course now has another exercise in this place.")
            rules = enrolments.rules_of(enrolment)
            same = submissions.with_source(db, enrolment, source)
            late, counted = rules.is_late(now), not any(each.counted for each in same)
            for each in same:
                is_current = each.exercise_version == exercise.fingerprints.exercise
                if is_current and each.state != "errored" and (late or not each.late):
                    return RepeatedAttempt(each.id, each.is_newest)
            if counted and rules.attempts_left(enrolment.used) == 0:
                raise NoAttemptsLeft("There are no attempts left.")
            marks = {"late": late, "counted": counted, "limited": rules.max_attempts is not None}
            submissions.insert(store, db, enrolment, exercise, source, lang, now, **marks)
        store.on_queued()
        return None

    def owner_of(self, signed: str, exercise_id: str) -> str:
        """The `owner` of the lesson that a link opens."""
        return self._owner(self._verified(signed, exercise_id))

    def solved(self, assignment: Assignment, class_id: str | None, only_class: bool) -> list[str]:
        """The code from which a hint may learn."""
        return submissions.solved(self._store, assignment, class_id, only_class)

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
        with self._store.database.transaction() as db:
            return bool(db.scalar(sa.select(limited)))

    def _verified(self, signed: str, exercise_id: str) -> LessonLink:
        link = self._store.signer.verify(LessonLink, signed)
        if not link or link.exercise != exercise_id:
            raise InvalidLink(_NOT_VALID)
        with self._store.database.transaction() as db:
            self._require_not_withdrawn(db, link)
        return link

    def _require_not_withdrawn(self, db: sa.Connection, link: LessonLink) -> None:
        mark = links.deletion_mark(db, self._store.signer, link.learner)
        if mark not in (None, link.deletion_mark) or links.is_platform_removed(db, link.class_id):
            raise InvalidLink(_NOT_VALID)

    def _owner(self, link: LessonLink) -> str:
        return self._store.signer.digest("draft", link.learner, link.class_id, link.link)[:16]
