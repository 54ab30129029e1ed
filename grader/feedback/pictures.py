"""Draws the images among a call's values and files. NumPy and Pillow are imported only for that."""

import base64
import io
import math
import re
from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from itertools import chain, islice
from typing import Any

from grader.escaping import one_line
from grader.feedback.examples import case_source
from grader.judge.comparator import Aspect, Mismatch, inputs_after
from grader.judge.files import WrongFile, wrong_frame
from grader.model.case import Case
from grader.model.file_contents import Frame, Image, alike, changes, given_content
from grader.model.observation import Observation
from grader.model.values.arrays import Array
from grader.model.values.comparing import STRICT, Equality, are_close, difference
from grader.model.values.printing import place
from grader.report import Picture, Role

FEWEST_PIXELS = 4  # of a picture that explains something
_MOST_OF_A_ROLE = 3
_MOST_ITEMS = 8  # looked at in each list, tuple or dict
_CHANNELS = (1, 3, 4)
_IMAGE_NAME = re.compile(r"image|img|mask|pixel|gr[ae]y|frame|kernel", re.I)
_TABLE_NAME = re.compile(r"box|point|coord|score|logit|prob|label|anchor|embed|table|rows", re.I)


def pictures_of(
    case: Case, observation: Observation, mismatch: Mismatch | None
) -> tuple[Picture, ...]:
    """With no mismatch, the fault is that the arguments were changed."""
    given = _given_images(case)
    pictures = _each_alone("input", given) if given and _can_draw() else []
    pictures += _of_values(case, observation, mismatch)
    if mismatch and mismatch.file and _can_draw():
        pictures += _of_wrong_file(mismatch.file, case.comparison.equality)
    return tuple(sorted(pictures, key=lambda picture: picture.role != "input"))


def pictures_of_files(case: Case) -> tuple[Picture, ...]:
    """The image files that a case starts with, and those that a right solution leaves."""
    given, left = _given_images(case), _left_images(case)
    if not ((given or left) and _can_draw()):
        return ()
    drawn = {
        name: _stacked(image.frames[0]) for name, image in islice(left.items(), _MOST_OF_A_ROLE)
    }
    return (*_each_alone("input", given), *_each_alone("expected", drawn))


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
    arrays = [_stacked(frame) for frame in frames]
    return _compared(one_line(name), arrays, [0] * len(arrays), equality)


def _stacked(frame: Frame) -> Array:
    """One array with the channels first, as a tensor has them. No picture has two channels."""
    planes = [*frame[:1] * 2, *frame] if len(frame) == 2 else frame
    data = b"".join(plane.data for plane in planes)
    return Array("torch", planes[0].dtype, (len(planes), *planes[0].shape), data)


def _of_values(case: Case, observation: Observation, mismatch: Mismatch | None) -> list[Picture]:
    values, names = case.values, case.steps.inputs
    equality = case.comparison.equality if mismatch else STRICT
    if mismatch and mismatch.aspect is not Aspect.ARGUMENTS:
        ours, theirs = (each.outcomes[mismatch.step].value for each in (case.expected, observation))
        wanted, got = (_named([""], (each,)) for each in (ours, theirs))
    else:
        ours = inputs_after(case, case.expected) if mismatch else values
        theirs = inputs_after(case, observation)
        wanted, got = (_named(names, each) for each in (ours, theirs))
    inputs, answers = _images(_named(names, values), wanted)
    if mismatch and mismatch.aspect is Aspect.FILES:
        answers = {}  # they are right
    if not ((inputs or answers) and _can_draw()):
        return []

    pictures = _each_alone("input", inputs)
    if answers:
        differing = (n for n in answers if difference(wanted[n], got.get(n), equality))
        name = next(chain(differing, answers))
        pair = [each for each in (wanted[name], got.get(name)) if each]
        # Where other answers are right too, a pixel that differs need not be wrong.
        is_open = mismatch and (mismatch.aspect is Aspect.JUDGED or equality.ignore_order)
        axes = [_channel_axis(each) for each in pair]
        pictures += _compared(one_line(name), pair, axes, None if is_open else equality)
    return pictures


