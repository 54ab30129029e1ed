"""Aligns a function with right ones, and makes edits that take over their differences."""

import ast
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import combinations, pairwise
from typing import Any, NamedTuple

from grader.hints.edit import MOST_LINES, Edit, Kind, kind_of_line
from grader.hints.outline import (
    BOUND,
    READ,
    Clause,
    Outline,
    every_clause,
    names_in,
    outlines,
    renamed,
    traits_of,
    unmarked,
    words_of,
)
from grader.hints.right_solutions import RightSolutions
from grader.hints.trials import Allowance

Move = tuple[Edit, ...]  # edits of one text, from its end to its start, so that their offsets hold

_MOST_CHANGES = 10  # of one alignment, since all their small sets are considered
_MOST_PAIRS = 3000  # of clauses in one alignment
_LONGEST_SPLIT = 400  # characters of two clauses; comparing all their parts is quadratic
_NEAR = 25  # the cost of about two clauses
_LEAST_LIKENESS = 0.15  # of two variables' uses
_ALIGNED_FOR_DISTANCE, _SPLIT_INTO_PARTS = 4, 15
_WORK_OF_A_BYTE, _WORK_OF_A_PART_BYTE, _WORK_OF_A_PAIR, _WORK_OF_A_SET = 1.5, 5, 3, 3


class ClauseDiff(NamedTuple):
    """A clause to replace, delete or insert, or only a header to replace."""

    own: Clause | None
    other: Clause | None
    cost: float
    is_header: bool = False
    beside: tuple[Clause, bool] | None = None  # an insertion's neighbour, and whether it is above


class Alignment:
    """The cheapest way from one outline to another, with the other's variables renamed."""

    def __init__(self, own: Outline, other: Outline) -> None:
        self.names = _matched_variables(own, other)
        self._traits: dict[int, frozenset[object]] = {}
        for outline, names in ((own, {}), (other, self.names)):
            words = {READ + old: READ + new for old, new in names.items()}
            for clause, head in zip(every_clause(outline.body), outline.words, strict=True):
                self._traits[id(clause)] = traits_of([words.get(word, word) for word in head])
        self._sizes: dict[int, int] = {}
        self.cost, self.differences = self._blocks(own.body, other.body)

    def _size(self, clause: Clause) -> int:
        if id(clause) not in self._sizes:
            size = len(self._traits[id(clause)]) + sum(map(self._size, clause.body))
            self._sizes[id(clause)] = size
        return self._sizes[id(clause)]

    def _blocks(
        self, own: Sequence[Clause], other: Sequence[Clause]
    ) -> tuple[float, tuple[ClauseDiff, ...]]:
        """An edit distance: each cell has the best way between two blocks' first clauses."""
        if not own:
            return math.inf, ()
        row: list[tuple[float, tuple[ClauseDiff, ...]]] = [(0, ())]
        for new in other:
            insertion = ClauseDiff(None, new, self._size(new), beside=(own[0], False))
            row.append((row[-1][0] + insertion.cost, (*row[-1][1], insertion)))
        for old in own:
            deletion = ClauseDiff(old, None, self._size(old))
            above, row = row, [(row[0][0] + deletion.cost, (*row[0][1], deletion))]
            for at, new in enumerate(other):
                cost, changes = self._clauses(old, new)
                best = above[at][0] + cost, above[at][1] + changes
                if (cost := above[at + 1][0] + deletion.cost) < best[0]:
                    best = cost, (*above[at + 1][1], deletion)
                if (cost := row[at][0] + self._size(new)) < best[0]:
                    insertion = ClauseDiff(None, new, self._size(new), beside=(old, True))
                    best = cost, (*row[at][1], insertion)
                row.append(best)
        return row[-1]

    def _clauses(self, old: Clause, new: Clause) -> tuple[float, tuple[ClauseDiff, ...]]:
        cost: float = len(self._traits[id(old)] ^ self._traits[id(new)])
        if not (old.body or new.body):
            return cost, (ClauseDiff(old, new, cost),) if cost else ()
        # A statement may be the same but for the `if` or the loop around it.
        shared = max(
            len(self._traits[id(a)] & self._traits[id(b)])
            for a in (old, *old.body[:1])
            for b in (new, *new.body[:1])
        )
        whole = self._size(old) + self._size(new) - 1.5 * shared
        if old.body and new.body:
            inner, changes = self._blocks(old.body, new.body)
            if cost + inner <= whole:
                header = (ClauseDiff(old, new, cost, is_header=True),) if cost else ()
                return cost + inner, header + changes
        return whole, (ClauseDiff(old, new, whole),)


