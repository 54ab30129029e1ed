"""Right but slow: copies everything, and indexes NumPy arrays value by value."""

import copy

import numpy as np


def make_batches(samples, mean, std, batch_size):
    batches = []
    for index, (image, label) in enumerate(copy.deepcopy(samples)):
        pixels = np.array(image)
        height, width, channels = pixels.shape
        tensor = np.zeros((channels, height, width))
        for c, y, x in np.ndindex(tensor.shape):
            tensor[c][y][x] = (pixels[y][x][c] / 255 - mean[c]) / std[c]
        if index % batch_size == 0:
            batches.append(([], []))
        batches[-1][0].append(tensor.tolist())
        batches[-1][1].append(label)
    return batches
