"""Finds the hand-ins that share rare features, without comparing each with every other."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from grader.similarity.fingerprints import Description


class _Ramp(NamedTuple):
    """How far a measure counts: not at all up to `none`, in full from `full`, evenly between."""

    none: float
    full: float

    def __call__(self, value: float) -> float:
        return min(1, max(0, (value - self.none) / (self.full - self.none)))


# Which pairs are scored, and listed.
_MOST_PARTNERS = 10  # that are tried for one hand-in
_MOST_VISITS = 2000  # to the index, for one hand-in
_LEAST_SIMILARITY = 0.3
_MOST_PAIRS = 5000

# A pair gets the best of three scores. The first is how much of the smaller is in the larger.
_LENGTH = _Ramp(18, 30)  # in shared features. A line has about four
_WEIGHT = _Ramp(0, 20)  # of the shared features
_PARTIAL = 0.8  # of the score stays, if the match is a tiny part of the larger hand-in

# The second is the same for one task. A copy of one ranks below a copy of them all.
_ONE_TASK = 0.9

# The third is for a short match from end to end, which stands out only in a varied class.
_SHORT_LENGTH = _Ramp(6, 16)  # in shared features
_SHORT_RARITY = _Ramp(0.1, 0.4)  # their mean weight
_VARIETY = _Ramp(9, 21)  # in answers that are each one of a kind
_SHORT = 0.7  # the most that it scores, unless the very text is the same

# Common parts can make a rare whole. If the whole is the same, each feature adds weight.
_SAME_WHOLE = 2  # for each feature, but for those that may agree by chance
_BY_CHANCE = 40
_SAME_TEXT = 0.5  # for every feature, if even the names and comments agree
_RESPELT = 4  # a whole that is spelt otherwise proves as little as one that so many others wrote


class Match(NamedTuple):
    """Two hand-ins by their places in the class, with the ranges of lines that they share."""

    first: int
    second: int
    similarity: float
    first_lines: Sequence[Sequence[int]]  # each range is its first line and its last
    second_lines: Sequence[Sequence[int]]


class _Part(NamedTuple):
    """A hand-in, or one task of it."""

    shared: frozenset[int]  # the features that someone else has too
    weight: float  # of all its features


def matches(works: Sequence[Description]) -> list[Match]:
    """The most alike pairs, in order."""
    pairing = _Pairing(works)
    scores = {pair: pairing.score(*pair) for pair in set(pairing.candidates())}
    alike = [pair for pair, score in scores.items() if score[0] >= _LEAST_SIMILARITY]
    alike.sort(key=lambda pair: (-scores[pair][0], -scores[pair][1], pair))
    return [
        Match(a, b, scores[a, b][0], _ranges(works[a], works[b]), _ranges(works[b], works[a]))
        for a, b in alike[:_MOST_PAIRS]
    ]


class _Pairing:
    def __init__(self, works: Sequence[Description]) -> None:
        self._works = works
        self._wholes = [hash(frozenset(work.features)) for work in works]
        self._counts = Counter(each for place in range(len(works)) for each in self._keys(place))
        size = sum(bool(work.features) for work in works)
        # What this many have written is common: 19 in a class of 30, and 97 in one of 1,000.
        many = max(3.5, min(size, 2 + 3 * math.sqrt(size)))
        ramp = _Ramp(0, math.log(many / 2))
        rarity = {count: ramp(math.log(many / count)) for count in set(self._counts.values())}
        self._weights = {each: rarity[count] for each, count in self._counts.items() if count > 1}
        self._surprises = {
            each: math.log(len(works) / self._counts[each]) for each in self._weights
        }
        alone = sum(self._counts[whole] == 1 for whole in self._wholes)
        self._variety = _VARIETY(alone)
        self._parts = [[*map(self._part, (work.features, *work.tasks))] for work in works]

    def _keys(self, place: int) -> list[int]:
        work, whole = self._works[place], self._wholes[place]
        return [*work.features, work.text, whole, whole ^ work.spelling]

    def _part(self, features: Sequence[int]) -> _Part:
        shared = frozenset(self._weights.keys() & features)
        return _Part(shared, len(features) - len(shared) + self._weight(shared))

    def _weight(self, features: Iterable[int]) -> float:
        return math.fsum(map(self._weights.__getitem__, features))  # the same in any order

    def candidates(self) -> Iterator[tuple[int, int]]:
        """For each hand-in, those that have the most of its rarest features."""
        rare = [[*filter(self._weights.get, self._keys(at))] for at in range(len(self._works))]
        holders = defaultdict(list)
        for place, features in enumerate(rare):
            for feature in features:
                holders[feature].append(place)
        for place, features in enumerate(rare):
            met: list[int] = []
            for feature in sorted(features, key=lambda each: (self._counts[each], each)):
                if len(met) < _MOST_VISITS:
                    met += holders[feature]
            votes = Counter(met)
            del votes[place]
            for other, _ in votes.most_common(_MOST_PARTNERS):
                yield min(place, other), max(place, other)

    def score(self, first: int, second: int) -> tuple[float, float]:
        """The similarity, and how unlikely the match is by chance, which breaks ties."""
        work, other = self._works[first], self._works[second]
        (one, two), *tasks = zip(self._parts[first], self._parts[second], strict=True)
        if not (shared := one.shared & two.shared):
            return 0, 0
        added, others = self._as_whole(first, second, len(shared))
        of_larger, of_smaller = sorted(len(shared) / len(each.features) for each in (work, other))
        similarity = max(
            self._overlap(one, two, added) * (_PARTIAL + (1 - _PARTIAL) * of_larger),
            self._as_short(first, second, shared, added) * of_larger * of_smaller**3,
            *(_ONE_TASK * self._overlap(*each) for each in tasks),
        )
        surprise = math.fsum(map(self._surprises.__getitem__, shared))
        return round(similarity, 3), surprise / math.sqrt(others)

    def _as_whole(self, first: int, second: int, shared: int) -> tuple[float, int]:
        """The weight that being the same throughout adds, and how many others wrote the same."""
        work, other, whole = self._works[first], self._works[second], self._wholes[first]
        added, others = 0.0, _RESPELT
        if whole == self._wholes[second]:
            if work.spelling == other.spelling:
                others = self._counts[whole ^ work.spelling] - 1
            added = _SAME_WHOLE * self._weights[whole] * max(0, shared - _BY_CHANCE) / others
        if work.text == other.text:
            added = max(added, _SAME_TEXT * self._weights[work.text] * shared)
        return added, others

    def _as_short(self, first: int, second: int, shared: frozenset[int], added: float) -> float:
        """It is divided among all who wrote the same, so the usual answers get next to nothing."""
        if (text := self._works[first].text) == self._works[second].text:
            most = 1 / (self._counts[text] - 1)
        else:
            wholes = {self._wholes[first], self._wholes[second]}
            most = _SHORT / (sum(self._counts[each] for each in wholes) - 1)
        rarity = _SHORT_RARITY((self._weight(shared) + added) / len(shared))
        return most * rarity * self._variety * _SHORT_LENGTH(len(shared))

    def _overlap(self, first: _Part, second: _Part, added: float = 0) -> float:
        """How much of the smaller is in the larger, so that nothing added to a copy dilutes it."""
        shared = first.shared & second.shared
        if len(shared) <= _LENGTH.none or not (weight := self._weight(shared) + added):
            return 0
        share = weight / (min(first.weight, second.weight) + added)
        return share * _LENGTH(len(shared)) * _WEIGHT(weight) ** 2


def _ranges(work: Description, other: Description) -> list[list[int]]:
    """The lines of which at least half the features are in the other hand-in too."""
    others = set(other.features)
    balance: dict[int, int] = defaultdict(int)
    for feature, lines in zip(work.features, work.lines, strict=True):
        for line in lines:
            balance[line] += 1 if feature in others else -1
    ranges: list[list[int]] = []
    ends = dict(work.spans)
    for line in sorted(line for line in balance if balance[line] >= 0):
        if not ranges or ranges[-1][1] < line - 1:
            ranges.append([line, line])
        ranges[-1][1] = max(ranges[-1][1], ends.get(line, line))
    return ranges
