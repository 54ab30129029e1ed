"""Searches for the fewest edits, small or borrowed, after which a solution passes every case."""

import ast
import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import count, islice
from statistics import median

from grader.hints.borrowing import Borrower, Move
from grader.hints.edit import MOST_LINES, Candidate, Code, Edit, code_lines
from grader.hints.repairs import Repairs, rarity
from grader.hints.small_edits import small_edits
from grader.hints.trials import PASSED, Allowance, Trials
from grader.model.case import Case
from grader.submission.layout import files_of
from grader.submission.statements import bound_by, dependencies, statements

Scores = dict[Case, int]
# A part of the search, which gives its odds after each step. One more halves its share of the work.
Lead = Iterator[float]

_AT_ONCE = 48
_TINY_CASE, _SMALL_CASE = 120, 3000  # bytes
_MOST_CASES, _MOST_SMALL_CASES, _SAMPLE_SIZE = 80, 30, 9
_ALIGNED_AT_FIRST, _ALIGNED_LATER = 40, 8  # right solutions, for each function
_MOST_BORROWED = 150  # moves, to go with the small ones
_PATIENCE = 8  # a slow repair may run this many times more lines
_MOST_GAINS, _MOST_HUNCHES = 12, 12
_ODDS_OF_BORROWING, _ODDS_OF_ANOTHER_PROBE, _ODDS_OF_A_HUNCH = 1.0, 3.5, 5.0
_WORK_OF_AN_EDIT, _WORK_OF_A_COPIED_BYTE, _WORK_OF_A_TURN = 35, 0.02, 45_000
# After a first repair the search goes on: through the single edits, and more for a costly one.
_WORK_FOR_RIVALS, _WORK_FOR_A_DOUBT, _SURE_COST = 400_000, 25_000, 10


