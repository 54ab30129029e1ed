"""Wrong: returns (x, y)."""


def find_peak(heatmap):
    row = max(heatmap, key=max)
    return row.index(max(row)), heatmap.index(row)
