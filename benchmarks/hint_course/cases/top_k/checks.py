"""Generators of hidden cases."""


def draw(rng, size):
    return [rng.randint(-5, 12) for _ in range(size)], rng.randint(0, size)
