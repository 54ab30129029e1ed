"""Right: keeps its geometry in a second file."""

import numpy as np
import resizing
from geometry import fitted, margins
from PIL import Image


def letterbox(source, target, size):
    image = np.asarray(Image.open(source).convert("RGB"))
    h, w = fitted(*image.shape[:2], size)
    padding = margins(h, size), margins(w, size), (0, 0)
    square = np.pad(resizing.resize_nearest(image, h, w), padding, constant_values=114)
    Image.fromarray(square).save(target)