def _matched_variables(own: Outline, other: Outline) -> dict[str, str]:
    """The name in `own` for each variable of `other`: the one used most alike, or a new one."""
    names = dict(zip(other.parameters, own.parameters, strict=False))
    likeness = {
        (old, new): len(theirs & ours) / (len(theirs | ours) or 1) + 0.05 * (old == new)
        for old, theirs in other.uses.items()
        if old in other.variables
        for new, ours in own.uses.items()
    }
    for old, new in sorted(likeness, key=lambda pair: -likeness[pair]):
        if likeness[old, new] >= _LEAST_LIKENESS and old not in names and new not in names.values():
            names[old] = new
    spare = (f"new{n}" for n in range(1, 10**4) if f"new{n}" not in own.variables)
    return names | {old: next(spare) for old in other.variables if old not in names}


class Change(NamedTuple):
    """A difference as an edit, with the names that its text needs and those that it brings."""

    edit: Edit
    cost: float
    lines: int
    needs: set[str]
    binds: set[str]


class Borrower:
    """Compares versions of one student's code with the right solutions."""

    def __init__(self, right: RightSolutions, whole_file: str, allowance: Allowance) -> None:
        self._right, self._file, self._allowance = right, whole_file, allowance
        self._outlines: dict[bytes, list[Outline]] = {}
        self._distances: dict[tuple[str, str], float] = {}

    @cached_property
    def _known(self) -> set[str]:
        """The words of the file, whose imports and data are not in the code that is searched."""
        return {*re.findall(r"\w+", self._file)}

    def outlines(self, text: bytes) -> list[Outline]:
        """Those of a version of the code."""
        if text not in self._outlines:
            self._allowance.spend(2 * _WORK_OF_A_BYTE * len(text))
            self._outlines[text] = outlines(text, self._right.is_program)
        return self._outlines[text]

    def growth(self, old: bytes, new: bytes) -> float:
        """How much further a new version is from the right solutions, function by function."""
        return self._distance(new) - self._distance(old)

    def _distance(self, text: bytes) -> float:
        total = 0.0
        for own in self.outlines(text):
            key = own.name, own.text
            if key not in self._distances:
                costs = (each.cost for each in self._alignments(own, _ALIGNED_FOR_DISTANCE))
                # The further the nearest one is, the less a step towards it means.
                self._distances[key] = _NEAR * math.log1p(min(costs, default=0) / _NEAR)
            total += self._distances[key]
        return total

    def moves(self, text: bytes, idle: set[int], most: int) -> list[Move]:
        """Sets of differences from the `most` nearest solutions, the likeliest repairs first.

        A set is likelier if it is small, leaves little difference, and many solutions suggest it.
        Functions on the `idle` lines are left alone.
        """
        weights = defaultdict[Move, float](float)
        for own in self.outlines(text):
            if getattr(own.node, "lineno", 0) in idle:
                continue
            for name in sorted(names_in(own.text, READ)):
                if name not in own.variables and (lacking := self._definitions(own, {name})):
                    weights[lacking] += 1
            for rank, alignment in enumerate(self._alignments(own, most)):
                for move, weight in self._sets(own, alignment):
                    weights[move] += weight
                for move, weight in _parts(own, alignment) if rank < _SPLIT_INTO_PARTS else ():
                    self._allowance.spend(_WORK_OF_A_PART_BYTE * len(move[0].text))
                    weights[move] += weight
        return sorted(weights, key=lambda move: -weights[move])

    def _alignments(self, own: Outline, most: int) -> Iterator[Alignment]:
        for other in self._right.nearest(own, most):
            pairs = len(own.words) * len(other.words) + len(own.uses) * len(other.uses)
            if pairs <= _MOST_PAIRS and not self._allowance.is_spent:
                size = len(own.text) + len(other.text)
                self._allowance.spend(_WORK_OF_A_BYTE * size + _WORK_OF_A_PAIR * pairs)
                if (alignment := Alignment(own, other)).cost < math.inf:
                    yield alignment

    def _sets(self, own: Outline, alignment: Alignment) -> Iterator[tuple[Move, float]]:
        every = (self._change(own, each, alignment.names) for each in alignment.differences)
        changes = [each for each in every if each.lines <= MOST_LINES][:_MOST_CHANGES]
        for count in range(1, min(len(changes), MOST_LINES) + 1):
            self._allowance.spend(_WORK_OF_A_SET * (sets := math.comb(len(changes), count)))
            for chosen in combinations(reversed(changes), count):
                if sum(each.lines for each in chosen) > MOST_LINES:
                    continue
                move = tuple(each.edit for each in chosen)
                if any(above.end > below.start for below, above in pairwise(move)):
                    continue  # clauses that share a line, where one edit spoils the other's offsets
                if needs := set().union(*(each.needs for each in chosen)):
                    lacking = needs.difference(*(each.binds for each in chosen))
                    if len(definitions := self._definitions(own, lacking)) < len(lacking):
                        continue
                    move += definitions
                left = alignment.cost - sum(each.cost for each in chosen)
                yield move, _weight(left, alignment.cost) / sets

    def _definitions(self, own: Outline, names: set[str]) -> Move:
        """Puts the imports and helpers that right solutions have for some names before the code."""
        if not names <= self._right.definitions.keys() or "." in own.name:
            return ()
        line = getattr([*getattr(own.node, "decorator_list", ()), own.node][0], "lineno", 1)
        start = own.code.line_span(line, line)[0]
        texts = (self._right.definitions[name] for name in sorted(names))
        return tuple(Edit(start, start, f"{text}\n", line, Kind.MISSING, True) for text in texts)

    def _change(self, own: Outline, difference: ClauseDiff, names: dict[str, str]) -> Change:
        code, (old, new, cost, is_header, beside) = own.code, difference
        clause = beside[0] if beside else old
        assert clause
        line, indent = clause.first_line, code.indent_of(clause.first_line)
        start, end = code.line_span(line, clause.last_line)
        marked = renamed(new.head if is_header else new.text(indent), names) if new else ""
        text, kind = unmarked(marked), kind_of_line(code.lines[line - 1])
        lines = text.count("\n") + 1
        if beside and beside[1]:
            gap = code.source[end : end + 1].decode()  # the last line has no line end
            start = end = end + len(gap)
            text, line, kind = f"{text}\n" if gap else f"\n{text}", clause.last_line, Kind.MISSING
        elif beside:
            end, text, kind = start, f"{text}\n", Kind.MISSING
        elif not new:
            end, lines = min(end + 1, len(code.source)), len([*every_clause([clause])])
        else:
            start, end = clause.start, clause.head_end if is_header or not clause.body else end
            text = text.lstrip()
            if code.source.startswith(b"elif", start) and text.startswith("if "):
                text = text if clause.head.startswith("el") else f"el{text}"
            replaced = [clause] if is_header else [*every_clause([clause])]
            lines = max(lines, len(replaced))
            line = next((c.first_line for c in replaced if c.head not in marked), line)
            kind = kind_of_line(code.lines[line - 1])
        needs = names_in(marked, READ) - self._known
        edit = Edit(start, end, text, line, kind, True)
        return Change(edit, cost, lines, needs, names_in(marked, BOUND))


