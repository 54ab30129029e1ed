"""Right: gathers the windows by index, and computes in single precision."""

import numpy as np


def convolve(image, kernel):
    (H, W), (h, w) = image.shape, kernel.shape
    y, x, i, j = np.ogrid[h - 1 : H, w - 1 : W, :h, :w]
    return np.einsum("yxij,ij->yx", image[y - i, x - j], kernel.astype(np.float32))
