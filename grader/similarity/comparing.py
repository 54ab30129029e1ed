"""Compares a class's hand-ins. Their code is parsed only in another process, which has limits."""

import faulthandler
import gc
import json
import os
import signal
import subprocess
import sys
import warnings
from array import array
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, NamedTuple

from grader.errors import GraderError
from grader.model.environment import MIB
from grader.similarity.fingerprints import Description, describe, handed_out
from grader.similarity.pairing import Match, matches

if TYPE_CHECKING:
    from grader.model.exercise import Assignment

_POLL_SECONDS = 0.2
_ROOT = str(Path(__file__).parents[2])
_START = (
    "import sys; sys.path.append(sys.argv[1]); "
    "import grader.similarity.comparing as worker; worker.{}()"
)
_FROM_OUTSIDE = [-each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGKILL")]

_MEMORY_BYTES = 1024 * MIB
_SECONDS = 20  # for one hand-in
_DEPTH = 5000  # which a long `elif` chain needs


class Similarities(NamedTuple):
    """A hand-in is known by its place among the sources."""

    matches: list[Match]  # the most alike first
    unread: list[int]  # too large or too deeply nested to be compared


def compare(
    assignment: "Assignment",
    sources: Sequence[str],
    meanwhile: Callable[[], None] = lambda: None,
) -> Similarities:
    """`meanwhile` is called several times a second, and may raise to stop the work."""
    distinct = sorted(set(sources))
    described = dict(zip(distinct, _described(assignment, distinct, meanwhile), strict=True))
    unread = [place for place, source in enumerate(sources) if described[source] == b"null"]
    # In the order of their texts, so that the order of the class decides nothing.
    places = sorted(set(range(len(sources))).difference(unread), key=lambda p: (sources[p], p))
    lines = (described[sources[place]] for place in places)
    status, answer = _run("pair_descriptions", lines, meanwhile)
    if status:
        raise _failure(status)
    found = []
    for first, second, similarity, *ranges in json.loads(answer[0]):
        a, b = sorted(zip((places[first], places[second]), ranges, strict=True))
        found.append(Match(a[0], b[0], similarity, a[1], b[1]))
    return Similarities(found, unread)


def _setting(assignment: "Assignment") -> list[Sequence[str]]:
    """The required names, and the code that students were given.

    They never saw the reference, so two copies of it are a pair.
    """
    # The other process imports this module too, and has only the standard library.
    from grader.course.handout import starter
    from grader.model.exercise import names_of

    code = [starter(assignment)]
    for each in assignment.exercises:
        modules = (text for _name, text in each.environment.course_modules)
        code += [starter(each), each.environment.given, *modules]
    return [names_of(assignment), list(dict.fromkeys(code))]


def _described(
    assignment: "Assignment", sources: Sequence[str], meanwhile: Callable[[], None]
) -> list[bytes]:
    """A source that ends its process gets null, and a new process goes on from the next."""
    setting = _setting(assignment)
    done: list[bytes] = []
    while len(done) < len(sources):
        lines = (json.dumps(each).encode() for each in (setting, *sources[len(done) :]))
        status, answers = _run("read_sources", lines, meanwhile)
        if not answers or status in _FROM_OUTSIDE:
            raise _failure(status)
        done += answers[1:]
        if len(done) < len(sources):
            done.append(b"null")
    return done


def _run(
    job: str, lines: Iterable[bytes], meanwhile: Callable[[], None]
) -> tuple[int, list[bytes]]:
    """A worker's exit status, and the whole lines that it wrote."""
    # Features are Python's own hashes. The current folder may hold students' modules.
    variables = os.environ | {"PYTHONHASHSEED": "0", "PYTHONPATH": ""}
    command = [sys.executable, "-S", "-P", "-c", _START.format(job), _ROOT]
    with TemporaryFile() as given, TemporaryFile() as written:
        given.writelines(line + b"\n" for line in lines)
        given.seek(0)
        with subprocess.Popen(
            command, stdin=given, stdout=written, stderr=subprocess.DEVNULL, env=variables
        ) as process:
            try:
                while process.poll() is None:
                    meanwhile()
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(_POLL_SECONDS)
            finally:
                process.kill()
        written.seek(0)
        return process.returncode, [line.strip() for line in written if line.endswith(b"\n")]


def _failure(status: int) -> GraderError:
    return GraderError(f"the comparison's process ended with status {status}")


def read_sources() -> None:
    """Describes each source, or gives null. A first line says that the course's code was read."""
    if sys.platform == "linux":
        import resource

        hard = resource.getrlimit(resource.RLIMIT_AS)[1]
        most = _MEMORY_BYTES if hard == resource.RLIM_INFINITY else min(hard, _MEMORY_BYTES)
        resource.setrlimit(resource.RLIMIT_AS, (most, most))
    warnings.simplefilter("ignore")
    sys.setrecursionlimit(_DEPTH)
    required, course_code = json.loads(sys.stdin.readline())
    given = handed_out(course_code)
    print("true", flush=True)
    for line in sys.stdin:
        faulthandler.dump_traceback_later(_SECONDS, exit=True)  # it stops even the parser
        try:
            description = describe(json.loads(line), required, given)
        except (RecursionError, MemoryError):
            description = None
        print(json.dumps(description, separators=(",", ":")), flush=True)


def pair_descriptions() -> None:
    """Gives the matches among descriptions."""
    gc.disable()  # nothing here makes a cycle
    works = []
    for line in sys.stdin:
        features, lines, spans, tasks, *hashes = json.loads(line)
        tasks = [array("q", each) for each in tasks]  # a list of numbers takes five times the room
        lines = [*map(tuple, lines)]
        works.append(Description(array("q", features), lines, spans, tasks, *hashes))
    print(json.dumps(matches(works)))
