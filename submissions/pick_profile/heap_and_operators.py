"""Right: a heap, with map and operator instead of loops over the axes."""

import heapq
from operator import le, sub


def pick_profile(profiles, shape):
    heap = []
    for index, (low, opt, high) in enumerate(profiles):
        if len(low) == len(shape) and all(map(le, low, shape)) and all(map(le, shape, high)):
            heapq.heappush(heap, (sum(map(abs, map(sub, shape, opt))), sum(high), index))
    return heapq.heappop(heap)[-1] if heap else None
