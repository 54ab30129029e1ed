"""A progress look-up over HTTP and the bytes for each attempt, at 10,000 and 100,000 attempts."""

import itertools
import random
import tempfile
from contextlib import ExitStack, closing
from functools import partial
from statistics import median

from benchmarks import common
from benchmarks.service import start_postgresql
from benchmarks.stored import RealAttempts, stored_bytes
from grader.server.store.database import Database
from grader.server.store.enrolments import Placement
from tests.server import running

ATTEMPTS_EACH = 20
LOOK_UPS = 500


def mix() -> list[tuple[str, str]]:
    """Every wrong sample and as many right ones, in English and Russian by turns."""
    right, wrong = common.right_and_wrong()
    sources = [*wrong, *itertools.islice(itertools.cycle(right), len(wrong))]
    return list(zip(sources, itertools.cycle(("en", "ru"))))


def measure(kind: str, real: RealAttempts) -> None:
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        url = f"sqlite:///{folder}/db" if kind == "SQLite" else start_postgresql(stack)
        server = stack.enter_context(running.Server(api_token=running.TOKEN, database_url=url))
        database = stack.enter_context(closing(Database(url)))
        for learners in (range(500), range(500, 5000)):
            names = [f"learner-{each}" for each in learners]
            real.copy(database, names, [Placement("pick_profile")], ATTEMPTS_EACH)
            chosen = random.Random(0).choices(range(learners.stop), k=LOOK_UPS)
            paths = [f"/v1/learners/learner-{each}/progress" for each in chosen]
            assert server.http.get(paths[0]).json()["exercises"][0]["attempts"] == ATTEMPTS_EACH
            ms = 1000 * median(common.seconds(partial(server.http.get, p)) for p in paths)
            size, count = stored_bytes(database), learners.stop * ATTEMPTS_EACH
            print(
                f"{kind:10} {count:7,} attempts: {ms:.1f} ms, {size / 2**20:.0f} MiB, "
                f"{size / count:,.0f} bytes each",
                flush=True,
            )


def main() -> None:
    print(f"{common.machine()}; medians of {LOOK_UPS} look-ups")
    real = RealAttempts(mix())
    for kind in ("SQLite", "PostgreSQL"):
        measure(kind, real)


if __name__ == "__main__":
    main()
