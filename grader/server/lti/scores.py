"""Sends a learner's best score to the platform's gradebook, by Assignment and Grade Services."""

import re
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cache, partial
from hashlib import sha256
from typing import Any
from urllib.parse import unquote, urlencode

import httpx
import sqlalchemy as sa
from pydantic import BaseModel

from grader import i18n
from grader.escaping import visible
from grader.i18n import _
from grader.report import figure, total
from grader.server.lti import outgoing, platforms
from grader.server.lti.messages import (
    PREFIX,
    READING_SCOPES,
    REVIEW_LINK,
    REVIEW_USER,
    SCORE_SCOPE,
    Gradebook,
    Launch,
    PlatformObject,
)
from grader.server.lti.outgoing import LtiError, Services
from grader.server.store import enrolments, schema
from grader.server.store.breakdown import Breakdown, in_force
from grader.server.store.database import Database, Row
from grader.server.store.enrolments import Enrolment
from grader.server.store.outbox import Message, Undeliverable
from grader.server.store.schema import submissions

_CANVAS_SUBMISSION = "https://canvas.instructure.com/lti/submission"
_CANVAS, _OPEN_EDX = "/api/lti/courses/", "/lti_consumer/"  # in their columns' addresses
_COLUMNS = "application/vnd.ims.lis.v2.lineitemcontainer+json"
_row = schema.enrolments.c
_LONGEST_QUOTE = 300


class _Address(BaseModel):
    """What an enrolment's `address` holds, as JSON."""

    user: str
    gradebook: Gradebook
    wanted: dict[str, Any]  # the `resourceLinkId` to look for, if the launch named no column


class _Delivered(BaseModel):
    """What an enrolment's `delivered` holds, as JSON: what a column need not be told again."""

    column: str
    work: float | None = None  # the time of the best attempt
    comment: str = ""  # a digest of it and its score


def recipient(launch: Launch, user: str, link: str) -> dict[str, Any]:
    """The columns of an enrolment that say where its scores go, if the launch names a place."""
    if not launch.gradebook:
        return {}
    address = _address(user, launch.gradebook, link)
    return {"destination": PREFIX + launch.platform_id, "address": address}


def recipient_for(db: sa.Connection, learner: str, placement: Row) -> dict[str, Any]:
    """The same for a learner of the class who has not opened the link, as far as it is known."""
    if not (placement.gradebook and learner.startswith(PREFIX)):
        return {}
    platform_id, _colon, quoted = learner.removeprefix(PREFIX).partition(":")
    user = unquote(quoted)
    if quoted.startswith("#"):  # the digest of a long id, which only another address still holds
        known = sa.select(_row.address).where(_row.learner == learner, _row.address.is_not(None))
        if not (stored := db.scalar(known)):
            return {}
        user = _Address.model_validate_json(stored).user
    address = _address(user, Gradebook.model_validate_json(placement.gradebook), placement.link)
    return {"destination": PREFIX + platform_id, "address": address}


def _address(user: str, book: Gradebook, link: str) -> str:
    """It is the same for each launch, so that none sends a score again."""
    address = _Address(
        user=user,
        gradebook=book.model_copy(update={"scope": sorted(book.scope)}),
        wanted={} if book.lineitem else {"resourceLinkId": link},
    )
    return address.model_dump_json()


def send_to_new_column(db: sa.Connection, launch: Launch, placement: Row) -> None:
    """Once a teacher's launch names a new column for the link, earlier scores go there too."""
    if not (book := launch.gradebook):
        return
    query = enrolments.numbers(class_id=placement.class_id, link=placement.link)
    rows = db.execute(query.add_columns(*_row["learner", "address"]).order_by(_row.number))
    for number, learner, stored in rows.all():
        if not stored:  # staff enrolled them before the link's gradebook was known
            new = recipient_for(db, learner, placement)
            enrolments.change(db, number, new, send_score=True)
            continue
        old = _Address.model_validate_json(stored)
        if book.lineitem and old.gradebook.lineitem != book.lineitem:
            new = recipient(launch, old.user, placement.link)
            enrolments.change(db, number, new, send_score=True)


