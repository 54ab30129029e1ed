"""Right: swaps each pair of columns."""


def flip_in_place(image):
    for x in range(image.shape[1] // 2):
        image[:, x], image[:, -1 - x] = image[:, -1 - x], image[:, x].copy()
