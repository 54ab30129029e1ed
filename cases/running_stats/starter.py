class RunningStats:
    count: int

    def add(self, value: float) -> None:
        raise NotImplementedError

    def mean(self) -> float:
        raise NotImplementedError

    def variance(self) -> float:
        raise NotImplementedError
