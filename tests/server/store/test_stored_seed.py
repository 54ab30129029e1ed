"""A server that stores grades draws no hidden cases that any install could draw."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from grader import Grader
from tests.server.courses import IDENTITY
from tests.server.quick import QuickServer, refusal_to_serve
from tests.server.running import RELEASED, TOKEN


def seed_of(course, data, seed=""):
    """The fingerprint of a server's seed, and whether it warns."""
    with QuickServer("--course", course, "--data", data, api_token=TOKEN, seed=seed) as server:
        report = server.graded("a", IDENTITY, "task")["report"]
        warns = any("No private seed" in each["event"] for each in server.events())
    return report["fingerprints"]["seed"], warns


def fingerprint(course, seed):
    with Grader(course, seed) as grader:
        return grader.grade("task", IDENTITY).fingerprints.seed


def value(data, query):
    with closing(sqlite3.connect(data / "grader.sqlite3")) as db:
        return db.execute(query).fetchone()[0]


@pytest.fixture
def released(tmp_path):
    (data := tmp_path / "released").mkdir()
    shutil.copy(RELEASED / "0001.sqlite3", data / "grader.sqlite3")
    return data


def test_a_new_database_gets_its_own_seed_and_keeps_it(small, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    drawn = seed_of(small, first)
    kept = value(first, "SELECT secret FROM keys WHERE purpose = 'seed'")
    assert drawn == seed_of(small, first) == (fingerprint(small, kept), False)
    assert seed_of(small, second, seed="public") == (fingerprint(small, None), True)
    assert kept != value(second, "SELECT secret FROM keys WHERE purpose = 'seed'")


def test_a_database_with_grades_keeps_its_hidden_cases(small, released):
    assert seed_of(small, released) == (fingerprint(small, None), True)


def test_a_server_that_cannot_load_its_course_migrates_nothing(small, released):
    (small / "reference/task.py").write_text("def f(")
    status, _ = refusal_to_serve("--course", small, "--data", released, api_token=TOKEN, seed="")
    assert status == 2
    assert value(released, "SELECT version_num FROM alembic_version") == "0001"
