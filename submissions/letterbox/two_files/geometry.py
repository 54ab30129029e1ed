def fitted(height, width, size):
    longest = max(height, width)
    return max(1, height * size // longest), max(1, width * size // longest)


def margins(side, size):
    before = (size - side) // 2
    return before, size - side - before
