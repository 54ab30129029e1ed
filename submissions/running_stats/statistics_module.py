"""Right: StatisticsError is a ValueError, count is a property, and add can be chained."""

import math
import statistics
from dataclasses import dataclass, field


@dataclass
class RunningStats:
    values: list = field(default_factory=list)

    @property
    def count(self):
        return len(self.values)

    def add(self, value):
        if not math.isfinite(value):
            raise ValueError("not finite")
        self.values.append(value)
        return self

    def mean(self):
        return statistics.mean(self.values)

    def variance(self):
        return statistics.pvariance(self.values)
