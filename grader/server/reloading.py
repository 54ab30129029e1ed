"""Keeps the newest good version of each exercise and homework loaded."""

import math
import threading
import time
import weakref
from collections.abc import Callable, Collection
from functools import partial
from typing import NamedTuple

from grader import i18n
from grader.course import Course, cache, statement
from grader.course.format import exercise_files
from grader.course.format.samples import lacks_optional_module, right_samples, samples, source_of
from grader.course.starter import starter
from grader.engine import Engine
from grader.errors import CourseError
from grader.model.exercise import Exercise, Text
from grader.model.homework import Assignment, Task
from grader.server.course_copies import ABSENCE_SECONDS, CourseCopy, CourseWatcher
from grader.server.logs import log

POLL_SECONDS = 1.0
RETIRED_SECONDS = 60.0  # a replaced version stays for work that was queued for it
_RETRY_SECONDS = 30.0  # after a fault that may be the machine's, and not the files'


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
                statement.statement(loaded)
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
