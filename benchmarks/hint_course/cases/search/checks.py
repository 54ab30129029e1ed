"""Generators of hidden cases."""


def draw(rng, size):
    values = sorted(rng.randint(-9, 9) for _ in range(size))
    return rng.randint(-10, 10), rng.choice([list, tuple])(values)
