"""Right but slow: visits the pixels in Python loops."""

import math

import numpy as np


def equalize_histogram(image):
    height, width = image.shape
    cdf = np.zeros(256, dtype=int)
    for y in range(height):
        for x in range(width):
            cdf[image[y][x]] += 1
    for level in range(1, 256):
        cdf[level] += cdf[level - 1]
    darkest = cdf[image.min()]
    out = image.copy()
    if darkest == height * width:
        return out
    for y in range(height):
        for x in range(width):
            above = cdf[image[y][x]] - darkest
            out[y][x] = math.floor(255 * above / (height * width - darkest) + 0.5)
    return out
