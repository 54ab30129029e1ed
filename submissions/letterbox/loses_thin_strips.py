"""Wrong: lets a side shrink to nothing."""

import numpy as np
from PIL import Image
from resizing import resize_nearest


def letterbox(source, target, size):
    image = np.array(Image.open(source).convert("RGB"))
    H, W = image.shape[:2]
    h = H * size // max(H, W)
    w = W * size // max(H, W)
    top, left = (size - h) // 2, (size - w) // 2
    square = np.full((size, size, 3), 114, np.uint8)
    square[top : top + h, left : left + w] = resize_nearest(image, h, w)
    Image.fromarray(square).save(target)
