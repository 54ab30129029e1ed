"""Wrong: saves the square over the file that it has read."""

import numpy as np
from PIL import Image
from resizing import resize_nearest


def letterbox(source, target, size):
    image = np.array(Image.open(source).convert("RGB"))
    H, W = image.shape[:2]
    h = max(1, H * size // max(H, W))
    w = max(1, W * size // max(H, W))
    top, left = (size - h) // 2, (size - w) // 2
    square = np.full((size, size, 3), 114, np.uint8)
    square[top : top + h, left : left + w] = resize_nearest(image, h, w)
    Image.fromarray(square).save(source)
