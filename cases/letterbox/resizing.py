"""The course's own resizing. Pillow and OpenCV differ on which pixel is the nearest."""

import numpy as np
from numpy.typing import NDArray


def resize_nearest(image: NDArray[np.uint8], height: int, width: int) -> NDArray[np.uint8]:
    rows = np.arange(height) * image.shape[0] // height
    columns = np.arange(width) * image.shape[1] // width
    return np.asarray(image[rows][:, columns])
