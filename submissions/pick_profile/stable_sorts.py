"""Right: stable sorts of a copy, with a cache that is keyed by everything it depends on."""

from copy import deepcopy
from functools import lru_cache


@lru_cache(maxsize=None)
def distance(first, second):
    return sum(max(a, b) - min(a, b) for a, b in zip(first, second))


def pick_profile(profiles, shape):
    numbered = list(enumerate(deepcopy(profiles)))
    numbered.sort(key=lambda item: sum(item[1][2]))
    numbered.sort(key=lambda item: distance(tuple(shape), tuple(item[1][1])))
    for index, (low, _, high) in numbered:
        try:
            if all([a <= x <= b for a, x, b in zip(low, shape, high, strict=True)]):
                return index
        except ValueError:
            continue
