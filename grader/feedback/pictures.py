"""Draws the images among a call's values and files. NumPy and Pillow are imported only for that."""

import base64
import io
import math
import re
from collections.abc import Iterable
from importlib.util import find_spec
from itertools import chain, islice
from typing import Any

from grader.escaping import one_line
from grader.feedback.examples import case_source, compared_values, named_parts
from grader.judge.comparator import Aspect, Mismatch
from grader.judge.files import WrongFile, wrong_frame
from grader.model.case import Case
from grader.model.file_contents import Frame, Image, alike, changes, given_content
from grader.model.observation import Observation
from grader.model.values.arrays import Array
from grader.model.values.comparing import STRICT, Equality, are_close, difference
from grader.report import Picture, Role

FEWEST_PIXELS = 4  # of a picture that explains something
_MOST_OF_A_ROLE = 3
_LONGEST_SIDE = 128
_WRONG = (255, 0, 0)
_NOT_A_NUMBER = (255, 0, 255)
_DARK = 32  # bytes below this, as in a mask of ones, would all look black
_CHANNELS = (1, 3, 4)
_IMAGE_NAME = re.compile(r"image|img|mask|pixel|gr[ae]y|frame|kernel", re.I)
_TABLE_NAME = re.compile(r"box|point|coord|score|logit|prob|label|anchor|embed|table|rows", re.I)


def pictures_of(
    case: Case, observation: Observation, mismatch: Mismatch | None
) -> tuple[Picture, ...]:
    """With no mismatch, the fault is that the arguments were changed."""
    names, *sides = compared_values(case, observation, mismatch)
    wanted, got = (_named(names, side) for side in sides)
    inputs, answers = _images(_named(case.steps.inputs, case.values), wanted)
    pictures = _each_alone("input", _given_images(case)) + _each_alone("input", inputs)
    equality = case.comparison.equality if mismatch else STRICT
    if mismatch and mismatch.file:  # the answers are right
        pictures += _of_wrong_file(mismatch.file, equality)
    elif answers:
        differing = (n for n in answers if difference(wanted[n], got.get(n), equality))
        name = next(chain(differing, answers))
        pair = [each for each in (wanted[name], got.get(name)) if each]
        # Where other answers are right too, a pixel that differs need not be wrong.
        is_open = mismatch and (mismatch.aspect is Aspect.JUDGED or equality.ignore_order)
        pictures += _drawn("expected", name, pair, None if is_open else equality)
    return tuple(pictures)


def pictures_of_files(case: Case) -> tuple[Picture, ...]:
    """The image files that a case starts with, and those that a right solution leaves."""
    first = islice(_left_images(case).items(), _MOST_OF_A_ROLE)
    left = {name: _stacked(image.frames[0]) for name, image in first}
    return (*_each_alone("input", _given_images(case)), *_each_alone("expected", left))


def pictures_of_call(given: dict[str, Any], made: dict[str, Any]) -> tuple[Picture, ...]:
    """The images that a student's own call has changed or returned, after those that it took."""
    inputs, answers = _images(*(_named(each, tuple(each.values())) for each in (given, made)))
    return (*_each_alone("input", inputs), *_each_alone("actual", answers)) if answers else ()


def tiny_images(case: Case) -> int:
    """How many of a case's images have too few pixels to show anything."""
    given, wanted = _named(case.steps.inputs, case.values), _named([""], (case.answer,))
    images = (each for found in _images(given, wanted) for each in found.values())
    planes = (image.frames[0][0] for image in _left_images(case).values())
    return sum(_pixel_count(each) < FEWEST_PIXELS for each in chain(images, planes))


def _given_images(case: Case) -> dict[str, Array]:
    """Of the exercise's files, only those count that the case names."""
    code = case_source(case) + (case.stdin or "") if case.common_files else ""
    own = {file.name for file in case.files}
    named = (file for file in case.common_files if file.name in code and file.name not in own)
    contents = ((file.name, given_content(file)) for file in chain(case.files, named))
    images = ((name, _stacked(c.frames[0])) for name, c in contents if isinstance(c, Image))
    return dict(islice(images, _MOST_OF_A_ROLE))


def _left_images(case: Case) -> dict[str, Image]:
    left = changes(case.expected.files) or {}
    return {name: content for name, content in left.items() if isinstance(content, Image)}


def _of_wrong_file(found: WrongFile, equality: Equality) -> list[Picture]:
    _fault, name, expected, actual = found
    if not isinstance(expected, Image):
        return []

    frames = [expected.frames[0]]
    if isinstance(actual, Image):
        index = wrong_frame(expected, actual, equality) or 0
        frames = alike(expected.frames[index], actual.frames[index])
    return _drawn("expected", name, [*map(_stacked, frames)], equality)


def _stacked(frame: Frame) -> Array:
    """One array with the channels first, as a tensor has them. No picture has two channels."""
    planes = [*frame[:1] * 2, *frame] if len(frame) == 2 else frame
    data = b"".join(plane.data for plane in planes)
    return Array("torch", planes[0].dtype, (len(planes), *planes[0].shape), data)


