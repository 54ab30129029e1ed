"""The guest check and both platform set-ups under 16 clients, with and without endless loops."""

import asyncio
import json
import re
import tempfile
import time
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from statistics import median, quantiles

import sqlalchemy as sa

from benchmarks import common, processes
from grader import Grader
from grader.server.store.database import Database
from grader.server.store.schema import results, submissions
from tests.server import running

CLIENTS = 16
REQUESTS = 500
ROUNDS = 3
MIXES = (0, 50, 10)  # one in so many is a loop
_HEAD = (
    "POST {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\n"
    "Authorization: Bearer {token}\r\nContent-Length: {length}\r\n\r\n"
)


def _request(path: str, source: str, fields: dict[str, str]) -> bytes:
    learner = {"learner": uuid.uuid4().hex} if fields else {}
    body = json.dumps({"source": common.distinct(source), **fields, **learner})
    return (_HEAD.format(path=path, token=running.TOKEN, length=len(body)) + body).encode()


def under_load(
    port: int, path: str, sources: list[str], **fields: str
) -> list[tuple[float, bytes]]:
    """Each request's seconds and answer. The clients share the cores, so they are bare sockets."""
    unsent = enumerate([_request(path, source, fields) for source in sources])
    answers = {}

    async def client() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        with closing(writer):
            for number, request in unsent:
                started = time.perf_counter()
                writer.write(request)
                head = await reader.readuntil(b"\r\n\r\n")
                body = await reader.readexactly(int(re.findall(rb"content-length: (\d+)", head)[0]))
                assert head.startswith(b"HTTP/1.1 20"), body
                answers[number] = time.perf_counter() - started, body

    async def everyone() -> None:
        await asyncio.gather(*(client() for _ in range(CLIENTS)))

    asyncio.run(everyone())
    return [answers[number] for number in range(len(sources))]


def library_rate(grader: Grader, threads: int) -> float:
    sources = [common.distinct(common.RIGHT) for _ in range(REQUESTS)]
    with ThreadPoolExecutor(threads) as pool:
        grade = partial(grader.grade, "pick_profile")
        return REQUESTS / common.seconds(lambda: list(pool.map(grade, sources)))


def mix(one_in: int) -> list[str]:
    return [common.LOOP if one_in and n % one_in == 5 else common.RIGHT for n in range(REQUESTS)]


def guest_waits(port: int, sources: list[str]) -> list[float]:
    return [took for took, _ in under_load(port, "/v1/exercises/pick_profile/check", sources)]


def platform_waits(port: int, url: str, sources: list[str]) -> list[float]:
    """From each attempt's arrival until its result is stored. Returns when the last one is."""
    waiting = sa.select(submissions.c.id).where(submissions.c.due_at.is_not(None)).limit(1)
    waits = sa.select(submissions.c.id, results.c.recorded_at - submissions.c.submitted_at)
    with closing(Database(url)) as database:
        answers = under_load(port, "/v1/submissions", sources, exercise="pick_profile")
        while True:
            with database.transaction() as db:
                if not db.execute(waiting).first():
                    joined = waits.join(results, results.c.submission == submissions.c.id)
                    by_id = {row[0]: row[1] for row in db.execute(joined)}
                    return [by_id[json.loads(body)["id"]] for _, body in answers]
            time.sleep(0.05)


def figures(waits_of: Callable[[list[str]], list[float]], one_in: int) -> tuple[float, ...]:
    """Verdicts a second until the very last, and the p99 wait in seconds of all but loops."""
    sources, started = mix(one_in), time.perf_counter()
    waits = waits_of(sources)
    rate = REQUESTS / (time.perf_counter() - started)
    others = [took for took, source in zip(waits, sources, strict=True) if source != common.LOOP]
    return rate, quantiles(others, n=100)[-1]


def share_of_the_library(grader: Grader, store: Callable[[list[str]], list[float]]) -> common.Rows:
    """The two take turns, and the library has the number of threads that suits it best."""
    store(mix(0)[:20])
    threads = max((2, 3, 4), key=partial(library_rate, grader))
    rounds = [(library_rate(grader, threads), figures(store, 0)[0]) for _ in range(ROUNDS)]
    alone, stored = map(median, zip(*rounds, strict=True))
    yield "The library alone, on 2 to 4 threads", f"{alone:.0f} a second"
    yield (
        "Stored attempts on SQLite, by turns with it",
        f"{stored:.0f} a second, or {stored / alone:.0%}",
    )


def measure() -> common.Rows:
    with ExitStack() as stack:
        enter = stack.enter_context
        grader = enter(Grader())
        sqlite = f"sqlite:///{enter(tempfile.TemporaryDirectory())}/grader.sqlite3"
        postgresql = common.start_postgresql(stack)
        shared = {"database_url": postgresql, "broker_url": enter(running.Redis()).url}
        guest = enter(running.Server())
        embedded = enter(running.Server(api_token=running.TOKEN, database_url=sqlite))
        cluster = enter(running.Server(api_token=running.TOKEN, **shared))
        worker = enter(running.Process("worker", **shared))
        set_ups = {
            "Guests": partial(guest_waits, guest.port),
            "SQLite": partial(platform_waits, embedded.port, sqlite),
            "Cluster": partial(platform_waits, cluster.port, postgresql),
        }
        yield from share_of_the_library(grader, set_ups["SQLite"])
        for name, waits_of in set_ups.items():
            waits_of(mix(10)[:20])
            rates, waits = zip(*(figures(waits_of, one_in) for one_in in MIXES), strict=True)
            loops = "no loops, 1 in 50, 1 in 10"
            yield f"{name}: {loops}", ", ".join(f"{rate:.0f}" for rate in rates) + " a second"
            yield (
                f"{name}: the others' 99th percentile",
                ", ".join(f"{wait:.2f} s" for wait in waits),
            )
        sizes = (f"{processes.mib(each.process.pid):.0f} MiB" for each in (guest, embedded, worker))
        yield "Memory afterwards: guests, SQLite, the worker", ", ".join(sizes)
