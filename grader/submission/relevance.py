"""Passes over the pieces of a notebook that cannot matter, by their words alone.

Parsing and analysing every cell would take longer than grading does.
"""

import builtins
import re
import unicodedata
from collections.abc import Callable, Collection, Sequence

from grader.submission.cells import Piece
from grader.submission.statements import Statement

SETTINGS = re.compile(r"setrecursionlimit|set_int_max_str_digits|[gs]etcontext\(|globals\(\)")

_WORD = re.compile(r"[^\W\d]\w*")
_FUNCTION = re.compile(r"def +(\w+)")
_COMMENT = re.compile(r"[#;].*")
_IMPORT = re.compile(r"(?:import|from) ")
_TARGETS = re.compile(r"(?m)(?:^|;)((?:[^=\n(]|(?<!\w)\(|=)*)=")
_MAY_DO_ANYTHING = re.compile(
    r"\b(?:as|case|class|def|del|for|global|import|register|seed|setattr|get_ipython)\b|:=|^@"
)
_ALWAYS = re.compile(rf"__future__|import *\*|{SETTINGS.pattern}")


def read_relevant(
    pieces: Sequence[Piece], graded: Collection[str], read: Callable[[Piece], list[Statement]]
) -> dict[Piece, list[Statement]]:
    """Reads each piece that might bind or change something that the graded names need.

    Any mention of a name that holds data may change it. A function, a module or a builtin is
    changed only by a piece that may bind its name.
    """
    words = {piece: _words(piece.text) for piece in pieces}
    may_bind = {piece: _may_bind(piece.text, words[piece]) for piece in pieces}
    for piece in pieces:  # calling a graded name is only a demonstration
        only_called = {n for n in words[piece].intersection(graded) if _is_only_called(n, piece)}
        words[piece] = words[piece] - only_called
    fixed = set(vars(builtins))
    for piece in pieces:
        if function := _FUNCTION.match(piece.text):
            fixed.add(function[1])
        elif _IMPORT.match(piece.text):
            fixed.update(_WORD.findall(_COMMENT.sub("", piece.text)))
    wanted, data = set(graded), set(graded) - fixed
    found: dict[Piece, list[Statement]] = {}
    always = {piece for piece in pieces if not graded or _ALWAYS.search(piece.text)}
    fresh = [*always]
    while True:
        found |= {piece: read(piece) for piece in fresh}
        known = len(wanted) + len(data)
        for piece, inside in found.items():
            touches_data = not words[piece].isdisjoint(data)
            for each in inside:
                if touches_data or not graded or each.binds & wanted or piece in always:
                    wanted |= each.reads
                    data |= each.reads - fixed
                if touches_data and not each.module:  # it may share the data, or change it later
                    data |= each.binds.difference(graded)
        unread = (piece for piece in pieces if piece not in found)
        fresh = [piece for piece in unread if words[piece] & data or may_bind[piece] & wanted]
        if not fresh and known == len(wanted) + len(data):
            return {piece: found[piece] for piece in pieces if piece in found}


def _words(text: str) -> set[str]:
    return set(_WORD.findall(unicodedata.normalize("NFKC", text)))  # as Python reads names


def _is_only_called(name: str, piece: Piece) -> bool:
    return piece.text.count(name) == piece.text.count(f"{name}(")


def _may_bind(text: str, words: set[str]) -> set[str]:
    if (function := _FUNCTION.match(text)) and "global" not in words:
        return _words(function[1])
    if _MAY_DO_ANYTHING.search(text):
        return words
    return _words(" ".join(_TARGETS.findall(text)))
