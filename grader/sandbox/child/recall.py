"""`raised()` and `printed()`, by which a case's steps look back at what the solution has done."""

import re
from typing import Any, ClassVar

from grader.model.limits import MIB
from grader.sandbox.child.streams import Streams


class Recall:
    """What one case has raised and printed. Only a case that asks for that gets one."""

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
