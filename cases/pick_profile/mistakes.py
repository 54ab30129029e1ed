"""Misreadings of the rules. Each differs from the right solution in one step of `_choose`."""

from collections.abc import Callable
from math import prod

Shape = list[int]
Profile = tuple[Shape, Shape, Shape]


def _every_axis(test: Callable[[int, int, int], bool]) -> Callable[[Profile, Shape], bool]:
    """Bounds that hold when `test(smallest, value, largest)` does on all the shared axes."""
    return lambda profile, shape: all(map(test, profile[0], shape, profile[2]))


_within = _every_axis(lambda low, value, high: low <= value <= high)


def _gaps(shape: Shape, other: Shape) -> list[int]:
    return [abs(a - b) for a, b in zip(shape, other, strict=False)]


def _choose(
    profiles: list[Profile],
    shape: Shape,
    *,
    ranks_fit: Callable[[int, int], bool] = lambda own, wanted: own == wanted,
    bounds: Callable[[Profile, Shape], bool] = _within,
    distance: Callable[[Profile], int] | None = None,
    memory: Callable[[Profile], int | Shape] = lambda profile: sum(profile[2]),
    order: Callable[[int], int] = lambda index: index,
) -> int | None:
    """The right solution, with any of its steps replaced."""

    def key(index: int) -> tuple[int, int | Shape, int]:
        profile = profiles[index]
        far = distance(profile) if distance else sum(_gaps(shape, profile[1]))
        return far, memory(profile), order(index)

    accepting = [
        index
        for index, profile in enumerate(profiles)
        if ranks_fit(len(profile[0]), len(shape)) and bounds(profile, shape)
    ]
    return min(accepting, key=key, default=None)


# Which profiles accept


def exclusive_lower_bound(profiles: list[Profile], shape: Shape) -> int | None:
    return _choose(profiles, shape, bounds=_every_axis(lambda low, v, high: low < v <= high))


def exclusive_upper_bound(profiles: list[Profile], shape: Shape) -> int | None:
    return _choose(profiles, shape, bounds=_every_axis(lambda low, v, high: low <= v < high))


def exclusive_bounds(profiles: list[Profile], shape: Shape) -> int | None:
    return _choose(profiles, shape, bounds=_every_axis(lambda low, v, high: low < v < high))


def upper_bound_plus_one(profiles: list[Profile], shape: Shape) -> int | None:
    return _choose(profiles, shape, bounds=_every_axis(lambda low, v, high: low <= v <= high + 1))


def no_lower_bound(profiles: list[Profile], shape: Shape) -> int | None:
    return _choose(profiles, shape, bounds=_every_axis(lambda low, v, high: v <= high))


def no_upper_bound(profiles: list[Profile], shape: Shape) -> int | None:
    return _choose(profiles, shape, bounds=_every_axis(lambda low, v, high: low <= v))


def bounds_compared_as_lists(profiles: list[Profile], shape: Shape) -> int | None:
    return _choose(profiles, shape, bounds=lambda p, s: p[0] <= s <= p[2])


def any_axis_is_enough(profiles: list[Profile], shape: Shape) -> int | None:
    def bounds(profile: Profile, shape: Shape) -> bool:
        return any(low <= v <= high for v, low, _, high in zip(shape, *profile, strict=True))

    return _choose(profiles, shape, bounds=bounds)


def zip_hides_rank(profiles: list[Profile], shape: Shape) -> int | None:
    return _choose(profiles, shape, ranks_fit=lambda own, wanted: True)


def extra_axes_ignored(profiles: list[Profile], shape: Shape) -> int | None:
    return _choose(profiles, shape, ranks_fit=lambda own, wanted: own >= wanted)


# The distance


def squared_distance(profiles: list[Profile], shape: Shape) -> int | None:
    return _choose(profiles, shape, distance=lambda p: sum(gap**2 for gap in _gaps(shape, p[1])))


def greatest_difference(profiles: list[Profile], shape: Shape) -> int | None:
    return _choose(profiles, shape, distance=lambda p: max(_gaps(shape, p[1])))


def shape_minus_optimal(profiles: list[Profile], shape: Shape) -> int | None:
    return _choose(profiles, shape, distance=lambda p: sum(shape) - sum(p[1]))


def optimal_minus_shape(profiles: list[Profile], shape: Shape) -> int | None:
    return _choose(profiles, shape, distance=lambda p: sum(p[1]) - sum(shape))


def abs_of_sum(profiles: list[Profile], shape: Shape) -> int | None:
    return _choose(profiles, shape, distance=lambda p: abs(sum(shape) - sum(p[1])))


def distance_to_smallest(profiles: list[Profile], shape: Shape) -> int | None:
    return _choose(profiles, shape, distance=lambda p: sum(_gaps(shape, p[0])))


def distance_to_largest(profiles: list[Profile], shape: Shape) -> int | None:
    return _choose(profiles, shape, distance=lambda p: sum(_gaps(shape, p[2])))


def farthest_wins(profiles: list[Profile], shape: Shape) -> int | None:
    return _choose(profiles, shape, distance=lambda p: -sum(_gaps(shape, p[1])))


def memory_before_distance(profiles: list[Profile], shape: Shape) -> int | None:
    return _choose(
        profiles, shape, distance=lambda p: sum(p[2]), memory=lambda p: sum(_gaps(shape, p[1]))
    )


def memory_added_to_distance(profiles: list[Profile], shape: Shape) -> int | None:
    return _choose(
        profiles, shape, distance=lambda p: sum(_gaps(shape, p[1])) + sum(p[2]), memory=lambda p: 0
    )


def first_that_accepts(profiles: list[Profile], shape: Shape) -> int | None:
    return _choose(profiles, shape, distance=lambda p: 0, memory=lambda p: 0)


# Ties


def no_second_tie_break(profiles: list[Profile], shape: Shape) -> int | None:
    return _choose(profiles, shape, memory=lambda p: 0)


def greatest_sum_wins(profiles: list[Profile], shape: Shape) -> int | None:
    return _choose(profiles, shape, memory=lambda p: -sum(p[2]))


def product_for_sum(profiles: list[Profile], shape: Shape) -> int | None:
    return _choose(profiles, shape, memory=lambda p: prod(p[2]))


def largest_compared_as_lists(profiles: list[Profile], shape: Shape) -> int | None:
    return _choose(profiles, shape, memory=lambda p: p[2])


def last_index_wins(profiles: list[Profile], shape: Shape) -> int | None:
    return _choose(profiles, shape, order=lambda index: -index)


# The answer


def index_zero_is_false(profiles: list[Profile], shape: Shape) -> int | None:
    return _choose(profiles, shape) or None


def best_index_zero_is_false(profiles: list[Profile], shape: Shape) -> int | None:
    """`if not best or …`: profile 0 gives way to any other that accepts."""
    later = _choose(profiles[1:], shape)
    return _choose(profiles, shape) if later is None else later + 1


def index_in_filtered_list(profiles: list[Profile], shape: Shape) -> int | None:
    return _choose([p for p in profiles if len(p[0]) == len(shape) and _within(p, shape)], shape)


def one_based_index(profiles: list[Profile], shape: Shape) -> int | None:
    index = _choose(profiles, shape)
    return None if index is None else index + 1


def minus_one_for_none(profiles: list[Profile], shape: Shape) -> int | None:
    index = _choose(profiles, shape)
    return -1 if index is None else index


def zero_for_none(profiles: list[Profile], shape: Shape) -> int | None:
    return _choose(profiles, shape) or 0
