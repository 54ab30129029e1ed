"""Wrong: replaces the caller's tuples with lists."""


def fits(profile, shape):
    low, _, high = profile
    if len(low) != len(shape):
        return False
    for axis in range(len(shape)):
        if shape[axis] < low[axis] or shape[axis] > high[axis]:
            return False
    return True


def distance(profile, shape):
    total = 0
    for axis in range(len(shape)):
        total += abs(shape[axis] - profile[1][axis])
    return total


def pick_profile(profiles, shape):
    found = []
    for index, profile in enumerate(profiles):
        profiles[index] = profile = list(profile)
        if fits(profile, shape):
            found.append((distance(profile, shape), sum(profile[2]), index))
    if not found:
        return None
    found.sort()
    return found[0][2]
