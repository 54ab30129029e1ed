"""What the lesson page relies on, without the page."""

import time
from contextlib import closing

import pytest

from grader.engine import Engine
from grader.server.catalogue import Catalogue
from grader.server.errors import InvalidLink
from grader.server.settings import Settings
from grader.server.store import lessons as deleted_learners
from grader.server.store.database import Database, sqlite_url
from grader.server.store.enrolments import Placement, Rules
from grader.server.store.lessons import Lessons
from grader.server.store.submissions import SubmissionStore
from grader.server.throttle import Throttle

FAR_OFF = 2**32
TASK = Placement("task")


@pytest.fixture
def start(small, tmp_path):
    """Gives the lessons of a server that starts with the given token."""
    with closing(Database(sqlite_url(tmp_path))) as database, closing(Engine(small)) as engine:
        database.migrate()
        records = SubmissionStore(database, announce=False, on_queued=lambda: None)
        parts = database, records, Catalogue(engine), Throttle(Settings(), public=False)
        yield lambda token="token": Lessons(*parts, token)


def test_only_the_same_learners_same_code_is_a_repeat(start):
    lessons = start()
    own, renewed = (lessons.admit("a", TASK, Rules(), FAR_OFF + each) for each in (0, 1))
    # The last two have one checksum.
    sources = ["", "# one", "# one ", "\0\ud800", "# bac", "# acb"]
    assert [lessons.submit(own, "task", each, "en") for each in sources] == [None] * 6
    repeats = [lessons.submit(renewed, "task", each, "ru") for each in sources]
    history = lessons.open(own, "task", "", "").history.attempts
    assert repeats == [(each.id, each is history[0]) for each in history[::-1]]
    assert lessons.submit(lessons.admit("b", TASK, Rules(), FAR_OFF), "task", "# one", "en") is None


def test_a_drafts_owner_outlives_the_token(start):
    def owner(token, learner):
        lessons = start(token)
        return lessons.open(lessons.admit(learner, TASK, Rules(), FAR_OFF), "task", "", "").owner

    assert owner("old", "a") == owner("new", "a") != owner("new", "b")


def test_an_attempt_that_crosses_its_learners_deletion_is_not_kept(start, monkeypatch):
    lessons = start()
    link = lessons.admit("a", TASK, Rules(), FAR_OFF)
    monkeypatch.setattr(Throttle, "admit", lambda *_: lessons.forget("a"))
    with pytest.raises(InvalidLink):
        lessons.submit(link, "task", "# late", "en")
    assert lessons.forget("a") == 0


def test_a_deletion_is_remembered_only_while_a_link_could_predate_it(tmp_path, monkeypatch):
    with closing(Database(sqlite_url(tmp_path))) as database:
        database.migrate()
        deleted_learners.record(database, "digest")
        now, kept = time.time(), []
        for days in (30, 31):
            monkeypatch.setattr(time, "time", lambda days=days: now + days * 86400)
            deleted_learners.expire(database)
            with database.transaction() as db:
                kept.append(bool(deleted_learners.mark(db, "digest")))
    assert kept == [True, False]
