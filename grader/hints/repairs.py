"""Chooses the likeliest repair among those that leave a solution the student's own."""

import ast
import difflib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from grader.hints.borrowing import Borrower
from grader.hints.edit import MOST_LINES, Candidate, Edit, Kind, code_lines
from grader.hints.outline import READ, Clause, names_in, words_of
from grader.hints.trials import Allowance

_MOST_LINES_FOR_MANY_EDITS = 100  # with more, a hint could tell more bits than one of two edits
_MOST_DROPPED = 12
_WORK_OF_A_COMPARISON, _WORK_OF_A_PAIR = 120, 0.05  # of lines
_LOOPS = (ast.For, ast.While)
# Right code has these less often than their alternatives, so a repair should rather remove them.
_RARE_WORDS = frozenset(["-=", "*=", "/=", "-", "not", "!=", "or", "pass"])


class Changes(NamedTuple):
    """What tells two texts apart, beside comments and indentation."""

    lines: int  # one that takes another's place counts once
    dropped: int  # those that no new line resembles
    lost: Counter[str]  # words
    added: Counter[str]


class Repairs:
    """Those that have been found so far."""

    def __init__(
        self,
        original: bytes,
        borrower: Borrower,
        allowance: Allowance,
        passes: Callable[[Candidate, bool], bool],
    ) -> None:
        """`passes` tries a candidate on the small cases, or quickly on just a few."""
        self._original, self._borrower, self._passes = original, borrower, passes
        self._allowance = allowance
        self._compared: dict[bytes, Changes] = {}
        self._costs: dict[Candidate, float] = {}
        self._words = [len(words) for each in borrower.outlines(original) for words in each.words]
        is_short = original.count(b"\n") < _MOST_LINES_FOR_MANY_EDITS
        self.most_edits = MOST_LINES if is_short else 2

    @property
    def least_cost(self) -> float | None:
        """That of the best repair, in the units of `size`."""
        return min(self._costs.values(), default=None)

    def take(self) -> list[Candidate]:
        """All of them, the likeliest to be the true one first."""
        found, self._costs = self._costs, {}
        ranked = sorted(found, key=found.__getitem__)
        # On the same lines, small edits give a more exact hint than borrowed ones.
        return sorted(ranked, key=lambda r: _borrows(r) or _lines(r) != _lines(ranked[0]))

    def is_modest(self, candidate: Candidate) -> bool:
        """Whether it changes few lines, and does not replace most of the code."""
        found = self._changes(candidate.text)
        if found.lines > MOST_LINES or 2 * found.dropped > len(self._words):
            return False
        return _is_slight(candidate) or self._keeps_most(found)

    def size(self, candidate: Candidate) -> float:
        """About three for each word that it adds or removes."""
        return _size(candidate, self._changes(candidate.text))

    def is_worth_checking(self, candidate: Candidate) -> bool:
        """Whether it could be among the best, if it is a repair."""
        if (best := self.least_cost) is None:
            return True
        found = self._changes(candidate.text)
        return (
            _size(candidate, found) / 1.5 <= best + 3 and self._cost(candidate, found) <= best + 3
        )

    def add(self, repair: Candidate) -> None:
        """Keeps the edits that are needed, unless they make most of the code idle."""
        while fewer := next(
            (r for r in self._with_one_edit_less(repair) if self._passes(r, False)), None
        ):
            repair = fewer
        text, loops = (repair.text, []) if _is_slight(repair) else self._without_idle(repair.text)
        found = self._changes(text)
        if _is_slight(repair) or (self._keeps_most(found) and not self._allowance.is_spent):
            # The mistake is in a loop that the repair goes round, so that is named too.
            marks = (Edit(0, 0, "", line, Kind.LOOP) for line in loops)
            repair = repair.then(islice(marks, self.most_edits - len(repair.edits)))
            self._costs[repair] = self._cost(repair, found)

    def _changes(self, text: bytes) -> Changes:
        if text not in self._compared:
            self._allowance.spend(_WORK_OF_A_COMPARISON + _WORK_OF_A_PAIR * text.count(b"\n") ** 2)
            self._compared[text] = _changes(self._original, text)
        return self._compared[text]

    def _keeps_most(self, found: Changes) -> bool:
        kept = sum(self._words) - found.lost.total()
        keeps_words = kept >= found.lost.total() and 2 * kept >= found.added.total()
        return keeps_words and 2 * found.dropped <= len(self._words)

    def _cost(self, repair: Candidate, found: Changes) -> float:
        """The true repair is small, and leads to what was meant, which is like a right solution."""
        old, new, size = self._original, repair.text, _size(repair, found)
        growth = max(self._borrower.growth(old, new) / 2, -size / 3)
        places = max(len(repair.edits), found.lines)
        # Students leave things out more often than they write needless ones, so a repair that
        # drops code, or leaves a variable unread, has probably gone round the mistake.
        dropped = max(found.lost.total() - found.added.total(), 0)
        unread = max(self._unused(new) - self._unused(old), 0)
        return size + growth + 6 * (places - 1) + 3 * _borrows(repair) + 1.5 * dropped + 10 * unread

    def _unused(self, text: bytes) -> int:
        """How many variables are never read."""
        functions = self._borrower.outlines(text)
        return sum(len({*each.variables} - names_in(each.text, READ)) for each in functions)

    def _with_one_edit_less(self, repair: Candidate) -> Iterator[Candidate]:
        """Without each of several edits in turn, unless a later one builds on it."""
        for at, dropped in enumerate(repair.edits if len(repair.edits) > 1 else ()):
            fewer, start = Candidate(self._original).then(repair.edits[:at]), dropped.start
            lines = dropped.text.count("\n") - fewer.text.count(b"\n", start, dropped.end)
            for edit in repair.edits[at + 1 :]:
                if edit.end <= start:
                    fewer, start = fewer.then([edit]), start + edit.growth
                elif edit.start >= start + len(dropped.text.encode()):
                    first, last = edit.start - dropped.growth, edit.end - dropped.growth
                    line = max(edit.line - lines, 1)
                    fewer = fewer.then([edit._replace(start=first, end=last, line=line)])
                else:
                    break
            else:
                yield fewer

    def _without_idle(self, text: bytes) -> tuple[bytes, list[int]]:
        """One borrowed line can do a function's whole job, and so replaces what it leaves idle.

        Also gives the first lines of the loops that are idle.
        """
        before = {each.text for each in self._borrower.outlines(self._original)}
        clauses: list[Clause] = []
        for each in self._borrower.outlines(text):
            is_called_less = text.count(name := each.name.encode()) < self._original.count(name)
            if each.text not in before or is_called_less:
                clauses += _outermost(each.body)
        for is_quick in (True, False):
            lines, loops = text.split(b"\n"), []
            for clause in reversed(clauses[-_MOST_DROPPED:]):
                if self._passes(Candidate(b"\n".join(fewer := _without(lines, clause))), is_quick):
                    lines = fewer
                    loops += [clause.first_line] if isinstance(clause.node, _LOOPS) else []
            bare = b"\n".join(lines)
            if bare == text or self._passes(Candidate(bare), False):
                break
        return b"\n".join(line for line in lines if line.strip() != b"pass"), loops