def _channel_axis(array: Array) -> int | None:
    """Where both ends could be the channels, each library's own habit decides."""
    axes = (0, 2) if array.library == "torch" else (2, 0)
    return next((a for a in axes if len(array.shape) == 3 and array.shape[a] in _CHANNELS), None)


def _pixel_count(array: Array) -> int:
    axis = _channel_axis(array)
    return array.size if axis is None else array.size // array.shape[axis]


def _images(
    given: dict[str, Array], made: dict[str, Array]
) -> tuple[dict[str, Array], dict[str, Array]]:
    """The images among a call's arguments, and among its results."""
    inputs = {name: each for name, each in given.items() if _is_image(name, each)}
    shapes = {each.shape for each in inputs.values()}
    # Floats that are computed from tables alone are a table too.
    from_tables = bool(given) and not inputs
    return inputs, {
        name: each
        for name, each in made.items()
        if each.shape in shapes or (_is_image(name, each) and not (from_tables and _is_grid(each)))
    }


def _named(names: Iterable[str], values: Any) -> dict[str, Array]:
    found = named_parts(names, values, Array)
    return {name: array for name, array in found if _can_be_drawn(array)}


def _can_be_drawn(array: Array) -> bool:
    has_the_shape = len(array.shape) == 2 or _channel_axis(array) is not None
    return has_the_shape and array.size > 0 and array.kind is not complex


def _is_grid(array: Array) -> bool:
    """Whether it could as well be a table of numbers."""
    return len(array.shape) == 2 and array.dtype not in ("uint8", "bool")


def _is_image(name: str, array: Array) -> bool:
    if _IMAGE_NAME.search(name):
        return True
    if (array.kind is int and array.dtype != "uint8") or _TABLE_NAME.search(name):
        return False
    return not (_is_grid(array) and _looks_like_a_table(array))


def _looks_like_a_table(array: Array) -> bool:
    """Many short rows, or rows that each begin with two corners of a box."""
    height, width = array.shape
    if width > 6 or height > 3 * width:
        return width <= 6
    rows = array.tolist()
    return width >= 4 and all(r[0] < r[2] and r[1] < r[3] and r[3] > 1 for r in rows)


def _each_alone(role: Role, images: dict[str, Array]) -> list[Picture]:
    first = islice(images.items(), _MOST_OF_A_ROLE)
    return [picture for name, each in first for picture in _drawn(role, name, [each])]


def _drawn(
    role: Role, name: str, arrays: list[Array], equality: Equality | None = None
) -> list[Picture]:
    """An image, the actual one on the same scale if there is one, and where the two differ."""
    if not (find_spec("PIL") and find_spec("numpy")):
        return []
    import numpy as np

    images = [_pixels(array) for array in arrays]
    steps = [math.ceil(max(each.shape[:2]) / _LONGEST_SIDE) for each in images]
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
    roles: list[Role] = [role, "actual"]
    if wrong.any():
        faint = 192 + colours[0][..., :3].mean(axis=2, keepdims=True) // 4
        colours.append(np.where(wrong[..., None], _WRONG, faint).astype(np.uint8))
        roles.append("difference")
    drawn = zip(roles, [*steps, steps[0]], colours, strict=False)
    return [_picture(one_line(name), *each) for each in drawn]


def _pixels(array: Array) -> Any:
    """A view with the axes height, width and channel."""
    import numpy as np

    axis = _channel_axis(array)
    return np.asarray(array)[..., None] if axis is None else np.moveaxis(np.asarray(array), axis, 2)


def _scale(images: list[Any]) -> tuple[float, float]:
    """The values that are drawn as black and as white."""
    import numpy as np

    values = np.concatenate([each[np.isfinite(each)].astype(float) for each in images])
    low, high = float(values.min(initial=0)), float(values.max(initial=1))
    are_bytes = high >= _DARK and any(each.dtype.kind in "iu" for each in images)
    return low, max(high, 255) if are_bytes else high


def _colours(pixels: Any, scale: tuple[float, float]) -> Any:
    import numpy as np

    low, high = scale
    with np.errstate(all="ignore"):  # halves, so that the widest range does not overflow
        shares = (pixels.astype(float) / 2 - low / 2) / (high / 2 - low / 2)
    colours = np.rint(np.nan_to_num(shares).clip(0, 1) * 255).astype(np.uint8)
    if colours.shape[2] == 1:
        colours = colours.repeat(3, axis=2)
    colours[np.isnan(shares).any(axis=2)] = (*_NOT_A_NUMBER, 255)[: colours.shape[2]]
    return colours


def _picture(name: str, role: Role, step: int, colours: Any) -> Picture:
    import numpy as np
    import PIL.Image

    image, file = PIL.Image.fromarray(np.ascontiguousarray(colours)), io.BytesIO()
    is_grey = image.mode == "RGB" and (colours == colours[..., :1]).all()
    (image.convert("L") if is_grey else image).save(file, "PNG")
    name = f"{name} (1:{step})".lstrip() if step > 1 else name
    return Picture(role, name, *image.size, base64.b64encode(file.getvalue()).decode())
