"""Wrong: always scans forwards."""


def diagonal_scan(image, reverse):
    out = []
    for row in image:
        above = [0] + out[-1] if out else [0] * len(row)
        out.append([pixel + before for pixel, before in zip(row, above)])
    return out
