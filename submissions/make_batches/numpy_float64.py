"""Right: NumPy in float64, with the whole data set in one array."""

import numpy as np


def make_batches(samples, mean, std, batch_size):
    if not samples:
        return []
    data = np.asarray([image for image, _ in samples])
    labels = np.asarray([label for _, label in samples])
    data = np.moveaxis((data / 255.0 - mean) / std, -1, 1)
    cuts = np.arange(batch_size, len(samples), batch_size)
    return [(x.tolist(), y.tolist()) for x, y in zip(np.split(data, cuts), np.split(labels, cuts))]