def _without(lines: list[bytes], clause: Clause) -> list[bytes]:
    """The other lines keep their numbers."""
    first, last = clause.first_line - 1, clause.last_line
    indent = lines[first].removesuffix(lines[first].lstrip())
    return [*lines[:first], indent + b"pass", *[b""] * (last - first - 1), *lines[last:]]


def _outermost(block: Sequence[Clause]) -> Iterator[Clause]:
    """A needless branch that is reached is only a special case, so it is left out."""
    is_reached = True
    for clause in block:
        if isinstance(clause.node, (*_LOOPS, ast.FunctionDef)) or not clause.body or not is_reached:
            yield clause
        else:
            yield from (each for each in _outermost(clause.body) if each.body)
        is_reached &= not isinstance(clause.node, ast.Return)


def _is_slight(repair: Candidate) -> bool:
    """Such a repair may change the only line of a function."""
    return len(repair.edits) <= 2 and not _borrows(repair)


def _borrows(repair: Candidate) -> bool:
    return any(edit.is_borrowed for edit in repair.edits)


def _lines(repair: Candidate) -> set[int]:
    return {edit.line for edit in repair.edits}


def rarity(edit: Edit) -> float:
    """From 0 for the commonest kind of mistake to 1."""
    return 0.5 if edit.is_borrowed else edit.kind.value / len(Kind)


def _size(repair: Candidate, found: Changes) -> float:
    """How unlikely it is that the student has made just these mistakes."""
    rare = sum(found.added[word] - found.lost[word] for word in _RARE_WORDS)
    added, lost = found.added.total(), found.lost.total()
    if not _borrows(repair):  # a small edit is one idea, however it is spelt or repeated
        added, lost = min(len(found.added), 3 * len(repair.edits)), len(found.lost)
    words = max(added + lost, 2) if added or lost else 2.5  # code that has only moved
    return 3 * words + 2 * rare + 2 * sum(map(rarity, repair.edits))


def _changes(old: bytes, new: bytes) -> Changes:
    """A word is kept only if it is in the one new line that is most like its own."""
    ours, theirs = code_lines(old), code_lines(new)
    lines, gone, come = 0, list[Counter[str]](), list[Counter[str]]()
    for tag, start, end, first, last in difflib.SequenceMatcher(None, ours, theirs).get_opcodes():
        if tag != "equal":
            lines += max(end - start, last - first)
            gone += (Counter(words_of(line)) for line in ours[start:end])
            come += (Counter(words_of(line)) for line in theirs[first:last])
    lost, added = Counter[str](), Counter[str]()
    for line in come:
        partner = max(gone, key=lambda each: (each & line).total(), default=Counter[str]())
        added, lost = added + (line - partner), lost + (partner - line)
        if partner in gone:
            gone.remove(partner)
    return Changes(lines, len(gone), sum(gone, lost), added)