class ScoreCourier:
    """The outbox's courier for every LTI platform."""

    longest_pause = 2.0  # a platform has many courses, and a refusal may concern only one

    def __init__(self, database: Database) -> None:
        self._database = database
        self._services_of = cache(partial(Services, database))
        self._lang = i18n.current_language()  # the server's

    async def send(self, client: httpx.AsyncClient, message: Message) -> None:
        """Posts the score as it stands now."""
        platform_id = message.destination.removeprefix(PREFIX)
        if not (platform := platforms.registered(self._database).get(platform_id)):
            raise Undeliverable("The platform is no longer registered with the grader.")
        if not (enrolment := _stamped(self._database, message.enrolment)):
            return
        services = self._services_of(platform)
        address = _Address.model_validate_json(enrolment.address)
        try:
            if not (found := address.gradebook.lineitem or await _find(services, client, address)):
                return  # the activity is not graded
            column = outgoing.safe_address(found)
            score, delivered = self._score(enrolment, address.user, found, message.tries)
            path, mark, query = column.raw_path.partition(b"?")
            request = httpx.Request(
                "POST",
                column.copy_with(raw_path=path.rstrip(b"/") + b"/scores" + mark + query),
                headers={"Content-Type": "application/vnd.ims.lis.v1.score+json"},
                json=score,
            )
            await services.call(client, SCORE_SCOPE, "saving the score", request)
        except LtiError as refusal:
            raise Undeliverable(str(refusal)) from None
        with self._database.transaction() as db:
            enrolments.lock(db, enrolment.number, delivered=delivered.model_dump_json())

    def _score(
        self, enrolment: Enrolment, user: str, column: str, tries: int
    ) -> tuple[dict[str, Any], _Delivered]:
        """The message, and what the column will have been told once it is delivered."""
        before = _Delivered.model_validate_json(enrolment.delivered or '{"column": ""}')
        if before.column != column:
            before = _Delivered(column=column)
        score: dict[str, Any] = {"userId": user, "timestamp": _moment(enrolment.stamped_at)}
        if enrolment.superseded or enrolment.best_score is None:
            return score | _taken_back(enrolment, column), before.model_copy(update={"comment": ""})
        comment = _comment(self._database, enrolment, self._lang)
        digest = sha256(f"{enrolment.best_score} {comment}".encode()).hexdigest()
        if _CANVAS in column:  # it adds each comment to the earlier ones, and reads tags as HTML
            comment = "" if digest == before.comment else re.sub("<(?=[A-Za-z/!?])", "< ", comment)
        is_new = enrolment.best_at not in (None, before.work)
        # Canvas refuses a submission once its own attempts are used up, and a grade must arrive.
        if enrolment.has_own_grade and (before.work or tries > 1):
            is_new = False
        submission: dict[str, Any] = {"new_submission": is_new}
        if address := _review_address(self._database, enrolment, user):
            submission |= {"submission_type": "basic_lti_launch", "submission_data": address}
        if enrolment.best_at:  # or a delayed delivery would count as late work
            submission["submitted_at"] = submitted_at = _moment(enrolment.best_at)
            score["submission"] = {"submittedAt": submitted_at}
        score |= _graded(enrolment.best_score, enrolment.max_score)
        score |= {"activityProgress": "Completed", "comment": comment}
        delivered = _Delivered(column=column, work=enrolment.best_at, comment=digest)
        return score | {_CANVAS_SUBMISSION: submission}, delivered


def _stamped(database: Database, number: int) -> Enrolment | None:
    """The enrolment, unless it is deleted, or another one has taken over its gradebook cell.

    Platforms order scores by their timestamps, so its `stamped_at` is made later than the last.
    """
    now, following = time.time(), _row.stamped_at + 0.002
    stamp = sa.case((following > now, following), else_=now)
    with database.transaction() as db:
        enrolment = enrolments.lock(db, number, stamped_at=stamp)
        is_replaced = enrolment and enrolment.superseded and _has_newer_score(db, enrolment)
    return None if is_replaced else enrolment


def _has_newer_score(db: sa.Connection, old: Enrolment) -> bool:
    """Whether the exercise that replaced this one has a score for the same gradebook cell."""
    placed = db.execute(schema.placements.select().filter_by(number=old.placement)).one()
    same = enrolments.numbers(learner=old.learner, class_id=placed.class_id, link=placed.link)
    return bool(db.execute(same.where(~_row.superseded, _row.best_score.is_not(None))).first())


