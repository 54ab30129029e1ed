"""The convolution of a grey image with a kernel, where the kernel fits wholly."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray


def convolve(image: NDArray[np.uint8], kernel: NDArray[np.float64]) -> NDArray[np.float64]:
    windows = sliding_window_view(image, kernel.shape)
    return np.tensordot(windows, np.flip(kernel))
