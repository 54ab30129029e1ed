"""Searches for one or two edits after which a solution passes every case."""

import ast
import heapq
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations, islice
from typing import NamedTuple

from grader.hints import expression_edits, statement_edits
from grader.hints.edit import Code, Edit, behaviour
from grader.hints.expression_edits import Scope, Speller
from grader.hints.trials import PASSED, Allowance, Trials
from grader.model.case import Case
from grader.submission.layout import files_of
from grader.submission.statements import dependencies, statements

_AT_ONCE = 64
_SAMPLE_SIZE = 12
_SMALL_CASE, _MOST_SMALL_CASES = 3000, 80
_PROBES = 3
_MOST_VARIABLES = 10
_ALIKE_KEPT = 2
_MOST_NEARER, _MOST_PAIRED, _MOST_TWINS = 90, 14, 128
_WORK_OF_AN_EDIT, _WORK_OF_A_COPIED_BYTE = 45, 0.02


class Candidate(NamedTuple):
    """The code after some edits. Each edit's offsets are in the text that the last one left."""

    text: bytes
    edits: tuple[Edit, ...] = ()

    def then(self, edit: Edit) -> "Candidate":
        """The code after one more edit."""
        return Candidate(edit.apply(self.text), (*self.edits, edit))


class Search:
    """Tries every single edit first, and then a second one after those that came nearer."""

    def __init__(self, trials: Trials, allowance: Allowance, code: bytes) -> None:
        self._trials, self._allowance = trials, allowance
        self._original = Candidate(code)
        self._reads = dependencies(statements(Code(code).tree.body))
        self._tried = {code}
        self._before: dict[Case, int] = {}  # the original's scores
        self._probed: dict[Candidate, int] = {}  # each one's score on the probe that it last met
        self._sample: list[Case] = []  # a few failing and passing cases, to compare candidates by
        self._small: list[Case] = []

    def repairs(self, cases: Sequence[Case], failed: Case) -> Iterator[Candidate]:
        """The candidates that pass the small cases, the likeliest first."""
        small = _spread([case for case in cases if case.size <= _SMALL_CASE])[:_MOST_SMALL_CASES]
        self._note_scores_before(small)
        failing = _spread([case for case in small if self._before[case] < PASSED])
        if not failing:
            failing = [failed]
            self._note_scores_before(failing)
        passing = [case for case in small if case not in failing]
        shown = max(_SAMPLE_SIZE * 2 // 3, _SAMPLE_SIZE - len(passing))
        self._sample = (failing[:shown] + passing)[:_SAMPLE_SIZE]
        self._small = sorted(small, key=lambda case: case.size)
        probe = failing[0]
        singles = self._neighbours(self._original, [probe])
        if probe.size > _SMALL_CASE:  # cheap cases rule out most edits before the costly one runs
            singles = self._passing(self._passing(singles, passing[:1]), passing[1:4])
        text = self._original.text
        if not self._before[probe] and (line := self._trials.hungry_line(text, probe)):
            # Edits elsewhere mostly fill the memory too, and few of those can be afforded.
            for each in singles:
                if each.edits[0].line == line:
                    yield from self._complete([each], probe)
        yield from self._complete(singles, probe)
        yield from self._with_two_edits(singles, failing)

    def _with_two_edits(self, singles: list[Candidate], failing: list[Case]) -> Iterator[Candidate]:
        gains = {each: self._probed[each] - self._before[failing[0]] for each in singles}
        nearer = {each: gain for each, gain in gains.items() if gain > 0}
        others = self._neighbours(self._original, [])
        for probe in failing[1:_PROBES]:
            pool = [each for each in singles + others if each not in nearer]
            pool = self._reachable(self._original, pool, [probe])
            for each, (score,) in zip(pool, self._scores(pool, [probe]), strict=True):
                if score > self._before[probe]:
                    nearer[each] = score - self._before[probe]
        best = sorted(nearer, key=lambda each: -nearer[each])[:_MOST_NEARER]
        promising = self._most_promising(best)
        pairs = [*combinations([each for each, _ in promising[:_MOST_PAIRED]], 2)]
        pairs += _twins(self._original.text, [*best, *singles, *others])[:_MOST_TWINS]
        yield from self._complete(self._untried(_joined(pairs)), failing[0])
        yield from self._second_edits(promising)
        # Two mistakes can hide each other, so that mending either one shows no gain.
        rest = [each for each in singles if each not in nearer][:_MOST_NEARER]
        yield from self._second_edits(self._most_promising(rest))

    def _second_edits(self, bases: list[tuple[Candidate, list[Case]]]) -> Iterator[Candidate]:
        """Takes turns, so that a good start's rare edits wait for a fair start's common ones."""
        queue = [(rank + 1, rank, 0) for rank in range(len(bases))]
        neighbours: dict[int, list[Candidate]] = {}
        while queue and not self._allowance.is_spent:
            turn, rank, start = heapq.heappop(queue)
            base, failing = bases[rank]
            if rank not in neighbours:
                neighbours[rank] = self._neighbours(base, failing)
            if batch := neighbours[rank][start : start + _AT_ONCE]:
                yield from self._complete(batch, failing[0])
                heapq.heappush(queue, (turn + rank + 1, rank, start + _AT_ONCE))

    def _note_scores_before(self, cases: list[Case]) -> None:
        self._before.update(zip(cases, self._scores([self._original], cases)[0], strict=True))

    def _scores(self, candidates: Sequence[Candidate], cases: Sequence[Case]) -> list[list[int]]:
        rows = []
        for start in range(0, len(candidates), _AT_ONCE):
            texts = [each.text.decode() for each in candidates[start : start + _AT_ONCE]]
            rows += self._trials.scores(texts, cases)
        return rows

    def _passing(self, candidates: list[Candidate], cases: Sequence[Case]) -> list[Candidate]:
        rows = zip(candidates, self._scores(candidates, cases), strict=True)
        return [each for each, row in rows if {*row} <= {PASSED}]

    def _neighbours(self, base: Candidate, failing: list[Case]) -> list[Candidate]:
        if self._allowance.is_spent:
            return []
        work = max(_WORK_OF_AN_EDIT, _WORK_OF_A_COPIED_BYTE * len(base.text))
        try:
            edits = _single_edits(Code(base.text), self._allowance.affords(work))
        except (SyntaxError, RecursionError):
            return []
        self._allowance.spend(work * len(edits))
        found = [base.then(edit) for edit in edits]
        return self._untried(self._reachable(base, found, failing))

    def _reachable(
        self, base: Candidate, candidates: list[Candidate], failing: list[Case]
    ) -> list[Candidate]:
        """Leaves out the edits of a function that one of the failing cases never calls."""
        if files_of(base.text.decode()):  # without their imports, calls cannot be followed
            return candidates
        used = [self._reads.reached_from(case.steps.needs) for case in failing if case.steps.needs]
        idle = {
            line
            for node in ast.parse(base.text.decode()).body
            if isinstance(node, ast.FunctionDef) and any(node.name not in each for each in used)
            for line in range(node.lineno, (node.end_lineno or 0) + 1)
        }
        return [each for each in candidates if each.edits[-1].line not in idle]

    def _untried(self, candidates: list[Candidate]) -> list[Candidate]:
        new = []
        for each in candidates:
            if each.text not in self._tried:
                self._tried.add(each.text)
                new.append(each)
        return new

    def _complete(self, candidates: list[Candidate], probe: Case) -> Iterator[Candidate]:
        """Those that pass it all. Most fail the probe, which failed before, and cost no more."""
        for start in range(0, len(candidates), _AT_ONCE):
            alive = candidates[start : start + _AT_ONCE]
            scores = self._scores(alive, [probe])
            self._probed |= {each: score for each, (score,) in zip(alive, scores, strict=True)}
            alive = [each for each in alive if self._probed[each] == PASSED]
            for cases in (self._sample[-1:], self._sample[1::4], self._sample):
                alive = self._passing(alive, cases)
            for each in alive:
                yield from self._passing([each], self._small)

    def _most_promising(self, candidates: list[Candidate]) -> list[tuple[Candidate, list[Case]]]:
        """The best first, with the cases that each fails. Few are kept of those that act alike."""

        def loss(pair: tuple[Candidate, list[int]]) -> float:
            candidate, row = pair
            changes = [now - self._before[c] for c, now in zip(self._sample, row, strict=True)]
            spoiled = sum(change for change in changes if change < 0)
            return candidate.edits[0].kind.value / 2 - sum(changes) - spoiled

        rows = zip(candidates, self._scores(candidates, self._sample), strict=True)
        seen: Counter[tuple[int, ...]] = Counter()
        found = []
        for candidate, row in sorted(rows, key=loss):
            failing = _failing(self._sample, row)
            if not failing and seen[tuple(row)] < _ALIKE_KEPT:
                failing = _failing(self._small, self._scores([candidate], self._small)[0])
            seen[tuple(row)] += 1
            if failing and seen[tuple(row)] <= _ALIKE_KEPT:
                found.append((candidate, failing))
        return found


def _single_edits(code: Code, most: int) -> list[Edit]:
    """Each edit once, with the likelier kinds first. Some give text that does not compile.

    Their number can grow as the square of the code's size, so only the first `most` are made.
    """
    made = islice(_edits(code), most)
    edits = {edit[:3]: edit for edit in sorted(made, key=_rank, reverse=True)}
    changing = (e for e in edits.values() if code.source[e.start : e.end] != e.text.encode())
    return sorted(changing, key=_rank)


def _rank(edit: Edit) -> tuple[int, int]:
    return edit.kind.value, edit.line


def _edits(code: Code) -> Iterator[Edit]:
    scopes: dict[ast.AST, tuple[list[str], list[str]]] = {}
    speller = Speller(code)
    for node in behaviour(code.tree):
        scope = node
        while not isinstance(scope, Scope):
            scope = code.parent[scope]
        if scope not in scopes:
            scopes[scope] = _variables(scope)
            yield from speller.respellings(scope, scopes[scope][0])
        variables, parameters = scopes[scope]
        if isinstance(node, ast.FunctionDef):
            yield from statement_edits.additions(code, node, variables, parameters)
        elif isinstance(node, ast.expr):
            for text, kind in expression_edits.variants(code, node, variables):
                yield code.replace(node, text, kind)
        else:
            for text, kind in statement_edits.variants(code, node, variables, parameters):
                yield code.replace(node, text, kind)
            yield from statement_edits.moves(code, node)


def _variables(scope: ast.AST) -> tuple[list[str], list[str]]:
    """The scope's variables, with its parameters first, and the parameters alone."""
    own = ast.walk(scope.args) if isinstance(scope, ast.FunctionDef) else ()
    parameters = [each.arg for each in own if isinstance(each, ast.arg) and each.arg != "self"]
    stored = (
        ast.unparse(node)
        for node in ast.walk(scope)
        if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Store)
    )
    return [*dict.fromkeys([*parameters, *stored])][:_MOST_VARIABLES], parameters


