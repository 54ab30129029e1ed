"""Generators of the values that a check's steps feed to the class."""

from random import Random


def draw_values(rng: Random, size: int) -> dict[str, list[float]]:
    return {"values": [rng.randint(-4 * size, 10 * size) / 4 for _ in range(1 + size)]}


def draw_large_values(rng: Random, size: int) -> dict[str, list[float]]:
    return {"values": [1e8 + rng.randint(0, 50) / 10 for _ in range(1 + size)]}
