"""Spreads the levels of a grey image over the range from 0 to 255."""

import numpy as np
from numpy.typing import NDArray


def equalize_histogram(image: NDArray[np.uint8]) -> NDArray[np.uint8]:
    cdf = np.bincount(image.ravel()).cumsum()
    darkest = cdf[image.min()]
    rest = image.size - darkest
    if not rest:
        return image.copy()
    # floor(x + 0.5) in integers, so that no half is lost to rounding
    levels = (510 * (cdf[image] - darkest) + rest) // (2 * rest)
    return np.asarray(levels, np.uint8)
