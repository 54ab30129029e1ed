"""Misreadings of the rules. Each differs from the right solution in one step of `_batches`."""

from collections.abc import Callable
from typing import Any

Image = list[list[list[int]]]
Samples = list[tuple[Image, int]]
Stats = list[float]
Tensor = list[list[list[float]]]
Batches = list[tuple[list[Tensor], list[int]]]


def _channel_first(image: Tensor) -> Tensor:
    return [[[pixel[c] for pixel in row] for row in image] for c in range(len(image[0][0]))]


def _chunks(samples: Samples, size: int) -> list[Samples]:
    return [samples[start : start + size] for start in range(0, len(samples), size)]


def _batches(
    samples: Samples,
    mean: Stats,
    std: Stats,
    size: int,
    *,
    value: Callable[[int, float, float], float] = lambda v, m, s: (v / 255 - m) / s,
    layout: Callable[[Tensor], Tensor] = _channel_first,
    split: Callable[[Samples, int], list[Samples]] = _chunks,
) -> Batches:
    """The right solution, with any of its steps replaced."""

    def convert(image: Image) -> Tensor:
        return layout([[list(map(value, pixel, mean, std)) for pixel in row] for row in image])

    return [
        ([convert(image) for image, _ in batch], [label for _, label in batch])
        for batch in split(samples, size)
    ]


# The values


def normalises_before_scaling(*arguments: Any) -> Batches:
    return _batches(*arguments, value=lambda v, m, s: (v - m) / s / 255)


def no_scaling(*arguments: Any) -> Batches:
    return _batches(*arguments, value=lambda v, m, s: (v - m) / s)


def divides_by_256(*arguments: Any) -> Batches:
    return _batches(*arguments, value=lambda v, m, s: (v / 256 - m) / s)


def floor_division(*arguments: Any) -> Batches:
    return _batches(*arguments, value=lambda v, m, s: (v // 255 - m) / s)


def no_normalisation(*arguments: Any) -> Batches:
    return _batches(*arguments, value=lambda v, m, s: v / 255)


def missing_brackets(*arguments: Any) -> Batches:
    return _batches(*arguments, value=lambda v, m, s: v / 255 - m / s)


def one_mean(samples: Samples, mean: Stats, std: Stats, size: int) -> Batches:
    return _batches(samples, mean[:1] * len(mean), std, size)


def one_std(samples: Samples, mean: Stats, std: Stats, size: int) -> Batches:
    return _batches(samples, mean, std[:1] * len(std), size)


def one_mean_and_std(samples: Samples, mean: Stats, std: Stats, size: int) -> Batches:
    return _batches(samples, mean[:1] * len(mean), std[:1] * len(std), size)


def averaged_statistics(samples: Samples, mean: Stats, std: Stats, size: int) -> Batches:
    channels = len(mean)
    return _batches(
        samples, [sum(mean) / channels] * channels, [sum(std) / channels] * channels, size
    )


# The layout


def channel_last(*arguments: Any) -> Batches:
    return _batches(*arguments, layout=lambda image: image)


def height_and_width_swapped(*arguments: Any) -> Batches:
    def layout(image: Tensor) -> Tensor:
        return _channel_first([list(column) for column in zip(*image, strict=True)])

    return _batches(*arguments, layout=layout)


def reshape_for_transpose(samples: Samples, mean: Stats, std: Stats, size: int) -> Batches:
    def scrambled(image: Image) -> Image:
        """The image whose true transpose is the reshape of this one."""
        flat = [value for row in image for pixel in row for value in pixel]
        height, width = len(image), len(image[0])
        return [
            [flat[y * width + x :: height * width] for x in range(width)] for y in range(height)
        ]

    return _batches([(scrambled(image), label) for image, label in samples], mean, std, size)


# The batches


def drops_short_batch(*arguments: Any) -> Batches:
    def split(samples: Samples, size: int) -> list[Samples]:
        return [batch for batch in _chunks(samples, size) if len(batch) == size]

    return _batches(*arguments, split=split)


def empty_last_batch(*arguments: Any) -> Batches:
    def split(samples: Samples, size: int) -> list[Samples]:
        return [samples[start : start + size] for start in range(0, len(samples) + 1, size)]

    return _batches(*arguments, split=split)


def overlapping_batches(*arguments: Any) -> Batches:
    def split(samples: Samples, size: int) -> list[Samples]:
        return [samples[index : index + size] for index in range(len(_chunks(samples, size)))]

    return _batches(*arguments, split=split)
