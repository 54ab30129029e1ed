"""Right: one pass that keeps the best so far."""


def pick_profile(profiles, shape):
    best = None
    best_distance = 0
    best_memory = 0
    for i in range(len(profiles)):
        low, opt, high = profiles[i]
        if len(low) != len(shape):
            continue
        fits = True
        distance = 0
        for j in range(len(shape)):
            if shape[j] < low[j] or shape[j] > high[j]:
                fits = False
                break
            distance += abs(shape[j] - opt[j])
        if not fits:
            continue
        memory = sum(high)
        if best is None or distance < best_distance or (
            distance == best_distance and memory < best_memory
        ):
            best, best_distance, best_memory = i, distance, memory
    return best
