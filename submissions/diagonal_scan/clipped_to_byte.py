"""Wrong: clips the sums at 255."""


def turned(image):
    return [row[::-1] for row in image[::-1]]


def diagonal_scan(image, reverse):
    if reverse:
        return turned(diagonal_scan(turned(image), False))
    out = []
    for row in image:
        above = [0] + out[-1] if out else [0] * len(row)
        out.append([min(pixel + before, 255) for pixel, before in zip(row, above)])
    return out
