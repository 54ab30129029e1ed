"""Right: takes the best box, and filters the rest."""


def nms(boxes, scores, threshold):
    queue = sorted(range(len(boxes)), key=lambda i: scores[i], reverse=True)
    kept = []
    while queue:
        best = queue.pop(0)
        kept.append(best)
        queue = [i for i in queue if iou(boxes[best], boxes[i]) <= threshold]
    return kept
