"""Generators that draw each check's image files."""

import io
from random import Random

from PIL import Image

Drawn = dict[str, object]


def draw_wide(rng: Random, size: int) -> Drawn:
    short, long, side = _sides(rng, size)
    return _case(_noise(rng, "RGB", long, short), side)


def draw_tall(rng: Random, size: int) -> Drawn:
    short, long, side = _sides(rng, size)
    return _case(_noise(rng, "RGB", short, long), side)


def draw_uneven(rng: Random, size: int) -> Drawn:
    """The short side comes to a fraction above a half, and leaves an odd margin."""
    while True:
        short, long, side = (rng.randint(2, 7 + size // 3) for _ in range(3))
        scaled, rest = divmod(short * side, long)
        if 0 < scaled < side and 2 * rest > long and (side - scaled) % 2:
            return _case(_noise(rng, "RGB", *rng.sample([short, long], 2)), side)


def draw_strip(rng: Random, size: int) -> Drawn:
    """The short side comes to less than a pixel."""
    side = 1 + 2 * rng.randint(0, 1 + size // 10)
    return _case(_noise(rng, "RGB", *rng.sample([1, side + rng.randint(1, 9)], 2)), side)


def draw_one_channel(rng: Random, size: int) -> Drawn:
    width, side = (rng.randint(2, 3 + size // 5) for _ in range(2))
    image = _noise(rng, "L", width, width)
    if size % 20:
        image.putpalette(rng.randbytes(3 * 256))
    return _case(image, side)


def _sides(rng: Random, size: int) -> tuple[int, int, int]:
    """Of an image and of its square, such that nothing needs rounding."""
    short = rng.randint(1, 1 + size // 30)
    long = short + 2 * rng.randint(1, 1 + size // 40)
    given, wanted = rng.sample(range(1, 3 + size // 25), 2)
    return short * given, long * given, long * wanted


def _noise(rng: Random, mode: str, width: int, height: int) -> Image.Image:
    return Image.frombytes(mode, (width, height), rng.randbytes(width * height * len(mode)))


def _case(image: Image.Image, side: int) -> Drawn:
    file = io.BytesIO()
    image.save(file, "PNG")
    return {"args": ["photo.png", "square.png", side], "files": {"photo.png": file.getvalue()}}
