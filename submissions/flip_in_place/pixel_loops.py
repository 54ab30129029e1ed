"""Right but slow: moves each value in a Python loop."""

import numpy as np


def flip_in_place(image):
    before = image.copy()
    width = image.shape[1]
    for y, x, *channel in np.ndindex(image.shape):
        image[(y, x, *channel)] = before[(y, width - 1 - x, *channel)]
