"""Wrong: the recursion recomputes each diagonal."""


def diagonal_scan(image, reverse):
    height = len(image)
    width = len(image[0]) if image else 0
    step = 1 if reverse else -1

    def total(y, x):
        if not (0 <= y < height and 0 <= x < width):
            return 0
        return image[y][x] + total(y + step, x + step)

    return [[total(y, x) for x in range(width)] for y in range(height)]
