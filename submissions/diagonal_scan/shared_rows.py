"""Wrong: all the rows are one list."""


def diagonal_scan(image, reverse):
    height = len(image)
    width = len(image[0]) if image else 0
    out = [[0] * width] * height
    if reverse:
        for y in range(height - 1, -1, -1):
            for x in range(width - 1, -1, -1):
                before = out[y + 1][x + 1] if y + 1 < height and x + 1 < width else 0
                out[y][x] = image[y][x] + before
    else:
        for y in range(height):
            for x in range(width):
                before = out[y - 1][x - 1] if y > 0 and x > 0 else 0
                out[y][x] = image[y][x] + before
    return out
