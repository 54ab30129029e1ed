"""Wrong: compares the rows as lists."""


def find_peak(heatmap):
    row = max(heatmap)
    return heatmap.index(row), row.index(max(row))
