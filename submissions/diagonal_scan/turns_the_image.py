"""Right: a reverse scan is a forward scan of the image turned by 180 degrees."""


def turned(image):
    return [row[::-1] for row in image[::-1]]


def diagonal_scan(image, reverse):
    if reverse:
        return turned(diagonal_scan(turned(image), False))
    out = []
    for row in image:
        above = [0] + out[-1] if out else [0] * len(row)
        out.append([pixel + before for pixel, before in zip(row, above)])
    return out
