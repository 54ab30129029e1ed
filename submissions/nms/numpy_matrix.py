"""Right: computes every IoU at once, and returns an array."""

import numpy as np


def nms(boxes, scores, threshold):
    order = np.argsort(-np.array(scores), kind="stable")
    b = np.array(boxes).reshape(-1, 4)[order]
    sides = np.minimum(b[:, None, 2:], b[:, 2:]) - np.maximum(b[:, None, :2], b[:, :2])
    shared = sides.clip(0).prod(axis=2)
    areas = shared.diagonal()
    close = shared > threshold * (areas[:, None] + areas - shared)
    alive = np.ones(len(b), dtype=bool)
    for i in range(len(b)):
        if alive[i]:
            alive[i + 1 :] &= ~close[i, i + 1 :]
    return order[alive]
