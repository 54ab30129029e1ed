"""Wrong: raises another class of exception."""

import math


class RunningStats:
    def __init__(self):
        self.values = []
        self.count = 0

    def add(self, value):
        if math.isnan(value) or math.isinf(value):
            raise RuntimeError(value)
        self.count += 1
        self.values.append(value)

    def mean(self):
        if not self.values:
            raise RuntimeError("empty")
        return sum(self.values) / self.count

    def variance(self):
        mean = self.mean()
        return sum((value - mean) ** 2 for value in self.values) / self.count
