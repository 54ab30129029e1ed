"""Wrong: guesses."""


def iou(a, b):
    return 0
