"""Fits an image file into a grey square, and keeps its proportions."""

import numpy as np
from PIL import Image
from resizing import resize_nearest  # type: ignore[import-not-found]


def letterbox(source: str, target: str, size: int) -> None:
    with Image.open(source) as file:
        image = np.asarray(file.convert("RGB"))
    sides = image.shape[:2]
    height, width = (max(1, side * size // max(sides)) for side in sides)
    top, left = (size - height) // 2, (size - width) // 2
    square = np.full((size, size, 3), 114, np.uint8)
    square[top : top + height, left : left + width] = resize_nearest(image, height, width)
    Image.fromarray(square).save(target)
