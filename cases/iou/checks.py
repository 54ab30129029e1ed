"""What each check's cases have in common, and generators that draw more of them."""

from random import Random

Box = tuple[float, ...]  # x1, y1, x2, y2


def partly_overlap(a: Box, b: Box) -> bool:
    return _narrowest_overlap(a, b) > 0 and not are_nested(a, b)


def are_nested(a: Box, b: Box) -> bool:
    return (*map(max, a[:2], b[:2]), *map(min, a[2:], b[2:])) in (a, b)


def share_a_sliver_at_most(a: Box, b: Box) -> bool:
    return _narrowest_overlap(a, b) <= 1


def leave_the_pixel_grid(a: Box, b: Box) -> bool:
    return _narrowest_overlap(a, b) > 0 and any(value < 0 or value % 1 for value in a + b)


def one_has_no_area(a: Box, b: Box) -> bool:
    return any(x1 == x2 or y1 == y2 for x1, y1, x2, y2 in (a, b))


def _narrowest_overlap(a: Box, b: Box) -> float:
    return min(min(a[axis + 2], b[axis + 2]) - max(a[axis], b[axis]) for axis in (0, 1))


def draw_overlap(rng: Random, size: int) -> list[Box]:
    return _pair(rng, size, (0, 2), (1, 3))


def draw_nested(rng: Random, size: int) -> list[Box]:
    x, y = _edges(rng, size), _edges(rng, size)
    return rng.sample([(x[0], y[0], x[3], y[3]), (x[1], y[1], x[2], y[2])], 2)


def draw_apart(rng: Random, size: int) -> list[Box]:
    return _pair(rng, size, (0, 1), (2, 3))


def draw_any_coordinates(rng: Random, size: int) -> list[Box]:
    # Eighths are exact in binary, so that no solution loses digits in the input.
    return [tuple(v / 4 - size - 0.125 for v in box) for box in draw_overlap(rng, size)]


def _edges(rng: Random, size: int) -> list[int]:
    return sorted(rng.sample(range(4 + size * size // 4 + size), 4))


def _pair(rng: Random, size: int, *spans: tuple[int, int]) -> list[Box]:
    """Two boxes that take the spans of four sorted edges, in either order on each axis."""
    x, y = _edges(rng, size), _edges(rng, size)
    both = zip(rng.sample(spans, 2), rng.sample(spans, 2), strict=True)
    return [(x[left], y[top], x[right], y[bottom]) for (left, right), (top, bottom) in both]
