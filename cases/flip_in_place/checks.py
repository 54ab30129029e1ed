"""What each check's cases have in common, and generators that draw more of them."""

from math import prod
from random import Random

import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]


def is_grey(image: Image) -> bool:
    return image.ndim == 2 and not is_thin(image)


def has_channels(image: Image) -> bool:
    return image.ndim == 3


def is_thin(image: Image) -> bool:
    return 1 in image.shape[:2]


def draw_grey(rng: Random, size: int) -> dict[str, Image]:
    return _noise(rng, _side(rng, size), 1 + _side(rng, size))


def draw_colour(rng: Random, size: int) -> dict[str, Image]:
    return _noise(rng, _side(rng, size), _side(rng, size), rng.choice([1, 3, 3, 3, 4]))


def draw_row(rng: Random, size: int) -> dict[str, Image]:
    return _noise(rng, 1, _side(rng, size))


def _side(rng: Random, size: int) -> int:
    return rng.randint(2, 2 + size // 3)


def _noise(rng: Random, *shape: int) -> dict[str, Image]:
    return {"image": np.array(rng.choices(range(256), k=prod(shape)), np.uint8).reshape(shape)}
