"""The messages that must reach other systems, such as webhooks and scores.

A message is put here by the transaction that causes it, and is tried with growing gaps until it is
taken. It names only its subject: its courier reads what to say when it sends. So a newer message on
a subject takes the place of an older one, and cannot be overtaken by it.
"""

import asyncio
import json
import math
import random
import ssl
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import mktime_tz, parsedate_tz
from functools import cache
from typing import NamedTuple, Protocol

import httpx
import sqlalchemy as sa
from standardwebhooks import Webhook

from grader.errors import UsageError
from grader.report import total
from grader.server.errors import DatabaseOutage
from grader.server.logs import log
from grader.server.settings import Settings
from grader.server.store.breakdown import in_force
from grader.server.store.database import Database, insert_into
from grader.server.store.schema import (
    enrolments,
    outbox,
    placements,
    results,
    submissions,
)

_AT_ONCE = 8
_TIMEOUT_SECONDS = 15  # for the whole exchange, however the receiver spaces its bytes
_PARTING_SECONDS = 2  # what is left of that once the server is stopping
_POLL_SECONDS = 0.25
_FIRST_GAP = 1  # it doubles with each try
_LONGEST_GAP = 3600
_MOST_TRIES = 180  # about a week
_row = outbox.c
WEBHOOK = "webhook"  # the destination of results
_BODY_BYTES = 20_000
_GRADE = "grade_"  # no submission's id begins so
_RESULT = (
    sa.select(results, *submissions.c["id", "learner", "exercise", "submitted_at", "late"])
    .add_columns(placements.c.class_id)
    .select_from(results.join(submissions).join(enrolments).join(placements))
    .where(results.c.submission == sa.bindparam("of"), results.c.revision == sa.bindparam("at"))
)
_tls = cache(ssl.create_default_context)


class Message(NamedTuple):
    """A message that is being sent. `tries` includes this one."""

    destination: str
    subject: str
    enrolment: int
    queued_at: float
    tries: int


class Undeliverable(Exception):
    """A message was not delivered this time. Staff read the text."""

    def __init__(self, cause: str, answer: httpx.Response | None = None) -> None:
        super().__init__(cause)
        self.pause = 0 if answer is None else _pause_asked_in(answer)


class Courier(Protocol):
    """Knows how to say a message to one kind of destination."""

    longest_pause: float  # for which one refusal may hold back the destination's other messages

    async def send(self, client: httpx.AsyncClient, message: Message) -> None:
        """Delivers it, unless there is no longer anything to say, or raises `Undeliverable`."""


def new_client() -> httpx.AsyncClient:
    """It trusts the system's certificates. httpx's timeouts start again with every byte."""
    return httpx.AsyncClient(timeout=None, verify=_tls(), trust_env=False)


def put(db: sa.Connection, destination: str, subject: str, enrolment: int) -> None:
    """Makes a message due now. If an older one is on its way, this one waits for it."""
    fresh = {"queued_at": time.time(), "due_at": time.time(), "tries": 0}
    key = {"destination": destination, "subject": subject}
    new = insert_into(db, outbox).values(key | fresh | {"enrolment": enrolment, "claimed_until": 0})
    db.execute(new.on_conflict_do_update(index_elements=[*key], set_=fresh))


def _is_due(now: float) -> sa.ColumnElement[bool]:
    return (_row.due_at <= now) & (_row.claimed_until <= now)


def claim(database: Database, destination: str, most: int, seconds: float) -> list[Message]:
    """Takes the messages that have waited longest. Other servers leave them alone for `seconds`."""
    now, ours = time.time(), _row.destination == destination
    due = sa.select(_row.subject).where(ours, _is_due(now)).order_by(_row.due_at).limit(most)
    update = outbox.update().where(ours, _row.subject.in_(due.with_for_update(skip_locked=True)))
    update = update.values(claimed_until=now + seconds, tries=_row.tries + 1)
    return [Message(*row) for row in database.rows(update.returning(*_row[*Message._fields]))]


