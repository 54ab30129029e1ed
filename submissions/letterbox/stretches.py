"""Wrong: fills the whole square."""

import numpy as np
from PIL import Image
from resizing import resize_nearest


def letterbox(source, target, size):
    image = np.array(Image.open(source).convert("RGB"))
    Image.fromarray(resize_nearest(image, size, size)).save(target)
