"""Wrong: may take the row of one peak and the column of another."""


def find_peak(heatmap):
    rows, columns = list(map(max, heatmap)), list(map(max, zip(*heatmap)))
    return rows.index(max(rows)), columns.index(max(columns))
