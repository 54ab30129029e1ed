"""A deadline rush: 500 learners send right, wrong and looping attempts at ten exercises.

It fails unless every attempt is accepted and gets the verdicts that its sample declares, memory is
flat, and no process outlives the shutdown. Attempts arrive at random, however slow the answers are.
"""

import argparse
import os
import random
import signal
import sys
import tempfile
import time
import uuid
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from statistics import median, quantiles
from typing import NamedTuple

import httpx
import msgspec
import sqlalchemy as sa
import yaml

from benchmarks import common, processes
from benchmarks.service import start_postgresql
from benchmarks.stored import stored_bytes
from grader.report import Report
from grader.server.store.database import Database
from grader.server.store.schema import results, submissions
from tests.server import running

LEARNERS = 500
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


def plan(seconds: float, rate: float) -> list[Attempt]:
    """Each 200 attempts in a row have the whole mix at every exercise, in a shuffled order."""
    chance, count = random.Random(0), round(seconds * rate)
    mix = [by_kind[kind] for by_kind in map(samples, LOOPS) for kind in KINDS]
    chosen: list[Sample] = []
    while len(chosen) < count:
        chosen += map(chance.choice, chance.sample(mix, len(mix)))
    moments = sorted(chance.uniform(0, seconds) for _ in range(count))
    return [Attempt(moment, n % LEARNERS, chosen[n]) for n, moment in enumerate(moments)]


class Service:
    """One of the two set-ups, with the bundled course."""

    def __init__(self, stack: ExitStack, setup: str) -> None:
        enter, course = stack.enter_context, ("--course", common.ROOT)
        if setup == "embedded":
            shared = {"database_url": f"sqlite:///{enter(tempfile.TemporaryDirectory())}/db"}
        else:
            shared = {"database_url": start_postgresql(stack)}
            shared["broker_url"] = enter(running.Redis()).url
        self.server = enter(running.Server(*course, api_token=running.TOKEN, **shared))
        self.graders = {"server": self.server.process}
        if setup == "cluster":
            self.graders["worker"] = enter(running.Process("worker", *course, **shared)).process
        self.database = enter(closing(Database(shared["database_url"])))

    def cpu_seconds(self) -> dict[str, float]:
        """Of each part. PostgreSQL and Redis are all that this process has started besides."""
        used = {name: processes.cpu_seconds(each.pid) for name, each in self.graders.items()}
        if "worker" in used:
            own = sum(os.times()[:4])
            used["PostgreSQL and Redis"] = (
                processes.cpu_seconds(os.getpid()) - own - sum(used.values())
            )
        return used

    def send(self, attempt: Attempt) -> str | None:
        """The submission's id, if it was accepted."""
        body = {
            "exercise": attempt.sample.exercise,
            "learner": f"learner-{attempt.learner}",
            "lang": ("en", "ru")[attempt.learner % 2],
            "source": common.distinct(attempt.sample.source),
        }
        # A connection that was kept could be closed under a request for being idle.
        headers = {"Idempotency-Key": str(uuid.uuid4()), "Connection": "close"}
        try:
            answer = self.server.http.post("/v1/submissions", json=body, headers=headers)
        except httpx.TransportError:
            return None
        return answer.json()["id"] if answer.status_code == 202 else None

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

    def stop(self) -> list[int]:
        """Asks the server and any worker to stop. Gives their exit statuses."""
        for each in self.graders.values():
            each.terminate()
        return [each.wait(STUCK_SECONDS) for each in self.graders.values()]


def watch(service: Service, started: float, seconds: float) -> list[float]:
    """Prints each minute as it ends. Gives each one's median MiB, without PostgreSQL and Redis."""
    pids, medians = [each.pid for each in service.graders.values()], []
    for start in range(0, round(seconds), 60):
        mib: list[float] = []
        while not mib or time.time() < started + min(start + 60, seconds):
            mib.append(sum(map(common.tree_kib, pids)) / 1024)
            time.sleep(SAMPLE_SECONDS)
        medians.append(median(mib))
        count = sum(1 + len(processes.descendants(pid)) for pid in pids)
        print(
            f"Minute {len(medians):2}: median {medians[-1]:.0f} MiB, peak {max(mib):.0f} MiB; "
            f"at its end {count} processes, {service.queued()} attempts waiting",
            flush=True,
        )
    return medians


