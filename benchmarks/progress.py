"""A progress look-up over HTTP, with 10,000 and with 100,000 stored attempts."""

import random
import tempfile
import uuid
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from statistics import median

import sqlalchemy as sa

from benchmarks import common
from benchmarks.service import start_postgresql
from grader.service.platform.database import Database
from grader.service.platform.tables import results, submissions
from tests.service import running

ATTEMPTS_EACH = 20
LOOK_UPS = 500


def fill(database: Database, learners: range) -> None:
    """Copies the one real attempt, with each learner's rows scattered as real ones are."""
    with database.transaction() as db:
        row = db.execute(submissions.select().limit(1)).one()._asdict()
        result = db.execute(results.select().limit(1)).one()._asdict()
    del row["number"]
    for _ in range(ATTEMPTS_EACH):
        rows = [row | {"id": str(uuid.uuid4()), "learner": str(each)} for each in learners]
        with database.transaction() as db:
            db.execute(submissions.insert(), rows)
            db.execute(results.insert(), [result | {"submission": each["id"]} for each in rows])


def stored_bytes(database: Database, url: str) -> int:
    if url.startswith("sqlite"):
        return Path(url.removeprefix("sqlite:///")).stat().st_size
    with database.transaction() as db:
        return int(db.scalar(sa.text("SELECT pg_database_size(current_database())")))


def main() -> None:
    print(f"{common.machine()}; medians of {LOOK_UPS} look-ups")
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        for url in (f"sqlite:///{folder}/grader.sqlite3", start_postgresql(stack)):
            server = stack.enter_context(running.Server(api_token=running.TOKEN, database_url=url))
            database = stack.enter_context(closing(Database(url)))
            server.graded("first", common.RIGHT)
            for learners in (range(500), range(500, 5000)):
                fill(database, learners)
                chosen = random.Random(0).choices(range(learners.stop), k=LOOK_UPS)
                paths = [f"/v1/learners/{each}/progress" for each in chosen]
                assert server.http.get(paths[0]).json()["exercises"][0]["attempts"] == ATTEMPTS_EACH
                ms = 1000 * median(common.seconds(partial(server.http.get, p)) for p in paths)
                size = stored_bytes(database, url) / 2**20
                count = learners.stop * ATTEMPTS_EACH
                print(
                    f"{url.partition(':')[0]:10} {count:7,} attempts: {ms:.1f} ms, {size:.0f} MiB"
                )


if __name__ == "__main__":
    main()
