"""Wrong: adds up the diagonal again for every pixel."""


def diagonal_scan(image, reverse):
    out = []
    for y, row in enumerate(image):
        out.append([])
        for x in range(len(row)):
            if reverse:
                steps = range(min(len(image) - y, len(row) - x))
            else:
                steps = range(-min(y, x), 1)
            total = 0
            for k in steps:
                total += image[y + k][x + k]
            out[y].append(total)
    return out