def rush(
    service: Service, attempts: list[Attempt], started: float, seconds: float
) -> tuple[dict[str, Attempt], list[float]]:
    """The accepted attempts by id, and the memory by minute."""
    with ThreadPoolExecutor(64) as pool:
        memory, answers = pool.submit(watch, service, started, seconds), []
        for attempt in attempts:
            time.sleep(max(0, started + attempt.second - time.time()))
            answers.append((pool.submit(service.send, attempt), attempt))
    accepted = {id: attempt for answer, attempt in answers if (id := answer.result())}
    return accepted, memory.result()


def judge(database: Database, accepted: dict[str, Attempt], started: float) -> bool:
    """Prints the waits, from when each attempt was to be sent until its result was stored."""
    waits, lost, unexpected = defaultdict(list), set(accepted), Counter[str]()
    with database.transaction() as db:
        for row in db.execute(results.select().where(results.c.report.is_not(None))):
            if attempt := accepted.get(row.submission):
                lost.remove(row.submission)
                sample = attempt.sample
                waits[sample.kind].append(1000 * (row.recorded_at - started - attempt.second))
                if not sample.agrees_with(msgspec.json.decode(row.report, type=Report)):
                    unexpected[f"{sample.kind} {sample.exercise}"] += 1
    print(f"Without a report: {len(lost)}; with other verdicts: {dict(unexpected) or 0}")
    for kind in dict.fromkeys(KINDS):
        if len(ms := waits[kind]) > 1:
            p99 = quantiles(ms, n=100, method="inclusive")[-1]
            print(f"Wait of {len(ms):5} {kind:7}: median {median(ms):,.0f} ms, p99 {p99:,.0f} ms")
    return not lost and not unexpected


def is_flat(memory: list[float]) -> bool:
    if len(memory) < 3:
        print("Growth of memory: not judged, as that takes three minutes")
        return True
    growth = memory[-1] / memory[1] - 1
    print(f"Growth of memory from the second minute to the last: {growth:+.1%}")
    return growth <= MOST_GROWTH


def end_leftovers() -> int:
    """Ends the descendants that are still there after a moment's grace. Returns how many."""
    time.sleep(1)
    left = processes.descendants(os.getpid())
    for pid in left:
        os.kill(pid, signal.SIGKILL)
    return len(left)


def measure(setup: str, seconds: float, attempts: list[Attempt]) -> dict[str, bool]:
    """Prints the figures. Gives each promise, and whether it was kept."""
    processes.adopt_orphans()
    with ExitStack() as stack:
        service = Service(stack, setup)
        empty, idle, started = stored_bytes(service.database), service.cpu_seconds(), time.time()
        accepted, memory = rush(service, attempts, started, seconds)
        service.drain()
        took = time.time() - started
        cpu = {name: used - idle[name] for name, used in service.cpu_seconds().items()}
        print(f"Accepted: {len(accepted)} of {len(attempts)}; the end came after {took:.0f} s")
        kept = {"all are accepted": len(accepted) == len(attempts)}
        kept["all get their verdicts"] = judge(service.database, accepted, started)
        kept["memory is flat"] = is_flat(memory)
        count, whole = len(accepted) or 1, sum(cpu.values())
        parts = ", ".join(f"{name} {used / count:.3f}" for name, used in cpu.items())
        print(f"CPU seconds for each: {whole / count:.3f} ({parts}); {whole / took:.2f} cores busy")
        print(f"Stored bytes for each: {(stored_bytes(service.database) - empty) / count:,.0f}")
        kept["the shutdown is clean"] = not any(service.stop())
    print(f"Processes left over: {(left := end_leftovers())}")
    return kept | {"no process is left over": not left}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument(
        "--rate", type=float, default=LEARNERS, help="attempts a minute (default: one a learner)"
    )
    parser.add_argument(
        "--setup",
        choices=("embedded", "cluster"),
        default="embedded",
        help="one server with SQLite (the default), or with PostgreSQL, Redis and a worker",
    )
    options = parser.parse_args()
    if min(options.minutes, options.rate) <= 0:
        parser.error("--minutes and --rate must be positive")
    print(f"{common.machine()}; {options.setup}, {options.rate:g} attempts a minute", flush=True)
    seconds = 60 * options.minutes
    kept = measure(options.setup, seconds, plan(seconds, options.rate / 60))
    if broken := [promise for promise, is_kept in kept.items() if not is_kept]:
        sys.exit(f"It is not true that {', or that '.join(broken)}.")


if __name__ == "__main__":
    main()
