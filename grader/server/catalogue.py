"""The exercises on offer: the newest good version of each, loaded before it gets a request.

An exercise goes on reading files after it has loaded: its statement, its images, and whatever its
author's code opens. So a server loads it from a private copy of the course, which is taken whenever
an edit has come to rest, and lasts as long as something uses it.
"""

from __future__ import annotations

import contextlib
import hashlib
import math
import os
import shutil
import sys
import threading
import time
import weakref
from collections.abc import Callable, Collection, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from grader import i18n
from grader.course import Course, cache, handout
from grader.course.cache import stamp
from grader.course.format import exercise_files
from grader.course.format.samples import lacks_optional_module, right_samples, samples, source_of
from grader.course.handout import starter
from grader.engine import Engine
from grader.errors import CourseError
from grader.model.exercise import Assignment, Exercise, Task, Text
from grader.report import Fingerprints
from grader.sandbox.folders import Scratch
from grader.server.errors import FaultyExercise, NotFound
from grader.server.logs import log

POLL_SECONDS = 1.0
RETIRED_SECONDS = 60.0  # a replaced version stays for work that was queued for it
_RETRY_SECONDS = 30.0  # after a fault that may be the machine's, and not the files'
Listing = dict[str, tuple[int, ...]]  # each file's path in the course, and what an edit changes
QUIET_SECONDS = 1.0
ABSENCE_SECONDS = 5.0  # a file that has gone may be on its way back
_COPIED = ("cases", "reference", "submissions")
_LITTER = ("__pycache__", ".git")
_scratch = Scratch()


class Catalogue:
    """The course's exercises as the server sees them.

    Work takes the version that `get` gave, so an edit meanwhile changes nothing for it.
    """

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.reloader = Reloader(engine)
        for each in self.all()[:1]:  # a server that cannot grade must not start
            engine.grade(each, "")

    def all(self) -> list[Assignment]:
        """The exercises that have a version without a fault."""
        return [each.good for each in self.reloader.entries.values() if each.good]

    @property
    def uninstalled(self) -> dict[str, Uninstalled]:
        """The exercises that lack modules."""
        entries = self.reloader.entries.items()
        return {name: each.uninstalled for name, each in entries if each.uninstalled}

    def faulty(self) -> list[str]:
        """The ids whose files are faulty now, whether or not an earlier version is served."""
        entries = self.reloader.entries.items()
        return [name for name, each in entries if each.fault is not None and not each.uninstalled]

    def get(self, exercise_id: str) -> Assignment:
        """The exercise with this id. One that is unknown, or was never sound, is refused."""
        if not (entry := self.reloader.entries.get(exercise_id)):
            raise NotFound("There is no such exercise. /v1/exercises lists them.")
        if entry.uninstalled:
            command = entry.uninstalled.command
            raise FaultyExercise(f"The server lacks modules that this exercise needs: {command}")
        if not entry.good:
            raise FaultyExercise("This exercise's files are faulty. The server's log says how.")
        return entry.good

    def reload(self, exercise_id: str) -> Assignment:
        """Reads the exercise's files again, and gives it as `sound` does."""
        tasks = (task.id for e in self.all() if e.id == exercise_id for task in e.exercises)
        if not self.reloader.catch_up(again=[exercise_id, *tasks]):
            raise CourseError("the course's files are still changing")
        return self.sound(exercise_id)

    def sound(self, exercise_id: str) -> Assignment:
        """The exercise, if that is what its files say now. Otherwise `CourseError` says why not."""
        entries = self.reloader.entries
        if not (entry := entries.get(exercise_id)):
            raise CourseError(f"the course no longer has `{exercise_id}`")
        tasks = entry.good.exercises if entry.good else ()
        for each in (entry, *(entries[task.id] for task in tasks if task.id in entries)):
            if each.fault is not None:
                raise CourseError(each.fault)
        return self.get(exercise_id)

    def without_paths(self, fault: CourseError) -> str:
        """The fault's text, with files named from the course's folder."""
        folder = str(self.engine.course.location)
        return str(fault).replace(folder + os.sep, "").replace(folder, ".")

    def holders(self, exercise_id: str) -> list[str]:
        """The ids of the homeworks that hold this exercise."""
        entries = self.reloader.entries.items()
        return [name for name, each in entries if exercise_id in each.members - {name}]

    def sharing_a_task(self, exercise: Assignment) -> list[str]:
        """The ids of all that has some of the same cases, its own too, whether served or not."""
        ids = {each.id for each in exercise.exercises}
        return [name for name, each in self.reloader.entries.items() if ids & each.members]

    def matching(self, exercise_id: str, wanted: Fingerprints) -> Assignment | None:
        """The wanted version, if this process has it, had it lately, or is about to load it."""

        def find() -> Assignment | None:
            known = [*self.all(), *(version for _until, version in self.reloader.retired)]
            return next((e for e in known if (e.id, e.fingerprints) == (exercise_id, wanted)), None)

        if not (found := find()):
            self.reloader.catch_up()
        return found or find()

    def offers(self, exercise_id: str) -> bool:
        """Whether the course has this exercise, even a faulty one."""
        return exercise_id in self.reloader.entries


