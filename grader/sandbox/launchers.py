"""The `Sandbox`, which keeps a launcher of children for each set of modules in recent use."""

import os
import threading
import weakref
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from typing import TYPE_CHECKING, Literal

from grader.errors import UsageError
from grader.model.environment import WITH_FILES, Environment
from grader.model.limits import MIB, Limits
from grader.model.workspace import Workspace
from grader.sandbox.forking import ForkLauncher
from grader.sandbox.process import Ceilings, Child, InterpreterSettings
from grader.sandbox.spawning import SpawnLauncher

if TYPE_CHECKING:  # the first child starts sooner without them
    from grader.sandbox.messages import FolderOrder
    from grader.sandbox.scratch import Scratch

MOST_LAUNCHERS = 6  # there are more only while children of more are running
_Launcher = ForkLauncher | SpawnLauncher


def _ceilings(environment: Environment, originals: Collection[str] = ()) -> Ceilings:
    limits, workspace = environment.limits, environment.workspace
    folder = workspace and _folder_order(workspace, limits, frozenset(originals))
    return Ceilings(limits.memory_mib * MIB, limits.backstop_seconds, folder)


@lru_cache(maxsize=16)
def _folder_order(workspace: Workspace, limits: Limits, originals: frozenset[str]) -> "FolderOrder":
    from grader.sandbox.messages import FolderOrder, sent

    files, secrets = sent(workspace.files), tuple(map(str, workspace.secrets))
    originals |= {original for _name, _content, original in files if original}
    most = limits.disk_mib * MIB
    is_copied = workspace.is_compared and sum(map(os.path.getsize, originals)) <= most
    return FolderOrder(files, originals, secrets, most, limits.file_count, is_copied)


class Sandbox:
    """Where children come from. It is safe across threads, and starts afresh after a fork."""

    def __init__(
        self,
        isolation: Literal["kernel", "process"],
        hash_seed: str = "0",
        works_ahead: bool = True,
    ) -> None:
        """One that nobody will close must not work ahead, or its spare processes would stay."""
        self._isolation, self._hash_seed, self._works_ahead = isolation, hash_seed, works_ahead
        self._lock = threading.Lock()
        self._launchers: dict[InterpreterSettings, _Launcher] = {}  # the most recently used last
        self._loans: Counter[InterpreterSettings] = Counter()
        self._scratch: Scratch | None = None
        self._closed = self._is_prepared = False
        _sandboxes.add(self)

    def prepare(self, environment: Environment) -> None:
        """Starts what a child for this environment needs, and does not wait for it."""
        if self._works_ahead:
            self._is_prepared = True
            with self._borrowed(environment) as launcher:
                launcher.prepare(_ceilings(environment))

    def launch(
        self, environment: Environment, trusted: bool = False, originals: Collection[str] = ()
    ) -> Child:
        """A new child. A trusted one runs a course's own code, and is not confined.

        `originals` are the large files of cases that it may read, beside those of the exercise.
        """
        with ExitStack() as loan:
            launcher = loan.enter_context(self._borrowed(environment))
            if self._is_prepared and self._isolation == "process":  # whatever the modules are
                launcher.prepare(_ceilings(environment))
            child = launcher.launch(_ceilings(environment, originals), trusted)
            child.cleanup.push(loan.pop_all())
        return child

    @contextmanager
    def _borrowed(self, environment: Environment) -> Iterator[_Launcher]:
        """Ending a launcher would end its children, so only one that nobody has borrowed can go."""
        settings = InterpreterSettings(environment.preloaded, self._hash_seed)
        with self._lock:
            if self._closed:
                raise UsageError("the grader is closed")
            launcher = self._launchers.pop(settings, None)
            if launcher is None or launcher.has_stopped:
                launcher = self._new_launcher(settings)
            self._launchers[settings] = launcher
            self._loans[settings] += 1
            excess = max(0, len(self._launchers) - MOST_LAUNCHERS)
            idle = [each for each in self._launchers if self._loans[each] <= 0]
            leaving = [self._launchers.pop(each) for each in idle[:excess]]
        try:
            for each in leaving:
                each.close()
            yield launcher
        finally:
            with self._lock:
                self._loans[settings] -= 1

    def _new_launcher(self, settings: InterpreterSettings) -> _Launcher:
        if WITH_FILES in settings.modules and not self._scratch:
            from grader.sandbox.scratch import Scratch

            self._scratch = Scratch()
        if self._isolation == "process":
            return SpawnLauncher(settings, self._scratch)
        return ForkLauncher(settings, self._scratch)

    def close(self) -> None:
        """Ends every process."""
        with self._lock:
            self._closed = True
            while self._launchers:
                self._launchers.popitem()[1].close()
            if self._scratch:
                self._scratch.close()

    def start_afresh(self) -> None:
        """A forked copy of the grader must not talk to its parent's fork servers."""
        self._lock, self._loans = threading.Lock(), Counter()
        while self._launchers:
            self._launchers.popitem()[1].disown()


_sandboxes: weakref.WeakSet[Sandbox] = weakref.WeakSet()


def _after_fork() -> None:
    for sandbox in _sandboxes:
        sandbox.start_afresh()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
