"""Wrong: sorts the caller's list, though the answers are right."""


def pick_profile(profiles, shape):
    original = list(profiles)
    profiles.sort(key=lambda p: (sum(abs(x - o) for x, o in zip(shape, p[1])), sum(p[2])))
    for profile in profiles:
        low, _, high = profile
        if len(low) == len(shape) and all(a <= x <= b for a, x, b in zip(low, shape, high)):
            return original.index(profile)
    return None
