"""Wrong: adds nothing."""


def diagonal_scan(image, reverse):
    return image