class Uninstalled(NamedTuple):
    """An exercise that is only listed, until the command is run and the server starts again."""

    title: Text
    command: str


class LoadState(NamedTuple):
    """What is known of one id."""

    good: Assignment | None  # the newest version that loaded
    tried: object = None  # stands for the files that were tried last
    fault: str | None = None  # what was wrong with those
    uninstalled: Uninstalled | None = None
    retry_at: float = math.inf
    members: frozenset[str] = frozenset()  # its exercises' ids, even if it has never loaded


class Reloader:
    """Follows the course's files. `entries` is replaced whole, so that any thread may read it."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._watcher = CourseWatcher(engine.course.location)
        self._lock = threading.Lock()
        self._read: CourseCopy | None = None
        self._in_use: weakref.WeakKeyDictionary[Assignment, CourseCopy]
        self._in_use = weakref.WeakKeyDictionary()  # a copy lasts as long as what was read from it
        self.entries: dict[str, LoadState] = {}
        self.retired: list[tuple[float, Assignment]] = []
        self.announce: Callable[[list[Assignment]], None] = lambda versions: None
        self._update(())
        if not any(each.good or each.uninstalled for each in self.entries.values()):
            faults = (each.fault for each in self.entries.values())
            raise CourseError(next(faults, f"{engine.course.location}: it has no exercises"))

    def step(self) -> float:
        """Takes in what has changed, and frees what is unused. Returns the seconds to wait."""
        with self._lock:
            self._watcher.look()
            self._update(())
            self.retired = [each for each in self.retired if each[0] > time.monotonic()]
        return POLL_SECONDS

    def catch_up(self, again: Collection[str] = ()) -> bool:
        """Waits for an edit in progress, and takes it in. Returns False if it does not end.

        The ids in `again` are loaded even if their files have not changed.
        """
        give_up_at = time.monotonic() + ABSENCE_SECONDS + 2 * POLL_SECONDS
        while time.monotonic() < give_up_at:
            with self._lock:
                if self._watcher.look():
                    self._update(again)
                    return True
            time.sleep(POLL_SECONDS / 4)
        return False

    def _update(self, again: Collection[str]) -> None:
        copy, before, now = self._watcher.copy, self.entries, time.monotonic()
        again = {*again, *(name for name, each in before.items() if each.retry_at <= now)}
        if copy is self._read and not again:
            return
        after = self._entries_of(copy, again)
        changed = [
            each.good
            for name, each in after.items()
            if each.good and each.good is not before.get(name, LoadState(None)).good
        ]
        self.retired = self.retired + [
            (time.monotonic() + RETIRED_SECONDS, each.good)
            for name, each in before.items()
            if each.good and each.good is not after.get(name, LoadState(None)).good
        ]
        self.announce(changed)
        self.entries, self._read = after, copy
        for each in changed if before else ():
            log.info("loaded", exercise=each.id, version=each.fingerprints.exercise)
        for name in before.keys() - after.keys():
            log.info("removed", exercise=name)

    def _entries_of(self, copy: CourseCopy, again: Collection[str]) -> dict[str, LoadState]:
        try:
            course = Course(copy.root)
        except CourseError as error:  # a lost disk is likelier than a course that was emptied
            fault = copy.as_in_source(str(error))
            if any(each.fault != fault for each in self.entries.values()):
                log.error("The course is missing. Its exercises go on as they were.", cause=fault)
            return {
                name: LoadState(each.good, None, fault, members=each.members)
                for name, each in self.entries.items()
            }
        digests, entries = copy.digests(course.ids()), dict[str, LoadState]()
        exercise_ids = course.exercise_ids()
        homeworks = {name: _tasks(course, name) for name in sorted(digests.keys() - exercise_ids)}
        for name in [*exercise_ids, *homeworks]:
            old, tasks = self.entries.get(name, LoadState(None)), homeworks.get(name, [])
            holders = {each: digests[each] for each in homeworks if name in homeworks[each]}
            tried = digests[name], holders, [entries[each][:3] for each in tasks]
            if old.tried == tried and name not in again:
                entries[name] = old
                continue
            load = partial(self._load, copy, course, name, entries, [*holders])
            entry = self._attempt(copy, course, name, load)
            served = (each.id for each in entry.good.exercises) if entry.good else ()
            entries[name] = entry._replace(
                tried=tried, members=frozenset([*(tasks or [name]), *served])
            )
        return dict(sorted(entries.items()))

    def _attempt(
        self, copy: CourseCopy, course: Course, name: str, load: Callable[[], Assignment]
    ) -> LoadState:
        old = self.entries.get(name, LoadState(None))
        try:
            return LoadState(load())
        except Exception as error:
            fault = copy.as_in_source(str(error))
            entry = LoadState(old.good, fault=fault)
            if not (self.entries or isinstance(error, CourseError)):
                raise  # a server that cannot grade must not start
            if isinstance(error, _SampleFails) or not isinstance(error, CourseError):
                entry = entry._replace(retry_at=time.monotonic() + _RETRY_SECONDS)
            elif isinstance(error, exercise_files.NotInstalled) and not old.good:
                command = exercise_files.install_command(course.missing_modules(name))
                entry = entry._replace(uninstalled=Uninstalled(course.title(name), command))
        if fault != old.fault:
            _report(name, entry)
        return entry

    def _load(
        self,
        copy: CourseCopy,
        course: Course,
        name: str,
        entries: dict[str, LoadState],
        holders: list[str],
    ) -> Assignment:
        def task(task_id: str) -> Exercise:
            if isinstance(good := entries[task_id].good, Exercise):
                return good
            kind = exercise_files.NotInstalled if entries[task_id].uninstalled else CourseError
            raise kind(entries[task_id].fault)

        loaded: Assignment
        if homework := course.homework(name):
            loaded = homework.build(task)
        else:
            loaded = course.load_cached(name, self._engine.seed, self._engine.sandbox)
            _try_samples(self._engine, course, loaded, holders, is_edit=bool(self.entries))
        if before := self.entries.get(name, LoadState(None)).good:
            _require_declared_checks(course, before, loaded)
        for code in i18n.LANGUAGES:
            with i18n.language(code):
                handout.statement(loaded)
        starter(loaded)
        self._in_use[loaded] = copy
        return loaded


class _SampleFails(CourseError):
    """A right sample does not pass. A busy machine may be to blame, so it is worth another try."""


def _try_samples(
    engine: Engine, course: Course, exercise: Exercise, holders: Collection[str], is_edit: bool
) -> None:
    """Files can be valid and yet wrong, as a half-written reference is, so right samples must pass.

    Those of the homeworks that hold the exercise count too. A start trusts what an earlier one has
    shown, since the samples may take seconds.
    """
    right = [
        (owner, path.name, source_of(path))
        for owner in (exercise.id, *holders)
        for path in right_samples(course.root, owner)
    ]
    key = cache.key_of("samples", exercise.fingerprints, engine.isolation, right)
    if not right or (not is_edit and cache.get(key)):
        return
    as_task = Task(exercise, 1).exercise
    for owner, name, content in right:
        is_own = owner == exercise.id
        report = engine.grade(exercise if is_own else as_task, content)
        problem = report.problem
        predates_task = not is_own and problem and problem.kind == "missing_function"
        if predates_task or lacks_optional_module(exercise, problem):
            continue
        if failed := [each.id for each in report.checks if each.verdict != "passed"]:
            how = problem.message if problem else f"it fails {', '.join(failed)}"
            cause = f"this right sample does not pass `{exercise.id}`: {how}"
            raise _SampleFails.at(course.root / "submissions" / owner / name, None, cause)
    cache.put(key, b"passed")


def _require_declared_checks(course: Course, before: Assignment, after: Assignment) -> None:
    """Right samples pass a file that was cut short too. The wrong ones name what it has lost."""
    if {each.id for each in before.checks} - {each.id for each in after.checks}:
        samples(course.root, after)


def _tasks(course: Course, homework_id: str) -> list[str]:
    try:
        return course.members(homework_id)
    except CourseError:  # loading it will say why
        return []


def _report(name: str, entry: LoadState) -> None:
    if entry.uninstalled:
        log.warning("An exercise lacks modules.", exercise=name, cause=entry.fault)
    elif entry.good:
        log.error("A faulty exercise keeps its last version.", exercise=name, cause=entry.fault)
    else:
        log.error("A faulty exercise is left out.", exercise=name, cause=entry.fault)


def _listing(course: Path) -> Listing:
    """The exercises' files and samples as they are now. It reads none of them."""
    samples = (f"submissions/{each.name}" for each in course.glob("cases/*/"))
    folders = ("cases", "reference", *samples)
    return dict(each for name in folders for each in _walk(f"{course}/{name}", name, ()))


