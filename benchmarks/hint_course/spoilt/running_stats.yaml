# Model-written right solutions with one mistake put in. No student wrote them.
# `lines` are the spoilt lines, or the lines on both sides of a deleted statement.
# The exercise is in the repository's own course. The first seven come from its right samples.
running_stats_spoilt_01:
  half: tuning
  lines: [7]
  source: |
    import math


    class RunningStats:
        def __init__(self):
            self.values = []
            self.count = 1

        def add(self, value):
            if math.isnan(value) or math.isinf(value):
                raise ValueError(value)
            self.count += 1
            self.values.append(value)

        def mean(self):
            if not self.values:
                raise ValueError("empty")
            return sum(self.values) / self.count

        def variance(self):
            mean = self.mean()
            return sum((value - mean) ** 2 for value in self.values) / self.count
running_stats_spoilt_02:
  half: tuning
  lines: [24]
  source: |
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
            return statistics.pstdev(self.values)
running_stats_spoilt_03:
  half: tuning
  lines: [10]
  source: |
    import math


    class RunningStats:
        def __init__(self):
            self.values = []
            self.count = 0

        def add(self, value):
            if math.isnan(value) and math.isinf(value):
                raise ValueError(value)
            self.count += 1
            self.values.append(value)

        def mean(self):
            if not self.values:
                raise ValueError("empty")
            return sum(self.values) / self.count

        def variance(self):
            mean = self.mean()
            return sum((value - mean) ** 2 for value in self.values) / self.count
running_stats_spoilt_04:
  half: tuning
  lines: [22]
  source: |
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
                raise ValueError("empty")
            return sum(self.values) / self.count

        def variance(self):
            mean = self.mean()
            return sum((value - mean) * 2 for value in self.values) / self.count
running_stats_spoilt_05:
  half: tuning
  lines: [21]
  source: |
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
            return statistics.median(self.values)

        def variance(self):
            return statistics.pvariance(self.values)
running_stats_spoilt_06:
  half: tuning
  lines: [11, 12]
  source: |
    import math


    class RunningStats:
        def __init__(self):
            self.values = []
            self.count = 0

        def add(self, value):
            if math.isnan(value) or math.isinf(value):
                raise ValueError(value)
            self.values.append(value)

        def mean(self):
            if not self.values:
                raise ValueError("empty")
            return sum(self.values) / self.count

        def variance(self):
            mean = self.mean()
            return sum((value - mean) ** 2 for value in self.values) / self.count
running_stats_spoilt_07:
  half: tuning
  lines: [15]
  source: |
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
            if math.isfinite(value):
                raise ValueError("not finite")
            self.values.append(value)
            return self

        def mean(self):
            return statistics.mean(self.values)

        def variance(self):
            return statistics.pvariance(self.values)
running_stats_spoilt_08:
  half: tuning
  lines: [15]
  source: |
    import math

    class RunningStats:
        def __init__(self):
            self.count = 0
            self.avg = 0.0
            self.m2 = 0.0

        def add(self, value):
            if not math.isfinite(value):
                raise ValueError("bad value")
            self.count += 1
            delta = value - self.avg
            self.avg += delta / self.count
            self.m2 = delta * (value - self.avg)

        def mean(self):
            if self.count == 0:
                raise ValueError("no values")
            return self.avg

        def variance(self):
            if self.count == 0:
                raise ValueError("no values")
            return self.m2 / self.count
running_stats_spoilt_09:
  half: tuning
  lines: [24]
  source: |
    import math

    class RunningStats:
        def __init__(self):
            self.data = []
            self.count = 0

        def add(self, value):
            if not math.isfinite(value):
                raise ValueError
            self.data.append(value)
            self.count = len(self.data)

        def mean(self):
            if self.count < 1:
                raise ValueError
            return sum(self.data) / len(self.data)

        def variance(self):
            m = self.mean()
            total = 0
            for x in self.data:
                total += (x - m) ** 2
                return total / len(self.data)
running_stats_spoilt_10:
  half: tuning
  lines: [4]
  source: |
    class RunningStats:
        def __init__(self):
            self.count = 0
            self.total = 1
            self.seen = []

        def add(self, value):
            if value != value or abs(value) == float("inf"):
                raise ValueError("not a finite number")
            self.seen.append(value)
            self.total += value
            self.count += 1

        def mean(self):
            if not self.seen:
                raise ValueError("nothing added")
            return self.total / self.count

        def variance(self):
            centre = self.mean()
            squares = [(v - centre) * (v - centre) for v in self.seen]
            return sum(squares) / self.count
running_stats_spoilt_11:
  half: tuning
  lines: [18, 19]
  source: |
    from math import isinf, isnan

    class RunningStats:
        def __init__(self):
            self.count = 0
            self._items = []

        def _check(self):
            if len(self._items) == 0:
                raise ValueError("empty")

        def add(self, value):
            if isinf(value) or isnan(value):
                raise ValueError("refused")
            self._items += [value]
            self.count = self.count + 1

        def mean(self):
            return sum(self._items) / self.count

        def variance(self):
            self._check()
            mu = self.mean()
            return sum(pow(x - mu, 2) for x in self._items) / self.count
running_stats_spoilt_12:
  half: tuning
  lines: [23]
  source: |
    import math

    class RunningStats:
        def __init__(self):
            self.count = 0
            self.first = 0
            self.s1 = 0
            self.s2 = 0

        def add(self, value):
            if not math.isfinite(value):
                raise ValueError(value)
            if self.count == 0:
                self.first = value
            shifted = value - self.first
            self.s1 += shifted
            self.s2 += shifted ** 2
            self.count += 1

        def mean(self):
            if not self.count:
                raise ValueError("empty")
            return self.first - self.s1 / self.count

        def variance(self):
            if not self.count:
                raise ValueError("empty")
            return self.s2 / self.count - (self.s1 / self.count) ** 2
