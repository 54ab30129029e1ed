"""Wrong: forgets to update the best sum when a tie is won."""


def pick_profile(profiles, shape):
    best = None
    best_distance = best_memory = float("inf")
    for i, (low, opt, high) in enumerate(profiles):
        if len(low) != len(shape) or not all(a <= x <= b for a, x, b in zip(low, shape, high)):
            continue
        distance = sum(abs(x - o) for x, o in zip(shape, opt))
        if distance < best_distance:
            best, best_distance, best_memory = i, distance, sum(high)
        elif distance == best_distance and sum(high) < best_memory:
            best = i
    return best
