"""The processes that work on a class's files, one at a time, and are replaced if they die."""

import gc
import hashlib
import multiprocessing
import os
import pickle
import signal
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection, wait
from typing import IO, Any, Generic, NamedTuple, TypeVar

from grader import i18n
from grader.classroom.download import DownloadEntry
from grader.engine import Engine
from grader.errors import GraderError
from grader.i18n import _
from grader.model.exercise import Assignment
from grader.report import Isolation
from grader.sandbox.process import Interrupted

T = TypeVar("T")
Job = Callable[[Engine, Assignment, bytes], T]  # what a worker does with a file; it is pickled

_ATTEMPTS = 3
_EXIT_SECONDS = 2


class WorkerSettings(NamedTuple):
    """What every worker needs to know."""

    course: str | None
    seed: str | None
    isolation: Isolation
    exercise: str
    lang: str


class ResultShelf(Generic[T]):
    """Keeps the results in a temporary file, since a large class's would fill the memory."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.digests: dict[DownloadEntry, bytes] = {}  # of the files that are expected
        self._offsets: dict[bytes, int] = {}

    def expect(self, entry: DownloadEntry, source: bytes) -> bool:
        """False for a copy of an earlier file. It shares that one's result, and so its verdicts."""
        digest = self.digests[entry] = hashlib.sha256(source).digest()
        is_new = digest not in self._offsets
        self._offsets.setdefault(digest, -1)
        return is_new

    def put(self, entry: DownloadEntry, pickled: bytes) -> None:
        """Stores the result of a file that is expected."""
        self._offsets[self.digests[entry]] = self._file.seek(0, os.SEEK_END)
        self._file.write(pickled)

    def get(self, entry: DownloadEntry) -> T:
        """The result of this file, or of its copy."""
        self._file.seek(self._offsets[self.digests[entry]])
        result: T = pickle.load(self._file)
        return result


class _Worker:
    """A process with a pipe of its own, so that its death costs the others nothing."""

    def __init__(self, settings: WorkerSettings, core: int | None) -> None:
        self._settings, self._core = settings, core
        self._owner, self._order, self._deaths = "", b"", 0
        self._start(fork=sys.platform == "linux")

    def _start(self, fork: bool) -> None:
        context = multiprocessing.get_context("fork" if fork else "spawn")
        self.pipe, theirs = context.Pipe()
        with theirs:
            self._process = context.Process(  # type: ignore[attr-defined]
                target=_serve, args=(theirs, self._settings, os.getpid(), self._core), daemon=True
            )
            self._process.start()

    def begin(self, owner: str, job: Job[object], source: bytes) -> None:
        """Hands over a source. Its `owner` is named, should it prove impossible to grade."""
        self._owner, self._order, self._deaths = owner, pickle.dumps((job, source)), 0
        self._send()

    def _send(self) -> None:
        with suppress(OSError):  # a death shows when we collect
            self.pipe.send_bytes(self._order)

    def collect(self) -> bytes | None:
        """The pickled result, or None if the process died and a new one has begun again."""
        try:
            reply: bytes | Exception = self.pipe.recv()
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
            raise GraderError(message.format(name=self._owner, status=self._process.exitcode))
        self._start(fork=False)  # forking is unsafe once the progress bar's thread runs
        self._send()

    def close(self) -> None:
        """Ends the process and its sandbox, without waiting for the work in hand."""
        self._process.terminate()
        self._process.join(_EXIT_SECONDS)
        self._process.kill()
        self._process.join()
        self.pipe.close()


class WorkerPool(ExitStack):
    """The workers. They are forked at once, so make the pool before any thread runs."""

    def __init__(self, settings: WorkerSettings, count: int) -> None:
        super().__init__()
        cores = sorted(os.sched_getaffinity(0)) if sys.platform == "linux" else []
        # With no core to spare, a sandbox is faster on its worker's own.
        places = cores if count == len(cores) else [None] * count
        self._idle = [_Worker(settings, core) for core in places]
        self._busy: dict[_Worker, DownloadEntry] = {}
        for worker in self._idle:
            self.callback(worker.close)

    def run(
        self,
        job_for: Callable[[DownloadEntry], Job[T]],
        owners: Mapping[DownloadEntry, str],
        shelf: ResultShelf[T],
    ) -> Iterator[int]:
        """Puts each file's result on the shelf, and yields how many are done as it goes."""
        for taken, (entry, owner) in enumerate(owners.items(), 1):
            source = entry.source()
            if shelf.expect(entry, source):
                job = job_for(entry)
                while not self._idle:
                    self._collect(shelf)
                worker = self._idle.pop()
                worker.begin(owner, job, source)
                self._busy[worker] = entry
            yield taken - len(self._busy)
        while self._busy:
            self._collect(shelf)

    def _collect(self, shelf: ResultShelf[Any]) -> None:
        ready = wait([worker.pipe for worker in self._busy])
        for worker in [worker for worker in self._busy if worker.pipe in ready]:
            if result := worker.collect():
                shelf.put(self._busy.pop(worker), result)
                self._idle.append(worker)


def _serve(pipe: Connection, settings: WorkerSettings, parent: int, core: int | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    if sys.platform == "linux":
        from grader.sandbox.child.confine import die_with

        die_with(parent)
        if core is not None:
            os.sched_setaffinity(0, {core})
            with suppress(OSError):  # a child then goes on, and does not yield after each reply
                os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    gc.freeze()  # a collection would copy all the pages that it shares with the parent
    course, seed, isolation, exercise, lang = settings
    try:
        with i18n.language(lang), Engine(course, seed, isolation) as engine:
            assignment = engine.exercise(exercise)  # while the parent sorts out the files
            while True:
                job, source = pipe.recv()
                pipe.send(pickle.dumps(job(engine, assignment, source)))
    except Interrupted:  # the system has killed a sandbox, so a new worker begins the file again
        sys.exit(1)
    except Exception as error:
        error.add_note(traceback.format_exc())  # for GRADER_DEBUG: a pickle has no traceback
        with suppress(OSError):  # the parent may be gone
            pipe.send(error)
