"""Wrong: has the right sums, but loops."""

import numpy as np


def convolve(image, kernel):
    h, w = kernel.shape
    out = np.zeros((image.shape[0] - h + 1, image.shape[1] - w + 1))
    for y, x in np.ndindex(out.shape):
        out[y, x] = (image[y : y + h, x : x + w] * kernel[::-1, ::-1]).sum()
    return out
