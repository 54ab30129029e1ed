"""Wrong: packs the distance and the sum into one number, with room for hundreds of axes."""


def pick_profile(profiles, shape):
    best = None
    best_key = None
    for i, (low, opt, high) in enumerate(profiles):
        if len(low) != len(shape):
            continue
        if not all(a <= x <= b for a, x, b in zip(low, shape, high)):
            continue
        distance = sum(abs(x - o) for x, o in zip(shape, opt))
        key = distance * 10**12 + sum(high)
        if best_key is None or key < best_key:
            best, best_key = i, key
    return best
