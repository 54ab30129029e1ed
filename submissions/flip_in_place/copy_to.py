"""Right: uses NumPy's functions."""

import numpy as np


def flip_in_place(image):
    np.copyto(image, np.flip(image, axis=1))
