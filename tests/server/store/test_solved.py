"""The stored attempts from which a hint learns."""

from contextlib import closing

import pytest

from grader.engine import Engine
from grader.server.catalogue import Catalogue
from grader.server.settings import Settings
from grader.server.store import Store, schema, submissions
from grader.server.store.database import Database
from grader.server.store.enrolments import Placement
from grader.server.store.jobs import GradingJobs
from grader.server.store.versions import VersionPublisher
from tests.server.courses import DOUBLE_G, IDENTITY, WRONG, write_homework

HALF = WRONG + DOUBLE_G
SENT = [
    ("ann", Placement("task", "a"), WRONG),
    ("bob", Placement("hw", "a"), f"{HALF}# bob"),
    ("cat", Placement("hw", "a"), f"{IDENTITY}# cat"),
    ("dan", Placement("task", "b"), f"{IDENTITY}# dan"),
    ("dan", Placement("task", "b"), f"{IDENTITY}# dan again"),
    ("dan", Placement("hw", "b"), f"{IDENTITY}{DOUBLE_G}# dan's homework"),
    ("eve", Placement("task", "a"), f"{IDENTITY}# eve"),
]


@pytest.fixture(scope="module")
def store(new_database, tmp_path_factory):
    course = write_homework(tmp_path_factory.mktemp("course"))
    with closing(Database(new_database())) as database, Engine(course) as engine:
        database.migrate()
        store = Store(database, Catalogue(engine), Settings())
        VersionPublisher(database, store.catalogue)
        jobs = GradingJobs(database, store.catalogue, retry_seconds=3600)
        for learner, placement, source in SENT:
            jobs.run(submissions.add(store, learner, placement, source, "en").id)
        yield store


def authors(store, exercise, *scope):
    found = submissions.solved(store, store.catalogue.get(exercise), *scope)
    return [code.rpartition("# ")[2].strip() for code in found]


def test_each_learner_gives_one_attempt_that_passes_the_task_alone_or_in_a_homework(store):
    assert authors(store, "task") == ["dan", "eve", "cat"]
    assert authors(store, "double") == ["dan's homework", "bob"]
    assert authors(store, "hw") == ["dan", "eve", "bob", "cat"]


def test_a_class_comes_first_or_alone(store):
    assert authors(store, "task", "a") == ["eve", "cat", "dan"]
    assert authors(store, "task", "a", True) == ["eve", "cat"]
    assert authors(store, "task", "", True) == []


@pytest.mark.parametrize("limit", [("MOST_SOLVED", 1), ("_MOST_SOLVED_BYTES", 40)])
def test_they_are_bounded(store, monkeypatch, limit):
    monkeypatch.setattr(submissions, *limit)
    assert authors(store, "task") == ["dan"]


def test_work_that_passed_an_earlier_version_comes_last(store):
    own = schema.submissions.update().filter_by(learner="eve")
    current = store.catalogue.get("task").fingerprints.exercise

    def graded_by(version):
        with store.database.transaction() as db:
            db.execute(own.values(exercise_version=version))

    graded_by("an earlier one")
    found = authors(store, "task", "a")
    graded_by(current)
    assert found == ["cat", "dan", "eve"]
