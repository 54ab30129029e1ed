"""The right solutions that a repair may borrow from, with only the code that their task needs."""

import re
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import lru_cache

from grader.hints.outline import Outline, outlines
from grader.hints.trials import Allowance
from grader.submission.statements import NameGraph

_MOST_READ, _MOST_PARSED, _LARGEST_PIECE = 1_000_000, 70_000, 4000  # characters
_WORK_OF_A_READ_CHARACTER, _WORK_OF_A_PARSED_CHARACTER, _WORK_OF_A_TRAIT = 0.1, 2, 0.04
# Cutting by layout is far quicker than parsing, and passes over a notebook's magics and its faults.
_DEFINITION = re.compile(r"(?m)^(?:def|class) +(\w+).*(?:\n+[ \t)#].*)*")
_IMPORT = re.compile(r"(?m)^(?:from [\w.]+ )?import (?:[\w.]+ as )?(\w+)$")
_NOT_CODE = re.compile(r'(?m)^[ \t]*(?:[#%!].*|"""[^"]*""")?(?:\n|\Z)')
_NAME = re.compile(r"\w+")


class RightSolutions:
    """They only suggest edits, so one that is not really right costs nothing but time."""

    def __init__(self, sources: Iterable[str], names: Collection[str], work: Allowance) -> None:
        """`names` are those that are graded, and a program has none."""
        self.is_program, self._names, self._work = not names, names, work
        self.definitions: dict[str, str] = {}  # the shortest import or helper for each name
        pieces: list[str] = []
        for source in _some(sources, _MOST_READ):
            work.spend(_WORK_OF_A_READ_CHARACTER * len(source))
            pieces += self._pieces(source)
        pieces = _some((each for each in pieces if len(each) <= _LARGEST_PIECE), _MOST_PARSED)
        work.spend(_WORK_OF_A_PARSED_CHARACTER * sum(map(len, pieces)))  # cached or not
        self._outlines = defaultdict[object, list[Outline]](list)
        for outline in _distinct_outlines(tuple(pieces), self.is_program):
            self._outlines[self._role(outline)].append(outline)

    def nearest(self, outline: Outline, most: int) -> list[Outline]:
        """Those for the same job, the most alike first."""
        rivals, own = self._outlines.get(self._role(outline), []), outline.traits
        self._work.spend(_WORK_OF_A_TRAIT * len(own) * len(rivals))
        return sorted(rivals, key=lambda each: len(each.traits) - 2 * len(own & each.traits))[:most]

    def _role(self, outline: Outline) -> object:
        """Everyone names helpers differently, so those are told apart only by their parameters."""
        is_graded = outline.name.partition(".")[0] in self._names
        return outline.name if is_graded else len(outline.parameters)

    def _pieces(self, source: str) -> list[str]:
        if self.is_program:
            return [_NOT_CODE.sub("", source)]
        last = {found[1]: found[0] for found in _DEFINITION.finditer(source)}
        last = {name: text for name, text in last.items() if len(text) <= 4 * _LARGEST_PIECE}
        last |= {found[1]: found[0] for found in _IMPORT.finditer(source)}
        graph = NameGraph(([name], _NAME.findall(text)) for name, text in last.items())
        reached = sorted(graph.reached_from(self._names) & last.keys())
        pieces = {name: _NOT_CODE.sub("", last[name]).rstrip() for name in reached}
        for name, text in pieces.items():
            if name not in self._names:
                self.definitions[name] = min(self.definitions.get(name, text), text, key=len)
        return [*pieces.values()]


@lru_cache(maxsize=8)  # a batch asks for many hints with the same sources
def _distinct_outlines(pieces: tuple[str, ...], is_program: bool) -> list[Outline]:
    every = (each for piece in pieces for each in outlines(piece.encode(), is_program))
    return [*{(each.name, each.traits, len(each.words)): each for each in every}.values()]


def _some(texts: Iterable[str], room: int) -> list[str]:
    """As many as fit, in an order that depends only on which texts there are."""
    chosen = []
    for text in sorted({*texts}, key=lambda t: (zlib.crc32(t[:4096].encode()), t)):
        if len(text) <= room:
            room -= len(text)
            chosen.append(text)
    return chosen
