"""Right: returns NumPy integers."""

import numpy as np


def find_peak(heatmap):
    return np.unravel_index(np.argmax(heatmap), np.shape(heatmap))
