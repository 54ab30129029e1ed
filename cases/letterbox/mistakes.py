"""Misreadings of the statement, and a mix-up of two libraries."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from resizing import resize_nearest  # type: ignore[import-not-found]

Pixels = NDArray[np.uint8]


def stretches(source: str, target: str, size: int) -> None:
    Image.fromarray(resize_nearest(_read(source), size, size)).save(target)


def not_centred(source: str, target: str, size: int) -> None:
    _square(_read(source), size, is_centred=False).save(target)


def pads_with_black(source: str, target: str, size: int) -> None:
    _square(_read(source), size, grey=0).save(target)


def swaps_red_and_blue(source: str, target: str, size: int) -> None:
    _square(_read(source)[..., ::-1], size).save(target)


def _read(source: str) -> Pixels:
    with Image.open(source) as file:
        return np.asarray(file.convert("RGB"))


def _square(image: Pixels, size: int, grey: int = 114, is_centred: bool = True) -> Image.Image:
    height, width = (max(1, side * size // max(image.shape[:2])) for side in image.shape[:2])
    corner = ((size - width) // 2, (size - height) // 2) if is_centred else (0, 0)
    square = Image.new("RGB", (size, size), (grey, grey, grey))
    square.paste(Image.fromarray(resize_nearest(image, height, width)), corner)
    return square
