"""Wrong: returns the position among the profiles that accept."""


def pick_profile(profiles, shape):
    suitable = [
        (low, opt, high)
        for low, opt, high in profiles
        if len(low) == len(shape) and all(a <= x <= b for a, x, b in zip(low, shape, high))
    ]
    if not suitable:
        return None
    costs = [(sum(abs(x - o) for x, o in zip(shape, opt)), sum(high)) for _, opt, high in suitable]
    return costs.index(min(costs))
