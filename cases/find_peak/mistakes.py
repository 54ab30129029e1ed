"""Misreadings of the task."""


def column_first(heatmap: list[list[float]]) -> tuple[int, int]:
    row = max(heatmap, key=max)
    return row.index(max(row)), heatmap.index(row)


def greatest_row(heatmap: list[list[float]]) -> tuple[int, int]:
    row = max(heatmap)
    return heatmap.index(row), row.index(max(row))
