"""Right: computes in single precision."""

import numpy as np


def iou(a, b):
    boxes = np.array([a, b], dtype=np.float32)
    shared = (boxes[:, 2:].min(axis=0) - boxes[:, :2].max(axis=0)).clip(0).prod()
    areas = (boxes[:, 2:] - boxes[:, :2]).prod(axis=1)
    return shared / (areas.sum() - shared + 1e-9)
