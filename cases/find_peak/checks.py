"""The judge of an answer, what each check's cases have in common, and their generators."""

from numbers import Integral
from random import Random
from typing import Any

Heatmap = list[list[float]]


def is_a_peak(answer: Any, expected: tuple[int, int], heatmap: Heatmap) -> bool:
    return (
        isinstance(answer, tuple | list)
        and all(isinstance(part, Integral) and not isinstance(part, bool) for part in answer)
        and tuple(answer) in _peaks(heatmap)
    )


def has_one_peak(heatmap: Heatmap) -> bool:
    return len(_peaks(heatmap)) == 1 and not is_negative(heatmap)


def has_several_peaks(heatmap: Heatmap) -> bool:
    return len(_peaks(heatmap)) > 1 and not is_negative(heatmap)


def is_negative(heatmap: Heatmap) -> bool:
    return max(map(max, heatmap)) < 0


def _peaks(heatmap: Heatmap) -> list[tuple[int, int]]:
    top = max(map(max, heatmap))
    return [(y, x) for y, row in enumerate(heatmap) for x, value in enumerate(row) if value == top]


def draw_one_peak(rng: Random, size: int) -> tuple[Heatmap]:
    return _heatmap(rng, size, peaks=1, top=1)


def draw_several_peaks(rng: Random, size: int) -> tuple[Heatmap]:
    return _heatmap(rng, size, peaks=2 + size // 30, top=1)


def draw_negative(rng: Random, size: int) -> tuple[Heatmap]:
    return _heatmap(rng, size, peaks=1, top=-size)


def _heatmap(rng: Random, size: int, peaks: int, top: float) -> tuple[Heatmap]:
    height, width = (rng.randint(2 + size // 10, 3 + size // 4) for _ in range(2))
    values = [top] * peaks + [top - rng.randint(1, 8) / 8 for _ in range(height * width - peaks)]
    rng.shuffle(values)
    return ([values[y * width : (y + 1) * width] for y in range(height)],)