class Search:
    """Tries every single edit first, and then goes on from those that came nearer, best first.

    Each candidate first meets only a *probe*: a case that failed before its last edit.
    """

    def __init__(
        self, trials: Trials, borrower: Borrower, allowance: Allowance, code: bytes
    ) -> None:
        self._trials, self._borrower, self._allowance = trials, borrower, allowance
        self._original, self._lines = Candidate(code), {*code_lines(code)}
        self._repairs = Repairs(code, borrower, allowance, self._passes)
        tops = statements(Code(code).tree.body)
        self._reads, self._defined = dependencies(tops), bound_by(tops)
        self._small: list[Case] = []
        self._further: list[Case] = []  # which only a repair meets
        self._sample: list[Case] = []  # a few failing and passing cases, to compare candidates by
        self._before: Scores = {}  # the original's
        self._tried: set[tuple[bytes, Case]] = set()
        self._compared: set[bytes] = set()
        self._put_off: list[tuple[Candidate, Candidate]] = []  # while a likelier repair stands
        self._gainful: set[tuple[bytes, str]] = set()  # what has been put for what, with a gain
        self._alike = defaultdict[object, dict[bytes, int]](
            dict
        )  # by scores: texts and edit counts
        self._leads: list[tuple[float, int, Lead]] = []
        self._arrivals = count()

    def repairs(self, cases: Sequence[Case], failed: Case) -> Iterator[Candidate]:
        """The candidates that pass the small cases, the likeliest first."""
        self._add(self._first_edits(self._choose_cases(cases, failed)), -math.inf)
        waited = 0.0  # since the first repair, which may only cancel the mistake or avoid it
        while self._leads and not self._allowance.is_spent:
            work, lead = self._allowance.left, heapq.heappop(self._leads)[2]
            if (odds := next(lead, None)) is not None:
                self._add(lead, odds)
            if (cost := self._repairs.least_cost) is None:
                continue
            waited += work - self._allowance.left
            patience = _WORK_FOR_RIVALS if odds == -math.inf else 0
            if waited >= max(patience, _WORK_FOR_A_DOUBT * (cost - _SURE_COST)):
                yield from self._checked()
        yield from self._checked()

    def _choose_cases(self, cases: Sequence[Case], failed: Case) -> list[Case]:
        """Gives those that the original fails. `failed` is one of them, but may be large."""
        self._small, self._further = _divided(cases)
        self._before = self._scores(self._original, self._small)
        passing = [case for case in self._small if self._before[case] == PASSED]
        if not _failing(self._before):
            larger = [*_failing(self._scores(self._original, self._further)), failed]
            self._before |= self._scores(self._original, [min(larger, key=_size)])
        failing = self._probes(self._before) or [*self._before][-1:]
        shown = max(_SAMPLE_SIZE * 2 // 3, _SAMPLE_SIZE - len(passing))
        self._sample = (failing[:shown] + passing)[:_SAMPLE_SIZE]
        return failing

    def _checked(self) -> Iterator[Candidate]:
        """The repairs so far, but for those that fail a case which they have not met yet."""
        for repair in self._repairs.take():
            failing = self._refuting(repair, self._scores(repair, self._further))
            if not failing or self._allowance.is_spent:
                yield repair
            else:
                self._further.remove(failing[0])
                self._before |= self._scores(self._original, failing[:1])
                self._small.append(failing[0])
                self._add(self._follow(repair), 0)
        put_off, self._put_off = self._put_off, []
        for base, candidate in put_off:
            self._compare(base, [candidate])

    def _add(self, lead: Lead, odds: float) -> None:
        heapq.heappush(self._leads, (odds, next(self._arrivals), lead))

    def _first_edits(self, failing: list[Case]) -> Lead:
        """Every single edit, before anything else."""
        original, before, probe = self._original, self._before, failing[0]
        small, borrowed = self._moves(original, probe, _ALIGNED_AT_FIRST)
        if not before[probe] and (line := self._trials.hungry_line(original.text, probe)):
            # Edits elsewhere mostly fill the memory too, and few of those can be afforded.
            small.sort(key=lambda move: move[0].line != line)
        singles = [move for move in borrowed if len(move) == 1][:_MOST_BORROWED]
        yield from self._explore(original, before, small + singles, probe, -math.inf)
        self._add(self._explore(original, before, borrowed, probe, _ODDS_OF_BORROWING), 0)
        for odds, other in enumerate(failing[1:3]):
            later = _ODDS_OF_ANOTHER_PROBE + odds
            self._add(self._expand(original, before, other, later), later)
        # Two mistakes can hide each other, so that mending either one shows no gain.
        for move in singles[:_MOST_HUNCHES] + small[: 2 * _MOST_HUNCHES]:
            self._add(self._follow(original.then(move)), _ODDS_OF_A_HUNCH)

    def _follow(self, candidate: Candidate) -> Lead:
        """Looks closely at a candidate that seems nearer, and then at the edits of it."""
        if len(candidate.edits) >= self._repairs.most_edits:
            return
        scores = self._scores(candidate, [*dict.fromkeys(self._sample + self._small)])
        wrong_before, wrong = ({c.check for c in _failing(each)} for each in (self._before, scores))
        odds = self._odds(candidate, scores)
        odds -= 1.5 * min(len(wrong_before) - len(wrong), 2)
        yield odds - 0.5
        odds += max(-1.5, min(self._borrower.growth(self._original.text, candidate.text) / 6, 1.5))
        for probe in self._probes(scores)[:2]:
            yield odds
            yield from self._expand(candidate, scores, probe, odds)
            odds += 3

    def _odds(self, candidate: Candidate, scores: Scores) -> float:
        """They grow with what fails or was spoilt, with the edits, and with look-alikes."""
        alike = self._alike[tuple(scores.values())]
        alike[candidate.text] = len(candidate.edits)
        twins = sum(edits <= len(candidate.edits) for edits in alike.values())
        lacking = sum(PASSED - self._before[case] for case in scores) or 1
        left = sum(PASSED - score for score in scores.values())
        spoilt = sum(max(0, self._before[case] - score) for case, score in scores.items())
        edits = sum(0.3 + rarity(edit) * 0.7 for edit in candidate.edits)
        edits += self._repairs.size(candidate) / 40
        return 4 * min((left + spoilt) / lacking, 1.5) + edits + 1.2 * math.log2(twins)

    def _expand(self, base: Candidate, scores: Scores, probe: Case, odds: float) -> Lead:
        small, borrowed = self._moves(base, probe, _ALIGNED_LATER)
        ranks = {move: 3 * rank for rank, move in enumerate(borrowed[:_MOST_BORROWED])}
        made = {(edit.kind, edit.growth) for edit in base.edits}
        for rank, move in enumerate(small):
            # Two mistakes may be independent, and one is often copied along with its code.
            is_known = _replacement(base.text, move[0]) in self._gainful
            is_twin = (move[0].kind, move[0].growth) in made
            ranks[move] = rank // 16 if is_known or is_twin else rank
        yield from self._explore(base, scores, sorted(ranks, key=ranks.__getitem__), probe, odds)

    def _explore(
        self, base: Candidate, scores: Scores, moves: list[Move], probe: Case, odds: float
    ) -> Lead:
        """Tries the moves, some at each step."""
        untried, spent = self._untried(base, moves, probe), 0.0
        guards = [case for case, score in scores.items() if score == PASSED]
        while batch := [*islice(untried, _AT_ONCE)]:
            work = self._allowance.left
            if probe.size > _SMALL_CASE:  # cheap cases rule out most edits before the costly one
                batch = self._passing(self._passing(batch, guards[:1]), guards[1:4])
            probed = zip(batch, self._trials.scores(batch, [probe]), strict=True)
            gains = {each: score for each, (score,) in probed if score > scores[probe]}
            nearer = sorted(gains, key=lambda each: -gains[each])
            del nearer[max(_MOST_GAINS, [*gains.values()].count(PASSED)) :]
            nearer = [each for each in nearer if each.text not in self._compared]
            nearer = self._passing(nearer, guards[-1:])
            self._compare(base, [*filter(self._repairs.is_modest, nearer)])
            spent += work - self._allowance.left
            yield odds + math.log2(1 + spent / _WORK_OF_A_TURN)

    def _untried(self, base: Candidate, moves: list[Move], probe: Case) -> Iterator[Candidate]:
        for move in moves:
            each = base.then(move)
            if len(each.edits) > self._repairs.most_edits or (each.text, probe) in self._tried:
                continue
            self._tried.add((each.text, probe))
            lines = {*code_lines(each.text)}
            if max(len(lines - self._lines), len(self._lines - lines)) <= MOST_LINES:
                yield each

    def _compare(self, base: Candidate, candidates: list[Candidate]) -> None:
        """Makes a repair or a lead of each candidate that has gained on its probe."""
        sample = [*self._sample]
        for each, row in zip(candidates, self._trials.scores(candidates, sample), strict=True):
            self._compared.add(each.text)
            self._gainful.add(_replacement(base.text, each.edits[len(base.edits)]))
            scores = dict(zip(sample, row, strict=True))
            if not self._refuting(each, scores):
                if not self._repairs.is_worth_checking(each):
                    self._put_off.append((base, each))
                    continue
                scores = self._scores(each, self._small)
                if not (failing := self._refuting(each, scores)):
                    self._repairs.add(each)
                    continue
                if len(self._sample) < 2 * _SAMPLE_SIZE and failing[0] not in self._sample:
                    self._sample.append(failing[0])
            self._add(self._follow(each), self._odds(each, scores) - 0.5)

    def _refuting(self, candidate: Candidate, scores: Scores) -> list[Case]:
        """The failing cases, unless they are the largest, and only needed more lines to run."""
        by_size, failing = sorted(scores, key=_size), _failing(scores)
        is_hopeless = len(failing) > len(scores) / 2 and failing[0] in self._small
        if not failing or is_hopeless or any(scores[case] for case in by_size[-len(failing) :]):
            return failing
        least = by_size[-len(failing)]
        is_slow = self._trials.scores([candidate], [least], _PATIENCE) == [[PASSED]]
        return [] if is_slow else failing

    def _moves(self, base: Candidate, probe: Case, aligned: int) -> tuple[list[Move], list[Move]]:
        """The small ones and the borrowed ones, in the functions that the probe calls."""
        work = max(_WORK_OF_AN_EDIT, _WORK_OF_A_COPIED_BYTE * len(base.text))
        try:
            code = Code(base.text)
            edits = small_edits(code, int(self._allowance.left // work))
        except (SyntaxError, RecursionError):
            return [], []
        self._allowance.spend(work * len(edits))
        idle = _idle_lines(code, probe)
        small: list[Move] = [(edit,) for edit in edits if edit.line not in idle]
        return small, self._borrower.moves(base.text, idle, aligned)

    def _probes(self, scores: Scores) -> list[Case]:
        """The failing cases. The first runs the fewest functions, and so the fewest mistakes.

        It is small, but not the smallest, which any special case would mend.
        """
        failing = _spread(_failing(scores))
        calls = {c: len(self._reads.reached_from(c.steps.needs) & self._defined) for c in failing}
        simplest = min(failing, key=calls.__getitem__, default=None)
        alike = [case for case in failing if simplest and case.check == simplest.check]
        first = alike[:3][-1:]
        return first + [case for case in failing if case not in first]

    def _scores(self, candidate: Candidate, cases: Sequence[Case]) -> Scores:
        return dict(zip(cases, self._trials.scores([candidate], cases)[0], strict=True))

    def _passing(self, candidates: list[Candidate], cases: Sequence[Case]) -> list[Candidate]:
        rows = zip(candidates, self._trials.scores(candidates, cases), strict=True)
        return [each for each, row in rows if {*row} <= {PASSED}]

    def _passes(self, candidate: Candidate, is_quick: bool = False) -> bool:
        rest = [case for case in self._small if case not in self._sample]
        stages = self._sample[:3], self._sample[3:], rest
        return all(self._passing([candidate], cases) for cases in stages[: 1 if is_quick else 3])


def _idle_lines(code: Code, case: Case) -> set[int]:
    """Those of the functions that a case never calls. Calls across files are not followed."""
    if not case.steps.needs or files_of(code.source.decode()):
        return set()
    used = dependencies(statements(code.tree.body)).reached_from(case.steps.needs)
    return {
        line
        for node in code.tree.body
        if isinstance(node, ast.FunctionDef) and node.name not in used
        for line in range(node.lineno, (node.end_lineno or 0) + 1)
    }


def _replacement(text: bytes, edit: Edit) -> tuple[bytes, str]:
    return text[edit.start : edit.end], edit.text


def _size(case: Case) -> int:
    return case.size


def _failing(scores: Scores) -> list[Case]:
    return [case for case, score in scores.items() if score < PASSED]


def _divided(cases: Sequence[Case]) -> tuple[list[Case], list[Case]]:
    """Those on which even an endless loop costs little, and some of the others."""
    chosen = _spread([case for case in cases if case.size <= _SMALL_CASE])[:_MOST_CASES]
    first = chosen[:_MOST_SMALL_CASES]
    limit = max(_TINY_CASE, 2 * median([case.size for case in first] or [0]))
    small = [case for case in first if case.size <= limit]
    return small, [case for case in chosen if case not in small]


def _spread(cases: list[Case]) -> list[Case]:
    """The smallest case of each check first, then the second smallest of each, and so on."""
    seen: Counter[str] = Counter()
    ranks = {}
    for case in sorted(cases, key=_size):
        seen[case.check] += 1
        ranks[case] = seen[case.check]
    return sorted(ranks, key=ranks.__getitem__)
