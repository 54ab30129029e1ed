"""Right: keeps a running total for each value of x - y."""

from collections import defaultdict


def diagonal_scan(image: list[list[int]], reverse: bool) -> list[list[int]]:
    totals = defaultdict(int)
    rows = list(enumerate(image))
    out = [[] for _ in image]
    for y, row in reversed(rows) if reverse else rows:
        for x, pixel in enumerate(row):
            totals[x - y] += pixel
            out[y].append(totals[x - y])
    return out