class _Column(PlatformObject):
    id: str
    resourceLinkId: str | None = None


async def _find(services: Services, client: httpx.AsyncClient, address: _Address) -> str | None:
    """The link's newest column. Moodle's launch names none if the link has several."""
    book, link = address.gradebook, address.wanted["resourceLinkId"]
    scope = next((each for each in READING_SCOPES if each in book.scope), None)
    if not (book.lineitems and scope):
        return None
    url = outgoing.safe_address(book.lineitems).copy_merge_params({"resource_link_id": link})
    request = httpx.Request("GET", url, headers={"Accept": _COLUMNS})
    answer = await services.call(client, scope, "the gradebook's columns", request)
    columns = outgoing.parsed(answer, list[_Column])
    return next((each.id for each in reversed(columns) if each.resourceLinkId == link), None)


def _review_address(database: Database, enrolment: Enrolment, user: str) -> str | None:
    """What Canvas is to launch. It holds only the platform's own ids, and grants nothing."""
    (placed,) = database.rows(schema.placements.select().filter_by(number=enrolment.placement))
    query = urlencode({REVIEW_USER: user, REVIEW_LINK: placed.link})
    return f"{placed.launch_url}?{query}" if placed.launch_url else None


def _moment(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")


def _graded(score: float, most: float | None) -> dict[str, Any]:
    """It is final even while marks wait, since Moodle and Open edX keep no other score."""
    return {"scoreGiven": score, "scoreMaximum": most or 1, "gradingProgress": "FullyGraded"}


def _taken_back(enrolment: Enrolment, column: str) -> dict[str, Any]:
    """Empties the cell and its comment. Open edX ignores an empty score, so it gets a zero."""
    zero = _graded(0, enrolment.max_score)
    return {
        **(zero if _OPEN_EDX in column else {"gradingProgress": "NotReady"}),
        "activityProgress": "Initialized",
        "comment": "",
        _CANVAS_SUBMISSION: {"new_submission": False},
    }


def _comment(database: Database, enrolment: Enrolment, server_lang: str) -> str:
    """Plain text to go with the score, in the language of the learner's newest attempt."""
    own = sa.select(*submissions.c["id", "lang"]).filter_by(enrolment=enrolment.number)
    with database.transaction() as db:
        newest = db.execute(own.order_by(submissions.c.number.desc()).limit(1)).first()
        best = db.execute(own.filter_by(number=enrolment.best_attempt)).first()
        verdicts = [e.verdict for e in enrolments.latest_report(db, best.id).checks] if best else []
        standing = in_force(db, enrolment.number)
    with i18n.language(newest.lang if newest else server_lang):
        if grade := next((each for each in standing if each.kind == "grade"), None):
            sentences = [_reason(grade)]
        else:
            sentences = _earned(Breakdown.read(enrolment.breakdown), verdicts)
        if remarks := [each.text for each in standing if each.text and each.kind != "grade"]:
            latest = _("Your teacher's latest comment: {comment}")
            sentences.append(latest.format(comment=_shortened(remarks[-1])))
    return "\n".join(sentences)


def _reason(grade: Row) -> str:
    if not grade.text:
        return _("Your teacher has set this score.")
    return _("Your teacher has set this score: {reason}").format(reason=_shortened(grade.text))


def _shortened(text: str) -> str:
    line = visible(" ".join(text.split()))
    return line if len(line) <= _LONGEST_QUOTE else line[:_LONGEST_QUOTE] + "…"


def _earned(parts: Breakdown, verdicts: Sequence[str]) -> list[str]:
    sentences = []
    if parts.score is not None and verdicts:  # the checks of late work earn nothing
        passed = _("Checks passed: {passed} of {count}.")
        sentences.append(passed.format(passed=verdicts.count("passed"), count=len(verdicts)))
    if parts.marks:
        marked = _("Points from your teacher for written answers: {score} of {most}.")
        score, most = total(parts.marks.values()), total(parts.questions[e] for e in parts.marks)
        sentences.append(marked.format(score=figure(score, most), most=figure(most)))
    if waiting := total(most for name, most in parts.questions.items() if name not in parts.marks):
        sentences.append(_("Points that wait for marking: {most}.").format(most=figure(waiting)))
    return sentences
