"""Finds a place where a heat map is highest."""


def find_peak(heatmap: list[list[float]]) -> tuple[int, int]:
    places = [(y, x) for y, row in enumerate(heatmap) for x in range(len(row))]
    return max(places, key=lambda place: heatmap[place[0]][place[1]])
