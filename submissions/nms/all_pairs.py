"""Right but slow: computes the IoU of every pair before it looks at any."""


def nms(boxes, scores, threshold):
    overlaps = [[iou(a, b) for b in boxes] for a in boxes]
    kept = []
    for i in sorted(range(len(boxes)), key=lambda i: -scores[i]):
        if all(overlaps[i][j] <= threshold for j in kept):
            kept.append(i)
    return kept
