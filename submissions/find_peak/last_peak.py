"""Right: finds the last peak, and returns a list."""


def find_peak(heatmap):
    _, *place = max((v, y, x) for y, row in enumerate(heatmap) for x, v in enumerate(row))
    return place
