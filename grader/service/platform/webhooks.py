"""Announces each result to the one configured address, as Standard Webhooks."""

import json
import random
import ssl
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from email.utils import mktime_tz, parsedate_tz
from typing import Any

import httpx
import sqlalchemy as sa
from standardwebhooks import Webhook

from grader.errors import UsageError
from grader.service.logs import log
from grader.service.platform.database import Database
from grader.service.platform.tables import results, submissions
from grader.service.settings import Settings

_AT_ONCE = 8
_TIMEOUT_SECONDS = 15
_POLL_SECONDS = 0.25
_LONGEST_GAP = 3600
_MOST_TRIES = 180  # about a week
_BODY_BYTES = 20_000
_result = results.c
_Due = sa.Row[*tuple[Any, ...]]


class Announcer:
    def __init__(self, database: Database, settings: Settings) -> None:
        try:
            self._signer = Webhook(str(settings.webhook_secret))
        except Exception:  # the library's errors share no narrower base
            raise UsageError("GRADER_WEBHOOK_SECRET: write whsec_ and then base64") from None
        self._database = database
        self._url = str(settings.webhook_url)
        self._claim_seconds = settings.retry_seconds
        self._client = httpx.Client(
            timeout=_TIMEOUT_SECONDS, verify=ssl.create_default_context(), trust_env=False
        )
        self._threads = ThreadPoolExecutor(_AT_ONCE)
        self._gone = False

    def step(self) -> float:
        """Sends some of what is due, and returns the seconds to wait before sending more."""
        if self._gone or not (due := self._take_due()):
            return _POLL_SECONDS
        answers = list(self._threads.map(self._send, due))
        with self._database.transaction() as db:
            for each, answer in zip(due, answers, strict=True):
                same = (_result.submission == each.id) & (_result.revision == each.revision)
                db.execute(results.update().where(same).values(announce_at=_next_try(each, answer)))
        heard = [answer for answer in answers if answer is not None]
        if any(answer.status_code == 410 for answer in heard):
            self._gone = True
            log.error("The webhook answered 410 Gone. Results wait until the server is restarted.")
        if all(answer is not None and answer.is_success for answer in answers):
            return 0
        return max([_POLL_SECONDS, *map(_slow_down, heard)])

    def _take_due(self) -> list[_Due]:
        now, key = time.time(), sa.tuple_(_result.submission, _result.revision)
        due = (
            sa.select(*key.clauses).where(_result.announce_at <= now).order_by(_result.announce_at)
        )
        claim = results.update().where(
            key.in_(due.limit(_AT_ONCE).with_for_update(skip_locked=True))
        )
        claim = claim.values(
            announce_at=now + self._claim_seconds, announce_tries=_result.announce_tries + 1
        )
        about = sa.select(results, *submissions.c["id", "learner", "exercise", "submitted_at"])
        with self._database.transaction() as db:
            claimed = db.execute(claim.returning(_result.submission, _result.revision)).all()
            ids = _result.submission.in_([each.submission for each in claimed])
            rows = db.execute(about.join(submissions).where(ids)).all() if claimed else []
        return [row for row in rows if (row.id, row.revision) in claimed]

    def _send(self, result: _Due) -> httpx.Response | None:
        message_id, now, body = f"{result.id}_{result.revision}", datetime.now(UTC), _body(result)
        headers = {
            "content-type": "application/json",
            "webhook-id": message_id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": self._signer.sign(message_id, now, body),
        }
        try:
            with self._client.stream("POST", self._url, content=body, headers=headers) as answer:
                if not answer.is_success:
                    log.warning("webhook refused", submission=result.id, status=answer.status_code)
                return answer
        except httpx.HTTPError as error:
            log.warning("webhook unreachable", submission=result.id, error=type(error).__name__)
            return None

    def close(self) -> None:
        self._threads.shutdown()
        self._client.close()


def _body(result: _Due) -> str:
    report = json.loads(result.report) if result.report else {}
    state = "graded" if report else "errored"
    data = {name: getattr(result, name) for name in ("id", "learner", "exercise", "revision")}
    data |= {"state": state, "submitted_at": _moment(result.submitted_at)}
    data |= {name: report.get(name) for name in ("status", "score", "max_score")}
    event = {"type": f"submission.{state}", "timestamp": _moment(result.recorded_at)}
    whole = json.dumps(event | {"data": data | {"report": report or None}}, ensure_ascii=False)
    if len(whole.encode()) <= _BODY_BYTES:
        return whole
    return json.dumps(event | {"data": data | {"report": None}}, ensure_ascii=False)


def _moment(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat().replace("+00:00", "Z")


def _next_try(result: _Due, answer: httpx.Response | None) -> float | None:
    if answer is not None and answer.is_success:
        return None
    if result.announce_tries >= _MOST_TRIES:
        log.error("webhook given up", submission=result.id)
        return None
    gap: float = min(2 ** (result.announce_tries - 1), _LONGEST_GAP) * random.uniform(0.8, 1.2)
    return time.time() + max(gap, 0 if answer is None else _slow_down(answer))


def _slow_down(answer: httpx.Response) -> float:
    """The seconds for which the receiver wants to hear nothing."""
    asked = "" if answer.is_success else answer.headers.get("retry-after", "")
    if asked.isdecimal():
        return min(float(asked), _LONGEST_GAP)
    if date := parsedate_tz(asked):
        return min(mktime_tz(date) - time.time(), _LONGEST_GAP)
    return 1 if answer.status_code in (429, 502, 504) else 0
