"""Draws arrays as small PNG images. It needs NumPy and Pillow, so it is imported late."""

import base64
import io
import math
from typing import Any

import numpy as np
from PIL import Image

from grader.model.values.arrays import Array
from grader.model.values.comparing import Equality, are_close
from grader.report import Picture, Role

LONGEST_SIDE = 128
WRONG = (255, 0, 0)
NOT_A_NUMBER = (255, 0, 255)
_DARK = 32  # bytes below this, as in a mask of ones, would all look black


def alone(role: Role, name: str, array: Array, axis: int | None) -> Picture:
    """An image on a scale of its own."""
    pixels = _pixels(array, axis)
    step = _step(pixels)
    sample = pixels[::step, ::step]
    return _picture(role, name, step, _colours(sample, _scale([sample])))


def compared(
    name: str, arrays: list[Array], axes: list[int | None], equality: Equality | None
) -> list[Picture]:
    """The expected image, the actual one if there is one, and where they differ if they do."""
    images = [_pixels(array, axis) for array, axis in zip(arrays, axes, strict=True)]
    steps = [_step(each) for each in images]
    samples = [each[::step, ::step].copy() for each, step in zip(images, steps, strict=True)]
    wrong = np.zeros(samples[0].shape[:2], bool)
    if equality and len(images) == 2 and images[0].shape == images[1].shape:
        # A pixel of a reduced image stands for a block, and shows its wrong pixel if it has one.
        step = steps[0]
        for row in range(len(wrong)):
            bands = [each[row * step : (row + 1) * step] for each in images]
            with np.errstate(all="ignore"):
                differs = ~are_close(bands[0], bands[1], equality).all(axis=2)
            xs = np.flatnonzero(differs.any(axis=0))
            columns, first = np.unique(xs // step, return_index=True)
            wrong[row, columns] = True
            for sample, band in zip(samples, bands, strict=True):
                sample[row, columns] = band[differs.argmax(axis=0)[xs[first]], xs[first]]
    scale = _scale(samples)
    colours = [_colours(each, scale) for each in samples]
    roles: list[Role] = ["expected", "actual"]
    if wrong.any():
        faint = 192 + colours[0][..., :3].mean(axis=2, keepdims=True) // 4
        colours.append(np.where(wrong[..., None], WRONG, faint).astype(np.uint8))
        roles.append("difference")
    drawn = zip(roles, [*steps, steps[0]], colours, strict=False)
    return [_picture(role, name, step, each) for role, step, each in drawn]


def _pixels(array: Array, axis: int | None) -> Any:
    """A view with the axes height, width and channel."""
    return np.asarray(array)[..., None] if axis is None else np.moveaxis(np.asarray(array), axis, 2)


def _step(pixels: Any) -> int:
    return math.ceil(int(max(pixels.shape[:2])) / LONGEST_SIDE)


def _scale(images: list[Any]) -> tuple[float, float]:
    """The values that are drawn as black and as white."""
    values = np.concatenate([each[np.isfinite(each)].astype(float) for each in images])
    low, high = float(values.min(initial=0)), float(values.max(initial=1))
    are_bytes = high >= _DARK and any(each.dtype.kind in "iu" for each in images)
    return low, max(high, 255) if are_bytes else high


def _colours(pixels: Any, scale: tuple[float, float]) -> Any:
    low, high = scale
    with np.errstate(all="ignore"):  # halves, so that the widest range does not overflow
        shares = (pixels.astype(float) / 2 - low / 2) / (high / 2 - low / 2)
    colours = np.rint(np.nan_to_num(shares).clip(0, 1) * 255).astype(np.uint8)
    if colours.shape[2] == 1:
        colours = colours.repeat(3, axis=2)
    colours[np.isnan(shares).any(axis=2)] = (*NOT_A_NUMBER, 255)[: colours.shape[2]]
    return colours


def _picture(role: Role, name: str, step: int, colours: Any) -> Picture:
    image, file = Image.fromarray(np.ascontiguousarray(colours)), io.BytesIO()
    is_grey = image.mode == "RGB" and (colours == colours[..., :1]).all()
    (image.convert("L") if is_grey else image).save(file, "PNG")
    name = f"{name} (1:{step})".lstrip() if step > 1 else name
    return Picture(role, name, *image.size, base64.b64encode(file.getvalue()).decode())
