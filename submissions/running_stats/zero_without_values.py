"""Wrong: answers 0 when there are no values."""

import math


class RunningStats:
    def __init__(self):
        self.values = []
        self.count = 0

    def add(self, value):
        if math.isnan(value) or math.isinf(value):
            raise ValueError(value)
        self.count += 1
        self.values.append(value)

    def mean(self):
        if not self.values:
            return 0
        return sum(self.values) / self.count

    def variance(self):
        mean = self.mean()
        return sum((value - mean) ** 2 for value in self.values) / max(self.count, 1)
