"""Right: a NamedTuple for each axis."""

from typing import NamedTuple


class Axis(NamedTuple):
    low: int
    opt: int
    high: int

    def holds(self, value: int) -> bool:
        return value in range(self.low, self.high + 1)


def pick_profile(profiles, shape):
    scores = {}
    for index, profile in enumerate(profiles):
        axes = [Axis._make(values) for values in zip(*profile)]
        if len(axes) == len(shape) and all(map(Axis.holds, axes, shape)):
            distance = sum(abs(axis.opt - value) for axis, value in zip(axes, shape))
            scores[index] = distance, sum(axis.high for axis in axes)
    return min(scores, key=scores.get) if scores else None
