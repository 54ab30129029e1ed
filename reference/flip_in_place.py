"""Mirrors an image from left to right, in the array that holds it."""

import numpy as np
from numpy.typing import NDArray


def flip_in_place(image: NDArray[np.uint8]) -> None:
    image[:] = np.fliplr(image)  # NumPy copies first where the two sides overlap
