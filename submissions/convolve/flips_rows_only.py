"""Wrong: flips the kernel along one axis."""

import numpy as np


def convolve(image, kernel):
    windows = np.lib.stride_tricks.sliding_window_view(image, kernel.shape)
    return (windows * kernel[::-1]).sum(axis=(2, 3))
