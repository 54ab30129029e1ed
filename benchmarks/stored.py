"""The staff pages, progress and the size of a class of 1,000 learners with 100,000 attempts."""

import itertools
import random
import tempfile
import uuid
from collections.abc import Sequence
from contextlib import ExitStack, closing
from functools import partial

import sqlalchemy as sa

from benchmarks import common
from grader.server.store import enrolments, schema
from grader.server.store.database import Database
from grader.server.store.enrolments import Placement
from grader.server.store.schema import Compressed, outbox, submissions
from tests.server import running

LEARNERS, ATTEMPTS_EACH, ROUNDS = 1000, 100, 9


def _as_stored(table: sa.Table) -> sa.TableClause:
    """Compressed values stay so, or each copy would be compressed anew."""
    columns = (
        sa.column(each.name, sa.LargeBinary() if isinstance(each.type, Compressed) else each.type)
        for each in table.c
        if each.name != "number"
    )
    return sa.table(table.name, *columns)


_SUBMISSIONS, _RESULTS = _as_stored(schema.submissions), _as_stored(schema.results)


def _submit(server: running.Server, source: str, lang: str) -> str:
    body = {"exercise": "pick_profile", "learner": "first", "source": source, "lang": lang}
    return str(server.http.post("/v1/submissions", json=body).json()["id"])


class RealAttempts:
    """The rows that a server stores for `pick_profile` solutions, each with its language."""

    def __init__(self, solutions: list[tuple[str, str]]) -> None:
        self._chance = random.Random(0)
        with tempfile.TemporaryDirectory() as folder:
            url = f"sqlite:///{folder}/db"
            with running.Server(api_token=running.TOKEN, database_url=url) as server:
                for each in [_submit(server, *solution) for solution in solutions]:
                    assert server.finished(each)["state"] == "graded"
            with closing(Database(url)) as database, database.transaction() as db:
                self._rows = [row._asdict() for row in db.execute(_SUBMISSIONS.select())]
                self._results = {r.submission: r._asdict() for r in db.execute(_RESULTS.select())}

    def copy(
        self, database: Database, learners: list[str], places: list[Placement], each: int
    ) -> list[int]:
        """Enrols every learner at every placement, with `each` attempts. Gives the enrolments.

        The attempts are drawn at random, and each learner's rows are scattered as real ones are.
        """
        with database.transaction() as db:
            numbers = [enrolments.place(db, place) for place in places]
            new = [{"learner": name, "placement": n} for n in numbers for name in learners]
            enrol = schema.enrolments.insert().returning(schema.enrolments)
            enrolled = db.execute(enrol, new).all()
            for _ in range(each):
                self._add_one_each(db, enrolled)
            if db.dialect.name == "postgresql":  # or it plans the recounts for empty tables
                db.execute(sa.text("ANALYZE"))
            for enrolment in enrolled:
                enrolments.recount(db, enrolment)
        return [enrolment.number for enrolment in enrolled]

    def _add_one_each(self, db: sa.Connection, enrolled: Sequence[enrolments.Enrolment]) -> None:
        rows, results = [], []
        for enrolment in enrolled:
            row, new_id = self._chance.choice(self._rows), str(uuid.uuid4())
            own = {"id": new_id, "idempotency_key": str(uuid.uuid4())}
            rows.append(row | own | {"learner": enrolment.learner, "enrolment": enrolment.number})
            results.append(self._results[row["id"]] | {"submission": new_id})
        db.execute(_SUBMISSIONS.insert(), rows)
        db.execute(_RESULTS.insert(), results)


def stored_bytes(database: Database) -> int:
    """The size of all tables and indexes, with the room that is unused in their pages."""
    with database.transaction() as db:
        if db.dialect.name == "sqlite":
            size = "page_count * page_size FROM pragma_page_count, pragma_page_size"
        else:
            size = "sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables"
        return int(db.scalar(sa.text(f"SELECT {size}")))


def mix() -> list[tuple[str, str]]:
    """Every wrong sample and as many right ones, in English and Russian by turns."""
    right, wrong = common.right_and_wrong()
    sources = [*wrong, *itertools.islice(itertools.cycle(right), len(wrong))]
    return list(zip(sources, itertools.cycle(("en", "ru"))))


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


def pages(database: Database) -> list[str]:
    with database.transaction() as db:
        query = sa.select(submissions.c.id, schema.enrolments).join_from(
            submissions, schema.enrolments
        )
        last = db.execute(query.order_by(submissions.c.number.desc()).limit(1)).one()
    return [
        "/staff",
        "/staff/scores.csv",
        f"/staff/placements/{last.placement}",
        f"/staff/enrolments/{last.number}",
        f"/staff/attempts/{last.id}",
        "/staff/deliveries",
    ]


def figures(kind: str, real: RealAttempts, placements: int) -> str:
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        url = f"sqlite:///{folder}/db" if kind == "SQLite" else common.start_postgresql(stack)
        server = stack.enter_context(running.Server(api_token=running.TOKEN, database_url=url))
        database = stack.enter_context(closing(Database(url)))
        fill(database, real, placements)
        link = server.http.post("/v1/staff/links", json={"class": "big"}).json()["url"]

        def ms(path: str) -> float:
            get = partial(server.http.get, path)
            get().raise_for_status()
            return 1000 * min(common.seconds(get) for _ in range(ROUNDS))

        staff = max(ms(f"{path}?{link.partition('?')[2]}") for path in pages(database))
        progress = ms("/v1/learners/Learner 7/progress")
        size = stored_bytes(database) / (LEARNERS * ATTEMPTS_EACH)
    return f"{staff:.0f} ms, {progress:.1f} ms, {size:,.0f} bytes"


def measure() -> common.Rows:
    real = RealAttempts(mix())
    for kind, placements in itertools.product(("SQLite", "PostgreSQL"), (10, 1)):
        where = f"{kind}, {placements} placement{'s' * (placements > 1)}"
        yield f"{where}: slowest staff page, progress, an attempt", figures(kind, real, placements)
