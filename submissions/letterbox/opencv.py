"""Right: reads, pads and writes with OpenCV."""

import cv2
from resizing import resize_nearest


def letterbox(source, target, size):
    image = cv2.imread(source)
    h, w = (max(1, side * size // max(image.shape[:2])) for side in image.shape[:2])
    top, left = (size - h) // 2, (size - w) // 2
    margins = top, size - h - top, left, size - w - left
    resized = resize_nearest(image, h, w)
    cv2.imwrite(target, cv2.copyMakeBorder(resized, *margins, cv2.BORDER_CONSTANT, value=[114] * 3))
