"""Right: clips each side at zero."""


def area(x1, y1, x2, y2):
    return max(0, x2 - x1) * max(0, y2 - y1)


def iou(a, b):
    shared = area(max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3]))
    union = area(*a) + area(*b) - shared
    return shared / union if union else 0.0
