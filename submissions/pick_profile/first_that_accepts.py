"""Wrong: returns the first profile that accepts."""


def pick_profile(profiles, shape):
    for i, (low, opt, high) in enumerate(profiles):
        if len(low) == len(shape) and all(a <= x <= b for a, x, b in zip(low, shape, high)):
            return i
    return None
