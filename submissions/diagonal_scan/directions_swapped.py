"""Wrong: has the two directions the wrong way round."""


def diagonal_scan(image, reverse):
    out = [row[:] for row in image]
    if not reverse:
        for y in range(len(out) - 2, -1, -1):
            for x in range(len(out[y]) - 1):
                out[y][x] += out[y + 1][x + 1]
    else:
        for y in range(1, len(out)):
            for x in range(1, len(out[y])):
                out[y][x] += out[y - 1][x - 1]
    return out