def settle(db: sa.Connection, message: Message, failure: Undeliverable | None) -> None:
    """Ends a claim. A newer message that took this one's place meanwhile stays due."""
    slot = (_row.destination == message.destination) & (_row.subject == message.subject)
    same = slot & (_row.queued_at == message.queued_at)
    if failure:
        db.execute(outbox.update().where(same).values(due_at=_next_try(message, failure)))
    elif db.execute(outbox.delete().where(same)).rowcount:
        return
    db.execute(outbox.update().where(slot).values(claimed_until=0, error=failure and str(failure)))


def _next_try(message: Message, failure: Undeliverable) -> float | None:
    about = {"destination": message.destination, "subject": message.subject}
    if message.tries >= _MOST_TRIES:
        log.error("delivery given up", **about)
        return None
    log.warning("not delivered", **about, cause=str(failure).partition("\n")[0])
    gap: float = min(_FIRST_GAP * 2 ** (message.tries - 1), _LONGEST_GAP) * random.uniform(0.8, 1.2)
    return time.time() + max(gap, failure.pause)


def _pause_asked_in(answer: httpx.Response) -> float:
    """The seconds for which the destination wants to hear nothing."""
    asked = answer.headers.get("retry-after", "")
    if asked.isdecimal():
        return min(float(asked), _LONGEST_GAP)
    with suppress(ValueError, OverflowError):  # a year that no calendar has
        if date := parsedate_tz(asked):
            return min(mktime_tz(date) - time.time(), _LONGEST_GAP)
    return 1 if answer.status_code in (429, 502, 504) else 0


class Delivery:
    """Empties the outbox. `courier_for` gives None for a destination that is not served now.

    Each destination has a thread while it has messages, so one that hangs delays no other.
    """

    def __init__(
        self, database: Database, courier_for: Callable[[str], Courier | None], claim_seconds: float
    ) -> None:
        self._database = database
        self._courier_for = courier_for
        self._claim_seconds = claim_seconds
        self._threads: dict[str, threading.Thread] = {}
        self._closed = threading.Event()
        self._stop_at = math.inf

    def step(self) -> float:
        """Starts sending what is due. Returns the seconds until the next time."""
        self._threads = {name: each for name, each in self._threads.items() if each.is_alive()}
        waiting = sa.select(_row.destination).where(_is_due(time.time())).distinct()
        for (destination,) in self._database.rows(waiting):
            if destination not in self._threads and (courier := self._courier_for(destination)):
                thread = threading.Thread(target=self._drain, args=(destination, courier))
                self._threads[destination] = thread
                thread.start()
        return _POLL_SECONDS

    def _drain(self, destination: str, courier: Courier) -> None:
        # `step` logs an outage. The claims run out, and the messages come due again.
        with suppress(DatabaseOutage):
            while not self._closed.is_set() and self._courier_for(destination):
                due = claim(self._database, destination, _AT_ONCE, self._claim_seconds)
                if not due:
                    return
                failures = asyncio.run(self._send_all(courier, due))
                with self._database.transaction() as db:
                    for message, failure in zip(due, failures, strict=True):
                        settle(db, message, failure)
                if pauses := [each.pause for each in failures if each]:
                    self._closed.wait(min(max(_POLL_SECONDS, *pauses), courier.longest_pause))

    async def _send_all(self, courier: Courier, due: list[Message]) -> list[Undeliverable | None]:
        deadline = time.monotonic() + _TIMEOUT_SECONDS
        async with new_client() as client:
            tries = [asyncio.create_task(_send(courier, client, each)) for each in due]
            pending = set(tries)
            while pending:
                _, pending = await asyncio.wait(pending, timeout=_POLL_SECONDS)
                if time.monotonic() >= min(deadline, self._stop_at):
                    for late in pending:
                        late.cancel()
            return [each.result() for each in tries]

    def close(self) -> None:
        """Cuts short what is being sent. It goes out again after the next start."""
        self._stop_at = time.monotonic() + _PARTING_SECONDS
        self._closed.set()
        for thread in self._threads.values():
            thread.join()


async def _send(
    courier: Courier, client: httpx.AsyncClient, message: Message
) -> Undeliverable | None:
    try:
        await courier.send(client, message)
    except Undeliverable as failure:
        return failure
    except asyncio.CancelledError:
        return Undeliverable("There was no answer in time.")
    except (httpx.HTTPError, OSError) as error:
        return Undeliverable(f"The connection failed ({type(error).__name__}).")
    except Exception:
        log.exception("delivery failed", destination=message.destination)
        return Undeliverable("The grader itself failed. Its log says how.")
    return None


