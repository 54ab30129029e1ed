"""A deadline rush: 500 learners send right, wrong and looping attempts at ten exercises.

It fails unless every attempt is accepted and gets the verdicts that its sample declares, memory is
flat, and no process outlives the shutdown. Attempts arrive at random, however slow the answers are.
"""

import os
import random
import signal
import tempfile
import time
import uuid
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from statistics import median, quantiles
from typing import NamedTuple

import msgspec
import sqlalchemy as sa
import yaml

from benchmarks import common, processes
from grader.report import Report
from grader.server.store.database import Database
from grader.server.store.schema import results, submissions
from tests.server import running

LEARNERS = 500  # each sends one attempt a minute
SECONDS = 4 * 60
KINDS = ["right"] * 10 + ["wrong"] * 9 + ["looping"]  # a loop is one of the wrong half
FUNCTIONS = (
    *("pick_profile", "diagonal_scan", "make_batches", "iou", "nms"),
    *("convolve", "equalize_histogram", "find_peak", "flip_in_place"),
)
LOOPS = {
    name: f"def {name}(*args, **kwargs):\n    while True:\n        pass\n" for name in FUNCTIONS
}
LOOPS["conv_output_size"] = "input()\nwhile True:\n    pass\n"  # a program
MOST_GROWTH = 0.1  # of memory, from the second minute to the last. The first loads the exercises
SAMPLE_SECONDS = 2
STUCK_SECONDS = 120


class Sample(NamedTuple):
    exercise: str
    kind: str
    source: str
    verdicts: dict[str, str]  # of the checks that it does not pass, unless it loops

    def agrees_with(self, report: Report) -> bool:
        found = {check.id: check.verdict for check in report.checks if check.verdict != "passed"}
        if self.kind == "looping":
            return report.status == "failed" and "timeout" in found.values()
        return (report.status, found) == ("failed" if self.verdicts else "passed", self.verdicts)


class Attempt(NamedTuple):
    second: float  # from the start
    learner: int
    sample: Sample


def samples(exercise: str) -> dict[str, list[Sample]]:
    """By kind. Wrong samples that run out of time are left out, so that just 1 in 20 does."""
    folder, found = common.ROOT / "submissions" / exercise, defaultdict(list)
    found["looping"].append(Sample(exercise, "looping", LOOPS[exercise], {}))
    for name, declared in yaml.safe_load((folder / "verdicts.yaml").read_text("utf-8")).items():
        if declared.keys() <= {"failed", "error", "mistake"}:
            kind, source = "wrong" if declared else "right", (folder / name).read_text("utf-8")
            verdicts = {check: v for v in ("failed", "error") for check in declared.get(v, ())}
            found[kind].append(Sample(exercise, kind, source, verdicts))
    return found


def plan() -> list[Attempt]:
    """Each 200 attempts in a row have the whole mix at every exercise, in a shuffled order."""
    chance, count = random.Random(0), LEARNERS * SECONDS // 60
    mix = [by_kind[kind] for by_kind in map(samples, LOOPS) for kind in KINDS]
    chosen: list[Sample] = []
    while len(chosen) < count:
        chosen += map(chance.choice, chance.sample(mix, len(mix)))
    moments = sorted(chance.uniform(0, SECONDS) for _ in range(count))
    return [Attempt(moment, n % LEARNERS, chosen[n]) for n, moment in enumerate(moments)]


