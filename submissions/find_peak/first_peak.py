"""Right: finds the first row that holds the peak."""


def find_peak(heatmap):
    row = max(heatmap, key=max)
    return heatmap.index(row), row.index(max(row))
