"""Wrong: guesses."""


def equalize_histogram(image):
    return image
