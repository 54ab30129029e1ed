"""Wrong: 10**9 stands in for infinity."""


def pick_profile(profiles, shape):
    best = None
    best_key = (10**9, 10**9)
    for i, (low, opt, high) in enumerate(profiles):
        if len(low) != len(shape):
            continue
        if not all(a <= x <= b for a, x, b in zip(low, shape, high)):
            continue
        distance = sum(abs(x - o) for x, o in zip(shape, opt))
        key = (distance, sum(high))
        if key < best_key:
            best, best_key = i, key
    return best
