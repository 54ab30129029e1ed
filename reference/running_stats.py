"""The mean and variance of a stream of numbers, by Welford's method."""

import math


class RunningStats:
    def __init__(self) -> None:
        self.count = 0
        self._mean = self._squares = 0.0

    def add(self, value: float) -> None:
        if not math.isfinite(value):
            raise ValueError("the value is not finite")
        self.count += 1
        step = value - self._mean
        self._mean += step / self.count
        self._squares += step * (value - self._mean)

    def mean(self) -> float:
        self._require_values()
        return self._mean

    def variance(self) -> float:
        self._require_values()
        return self._squares / self.count

    def _require_values(self) -> None:
        if not self.count:
            raise ValueError("there are no values yet")