def announce_result(db: sa.Connection, submission_id: str, revision: int, enrolment: int) -> None:
    """Puts the webhook about one result into the outbox. Its subject is the `webhook-id`."""
    put(db, WEBHOOK, f"{submission_id}_{revision}", enrolment)


def announce_grade(db: sa.Connection, enrolment: int) -> None:
    """The webhook about a score that a teacher has had a hand in."""
    put(db, WEBHOOK, f"{_GRADE}{uuid.uuid4()}", enrolment)


class WebhookCourier:
    """Posts results as Standard Webhooks. After the answer 410 it `is_gone`, until a restart."""

    longest_pause = math.inf

    def __init__(self, database: Database, settings: Settings) -> None:
        try:
            self._signer = Webhook(str(settings.webhook_secret))
        except Exception:  # the library's errors share no narrower base
            raise UsageError("GRADER_WEBHOOK_SECRET: write whsec_ and then base64") from None
        self._database = database
        self._url = str(settings.webhook_url)
        self.is_gone = False

    async def send(self, client: httpx.AsyncClient, message: Message) -> None:
        """Posts the result, unless it has been deleted. The answer's body is not read."""
        now = datetime.now(UTC)  # before the score is read, so the latest timestamp is current
        with self._database.transaction() as db:
            if message.subject.startswith(_GRADE):
                body = _grade_body(db, message.enrolment, now)
            else:
                body = _result_body(db, message.subject)
        if not body:
            return
        headers = {
            "content-type": "application/json",
            "webhook-id": message.subject,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": self._signer.sign(message.subject, now, body),
        }
        async with client.stream("POST", self._url, content=body, headers=headers) as answer:
            if answer.status_code == 410:
                self.is_gone = True
                log.error("The webhook answered 410 Gone. Results wait until a restart.")
            if not answer.is_success:
                raise Undeliverable(f"The answer had the status {answer.status_code}.", answer)


def _grade_body(db: sa.Connection, enrolment: int, now: datetime) -> str | None:
    about = enrolments.c["learner", "best_score", "max_score", "has_own_grade"]
    query = sa.select(*about, *placements.c["exercise", "class_id"]).join(placements)
    # The lock keeps the score and its reason together.
    query = query.where(enrolments.c.number == enrolment).with_for_update(read=True, of=enrolments)
    if not (row := db.execute(query).first()):
        return None
    data = {name: getattr(row, name) for name in ("learner", "exercise", "has_own_grade")}
    data["comment"] = next((e.text for e in in_force(db, enrolment) if e.kind == "grade"), None)
    for name in ("best_score", "max_score"):
        data[name] = None if (points := getattr(row, name)) is None else total([points])
    data |= {"class": row.class_id} if row.class_id else {}
    event = {"type": "grade.changed", "timestamp": _moment(now.timestamp()), "data": data}
    return json.dumps(event, ensure_ascii=False)


def _result_body(db: sa.Connection, subject: str) -> str | None:
    submission_id, _, revision = subject.rpartition("_")
    if not (result := db.execute(_RESULT, {"of": submission_id, "at": int(revision)}).first()):
        return None
    report = json.loads(result.report) if result.report else {}
    state = "graded" if report else "errored"
    named = ("id", "learner", "exercise", "revision", "late")
    data = {name: getattr(result, name) for name in named}
    data |= {"state": state, "submitted_at": _moment(result.submitted_at)}
    data |= {name: report.get(name) for name in ("status", "score", "max_score")}
    data |= {"class": result.class_id} if result.class_id else {}
    event = {"type": f"submission.{state}", "timestamp": _moment(result.recorded_at)}
    whole = json.dumps(event | {"data": data | {"report": report or None}}, ensure_ascii=False)
    if len(whole.encode()) <= _BODY_BYTES:
        return whole
    return json.dumps(event | {"data": data | {"report": None}}, ensure_ascii=False)


def _moment(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat().replace("+00:00", "Z")
