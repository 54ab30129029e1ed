"""A hint for a student, with its repair in the form that staff read."""

from typing import NamedTuple

from grader.engine import Engine
from grader.escaping import visible
from grader.formats.guidance import repair_diff
from grader.report import Hint
from grader.submission.source import read_source


class Advice(NamedTuple):
    """A student may see the hint's message. Only staff may see the diff."""

    hint: Hint
    diff: str


def advise(engine: Engine, exercise: str, source: bytes, lang: str) -> Advice | None:
    """The hint for a wrong solution, if the search finds a repair."""
    hint = engine.hint(exercise, source, lang)
    if hint is None:
        return None
    text = read_source(source)
    assert isinstance(text, str)
    return Advice(hint, visible("\n".join(repair_diff(text, hint.repaired, context=0))))