def _failing(cases: list[Case], scores: list[int]) -> list[Case]:
    return [case for case, score in zip(cases, scores, strict=True) if score < PASSED]


def _twins(text: bytes, singles: list[Candidate]) -> list[tuple[Candidate, Candidate]]:
    """The same edit in two places, since a mistake is often copied along with its code."""
    alike: dict[tuple[bytes, str], list[Candidate]] = {}
    for each in dict.fromkeys(singles):
        edit = each.edits[0]
        alike.setdefault((text[edit.start : edit.end], edit.text), []).append(each)
    return [pair for group in alike.values() for pair in combinations(group[:4], 2)]


def _joined(pairs: list[tuple[Candidate, Candidate]]) -> list[Candidate]:
    """Both edits of each pair that do not overlap. The later goes first, so offsets hold."""
    ordered = (sorted(pair, key=lambda each: each.edits[0].start) for pair in pairs)
    return [b.then(a.edits[0]) for a, b in ordered if a.edits[0].end <= b.edits[0].start]


def _spread(cases: list[Case]) -> list[Case]:
    """The smallest case of each check first, then the second smallest of each, and so on."""
    seen: Counter[str] = Counter()
    ranks = {}
    for case in sorted(cases, key=lambda case: case.size):
        seen[case.check] += 1
        ranks[case] = seen[case.check]
    return sorted(ranks, key=ranks.__getitem__)
