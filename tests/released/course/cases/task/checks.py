from random import Random


def is_outside(value: int, low: int, high: int) -> bool:
    return low <= high and not low <= value <= high


def draw_outside(rng: Random, size: int) -> tuple[int, int, int]:
    """Sizes 1 to 4 give examples that students see; 10 to 100 give hidden cases."""
    low = rng.randint(-size, size)
    high = low + rng.randint(0, size)
    gap = rng.randint(1, size)
    return rng.choice([low - gap, high + gap]), low, high
