"""Right: min with a key, and annotations throughout."""

from __future__ import annotations

from typing import Optional

Profile = tuple[list[int], list[int], list[int]]


def pick_profile(profiles: list[Profile], shape: list[int]) -> Optional[int]:
    def accepts(i: int) -> bool:
        low, _, high = profiles[i]
        return len(low) == len(shape) and all(a <= x <= b for a, x, b in zip(low, shape, high))

    def cost(i: int) -> tuple[int, int]:
        _, opt, high = profiles[i]
        return sum(abs(x - o) for x, o in zip(shape, opt)), sum(high)

    indexes: range = range(len(profiles))
    return min(filter(accepts, indexes), key=cost, default=None)
