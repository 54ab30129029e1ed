"""Sources and reports are stored compressed, and come back as they were."""

import random
import zlib
from contextlib import closing

import msgspec
import pytest
import sqlalchemy as sa

from grader.server.store.database import Database
from grader.server.store.schema import Compressed, results, submissions
from tests.helpers import sample
from tests.server.internals import released_tables

STORED = bytes.fromhex("78bb64f7cf9bab464e77e8920092a30a19")


def test_a_value_that_was_stored_earlier_can_still_be_read():
    """It fails if the dictionary is edited."""
    assert Compressed().process_result_value(STORED, None) == b'{"schema":1,"practice":false}'


@pytest.mark.parametrize("damaged", [STORED[:-1], STORED[:-1] + b"?", b""])
def test_a_damaged_value_is_never_taken_for_a_whole_one(damaged):
    with pytest.raises(zlib.error):
        Compressed().process_result_value(damaged, None)


@pytest.mark.slow
def test_released_sources_and_reports_come_back_byte_for_byte(new_database, grade):
    report = msgspec.json.encode(grade(sample("squared_distance"), lang="ru"))
    odd = [b"", b"\0", b"\xed\xa0\x80", STORED, random.Random(0).randbytes(70_000)]
    sources = odd + [f"# решение {number}".encode() for number in range(700)]  # several batches
    sources = {f"id{number}": source for number, source in enumerate(sources)}
    reports = {  # one that errored, and then two regrades. The last batch is still queued.
        (name, revision): None if revision == 1 else report + b" " * (number + revision)
        for number, name in enumerate([*sources][:450])
        for revision in (1, 2, 3)
    }
    shared = {"learner": "a", "exercise": "task", "lang": "ru", "exercise_version": "v"}
    shared |= {"revision": 3, "tries": 1, "claimed_until": 0, "announce": False}
    shared |= {"state": "queued", "submitted_at": 1, "recorded_at": 2, "announce_tries": 0}
    with closing(Database(new_database())) as database:
        with database.transaction() as db:
            then = released_tables(db, "0001")
            rows = [shared | {"id": name, "source": source} for name, source in sources.items()]
            db.execute(then["submissions"].insert(), rows)
            rows = [
                shared | {"submission": name, "revision": n, "report": text and text.decode()}
                for (name, n), text in reports.items()
            ]
            db.execute(then["results"].insert(), rows)
        database.migrate()
        with database.transaction() as db:
            assert dict(db.execute(sa.select(submissions.c["id", "source"])).all()) == sources
            kept = db.execute(results.select()).all()
            assert {(row.submission, row.revision): row.report for row in kept} == reports
            assert {row.recorded_at for row in kept} == {2}
            assert db.scalar(sa.select(sa.func.max(sa.func.length(results.c.report)))) < len(report)
            db.execute(submissions.delete())
            assert not db.execute(results.select()).all()
