"""Wrong: scales the plain cumulative counts."""

import numpy as np


def equalize_histogram(image):
    if image.min() == image.max():
        return image
    cdf = np.histogram(image, bins=256, range=(0, 256))[0].cumsum()
    levels = cdf[image] / image.size * 255
    return np.floor(levels + 0.5).astype(np.uint8)
