"""What the lesson page relies on, without the page."""

import time
from contextlib import closing

import pytest

from grader.engine import Engine
from grader.server.catalogue import Catalogue
from grader.server.errors import InvalidLink
from grader.server.settings import Settings
from grader.server.store import Store, links
from grader.server.store.database import Database, sqlite_url
from grader.server.store.enrolments import Placement, Rules
from grader.server.store.lessons import Lessons, admit
from grader.server.store.submissions import delete_learner

FAR_OFF = 2**32
TASK = Placement("task")


@pytest.fixture
def start(small, tmp_path):
    """Gives the store and the lessons of a server that starts with the given token."""
    with closing(Database(sqlite_url(tmp_path))) as database, closing(Engine(small)) as engine:
        database.migrate()
        catalogue = Catalogue(engine)

        def start(token="token"):
            store = Store(database, catalogue, Settings(api_token=token))
            return store, Lessons(store, throttle=lambda _client: None)

        yield start


def test_only_the_same_learners_same_code_is_a_repeat(start):
    store, lessons = start()
    own, renewed = (admit(store, "a", TASK, Rules(), FAR_OFF + each) for each in (0, 1))
    # The last two have one checksum.
    sources = ["", "# one", "# one ", "\0\ud800", "# bac", "# acb"]
    assert [lessons.submit(own, "task", each, "en") for each in sources] == [None] * 6
    repeats = [lessons.submit(renewed, "task", each, "ru") for each in sources]
    history = lessons.open(own, "task", "", "").history.attempts
    assert repeats == [(each.id, each is history[0]) for each in history[::-1]]
    assert lessons.submit(admit(store, "b", TASK, Rules(), FAR_OFF), "task", "# one", "en") is None


def test_a_drafts_owner_outlives_the_token(start):
    def owner(token, learner):
        store, lessons = start(token)
        return lessons.open(admit(store, learner, TASK, Rules(), FAR_OFF), "task", "", "").owner

    assert owner("old", "a") == owner("new", "a") != owner("new", "b")


def test_an_attempt_that_crosses_its_learners_deletion_is_not_kept(start):
    store, _ = start()
    link = admit(store, "a", TASK, Rules(), FAR_OFF)
    lessons = Lessons(store, throttle=lambda _client: delete_learner(store, "a"))
    with pytest.raises(InvalidLink):
        lessons.submit(link, "task", "# late", "en")
    assert delete_learner(store, "a") == 0


def test_a_deletion_is_remembered_only_while_a_link_could_predate_it(start, monkeypatch):
    store, _ = start()
    delete_learner(store, "a")
    now, kept = time.time(), []
    for days in (30, 31):
        monkeypatch.setattr(time, "time", lambda days=days: now + days * 86400)
        links.clean_up(store.database)
        with store.database.transaction() as db:
            kept.append(bool(links.deletion_mark(db, store.signer, "a")))
    assert kept == [True, False]


def test_a_single_use_is_remembered_until_it_expires(start):
    database = start()[0].database
    uses = {"expired": time.time() - 1, "current": FAR_OFF}
    assert all(links.add_single_use(database, *each) for each in uses.items())
    assert links.take_single_use(database, "expired") is None
    links.clean_up(database)
    assert [links.add_single_use(database, *each) for each in uses.items()] == [True, False]
