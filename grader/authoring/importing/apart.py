"""Runs a teacher's code in an interpreter of its own, where it may print, exit or never end."""

import os
import pickle
import subprocess
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from grader.errors import GraderError, UsageError

T = TypeVar("T")

_SECONDS = 600
_LAST_WORDS = 1000


def apart(function: Callable[..., T], *arguments: Any) -> T:
    """What a module's function returns there. It starts in an empty folder, with no input."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        call, output, folder = (Path(temporary, name) for name in ("call", "output", "work"))
        call.write_bytes(pickle.dumps((function, arguments)))
        folder.mkdir()
        variables = os.environ | {"PYTHONHASHSEED": "0", "PYTHONUTF8": "1", "PYTHONOPTIMIZE": ""}
        command = [sys.executable, "-B", "-m", __name__, str(call)]
        with output.open("wb") as log:
            streams: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            try:
                subprocess.run(command, cwd=folder, env=variables, timeout=_SECONDS, **streams)
            except subprocess.TimeoutExpired:
                raise UsageError(f"the tests were still running after {_SECONDS} s") from None
        if not (answer := call.with_name("answer")).exists():
            words = output.read_text("utf-8", "replace")[-_LAST_WORDS:]
            raise UsageError(f"the tests could not be run to their end.\n{words}".strip())
        result: T | GraderError = pickle.loads(answer.read_bytes())
    if isinstance(result, GraderError):
        raise result
    return result


def _answer(call: Path) -> None:
    function, arguments = pickle.loads(call.read_bytes())
    try:
        result = function(*arguments)
    except GraderError as error:
        result = error
    except Exception:
        result = GraderError(f"the import has failed:\n{traceback.format_exc()}")
    call.with_name("answer").write_bytes(pickle.dumps(result))


if __name__ == "__main__":
    _answer(Path(sys.argv[1]))
