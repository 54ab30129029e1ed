"""Reads an image's samples exactly, or says why it cannot. Pillow would cut deep ones silently."""

import io
from typing import Any

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from grader.model.images import DEEP_MODES, REMEDY, largest_in_netpbm, sample_bits, tiff_dtype

_PLAIN_MODES = ("L", "LA", "RGB", "RGBA")
_ONE_PICTURE = ("MPO", "PSD")  # their other frames are previews or layers


def pixels(content: bytes, mode: str | None) -> Any:
    """The upright pixels as a NumPy array, in one of Pillow's modes if that is given."""
    try:
        opened = Image.open(io.BytesIO(content))
    except UnidentifiedImageError:
        raise ValueError(f"Pillow knows no such format, or no such samples: {REMEDY}") from None
    with opened as stored:
        if (frames := getattr(stored, "n_frames", 1)) > 1 and stored.format not in _ONE_PICTURE:
            raise ValueError(f"it has {frames} frames: save one alone, or {REMEDY}")
        bits, is_deep = sample_bits(stored, content), stored.mode.startswith(DEEP_MODES)
        if bits > 8 and not is_deep:
            raise ValueError(f"its samples of {bits} bits would be cut to 8: {REMEDY}")
        largest = largest_in_netpbm(stored)  # loading forgets it
        image = ImageOps.exif_transpose(stored)
        if image.mode not in _PLAIN_MODES and not is_deep:  # such as indexes into a palette
            colour = "RGBA" if image.has_transparency_data else "RGB"
            return np.asarray(image.convert(mode or ("L" if image.mode == "1" else colour)))
        decoded = np.asarray(image)
        if dtype := tiff_dtype(stored):
            exact = decoded.view(dtype)
        elif largest > 255:  # Pillow has stretched them to 16 bits
            exact = np.rint(decoded * (largest / 65535)).astype(decoded.dtype)
            image = Image.fromarray(exact)
        else:
            exact = decoded
        if not mode:
            return exact
        converted = np.asarray(image.convert(mode))
        must_stay = is_deep or exact.dtype != decoded.dtype
        if must_stay and not np.array_equal(np.atleast_3d(converted)[..., 0], exact, True):
            cause = f"`mode: {mode}` would change its samples of {bits} bits"
            raise ValueError(f"{cause}: leave `mode` out, or save it with 8 bits")
        return converted
