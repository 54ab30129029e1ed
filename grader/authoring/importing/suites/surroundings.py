"""Sees what a test has put around the solution: input, captured output and patches."""

import builtins
import io
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any, NoReturn

from grader.authoring.importing.suites.data_files import DataFiles
from grader.authoring.importing.suites.script import Step

STREAMS = ("input", "stdin", "stdout", "stderr")  # all that a test may replace
_SECONDS_FOR_TEST = 120


class Surroundings:
    """One for all the runs of pytest."""

    def __init__(self, folder: Path) -> None:
        self.files = DataFiles(folder)
        self.refuse: Callable[[str], NoReturn] = sys.exit
        self._input, self._stdin = builtins.input, sys.stdin
        self.error: BaseException | None = None  # the last that a step has raised
        self._screens = {"stdout": io.StringIO(), "stderr": io.StringIO()}
        self.solution_files: set[str] = set()  # the names that its file may have
        self.is_watching = False
        self.echoes_prompts = False  # the test's own `input` prints them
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
        """Python's own `input` prints its prompt, and a test's replacement mostly does not."""
        is_pythons = builtins.input is self._input and sys.stdin is not self._stdin
        return is_pythons or self.echoes_prompts

    def reset(self) -> None:
        """Before each test."""
        self.files.read, self.files.written, self.echoes_prompts = {}, set(), False
        self.replace_input(None)

    def replace_input(self, function: Any) -> None:
        """For a test that does so in the solution's module. None gives Python's own back."""
        builtins.input = function or self._input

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
        if self.files.is_in_step:
            self.refuse("the solution calls a patch that calls the solution")
        asking, stdin = builtins.input, sys.stdin
        start = stdin.tell() if isinstance(stdin, io.StringIO) else 0

        def ask(*prompt: object) -> str:
            step.stdin += f"{(line := str(asking(*prompt)))}\n"
            return line

        replacement = self._input if asking is self._input else ask
        out, err = self._screens.values()
        with redirect_stdout(out), redirect_stderr(err), replaced(builtins, "input", replacement):
            self.files.is_in_step = True
            try:
                yield
            except BaseException as error:
                self.error = error
                raise
            finally:
                self.files.is_in_step = False
                if not step.is_literal:  # or else its files wait for the step that gets it
                    step.files, self.files.read = self.files.read, {}
                if isinstance(stdin, io.StringIO) and not stdin.closed:
                    step.stdin += stdin.getvalue()[start : stdin.tell()]

    def _heard(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("subprocess.Popen", "os.system") and self.is_watching:
            self.refuse("it starts another process")
        is_tests_own = event == "open" and self.is_watching and not self.files.is_in_step
        if is_tests_own and Path(str(arguments[0])).name in self.solution_files:
            self.refuse("it reads the solution's code: write a `source` rule for that")


@contextmanager
def replaced(owner: object, name: str, value: object) -> Iterator[None]:
    """As `mock.patch.object`, which would be taken for a test's own patch."""
    before = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, before)
