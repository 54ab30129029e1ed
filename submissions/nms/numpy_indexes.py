"""Right: returns a list of NumPy integers."""

import numpy as np


def nms(boxes, scores, threshold):
    queue = list(np.argsort(np.negative(scores), kind="stable"))
    kept = []
    while queue:
        best = queue.pop(0)
        kept.append(best)
        queue = [i for i in queue if iou(boxes[best], boxes[i]) <= threshold]
    return kept
