"""Wrong: the best key is found among the accepting profiles, but looked up among all."""


def pick_profile(profiles, shape):
    def accepts(profile):
        low, _, high = profile
        return len(low) == len(shape) and all(a <= s <= b for a, s, b in zip(low, shape, high))

    def key(profile):
        return sum(abs(s - o) for s, o in zip(shape, profile[1])), sum(profile[2])

    keys = [key(profile) for profile in profiles if accepts(profile)]
    if not keys:
        return None
    return [key(profile) for profile in profiles].index(min(keys))
