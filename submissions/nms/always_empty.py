"""Wrong: guesses."""


def nms(boxes, scores, threshold):
    return []
