"""Generators of the program's input. Each turns on one setting, so that a failure points."""

from random import Random


def draw_plain(rng: Random, size: int) -> str:
    return _layer(rng, size)


def draw_stride(rng: Random, size: int) -> str:
    return _layer(rng, size, stride=rng.randint(2, 2 + size // 10))


def draw_padding(rng: Random, size: int) -> str:
    return _layer(rng, size, padding=rng.randint(1, size))


def draw_dilation(rng: Random, size: int) -> str:
    return _layer(rng, size, dilation=rng.randint(2, 1 + size))


def _layer(rng: Random, size: int, stride: int = 1, padding: int = 0, dilation: int = 1) -> str:
    """The image is not square, and the window fits with room to spare."""
    kernel = rng.randint(2, 3 + size // 10)
    least = kernel * dilation + 1
    height, width = rng.sample(range(least, least + 3 + 9 * size * (size - 1)), 2)
    return f"{height} {width}\n{kernel} {stride} {padding} {dilation}\n"
