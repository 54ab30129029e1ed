"""Misreadings of the formula."""

from math import prod

Box = tuple[float, float, float, float]


def _shared_sides(a: Box, b: Box) -> list[float]:
    return [min(a[axis + 2], b[axis + 2]) - max(a[axis], b[axis]) for axis in (0, 1)]


def _both_areas(a: Box, b: Box, extra: int = 0) -> float:
    return sum((x2 - x1 + extra) * (y2 - y1 + extra) for x1, y1, x2, y2 in (a, b))


def _ratio(shared: float, union: float) -> float:
    return shared / union if union else 0.0


def counts_pixels(a: Box, b: Box) -> float:
    shared = prod(max(0, side + 1) for side in _shared_sides(a, b))
    return _ratio(shared, _both_areas(a, b, extra=1) - shared)


def shared_area_twice(a: Box, b: Box) -> float:
    return _ratio(prod(max(0, side) for side in _shared_sides(a, b)), _both_areas(a, b))


def clips_the_product(a: Box, b: Box) -> float:
    shared = max(0, prod(_shared_sides(a, b)))
    return _ratio(shared, _both_areas(a, b) - shared)
