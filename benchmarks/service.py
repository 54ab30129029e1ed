"""The guest check and both platform set-ups under 16 clients, against the library's throughput."""

import http.client
import json
import os
import shutil
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from statistics import median, quantiles

import sqlalchemy as sa

from benchmarks import common
from grader import Grader
from grader.service.platform.database import Database
from grader.service.platform.tables import submissions
from tests.service import running

CLIENTS = 16
REQUESTS = 1000
ROUNDS = 3
LOOP = "def pick_profile(profiles, shape):\n    while True:\n        pass\n"
_HEADERS = {"Content-Type": "application/json", "Authorization": f"Bearer {running.TOKEN}"}


def under_load(port: int, path: str, sources: list[str], **fields: str) -> list[float]:
    """Each request's seconds. The client shares the cores, so it is the lightest there is."""
    own = threading.local()

    def send(source: str) -> float:
        if not hasattr(own, "connection"):
            own.connection = http.client.HTTPConnection("127.0.0.1", port)
        body = json.dumps({"source": common.distinct(source), **fields})
        started = time.perf_counter()
        own.connection.request("POST", path, body.encode(), _HEADERS)
        answer = own.connection.getresponse()
        assert answer.read() and answer.status in (200, 202), answer.status
        return time.perf_counter() - started

    with ThreadPoolExecutor(CLIENTS) as clients:
        return list(clients.map(send, sources))


def library_rate(grader: Grader, threads: int) -> float:
    sources = [common.distinct(common.RIGHT) for _ in range(REQUESTS)]
    with ThreadPoolExecutor(threads) as pool:
        grade = partial(grader.grade, "pick_profile")
        return REQUESTS / common.seconds(lambda: list(pool.map(grade, sources)))


def guest_figures(port: int, loops: bool) -> tuple[float, ...]:
    """Requests a second, then the median and p99 in ms of those that are not loops."""
    sources = [LOOP if loops and n % 50 == 25 else common.RIGHT for n in range(REQUESTS)]
    started = time.perf_counter()
    times = under_load(port, "/v1/exercises/pick_profile/check", sources)
    rate = REQUESTS / (time.perf_counter() - started)
    honest = [1000 * took for took, source in zip(times, sources, strict=True) if source != LOOP]
    return rate, median(honest), quantiles(honest, n=100)[-1]


def platform_rate(port: int, url: str) -> tuple[float]:
    """From the first request until the last result is in the database."""
    waiting = sa.select(submissions.c.id).where(submissions.c.due_at.is_not(None)).limit(1)
    with closing(Database(url)) as database:
        started = time.perf_counter()
        sources = [common.RIGHT] * REQUESTS
        under_load(port, "/v1/submissions", sources, exercise="pick_profile", learner="one")
        while True:
            with database.transaction() as db:
                if not db.execute(waiting).first():
                    return (REQUESTS / (time.perf_counter() - started),)
            time.sleep(0.05)


def start_postgresql(stack: ExitStack) -> str:
    path = os.pathsep.join([os.environ["PATH"], running.POSTGRESQL_PATH])
    return str(stack.enter_context(running.PostgreSQL(shutil.which("initdb", path=path))).url)


def main() -> None:
    with ExitStack() as stack:
        enter = stack.enter_context
        grader = enter(Grader())
        sqlite = f"sqlite:///{enter(tempfile.TemporaryDirectory())}/grader.sqlite3"
        postgresql = start_postgresql(stack)
        shared = {"database_url": postgresql, "broker_url": enter(running.Redis()).url}
        guest = enter(running.Server())
        embedded = enter(running.Server(api_token=running.TOKEN, database_url=sqlite))
        cluster = enter(running.Server(api_token=running.TOKEN, **shared))
        worker = enter(running.Process("worker", **shared))
        measures: dict[str, Callable[[], tuple[float, ...]]] = {
            "library, best of 2 to 4 threads": lambda: (
                max(library_rate(grader, threads) for threads in (2, 3, 4)),
            ),
            "guest": partial(guest_figures, guest.port, loops=False),
            "guest, 1 in 50 a loop": partial(guest_figures, guest.port, loops=True),
            "embedded": partial(platform_rate, embedded.port, sqlite),
            "PostgreSQL, Redis, a worker": partial(platform_rate, cluster.port, postgresql),
        }
        rounds = defaultdict(list)
        for _ in range(ROUNDS):
            for name, measure in measures.items():
                rounds[name].append(measure())
        print(f"{common.machine()}; medians of {ROUNDS} rounds of {REQUESTS}")
        for name, figures in rounds.items():
            rate, *latency = map(median, zip(*figures, strict=True))
            tail = ", median {:.0f} ms, p99 {:.0f} ms".format(*latency) if latency else ""
            print(f"{name:32} {rate:4.0f} a second{tail}")
        for name, each in (("guest", guest), ("embedded", embedded), ("worker", worker)):
            print(f"{name}, memory at rest: {common.tree_kib(each.process.pid) / 1024:.0f} MiB")


if __name__ == "__main__":
    main()
