"""Gives a test that captures output the text that the steps have printed, through `printed()`."""

import ast
import io
import sys
from typing import Any, NamedTuple

from grader.authoring.importing.suites.script import Live, Script, names_in
from grader.authoring.importing.suites.surroundings import Surroundings


class _Captured(NamedTuple):
    out: Live
    err: Live


class Output:
    """For one test. A *sink* is whatever object stands in `sys.stdout` or `sys.stderr`."""

    def __init__(self, script: Script, surroundings: Surroundings) -> None:
        self._script, self._surroundings = script, surroundings
        self._own = sys.stdout
        self._sinks = {"stdout": sys.stdout, "stderr": sys.stderr}  # as at the last step
        self._texts: dict[Any, list[Live]] = {}  # for each sink
        self._options = {"stdout": "", "stderr": "errors=True"}

    @property
    def is_captured(self) -> bool:
        """Or else a test's own prints are only for debugging."""
        return sys.stdout is not self._own

    def has_reached(self, sink: Any) -> bool:
        """Whether a step may have printed to this object."""
        known = (*self._texts, *self._sinks.values())
        return isinstance(sink, io.StringIO) and any(sink is each for each in known)

    def follow(self, to_the_end: bool = False) -> None:
        """Comes before each step. When a sink changes, the last one gets all that was printed."""
        if self._surroundings.shows_prompts:
            self._options["stdout"] = "prompts=True"
        for name, last in self._sinks.items():
            if to_the_end or getattr(sys, name) is not last:
                text = self._value(f"printed({self._options[name]})")
                self._texts.setdefault(last, []).append(text)
                self._sinks[name] = getattr(sys, name)

    def use(self, sink: Any, method: str) -> Live | None:
        """What a method of the sink gives."""
        if method not in ("getvalue", "read", "truncate", "seek", "flush", "close"):
            self._script.refuse(f"it calls `{method}` on the captured output: use `getvalue`")
        self.follow(to_the_end=True)
        if method == "truncate":
            self._texts[sink] = []
        return self._joined(self._texts[sink]) if method in ("getvalue", "read") else None

    def read_both(self) -> _Captured:
        """As `capsys.readouterr`, which starts the texts anew."""
        self.follow(to_the_end=True)
        return _Captured(*(self._joined(self._texts.pop(e, [])) for e in self._sinks.values()))

    def _joined(self, texts: list[Live]) -> Live:
        names = [each.name for each in texts]
        return texts[0] if len(texts) == 1 else self._value(" + ".join(names) or "''")

    def _value(self, code: str) -> Live:
        node = ast.parse(code, mode="eval").body
        return self._script.value(node, names_in(node))
