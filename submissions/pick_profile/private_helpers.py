"""Right: classes with private helpers and special methods."""


class _Range:
    def __init__(self, low, high):
        self._low = low
        self._high = high

    def __contains__(self, shape):
        if len(shape) != len(self._low):
            return False
        return all(a <= x <= b for a, x, b in zip(self._low, shape, self._high))


class _Engine(_Range):
    def __init__(self, low, opt, high):
        super().__init__(low, high)
        self.__opt = opt

    @property
    def _memory(self):
        return sum(self._high)

    def _cost(self, shape):
        return sum(abs(x - o) for x, o in zip(shape, self.__opt)), self._memory


def pick_profile(profiles, shape):
    engines = (_Engine(*profile) for profile in profiles)
    costs = [(engine._cost(shape), i) for i, engine in enumerate(engines) if shape in engine]
    try:
        return min(costs)[1]
    except ValueError:
        return None
