"""Wrong: indexes a profile by the shape's axes without comparing their numbers."""


def pick_profile(profiles, shape):
    found = []
    for i, (low, opt, high) in enumerate(profiles):
        axes = range(len(shape))
        if all(low[j] <= shape[j] <= high[j] for j in axes):
            found.append((sum(abs(shape[j] - opt[j]) for j in axes), sum(high), i))
    return min(found)[2] if found else None
