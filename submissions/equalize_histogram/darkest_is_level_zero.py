"""Wrong: takes the least count, which is 0 unless there are black pixels."""

import numpy as np


def equalize_histogram(image):
    if image.min() == image.max():
        return image
    cdf = np.histogram(image, bins=256, range=(0, 256))[0].cumsum()
    darkest = cdf.min()
    levels = (cdf[image] - darkest) / (image.size - darkest) * 255
    return np.floor(levels + 0.5).astype(np.uint8)
