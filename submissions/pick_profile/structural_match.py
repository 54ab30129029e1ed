"""Right: match statements, and recursion over the axes."""


def distance(axes):
    match axes:
        case []:
            return 0
        case [(value, low, opt, high), *rest] if low <= value <= high:
            if (tail := distance(rest)) is not None:
                return abs(value - opt) + tail
    return None


def pick_profile(profiles, shape):
    found = []
    for index, profile in enumerate(profiles):
        match profile:
            case (low, opt, high) if len(opt) == len(shape):
                match distance(list(zip(shape, low, opt, high))):
                    case int(total):
                        found.append((total, sum(high), index))
    match sorted(found):
        case [(*_, index), *_]:
            return index
        case _:
            return None
