"""Misreadings of the formula."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Image = NDArray[np.uint8]
Floats = NDArray[np.float64]


def kernel_not_flipped(image: Image, kernel: Floats) -> Floats:
    return np.tensordot(sliding_window_view(image, kernel.shape), kernel)


def flips_rows_only(image: Image, kernel: Floats) -> Floats:
    return kernel_not_flipped(image, kernel[::-1])


def clipped_to_byte(image: Image, kernel: Floats) -> Floats:
    return kernel_not_flipped(image, np.flip(kernel)).clip(0, 255)
