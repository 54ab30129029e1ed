"""Wrong: reverses a sorted list, and the ties with it."""


def nms(boxes, scores, threshold):
    queue = sorted(range(len(boxes)), key=lambda i: scores[i])[::-1]
    kept = []
    while queue:
        best = queue.pop(0)
        kept.append(best)
        queue = [i for i in queue if iou(boxes[best], boxes[i]) <= threshold]
    return kept
