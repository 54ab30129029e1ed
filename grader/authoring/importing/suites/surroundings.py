"""Sees what a test has put around the solution: input, captured output, patches and files."""

import builtins
import io
import os
import shutil
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from typing import Any, NoReturn

from grader.authoring.importing.suites.script import Step

STREAMS = ("input", "stdin", "stdout", "stderr")  # all that a test may replace
_SECONDS_FOR_TEST = 120


class Surroundings:
    """Steps run in an empty folder, to which a file of the tests' folder is copied when opened."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.refuse: Callable[[str], NoReturn] = sys.exit
        self._step: Step | None = None
        self._input, self._stdin = builtins.input, sys.stdin
        self.written: set[str] = set()  # by the steps of the present test
        self.uses_folder = False
        self.error: BaseException | None = None  # the last that a step has raised
        self._screens = {"stdout": io.StringIO(), "stderr": io.StringIO()}
        self.solution_files: set[str] = set()  # the names that its file may have
        self.is_watching = self._is_copying = False
        sys.addaudithook(self._heard)

    def printed(self, prompts: bool = False, errors: bool = False) -> str:
        """As the function of this name that steps have."""
        screen = self._screens["stderr" if errors else "stdout"]
        text = screen.getvalue()
        screen.seek(0)
        screen.truncate()
        return text

    @property
    def shows_prompts(self) -> bool:
        """Python's own `input` prints its prompt, and a test's replacement does not."""
        return builtins.input is self._input and sys.stdin is not self._stdin

    @contextmanager
    def watching(self) -> Iterator[None]:
        """For the time of one test, which ends if it seems endless."""
        self.is_watching = True
        if sys.platform != "win32":
            cause = f"it was still running after {_SECONDS_FOR_TEST} s"
            signal.signal(signal.SIGALRM, lambda *_: self.refuse(cause))
            signal.alarm(_SECONDS_FOR_TEST)
        try:
            yield
        finally:
            self.is_watching = False
            if sys.platform != "win32":
                signal.alarm(0)

    @contextmanager
    def around(self, step: Step) -> Iterator[None]:
        """Notes the lines and the files that a step reads."""
        if self._step:
            self.refuse("the solution calls a patch that calls the solution")
        asking, stdin = builtins.input, sys.stdin
        start = stdin.tell() if isinstance(stdin, io.StringIO) else 0

        def ask(*prompt: object) -> str:
            step.stdin += f"{(line := str(asking(*prompt)))}\n"
            return line

        replacement = self._input if asking is self._input else ask
        out, err = self._screens.values()
        with redirect_stdout(out), redirect_stderr(err), _set(builtins, "input", replacement):
            self._step = step
            try:
                yield
            except BaseException as error:
                self.error = error
                raise
            finally:
                self._step = None
                if isinstance(stdin, io.StringIO) and not stdin.closed:
                    step.stdin += stdin.getvalue()[start : stdin.tell()]

    def as_argument(self, value: Any) -> Any:
        """A path into the tests' folder becomes a relative one."""
        if isinstance(value, str | Path) and str(value).startswith(f"{self.folder}{os.sep}"):
            return type(value)(Path(value).relative_to(self.folder).as_posix())
        return value

    def _heard(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("subprocess.Popen", "os.system") and self.is_watching:
            self.refuse("it starts another process")
        if event != "open" or not isinstance(arguments[0], str | os.PathLike):
            return
        path = Path(arguments[0])
        if self.is_watching and not self._step and path.name in self.solution_files:
            self.refuse("it reads the solution's code: write a `source` rule for that")
        name = Path(os.path.relpath(path.absolute())) if path.drive in Path.cwd().drive else path
        if name.is_absolute() or ".." in name.parts or self._is_copying:
            return
        self._is_copying = True
        try:
            self._opened(name, bool(arguments[2] & (os.O_WRONLY | os.O_RDWR)))
        finally:
            self._is_copying = False

    def _opened(self, name: Path, for_writing: bool) -> None:
        if not name.exists() and (self.folder / name).is_file():
            name.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(self.folder / name, name)
        if step := self._step:
            self.uses_folder = True
            if name.as_posix() not in self.written:
                with suppress(OSError):
                    step.files[name.as_posix()] = name.read_bytes()
            if for_writing:
                self.written.add(name.as_posix())


@contextmanager
def _set(owner: object, name: str, value: object) -> Iterator[None]:
    before = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, before)
