"""Misreadings of the rules. Each changes one thing in the reference's class."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:  # when it runs, the reference has already defined the class
    from reference.running_stats import RunningStats


class sample_variance(RunningStats):
    def variance(self) -> float:
        return super().variance() * self.count / max(self.count - 1, 1)


class counts_refused_values(RunningStats):
    def add(self, value: float) -> None:
        try:
            super().add(value)
        except ValueError:
            self.count += 1
            self._mean *= (self.count - 1) / self.count
            raise


class zero_without_values(RunningStats):
    def _require_values(self) -> None:
        pass

    def variance(self) -> float:
        return super().variance() if self.count else 0.0
