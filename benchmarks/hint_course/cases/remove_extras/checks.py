"""Generators of hidden cases."""


def draw(rng, size):
    return ([rng.randint(-2, 6) for _ in range(size)],)