running_stats_spoilt_13:
  half: tuning
  lines: [21]
  source: |
    import math

    class RunningStats:
        def __init__(self):
            self.numbers = []
            self.count = 0

        def add(self, value):
            if math.isfinite(value):
                self.numbers.append(value)
                self.count += 1
            else:
                raise ValueError("NaN or infinity")

        def mean(self):
            if self.count > 0:
                return math.fsum(self.numbers) / self.count
            raise ValueError("no data")

        def variance(self):
            if self.count > 1:
                average = self.mean()
                return math.fsum((n - average) ** 2 for n in self.numbers) / self.count
            raise ValueError("no data")
running_stats_spoilt_14:
  half: tuning
  lines: [15]
  source: |
    import math

    class RunningStats:
        def __init__(self):
            self.count = 0
            self._mean = 0
            self._spread = 0

        def add(self, value):
            if math.isnan(value) or math.isinf(value):
                raise ValueError("not finite")
            old = self._mean
            self.count += 1
            self._mean = old + (value - old) / self.count
            self._spread += (value - old) * (value - old)

        def mean(self):
            if self.count <= 0:
                raise ValueError("add a value first")
            return self._mean

        def variance(self):
            if self.count <= 0:
                raise ValueError("add a value first")
            return self._spread / self.count
running_stats_spoilt_15:
  half: held_out
  lines: [25]
  source: |
    import math

    class RunningStats:
        def __init__(self):
            self.count = 0
            self.centre = 0.0
            self.spread = 0.0

        def add(self, value):
            if not math.isfinite(value):
                raise ValueError("not finite")
            self.count += 1
            step = value - self.centre
            self.centre += step / self.count
            self.spread += step * (value - self.centre)

        def mean(self):
            if self.count == 0:
                raise ValueError("no values")
            return self.centre

        def variance(self):
            if self.count == 0:
                raise ValueError("no values")
            return self.spread / (self.count - 1)
running_stats_spoilt_16:
  half: held_out
  lines: [9]
  source: |
    import math

    class RunningStats:
        def __init__(self):
            self.data = []
            self.count = 0

        def add(self, value):
            if math.isnan(value) and math.isinf(value):
                raise ValueError
            self.data.append(value)
            self.count = len(self.data)

        def mean(self):
            if self.count < 1:
                raise ValueError
            return math.fsum(self.data) / self.count

        def variance(self):
            m = self.mean()
            return math.fsum((v - m) * (v - m) for v in self.data) / self.count
running_stats_spoilt_17:
  half: held_out
  lines: [17]
  source: |
    from math import isfinite

    class RunningStats:
        def __init__(self):
            self.seen = []
            self.count = 0

        def add(self, value):
            if not isfinite(value):
                raise ValueError("bad value")
            self.seen.append(value)
            self.count += 1

        def mean(self):
            if len(self.seen) == 0:
                raise ValueError("nothing yet")
            return sum(self.seen) // len(self.seen)

        def variance(self):
            middle = self.mean()
            squares = 0
            for v in self.seen:
                squares += (v - middle) ** 2
            return squares / len(self.seen)
running_stats_spoilt_18:
  half: held_out
  lines: [13]
  source: |
    import math

    class RunningStats:
        def __init__(self):
            self.count = 0
            self.total = 0
            self.items = []

        def add(self, value):
            if not math.isfinite(value):
                raise ValueError(value)
            self.items.append(value)
            self.total = value
            self.count += 1

        def mean(self):
            if not self.items:
                raise ValueError()
            return self.total / self.count

        def variance(self):
            avg = self.mean()
            return sum([(i - avg) ** 2 for i in self.items]) / self.count
running_stats_spoilt_19:
  half: held_out
  lines: [11, 13]
  source: |
    import math

    class RunningStats:
        def __init__(self):
            self.numbers = []
            self.count = 0

        def add(self, value):
            if math.isinf(value) or math.isnan(value):
                raise ValueError("value")
            self.numbers += [value]

        def mean(self):
            if not self.numbers:
                raise ValueError("empty")
            return sum(self.numbers) / len(self.numbers)

        def variance(self):
            mu = self.mean()
            gaps = [n - mu for n in self.numbers]
            return sum(g ** 2 for g in gaps) / len(gaps)
running_stats_spoilt_20:
  half: held_out
  lines: [25]
  source: |
    import math

    class RunningStats:
        def __init__(self):
            self.xs = []
            self.count = 0

        def add(self, value):
            if not math.isfinite(value):
                raise ValueError("x")
            self.xs.append(value)
            self.count += 1

        def need_values(self):
            if self.count == 0:
                raise ValueError("x")

        def mean(self):
            self.need_values()
            return sum(self.xs) / self.count

        def variance(self):
            self.need_values()
            mean = self.mean()
            return sum((x - mean) * 2 for x in self.xs) / self.count
running_stats_spoilt_21:
  half: held_out
  lines: [23]
  source: |
    import math

    class RunningStats:
        def __init__(self):
            self.count = 0
            self.m = 0
            self.s = 0

        def add(self, value):
            if value != value or abs(value) == math.inf:
                raise ValueError
            old = self.m
            self.count += 1
            self.m = old + (value - old) / self.count
            self.s += (value - old) * (value - self.m)

        def mean(self):
            if self.count > 0:
                return self.m
            raise ValueError

        def variance(self):
            if self.count > 1:
                return self.s / self.count
            raise ValueError
