"""What each check's cases have in common, and generators that draw more of them."""

from random import Random

import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]
Kernel = NDArray[np.float64]


def blurs(image: Image, kernel: Kernel) -> bool:
    return _averages(kernel) and _is_symmetric(kernel) and len(set(kernel.shape)) == 1


def changes_with_every_flip(image: Image, kernel: Kernel) -> bool:
    flips = (np.flip(kernel, axis) for axis in (0, 1, None))
    return _averages(kernel) and not any(np.array_equal(kernel, flip) for flip in flips)


def leaves_byte_range(image: Image, kernel: Kernel) -> bool:
    height, width = kernel.shape
    return _is_symmetric(kernel) and not 0 <= (image[:height, :width] * kernel).sum() <= 255


def has_unusual_shape(image: Image, kernel: Kernel) -> bool:
    unusual = kernel.shape == image.shape or len(set(kernel.shape)) == 2
    return _averages(kernel) and _is_symmetric(kernel) and unusual


def _averages(kernel: Kernel) -> bool:
    return bool(kernel.min() >= 0 and np.isclose(kernel.sum(), 1))


def _is_symmetric(kernel: Kernel) -> bool:
    return np.array_equal(kernel, kernel[::-1]) and np.array_equal(kernel, kernel[:, ::-1])


def draw_blur(rng: Random, size: int) -> tuple[Image, Kernel]:
    side = rng.randint(2, 3 + size // 25)
    return _under(rng, size, _symmetric(rng, side, side))


def draw_asymmetric(rng: Random, size: int) -> tuple[Image, Kernel]:
    side = rng.randint(2, 2 + size // 25)
    weights = np.array(rng.sample(range(side * side + 1), side * side), np.float64)
    return _under(rng, size, (weights / weights.sum()).reshape(side, side))


def draw_amplifier(rng: Random, size: int) -> tuple[Image, Kernel]:
    side = rng.randint(1, 2 + size // 30)
    gain = rng.choice([-3, -1, 3, 4])
    image, kernel = _under(rng, size, _symmetric(rng, side, side) * gain)
    image[:side, :side] |= 128  # a bright corner takes the first sum out of range
    return image, kernel


def draw_oblong(rng: Random, size: int) -> tuple[Image, Kernel]:
    return _under(rng, size, _symmetric(rng, *rng.sample(range(1, 3 + size // 15), 2)))


def _symmetric(rng: Random, height: int, width: int) -> Kernel:
    weights = np.array(rng.choices(range(1, 5), k=height * width), np.float64)
    weights = weights.reshape(height, width)
    weights = weights + weights[::-1]
    weights = weights + weights[:, ::-1]
    return np.asarray(weights / weights.sum())


def _under(rng: Random, size: int, kernel: Kernel) -> tuple[Image, Kernel]:
    """The kernel, with an image that it fits."""
    height, width = (side + rng.randint(size // 10, 1 + size // 4) for side in kernel.shape)
    pixels = rng.choices(range(256 if size > 4 else 10), k=height * width)
    return np.array(pixels, np.uint8).reshape(height, width), kernel