def _weight(left: float, whole: float) -> float:
    return 1 / (left + 10) / (whole + 10)


def _parts(own: Outline, alignment: Alignment) -> Iterator[tuple[Move, float]]:
    """Takes over one expression of a clause, and leaves the rest as the student wrote it."""
    for old, new, cost, *_ in alignment.differences:
        if not (old and new and old.node) or len(old.head + new.head) > _LONGEST_SPLIT:
            continue
        for ours, marked in _differing(old.node, new.node, alignment.names):
            if names_in(marked, READ) - names_in(marked, BOUND) <= {*own.variables}:
                kind = kind_of_line(own.code.lines[ours.lineno - 1])
                edit = own.code.replace(ours, unmarked(marked), kind)._replace(is_borrowed=True)
                left = alignment.cost - min(cost, 2 * len(words_of(marked)))
                yield (edit,), _weight(left, alignment.cost) / len(alignment.differences) / 3


def _differing(ours: Any, theirs: Any, names: dict[str, str]) -> Iterator[tuple[ast.expr, str]]:
    """The expressions at the same places in two trees that are not the same."""
    if type(ours) is not type(theirs) or isinstance(ours, ast.JoinedStr):
        return
    for a, b in zip(_expressions(ours), _expressions(theirs), strict=False):
        if (marked := renamed(ast.unparse(b), names)) != ast.unparse(a):
            yield a, marked
            yield from _differing(a, b, names)


def _expressions(node: ast.AST) -> Iterator[ast.expr]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.keyword | ast.comprehension):
            yield from _expressions(child)
        elif isinstance(child, ast.expr):
            yield child
