"""Wrong: compares a box with every better one."""


def nms(boxes, scores, threshold):
    order = sorted(range(len(boxes)), key=lambda i: -scores[i])
    return [
        i
        for place, i in enumerate(order)
        if all(iou(boxes[i], boxes[j]) <= threshold for j in order[:place])
    ]