def _walk(
    path: str, name: str, above: tuple[tuple[int, int], ...]
) -> Iterator[tuple[str, tuple[int, ...]]]:
    with contextlib.suppress(OSError):  # it has just gone, or cannot be read
        folder = Path(path).stat()
        if (identity := (folder.st_dev, folder.st_ino)) in above:  # a link that loops
            return
        for each in list(os.scandir(path)):
            with contextlib.suppress(OSError):
                if each.is_file():
                    yield f"{name}/{each.name}", stamp(each.path)
                elif each.name not in _LITTER:
                    yield from _walk(each.path, f"{name}/{each.name}", (*above, identity))


class CourseCopy:
    """The listed files of a course, in a temporary folder. The rest of the course is linked."""

    def __init__(self, source: Path, files: Listing) -> None:
        self.files, self._source = files, source
        self.root = Path(_scratch.new_folder())
        weakref.finalize(self, _discard, self.root, os.getpid())
        self._digests: dict[str, bytes] = {}
        for name in files:
            with contextlib.suppress(PermissionError, FileNotFoundError):  # loading will say so
                self._add(name)
        with contextlib.suppress(OSError):  # the course is missing, or Windows forbids links
            for each in source.iterdir():
                if each.name not in _COPIED:
                    (self.root / each.name).symlink_to(each)

    def _add(self, name: str) -> None:
        original, target = self._source / name, self.root / name
        target.parent.mkdir(parents=True, exist_ok=True)
        if not original.resolve().is_relative_to(self._folder_of(name)):
            # A link out of its exercise stays one, so that it is still not served as an image.
            link, target = target, self.root / ".linked" / name
            target.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(target)
        with Path(shutil.copy(original, target)).open("rb") as file:
            self._digests[name] = hashlib.file_digest(file, "sha256").digest()

    def _folder_of(self, name: str) -> Path:
        return self._source.joinpath(*name.split("/")[:2]).resolve()

    def digests(self, ids: list[str]) -> dict[str, bytes]:
        """For each id, a hash of its own files and of those that belong to no id.

        An exercise that may have a `reference` key takes in every reference.
        """
        hashes = {each: hashlib.sha256() for each in ids}
        specs = self.root.glob("cases/*/exercise.yaml")
        sharing = {path.parent.name for path in specs if b"reference" in path.read_bytes()}
        for name, digest in sorted(self._digests.items()):
            folder, owner = name.removesuffix(".py").split("/")[:2]
            owners = (
                {owner, *(sharing if folder == "reference" else ())} if owner in hashes else ids
            )
            for each in owners:
                hashes[each].update(os.fsencode(name) + digest)
        return {name: each.digest() for name, each in hashes.items()}

    def as_in_source(self, text: str) -> str:
        """A message about the copy's files, with the paths that their author knows."""
        return text.replace(str(self.root), str(self._source))


def _discard(folder: Path, owner: int) -> None:
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)
        for name in [name for name in list(sys.modules) if name.startswith(f"<{folder}")]:
            del sys.modules[name]  # the author's code that was loaded from here


class CourseWatcher:
    """Polls, which also works on network disks and across a swapped link. For one thread at a time.

    `copy` is the course as it last was at rest.
    """

    def __init__(self, source: Path) -> None:
        self._source = source
        self._seen, self._since = _listing(source), time.monotonic()
        self.copy = CourseCopy(source, self._seen)

    def look(self) -> bool:
        """Renews `copy` if it is time to. Returns False while the files are still changing."""
        files = _listing(self._source)
        if files != self._seen:
            self._seen, self._since = files, time.monotonic()
        if files == self.copy.files:
            return True
        patience = ABSENCE_SECONDS if self.copy.files.keys() - files.keys() else QUIET_SECONDS
        if time.monotonic() - self._since < patience:
            return False
        copy = CourseCopy(self._source, files)
        if _listing(self._source) != files:
            return False
        self.copy = copy
        return True