class Service:
    """One server with SQLite and the bundled course."""

    def __init__(self, stack: ExitStack) -> None:
        enter = stack.enter_context
        url = f"sqlite:///{enter(tempfile.TemporaryDirectory())}/db"
        self.server = enter(
            running.Server(
                "--course", common.ROOT, api_token=running.TOKEN, database_url=url, seed="public"
            )
        )
        self.process = self.server.process
        self.database = enter(closing(Database(url)))

    def send(self, attempt: Attempt) -> str:
        """The submission's id."""
        body = {
            "exercise": attempt.sample.exercise,
            "learner": f"learner-{attempt.learner}",
            "lang": ("en", "ru")[attempt.learner % 2],
            "source": common.distinct(attempt.sample.source),
        }
        # A connection that was kept could be closed under a request for being idle.
        headers = {"Idempotency-Key": str(uuid.uuid4()), "Connection": "close"}
        answer = self.server.http.post("/v1/submissions", json=body, headers=headers)
        return str(answer.raise_for_status().json()["id"])

    def queued(self) -> int:
        with self.database.transaction() as db:
            return db.execute(
                sa.select(sa.func.count()).where(submissions.c.due_at >= 0)
            ).scalar_one()

    def drain(self) -> None:
        """Waits for as long as the queue gets shorter."""
        shortest, moved_at = self.queued(), time.monotonic()
        while shortest and time.monotonic() < moved_at + STUCK_SECONDS:
            time.sleep(0.25)
            if (queued := self.queued()) < shortest:
                shortest, moved_at = queued, time.monotonic()


def watch(service: Service, started: float) -> list[float]:
    """The median MiB of each minute."""
    medians = []
    for end in range(60, SECONDS + 1, 60):
        mib: list[float] = []
        while not mib or time.time() < started + end:
            mib.append(processes.mib(service.process.pid))
            time.sleep(SAMPLE_SECONDS)
        medians.append(median(mib))
    return medians


def rush(service: Service, started: float) -> tuple[dict[str, Attempt], list[float]]:
    """The attempts by id, and the memory by minute."""
    with ThreadPoolExecutor(64) as pool:
        memory, answers = pool.submit(watch, service, started), []
        for attempt in plan():
            time.sleep(max(0, started + attempt.second - time.time()))
            answers.append((pool.submit(service.send, attempt), attempt))
    return {answer.result(): attempt for answer, attempt in answers}, memory.result()


def waits(
    database: Database, attempts: dict[str, Attempt], started: float
) -> dict[str, list[float]]:
    """By kind, from when each attempt was to be sent until its result was stored."""
    found = defaultdict(list)
    with database.transaction() as db:
        for row in db.execute(results.select().where(results.c.report.is_not(None))):
            second, _learner, sample = attempts[row.submission]
            assert sample.agrees_with(msgspec.json.decode(row.report, type=Report)), sample
            found[sample.kind].append(row.recorded_at - started - second)
    return found


def end_leftovers() -> int:
    """Ends the descendants that are still there after a moment's grace. Returns how many."""
    time.sleep(1)
    left = processes.descendants(os.getpid())
    for pid in left:
        os.kill(pid, signal.SIGKILL)
    return len(left)


def measure() -> common.Rows:
    processes.adopt_orphans()
    with ExitStack() as stack:
        service = Service(stack)
        idle, started = processes.cpu_seconds(service.process.pid), time.time()
        attempts, memory = rush(service, started)
        service.drain()
        cpu = processes.cpu_seconds(service.process.pid) - idle
        by_kind = waits(service.database, attempts, started)
        graded = sum(map(len, by_kind.values()))
        yield "Attempts that got their verdicts", f"{graded:,} of {len(attempts):,}"
        for kind in dict.fromkeys(KINDS):
            p99 = quantiles(by_kind[kind], n=100, method="inclusive")[-1]
            yield (
                f"Median and 99th percentile wait, {kind}",
                f"{median(by_kind[kind]):.2f} s, {p99:.1f} s",
            )
        yield "Memory in each minute", ", ".join(f"{each:.0f}" for each in memory) + " MiB"
        yield "CPU time for each attempt", f"{cpu / len(attempts):.3f} s"
        service.process.terminate()
        assert service.process.wait(STUCK_SECONDS) == 0, "the shutdown is not clean"
    assert not end_leftovers(), "a process outlived the server"
    assert graded == len(attempts), "an attempt was lost"
    assert memory[-1] / memory[1] - 1 <= MOST_GROWTH, "memory grows"
