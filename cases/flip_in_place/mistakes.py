"""Misreadings of the task."""

import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]


def upside_down(image: Image) -> None:
    image[:] = image[::-1]


def reverses_last_axis(image: Image) -> None:
    image[:] = image[..., ::-1]


def returns_a_mirror(image: Image) -> Image:
    return image[:, ::-1]


def swaps_views(image: Image) -> None:
    half = image.shape[1] // 2
    image[:, :half] = image[:, ::-1][:, :half]
