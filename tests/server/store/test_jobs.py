"""The order in which stored submissions are handed to whatever grades them."""

import contextlib
from types import SimpleNamespace

from grader.engine import Engine
from grader.server.catalogue import Catalogue
from grader.server.settings import Settings
from grader.server.store import Store, submissions, versions
from grader.server.store.database import Database
from grader.server.store.enrolments import Placement
from grader.server.store.jobs import GradingJobs, dispatch
from tests.server.courses import IDENTITY


def test_a_new_submission_does_not_wait_for_a_regrade(small, tmp_path):
    url, sent = f"sqlite:///{tmp_path}/grader.sqlite3", []
    stalled = SimpleNamespace(backlog=lambda: len(sent), send=lambda id, _: sent.append(id))
    with contextlib.closing(Database(url)) as database, Engine(small) as engine:
        database.migrate()
        store = Store(database, Catalogue(engine), Settings())
        jobs = GradingJobs(database, store.catalogue, retry_seconds=3600)
        for number in range(150):
            submissions.add(store, str(number), Placement("task"), IDENTITY, "en")
        assert versions.regrade(store, "task").queued == 150
        for _ in range(5):
            dispatch(jobs, stalled)
        new = submissions.add(store, "new", Placement("task"), IDENTITY, "en")
        dispatch(jobs, stalled)
    assert 0 < sent.index(new.id) < 50
