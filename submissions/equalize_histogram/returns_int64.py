"""Wrong: has the right levels in another dtype."""

import numpy as np


def equalize_histogram(image):
    if image.min() == image.max():
        return image
    cdf = np.histogram(image, bins=256, range=(0, 256))[0].cumsum()
    darkest = cdf[cdf > 0][0]
    levels = (cdf[image] - darkest) / (image.size - darkest) * 255
    return np.floor(levels + 0.5).astype(np.int64)
