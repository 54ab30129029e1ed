"""Running sums along the diagonals of an image."""


def diagonal_scan(image: list[list[int]], reverse: bool) -> list[list[int]]:
    out = [list(row) for row in image]
    step = 1 if reverse else -1
    rows = range(len(out))
    for y in reversed(rows) if reverse else rows:
        if y + step in rows:
            row, neighbours, width = out[y], out[y + step], len(out[y])
            for x in range(width):
                if 0 <= x + step < width:
                    row[x] += neighbours[x + step]
    return out
