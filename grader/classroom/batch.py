"""Grades a class in worker processes, and yields its rows in order."""

import multiprocessing
import os
import signal
import sys
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager
from functools import cache
from multiprocessing.sharedctypes import Synchronized
from typing import NamedTuple

from grader.classroom.download import Entry
from grader.classroom.picking import Pick
from grader.classroom.roster import Student
from grader.course.exercise import Exercise
from grader.engine import Engine
from grader.judge.results import not_loaded
from grader.report import Isolation, Problem, Report, make_report

_AHEAD = 256  # enough to keep the other workers busy while one waits out an endless loop


class Job(NamedTuple):
    """What every worker needs to know."""

    course: str | None
    seed: str | None
    isolation: Isolation
    exercise: str
    lang: str
    staff: bool


class Row(NamedTuple):
    student: Student
    file: str | None
    note: str
    report: Report


def unusable(exercise: Exercise, problem: Problem, isolation: Isolation) -> Report:
    return make_report(exercise.id, problem, not_loaded(exercise), isolation, exercise.fingerprints)


@contextmanager
def workers(jobs: int) -> Iterator[ProcessPoolExecutor]:
    """Starts them at once, because forking is safe only before the progress bar's thread runs."""
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    started = context.Value("i", 0)
    pool = ProcessPoolExecutor(jobs, context, _prepare_worker, (os.getpid(), jobs, started))
    try:
        pool.submit(int).result()
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def _prepare_worker(parent: int, jobs: int, started: "Synchronized[int]") -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform == "linux":
        from grader.sandbox.child.confine import die_with

        die_with(parent)
        cores = sorted(os.sched_getaffinity(0))
        if jobs == len(cores):  # with no core to spare, a sandbox is faster on its worker's own
            with started.get_lock():
                os.sched_setaffinity(0, {cores[started.value]})
                started.value += 1


@cache
def _engine(job: Job) -> Engine:
    return Engine(job.course, job.seed, job.isolation)


def _grade(job: Job, source: bytes) -> Report:
    return _engine(job).grade(job.exercise, source, job.lang, job.staff)


def rows(
    pool: ProcessPoolExecutor, job: Job, exercise: Exercise, picks: dict[Student, Pick]
) -> Iterator[Row]:
    pending: deque[tuple[Student, Future[Report] | Report]] = deque()

    def finish() -> Row:
        student, result = pending.popleft()
        chosen, note = picks[student]
        report = result if isinstance(result, Report) else result.result()
        return Row(student, chosen.path if isinstance(chosen, Entry) else None, note, report)

    for student, (chosen, _) in picks.items():
        if isinstance(chosen, Problem):
            pending.append((student, unusable(exercise, chosen, job.isolation)))
        else:
            assert chosen.read
            pending.append((student, pool.submit(_grade, job, chosen.read())))
        if len(pending) > _AHEAD:
            yield finish()
    while pending:
        yield finish()
