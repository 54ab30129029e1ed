"""Right: builds a table in plain Python."""

from collections import Counter

import numpy as np


def equalize_histogram(image):
    rows = image.tolist()
    (lowest, darkest), *others = sorted(Counter(v for row in rows for v in row).items())
    table, seen = {lowest: 0 if others else lowest}, 0
    for level, count in others:
        seen += count
        table[level] = int(255 * seen / (image.size - darkest) + 0.5)
    return np.array([[table[v] for v in row] for row in rows], dtype=np.uint8)
