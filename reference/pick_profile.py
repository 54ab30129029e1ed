"""Choose the optimisation profile that suits an input shape best."""


def pick_profile(
    profiles: list[tuple[list[int], list[int], list[int]]], shape: list[int]
) -> int | None:
    candidates = []
    for index, (smallest, optimal, largest) in enumerate(profiles):
        if len(optimal) != len(shape):
            continue
        if all(smallest[axis] <= value <= largest[axis] for axis, value in enumerate(shape)):
            distance = sum(abs(value - optimal[axis]) for axis, value in enumerate(shape))
            candidates.append((distance, sum(largest), index))
    if not candidates:
        return None
    _, _, winner = min(candidates)
    return winner
