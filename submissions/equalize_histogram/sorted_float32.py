"""Right: finds ranks in the sorted pixels, and scales them in single precision."""

import numpy as np


def equalize_histogram(image):
    ranks = np.searchsorted(np.sort(image, axis=None), image, side="right").astype(np.float32)
    ranks -= ranks.min()
    if not ranks.any():
        return image.copy()
    return (ranks * (255 / ranks.max()) + 0.5).astype(np.uint8)
