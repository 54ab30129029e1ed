"""The standard streams that a solution sees."""

import contextlib
import io
import re
import sys
from collections.abc import Callable
from typing import Any, ClassVar

from grader.model.environment import MIB
from grader.sandbox.child.policy import FILENAME, Refused
from grader.sandbox.messages import Request


class _Input(io.RawIOBase):
    def __init__(self) -> None:
        self.text: io.BytesIO | None = None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self.text is None:
            raise Refused("input")
        return self.text.readinto(buffer)

    def close(self) -> None:
        """Stays open for the next case."""


class _Output(io.RawIOBase):
    def __init__(self, take: Callable[[Any], None]) -> None:
        self._take = take

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._take(data)
        return len(data)

    def close(self) -> None:
        """Stays open when a solution wraps the stream anew and drops the wrapper."""


class Streams:
    """Passes on the start of what is printed. C buffers stand before it, so a flood is cheap."""

    def __init__(self, pass_on: Callable[[bytes], None]) -> None:
        self._pass_on = pass_on
        self._input = _Input()
        self._output_only = self._line_by_line = self._prints_prompts = False
        self.room = 0  # how many more bytes of this step are wanted
        self._with_prompts = bytearray()  # this step's output as a terminal would show it
        self._has_prompted = self._is_holding = False
        self._held = bytearray()
        self._most = 0
        self.listener: Callable[[str, Any], None] | None = None  # gets all output, by its kind

    def install(self) -> None:
        """Puts new streams in place of the interpreter's."""
        # Dropping the old ones closes them twice, which newer Pythons would complain of in print.
        sys.unraisablehook = lambda _error: None
        self._install_input()
        self._stdout, self._stderr = (
            io.TextIOWrapper(
                io.BufferedWriter(_Output(take)),
                "utf-8",
                "backslashreplace",
                "\n",
                self._line_by_line,
            )
            for take in (self._take_output, self._take_error)
        )
        streams = {"stdout": self._stdout, "stderr": self._stderr}
        for name, stream in streams.items():
            setattr(sys, name, stream)
            setattr(sys, f"__{name}__", stream)
        sys.argv = [FILENAME]

    def _install_input(self) -> None:
        self._stdin = io.TextIOWrapper(io.BufferedReader(self._input), "utf-8")
        for name in ("stdin", "__stdin__"):
            setattr(sys, name, self._stdin)

    def begin_case(self, request: Request) -> None:
        """Sets the streams up for a case. They stay the same objects, which a module may hold."""
        stdin, line_by_line = request.stdin, request.line_by_line
        if self._input.text is not None:
            try:
                self._stdin.read()  # drops what the last case left unread
            except Exception:  # it was closed, as `with sys.stdin` does, or detached
                self._install_input()
        self._input.text = None if stdin is None else io.BytesIO(stdin)
        self._output_only, self._most = request.output_only, request.printed_bytes
        self._prints_prompts = request.prints_prompts
        self.take_with_prompts()
        if line_by_line != self._line_by_line:
            self._line_by_line = line_by_line
            for stream in (self._stdout, self._stderr):
                with contextlib.suppress(Exception):
                    stream.reconfigure(line_buffering=line_by_line)

    def input(self, prompt: object = "", /) -> str:
        """The builtin. Its prompt is kept apart from what is printed, unless it is compared."""
        is_kept = self._output_only and len(self._with_prompts) < self._most
        if self._prints_prompts:
            sys.stdout.write(str(prompt))
        elif (is_kept or self.listener) and (text := str(prompt).encode(errors="backslashreplace")):
            self._is_holding = True  # sending before each prompt would slow a long dialogue
            self.flush()
            self._is_holding = False
            if self.listener:
                self.listener("prompt", text)
            if is_kept:
                self._has_prompted = True
                self._with_prompts += text
        if not (line := sys.stdin.readline()):
            raise EOFError("EOF when reading a line")
        return str(line.removesuffix("\n"))

    def take_with_prompts(self) -> bytes:
        """The step's output with its prompts, or nothing if it had none or the two are too long."""
        text, self._with_prompts = self._with_prompts, bytearray()
        has_prompted, self._has_prompted = self._has_prompted, False
        return bytes(text) if has_prompted and len(text) < self._most else b""

    def flush(self) -> None:
        """Passes on what is still in a buffer."""
        try:
            sys.stdout.flush()
            self._stdout.flush()
            self._stderr.flush()
        except Exception:
            pass  # the solution may have replaced or detached a stream
        if self._held:
            self._take(b"")

    def _take(self, data: Any) -> None:
        if kept := bytes(data[: self.room]):
            self.room -= len(kept)
            if self._output_only:
                # A mark keeps output that was cut from passing for the whole.
                kept += b"..." * (not self.room)
                self._with_prompts += kept
            self._held += kept
        if self._held and not self._is_holding:
            self._pass_on(bytes(self._held))
            self._held.clear()

    def _take_output(self, data: Any) -> None:
        if self.listener:
            self.listener("output", data)
        self._take(data)

    def _take_error(self, data: Any) -> None:
        if self.listener:
            self.listener("error", data)
        if not self._output_only:
            self._take(data)


class Recall:
    """`raised()` and `printed()`, by which the steps of a case that names them look back."""

    noise: ClassVar[re.Pattern[str] | None] = None  # what the grader prints beside a reference

    def __init__(self, streams: Streams, most_mib: int, names: dict[str, Any]) -> None:
        """Adds to the builtins in the case's `names`, so that any other name comes first."""
        self._streams, self._most_mib = streams, most_mib
        self._output, self._terminal, self._errors = bytearray(), bytearray(), bytearray()
        self._texts_of = {
            "output": (self._output, self._terminal),
            "prompt": (self._terminal,),
            "error": (self._errors,),
        }
        self.error: BaseException | None = None
        streams.room = 0
        streams.flush()  # what is left in a buffer is no part of this case
        streams.listener = self._keep
        own = {"raised": self.raised, "printed": self.printed}
        names["__builtins__"] = names["__builtins__"] | own

    def raised(self) -> BaseException | None:
        """The exception of the last step that raised, if any has."""
        return self.error

    def printed(self, *, prompts: bool = False, errors: bool = False) -> str:
        """What was written to standard output, or to standard error, since it was last read."""
        self._streams.flush()
        data = self._errors if errors else self._terminal if prompts else self._output
        is_cut, text = len(data) > self._most_mib * MIB, data.decode(errors="replace")
        for each in self._texts_of["error" if errors else "output"]:
            each.clear()
        if is_cut:  # the start of a flood must not pass for the whole
            raise OverflowError(f"more than {self._most_mib} MiB was printed")
        return self.noise.sub("", text) if self.noise else text

    def end(self) -> None:
        """An exception holds on to the variables of all its frames."""
        self.error = self._streams.listener = None

    def _keep(self, kind: str, data: Any) -> None:
        for each in self._texts_of[kind]:
            each.extend(data[: self._most_mib * MIB + 1 - len(each)])
