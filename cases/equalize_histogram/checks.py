"""What each check's cases have in common, and generators that draw more of them."""

from fractions import Fraction
from random import Random

import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]


def lacks_black_and_white(image: Image) -> bool:
    return 0 < int(image.min()) < int(image.max()) < 255 and not _halves(image)


def has_black_and_white(image: Image) -> bool:
    return (image.min(), image.max()) == (0, 255) and not _halves(image)


def has_half(image: Image) -> bool:
    return _halves(image) == {42.5}


def has_one_level(image: Image) -> bool:
    return len(np.unique(image)) == 1


def _halves(image: Image) -> set[float]:
    _, counts = np.unique(image, return_counts=True)
    above = counts[1:].cumsum().tolist()
    levels = (Fraction(255 * count, above[-1]) for count in above)
    return {float(level) for level in levels if level.denominator == 2}


def draw_low_contrast(rng: Random, size: int) -> tuple[Image]:
    low = rng.randint(1, 200)
    return _spanning(rng, size, low, low + rng.randint(3, 4 + size // 2))


def draw_full_range(rng: Random, size: int) -> tuple[Image]:
    return _spanning(rng, size, 0, 255)


def draw_halves(rng: Random, size: int) -> tuple[Image]:
    """A sixth of the brighter pixels gives 42.5. Their number keeps `255 / rest` exact."""
    rows = 2 ** (size // 30)
    middle, top = sorted(rng.sample(range(1, 256), 2))
    pixels = ([0] * rng.randint(1, 2) + [middle] + [top] * 5) * rows
    rng.shuffle(pixels)
    return (np.array(pixels, np.uint8).reshape(rows, -1),)


def _spanning(rng: Random, size: int, low: int, high: int) -> tuple[Image]:
    while True:
        height, width = (rng.randint(2 + size // 5, 3 + size // 3) for _ in range(2))
        pixels = [low, high, *rng.choices(range(low, high + 1), k=height * width - 2)]
        rng.shuffle(pixels)
        image = np.array(pixels, np.uint8).reshape(height, width)
        if not _halves(image):
            return (image,)
