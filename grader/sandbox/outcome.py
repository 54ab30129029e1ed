"""How a call can end."""

from dataclasses import dataclass
from typing import Any

RAISED = ("exception", "exit", "import", "input", "forbidden")
UNLOADABLE = ("syntax", "too_deep", "missing_function")
TIMEOUTS = ("cpu", "idle", "budget")
FATAL = (*TIMEOUTS, "memory", "crashed")  # the child is gone after these

_BULKY_BYTES = 64 * 1024


@dataclass(slots=True)
class Outcome:
    """How a call ended. All but `kind` is the child's own word, and may be a lie."""

    kind: str  # "returned", or one of the kinds above
    answer: Any = None
    arguments_after: Any = None  # None if the child found them unchanged
    printed: str = ""
    text: str = ""
    lines: tuple[int, ...] = ()
    seconds: float = 0.0
    size: int = 0

    @property
    def line(self) -> int | None:
        return self.lines[-1] if self.lines else None

    @property
    def exception_name(self) -> str:
        return self.text.partition(":")[0]

    @property
    def bulky(self) -> bool:
        return self.size > _BULKY_BYTES
