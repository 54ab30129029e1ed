"""What each check's cases have in common, and generators that draw more of them."""

from random import Random
from typing import Any

Image = list[list[list[int]]]
Samples = list[tuple[Image, int]]
Stats = list[float]
Arguments = tuple[Samples, Stats, Stats, int]

LARGEST_SHOWN = 4  # students see the inputs of sizes up to this one
SMALLEST_STD = 0.2  # a smaller one would magnify float32's rounding up to the tolerance


def is_list_of_batches(answer: object, *arguments: object) -> bool:
    """Only types count here. Wrong lengths are left to the checks that name their cause."""
    return type(answer) is list and all(
        type(batch) is tuple
        and len(batch) == 2
        and _is_nested(batch[0], 4, float)
        and _is_nested(batch[1], 1, int)
        for batch in answer
    )


def _is_nested(value: object, depth: int, kind: type) -> bool:
    if depth == 0:
        return type(value) is kind
    return type(value) is list and all(_is_nested(item, depth - 1, kind) for item in value)


# Properties


def is_valid(samples: Samples, mean: Stats, std: Stats, batch_size: int) -> bool:
    images = [image for image, _ in samples]
    rows = [row for image in images for row in image]
    pixels = [pixel for row in rows for pixel in row]
    return (
        batch_size > 0
        and len(mean) == len(std) > 0
        and min(std) >= SMALLEST_STD
        and all(images)
        and all(rows)
        and len(set(map(len, images))) <= 1
        and len(set(map(len, rows))) <= 1
        and all(len(pixel) == len(mean) and 0 <= min(pixel) <= max(pixel) < 256 for pixel in pixels)
    )


def only_normalises(*arguments: Any) -> bool:
    return _sets(arguments, {"statistics"})


def only_moves_channels(*arguments: Any) -> bool:
    return _sets(arguments, {"channels"})


def channels_have_own_statistics(*arguments: Any) -> bool:
    return _sets(arguments, {"statistics", "channels", "unequal statistics"})


def rows_differ_from_columns(*arguments: Any) -> bool:
    return _sets(arguments, {"asymmetry"})


def fills_several_batches(*arguments: Any) -> bool:
    return _sets(arguments, {"several batches"})


def leaves_a_short_batch(*arguments: Any) -> bool:
    return _sets(arguments, {"short batch"}, may={"several batches"})


def has_no_samples(*arguments: Any) -> bool:
    return is_valid(*arguments) and not arguments[0]


def needs_every_step(*arguments: Any) -> bool:
    needs = {"statistics", "channels", "unequal statistics", "asymmetry", "several batches"}
    return _sets(arguments, needs, may={"short batch"})


def _sets(arguments: Arguments, needs: set[str], may: set[str] | None = None) -> bool:
    """Whether the input is valid, and sets the traps that it `needs` and only those it `may`."""
    return is_valid(*arguments) and _traps(*arguments) - (may or set()) == needs


def _traps(samples: Samples, mean: Stats, std: Stats, batch_size: int) -> set[str]:
    """The steps that matter for an input. Each has its own check, so that a failure points."""
    present = {
        "empty": not samples,
        "statistics": any(mean) or set(std) != {1},
        "channels": len(mean) > 1,
        "unequal statistics": len(set(zip(mean, std, strict=True))) > 1,
        "asymmetry": any(image != [*map(list, zip(*image, strict=True))] for image, _ in samples),
        "several batches": len(samples) > batch_size,
        "short batch": len(samples) % batch_size > 0,
    }
    return {trap for trap, is_set in present.items() if is_set}


# Generators. What a check does not examine stays trivial: one pixel, one channel, one full batch.


def draw_normalisation(rng: Random, size: int) -> Arguments:
    count = _grow(size, shown=1, full=48)
    return _samples(rng, count), *_statistics(rng, 1), count


def draw_channel_first(rng: Random, size: int) -> Arguments:
    count, side = _grow(size, shown=1, full=2), _grow(size, shown=2, full=6)
    channels = 1 + _grow(size, shown=2, full=5)
    samples = _samples(rng, count, side, side, channels)
    # In a symmetric image, swapping the height and the width does no harm.
    for image, _ in samples:
        for y in range(side):
            for x in range(y):
                image[y][x] = image[x][y].copy()
    return samples, [0.0] * channels, [1.0] * channels, count


def draw_per_channel(rng: Random, size: int) -> Arguments:
    count, channels = _grow(size, shown=1, full=4), 1 + _grow(size, shown=2, full=11)
    return _samples(rng, count, channels=channels), *_statistics(rng, channels), count


def draw_height_and_width(rng: Random, size: int) -> Arguments:
    count, short = _grow(size, shown=1, full=2), _grow(size, shown=2, full=8)
    height, width = rng.sample((short, short + _grow(size, shown=1, full=5)), 2)
    return _samples(rng, count, height, width), [0.0], [1.0], count


def draw_full_batches(rng: Random, size: int) -> Arguments:
    batch_size, batches = _grow(size, shown=2, full=16), 1 + _grow(size, shown=1, full=5)
    return _samples(rng, batches * batch_size), [0.0], [1.0], batch_size


def draw_short_batch(rng: Random, size: int) -> Arguments:
    batch_size, full = 1 + _grow(size, shown=2, full=31), _grow(size, shown=2, full=3) - 1
    count = full * batch_size + rng.randrange(1, batch_size)
    return _samples(rng, count), [0.0], [1.0], batch_size


def draw_no_samples(rng: Random, size: int) -> Arguments:
    return [], *_statistics(rng, _grow(size, shown=2, full=4)), rng.randint(1, size)


def draw_whole_pipeline(rng: Random, size: int) -> Arguments:
    batch_size, short = _grow(size, shown=2, full=3), _grow(size, shown=1, full=7)
    channels = 1 + _grow(size, shown=1, full=2)
    height, width = rng.sample((short, short + 1), 2)
    samples = _samples(rng, _grow(size, shown=2, full=5) + batch_size, height, width, channels)
    return samples, *_statistics(rng, channels), batch_size


def _grow(size: int, shown: int, full: int) -> int:
    """From 1 to `shown` for the inputs that students see, and on to `full` for hidden ones."""
    if size <= LARGEST_SHOWN:
        return 1 + (size - 1) * shown // LARGEST_SHOWN
    return shown + 1 + (full - shown - 1) * size**2 // 100**2


def _samples(
    rng: Random, count: int, height: int = 1, width: int = 1, channels: int = 1
) -> Samples:
    def image() -> Image:
        return [[list(rng.randbytes(channels)) for _ in range(width)] for _ in range(height)]

    return [(image(), rng.randrange(10)) for _ in range(count)]


def _statistics(rng: Random, channels: int) -> tuple[Stats, Stats]:
    """Short decimals, different for every channel, that keep the results within ±2.5."""
    mean = [hundredths / 100 for hundredths in rng.sample(range(25, 76), channels)]
    std = [hundredths / 100 for hundredths in rng.sample(range(30, 91), channels)]
    return mean, std
