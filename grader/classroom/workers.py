"""Processes that grade one source at a time, and are replaced if they die."""

import multiprocessing
import os
import signal
import sys
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import Connection
from typing import NamedTuple

from grader.engine import Engine
from grader.errors import GraderError
from grader.escaping import visible
from grader.i18n import _
from grader.render.guidance import repair_diff
from grader.report import Hint, Isolation, Report
from grader.submission.source import read_source

# MERGED: A hint for a student, with its repair in the form that staff read.


class Advice(NamedTuple):
    """A student may see the hint's message. Only staff may see the diff."""

    hint: Hint
    diff: str


def advise(engine: Engine, exercise: str, source: bytes, lang: str) -> Advice | None:
    """The hint for a wrong solution, if the search finds a repair."""
    hint = engine.hint(exercise, source, lang)
    if hint is None:
        return None
    text = read_source(source)
    assert isinstance(text, str)
    return Advice(hint, visible("\n".join(repair_diff(text, hint.repaired, context=0))))


_ATTEMPTS = 3
_EXIT_SECONDS = 2


class Job(NamedTuple):
    """What every worker needs to know."""

    course: str | None
    seed: str | None
    isolation: Isolation
    exercise: str
    lang: str
    staff: bool
    hint: bool


class Outcome(NamedTuple):
    """What came of one source."""

    report: Report
    advice: Advice | None = None


class Worker:
    """A process with a pipe of its own, so that its death costs the others nothing."""

    def __init__(self, job: Job, core: int | None) -> None:
        self._job, self._core = job, core
        self._name, self._source, self._deaths = "", b"", 0
        self._start(fork=sys.platform == "linux")

    def _start(self, fork: bool) -> None:
        context = multiprocessing.get_context("fork" if fork else "spawn")
        self.pipe, theirs = context.Pipe()
        with theirs:
            self._process = context.Process(  # type: ignore[attr-defined]
                target=_serve, args=(theirs, self._job, os.getpid(), self._core), daemon=True
            )
            self._process.start()

    def begin(self, name: str, source: bytes) -> None:
        """Hands over a source. `name` says whose it is, should it prove impossible to grade."""
        self._name, self._source, self._deaths = name, source, 0
        self._send()

    def _send(self) -> None:
        with suppress(OSError):  # a death shows when we collect
            self.pipe.send_bytes(self._source)

    def collect(self) -> Outcome | None:
        """The outcome, or None if the process died and a new one has begun the source again."""
        try:
            reply: Outcome | Exception = self.pipe.recv()
        except (EOFError, OSError):
            self._replace()
            return None
        if isinstance(reply, Exception):
            raise reply
        return reply

    def _replace(self) -> None:
        self.close()
        self._deaths += 1
        if self._deaths == _ATTEMPTS:
            message = _(
                "The process that grades the work of {name} died each time it was started "
                "(exit status {status}), so the run was stopped and no file was written. "
                "If memory is short, lower --jobs."
            )
            raise GraderError(message.format(name=self._name, status=self._process.exitcode))
        self._start(fork=False)  # forking is unsafe once the progress bar's thread runs
        self._send()

    def close(self) -> None:
        """Ends the process and its sandbox, without waiting for the work in hand."""
        self._process.terminate()
        self._process.join(_EXIT_SECONDS)
        self._process.kill()
        self._process.join()
        self.pipe.close()


@contextmanager
def started(job: Job, count: int) -> Iterator[list[Worker]]:
    """Forks the workers at once, so call it before any thread runs."""
    cores = sorted(os.sched_getaffinity(0)) if sys.platform == "linux" else []
    # With no core to spare, a sandbox is faster on its worker's own.
    places = cores if count == len(cores) else [None] * count
    with ExitStack() as stack:
        workers = []
        for core in places:
            workers.append(Worker(job, core))
            stack.callback(workers[-1].close)
        yield workers


def _outcome(engine: Engine, job: Job, source: bytes) -> Outcome:
    report = engine.grade(job.exercise, source, job.lang, job.staff)
    if job.hint and report.status == "failed":
        return Outcome(report, advise(engine, job.exercise, source, job.lang))
    return Outcome(report)


def _serve(pipe: Connection, job: Job, parent: int, core: int | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    if sys.platform == "linux":
        from grader.sandbox.child.confine import die_with

        die_with(parent)
        if core is not None:
            os.sched_setaffinity(0, {core})
    try:
        with Engine(job.course, job.seed, job.isolation) as engine:
            while True:
                pipe.send(_outcome(engine, job, pipe.recv_bytes()))
    except Exception as error:
        error.add_note(traceback.format_exc())  # for GRADER_DEBUG: a pickle has no traceback
        with suppress(OSError):  # the parent may be gone
            pipe.send(error)
