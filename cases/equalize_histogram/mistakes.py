"""Misreadings of the formula. Each differs from the right solution in one step of `_equalize`."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]
Floats = NDArray[np.float64]


def _equalize(
    image: Image,
    darkest: Callable[[Image], int] = lambda image: int((image == image.min()).sum()),
    rounded: Callable[[Floats], Floats] = lambda levels: np.floor(levels + 0.5),
) -> Image:
    if image.min() == image.max():
        return image
    cdf, skipped = np.bincount(image.ravel()).cumsum(), darkest(image)
    return rounded(255 * (cdf[image] - skipped) / (image.size - skipped)).astype(np.uint8)


def rounds_down(image: Image) -> Image:
    return _equalize(image, rounded=np.floor)


def rounds_half_to_even(image: Image) -> Image:
    return _equalize(image, rounded=np.rint)


def darkest_not_subtracted(image: Image) -> Image:
    return _equalize(image, darkest=lambda image: 0)


def darkest_is_level_zero(image: Image) -> Image:
    return _equalize(image, darkest=lambda image: int((image == 0).sum()))
