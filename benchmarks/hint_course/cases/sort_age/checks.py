"""Generators of hidden cases."""


def draw(rng, size):
    ages = rng.sample(range(1, 100), min(size, 30))
    return ([(rng.choice("ABCDEF"), age) for age in ages],)