def pictures_of_call(given: dict[str, Any], made: dict[str, Any]) -> tuple[Picture, ...]:
    """The images that a student's own call has changed or returned, after those that it took."""
    inputs, answers = _images(*(_named(each, tuple(each.values())) for each in (given, made)))
    if not (answers and _can_draw()):
        return ()
    return (*_each_alone("input", inputs), *_each_alone("actual", answers))


def tiny_images(case: Case) -> int:
    """How many of a case's images have too few pixels to show anything."""
    given, wanted = _named(case.steps.inputs, case.values), _named([""], (case.answer,))
    images = (each for found in _images(given, wanted) for each in found.values())
    planes = (image.frames[0][0] for image in _left_images(case).values())
    return sum(_pixel_count(each) < FEWEST_PIXELS for each in chain(images, planes))


def _channel_axis(array: Array) -> int | None:
    """Where both ends could be the channels, each library's own habit decides."""
    axes = (0, 2) if array.library == "torch" else (2, 0)
    return next((a for a in axes if len(array.shape) == 3 and array.shape[a] in _CHANNELS), None)


def _pixel_count(array: Array) -> int:
    axis = _channel_axis(array)
    return array.size if axis is None else array.size // array.shape[axis]


def _can_draw() -> bool:
    return bool(find_spec("PIL") and find_spec("numpy"))


def _each_alone(role: Role, images: dict[str, Array]) -> list[Picture]:

    return [
        _alone(role, one_line(name), each, _channel_axis(each))
        for name, each in islice(images.items(), _MOST_OF_A_ROLE)
    ]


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
    pairs = zip(names, values if type(values) is tuple else (), strict=False)
    return {place(name, path): array for name, value in pairs for path, array in _arrays(value)}


def _arrays(value: Any, path: tuple[Any, ...] = ()) -> Iterator[tuple[tuple[Any, ...], Array]]:
    if type(value) is Array and _can_be_drawn(value):
        yield path, value
    elif isinstance(value, list | tuple | dict) and len(path) < 2:
        items = value.items() if isinstance(value, dict) else enumerate(value)
        for key, item in islice(items, _MOST_ITEMS):
            yield from _arrays(item, (*path, key))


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


LONGEST_SIDE = 128
WRONG = (255, 0, 0)
NOT_A_NUMBER = (255, 0, 255)
_DARK = 32  # bytes below this, as in a mask of ones, would all look black


def _alone(role: Role, name: str, array: Array, axis: int | None) -> Picture:
    """An image on a scale of its own."""
    pixels = _pixels(array, axis)
    step = _step(pixels)
    sample = pixels[::step, ::step]
    return _picture(role, name, step, _colours(sample, _scale([sample])))


def _compared(
    name: str, arrays: list[Array], axes: list[int | None], equality: Equality | None
) -> list[Picture]:
    """The expected image, the actual one if there is one, and where they differ if they do."""
    import numpy as np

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
    import numpy as np

    return np.asarray(array)[..., None] if axis is None else np.moveaxis(np.asarray(array), axis, 2)


def _step(pixels: Any) -> int:
    return math.ceil(int(max(pixels.shape[:2])) / LONGEST_SIDE)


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
    colours[np.isnan(shares).any(axis=2)] = (*NOT_A_NUMBER, 255)[: colours.shape[2]]
    return colours


def _picture(role: Role, name: str, step: int, colours: Any) -> Picture:
    import numpy as np
    import PIL.Image

    image, file = PIL.Image.fromarray(np.ascontiguousarray(colours)), io.BytesIO()
    is_grey = image.mode == "RGB" and (colours == colours[..., :1]).all()
    (image.convert("L") if is_grey else image).save(file, "PNG")
    name = f"{name} (1:{step})".lstrip() if step > 1 else name
    return Picture(role, name, *image.size, base64.b64encode(file.getvalue()).decode())
