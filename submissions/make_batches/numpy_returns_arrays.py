"""Wrong: returns arrays."""

import numpy as np


def make_batches(samples, mean, std, batch_size):
    mean = np.array(mean, dtype=np.float32).reshape(-1, 1, 1)
    std = np.array(std, dtype=np.float32).reshape(-1, 1, 1)
    batches = []
    for start in range(0, len(samples), batch_size):
        images, labels = zip(*samples[start : start + batch_size])
        pixels = np.stack([np.array(image, dtype=np.uint8) for image in images])
        tensor = pixels.transpose(0, 3, 1, 2).astype(np.float32) / 255
        tensor = (tensor - mean) / std
        batches.append((tensor, np.array(labels)))
    return batches
