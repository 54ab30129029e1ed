"""The staff pages over HTTP, for a class of 1,000 learners with 100,000 attempts."""

import tempfile
from contextlib import ExitStack, closing
from functools import partial

import sqlalchemy as sa

from benchmarks import common
from benchmarks.service import start_postgresql
from benchmarks.stored import RealAttempts
from grader.server.store import schema
from grader.server.store.database import Database
from grader.server.store.enrolments import Placement
from grader.server.store.schema import outbox, submissions
from tests.server import running

LEARNERS, ATTEMPTS_EACH, ROUNDS = 1000, 100, 9


def fill(database: Database, real: RealAttempts, placements: int) -> None:
    """Each enrolment also has a score that could not be delivered."""
    learners = [f"Learner {n}" for n in range(LEARNERS)]
    places = [Placement("pick_profile", "big", str(n)) for n in range(placements)]
    enrolled = real.copy(database, learners, places, ATTEMPTS_EACH // placements)
    failed = {"destination": "gone", "queued_at": 0, "claimed_until": 0, "tries": 1, "error": "500"}
    with database.transaction() as db:
        unsent = [failed | {"subject": str(number), "enrolment": number} for number in enrolled]
        db.execute(outbox.insert(), unsent)
        if db.dialect.name == "postgresql":  # as autovacuum does within a minute
            db.execute(sa.text("ANALYZE"))


def pages(database: Database) -> dict[str, str]:
    with database.transaction() as db:
        query = sa.select(submissions.c.id, schema.enrolments).join_from(
            submissions, schema.enrolments
        )
        last = db.execute(query.order_by(submissions.c.number.desc()).limit(1)).one()
    return {
        "scores": "/staff",
        "CSV": "/staff/scores.csv",
        "mistakes": f"/staff/placements/{last.placement}",
        "attempts": f"/staff/enrolments/{last.number}",
        "attempt": f"/staff/attempts/{last.id}",
        "deliveries": "/staff/deliveries",
    }


def measure(kind: str, real: RealAttempts, placements: int) -> None:
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        url = f"sqlite:///{folder}/db" if kind == "SQLite" else start_postgresql(stack)
        server = stack.enter_context(running.Server(api_token=running.TOKEN, database_url=url))
        database = stack.enter_context(closing(Database(url)))
        fill(database, real, placements)
        link = server.http.post("/v1/staff/links", json={"class": "big"}).json()["url"]
        figures = []
        for name, path in pages(database).items():
            get = partial(server.http.get, f"{path}?{link.partition('?')[2]}")
            get().raise_for_status()
            figures.append(f"{name} {1000 * min(common.seconds(get) for _ in range(ROUNDS)):.0f}")
        print(f"{kind}, placements: {placements}; {', '.join(figures)}", flush=True)


def main() -> None:
    print(f"{common.machine()}; milliseconds, the best of {ROUNDS}")
    real = RealAttempts([(source, "en") for source in [common.RIGHT, *common.right_and_wrong()[1]]])
    for kind in ("SQLite", "PostgreSQL"):
        for placements in (10, 1):
            measure(kind, real, placements)


if __name__ == "__main__":
    main()
