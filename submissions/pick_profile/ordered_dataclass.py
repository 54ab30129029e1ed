"""Right: a dataclass whose field order is the order of the rules."""

from dataclasses import dataclass


@dataclass(frozen=True, order=True, slots=True)
class Candidate:
    distance: int
    memory: int
    index: int


def pick_profile(profiles, shape):
    candidates = [
        Candidate(sum(abs(x - o) for x, o in zip(shape, opt)), sum(high), index)
        for index, (low, opt, high) in enumerate(profiles)
        if len(opt) == len(shape) and all(a <= x <= b for a, x, b in zip(low, shape, high))
    ]
    return sorted(candidates)[0].index if candidates else None
