"""Arrays as an author writes them: a tagged list, or a file beside the exercise."""

import io
import struct
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from grader.course.format.sources import Attachment
from grader.model.file_contents import (
    DEEP_MODES,
    REMEDY,
    largest_in_netpbm,
    sample_bits,
    tiff_dtype,
)
from grader.model.values.arrays import (
    DTYPES,
    MOST_AXES,
    SCALAR_KINDS,
    Array,
    Scalar,
    inert,
    integer_range,
)
from grader.model.values.printing import show

TAGS = frozenset({"array", "tensor", "image", *DTYPES})

_DEFAULT_DTYPES = {bool: "bool", int: "int64", float: "float64", complex: "complex128"}
_KEYS = ("data", "file", "dtype", "shape", "mode", "requires_grad")


@dataclass(frozen=True)
class WrittenArray:
    """An array that is not built yet, since an annotation may still give its dtype."""

    library: str
    data: Any = None
    file: Attachment | None = field(default=None, repr=False)
    dtype: str | None = None
    shape: tuple[int, ...] | None = None
    mode: str | None = None
    requires_grad: bool = False

    def build(self, annotated_dtype: str | None = None) -> Array:
        """Raises ValueError if the elements do not fit."""
        if self.file:
            array = self._from_file
        else:
            array = _from_lists(self.library, self.data, self.dtype or annotated_dtype)
        if array.dtype == "bfloat16" and self.library != "torch":
            raise ValueError("only a tensor can be of bfloat16")
        if self.requires_grad and (self.library != "torch" or array.kind not in (float, complex)):
            raise ValueError("only a tensor of floats can have `requires_grad`")
        shape = array.shape if self.shape is None else self.shape
        built = replace(array, library=self.library, shape=shape, requires_grad=self.requires_grad)
        if built.size != array.size:
            raise ValueError(f"{array.size} elements do not fill the shape {shape}")
        return built

    @cached_property
    def _from_file(self) -> Array:
        assert self.file
        elements = _elements(self.file, self.mode)
        if not isinstance(array := inert(elements), Array):
            raise ValueError(f"`{self.file.name}` holds {elements.dtype}, and not numbers")
        if self.dtype in (None, array.dtype):
            return array
        import numpy as np

        with np.errstate(all="ignore"):
            if self.dtype == "bfloat16":
                result = _from_lists(self.library, array.tolist(), self.dtype)
                converted = np.asarray(result)
            else:
                result = inert(converted := elements.astype(self.dtype))
        may_round = result.kind in (float, complex) and not self.file.is_image
        if not may_round and not np.array_equal(converted, elements, equal_nan=True):
            remedy = f"choose a wider `dtype`, or leave it out to get {array.dtype}"
            raise ValueError(f"the values in `{self.file.name}` do not fit {self.dtype}: {remedy}")
        return result


def tagged(tag: str, value: Any, folder: Path, files: dict[str, Attachment]) -> Any:
    """What one of `TAGS` makes of a YAML value. A file that it names is added to `files`."""
    is_complex = tag.startswith("complex") and type(value) is str and value.endswith("j")
    if tag in SCALAR_KINDS and (type(value) in (bool, int, float) or is_complex):
        return scalar_of(tag, value)
    if type(value) is not dict:
        value = {"file" if type(value) is str else "data": value}
    options = {"dtype": tag} | value if tag in DTYPES else dict(value)
    if unknown := [key for key in options if key not in _KEYS]:
        raise ValueError(f"an array has no key `{unknown[0]}`: use {', '.join(_KEYS)}")
    if ("data" in options) == ("file" in options) or (tag == "image" and "data" in options):
        raise ValueError(f"`!{tag}` needs " + "either `data` or " * (tag != "image") + "a `file`")
    if "dtype" in options and str(options["dtype"]) not in DTYPES:
        raise ValueError(f"unknown dtype `{options['dtype']}`: use {', '.join(DTYPES)}")
    if "shape" in options:
        shape = options["shape"]
        if type(shape) is not list or not all(type(n) is int and n >= 0 for n in shape):
            raise ValueError("`shape` is a list of whole numbers, such as [0, 4]")
        options["shape"] = tuple(shape)
    if type(options.get("requires_grad", False)) is not bool:
        raise ValueError("`requires_grad` is true or false")
    if "file" in options:
        name = str(options["file"])
        options["file"] = files[name] = files.get(name) or Attachment(folder, name)
    return WrittenArray("torch" if tag == "tensor" else "numpy", **options)


def scalar_of(dtype: str, value: Any) -> Scalar:
    """A written number as one of NumPy's."""
    return Scalar(dtype, _from_lists("numpy", value, dtype).flat()[0])


def _from_lists(library: str, data: Any, dtype: str | None) -> Array:
    shape, items = [], [data]
    while any(type(item) in (list, tuple) for item in items):
        lengths = {len(item) if type(item) in (list, tuple) else -1 for item in items}
        if len(lengths) > 1:
            raise ValueError(f"the rows of the array {show(data, 60)} differ in length")
        shape.append(lengths.pop())
        items = [each for item in items for each in item]
    if len(shape) > MOST_AXES:
        raise ValueError(f"an array has at most {MOST_AXES} axes")
    if dtype and DTYPES[dtype].kind is complex:
        items = [complex(item) if type(item) is str else item for item in items]
    kinds = set(map(type, items))
    if not kinds <= _DEFAULT_DTYPES.keys() or (bool in kinds and len(kinds) > 1):
        raise ValueError(f"an array holds either numbers or booleans, unlike {show(data, 60)}")
    if not dtype:
        kind = kinds.pop() if len(kinds) == 1 else float
        dtype = "float32" if (library, kind) == ("torch", float) else _DEFAULT_DTYPES[kind]
    return Array(library, dtype, tuple(shape), _packed(items, dtype))


def _packed(items: list[Any], dtype: str) -> bytes:
    kind, _size, code = DTYPES[dtype]
    if kind in (bool, int):
        allowed = range(2) if kind is bool else integer_range(dtype)
        for item in items:
            if item % 1 or int(item) not in allowed:
                raise ValueError(f"{show(item, 60)} does not fit the dtype {dtype}")
        items = list(map(int, items))
    elif kind is complex:
        items = [half for item in items for half in (item.real, item.imag)]
    try:
        if dtype == "bfloat16":  # rounds a float32's bits to the nearest even upper half
            words = struct.unpack(f"={len(items)}I", struct.pack(f"={len(items)}f", *items))
            items = [(word + 0x7FFF + (word >> 16 & 1)) >> 16 for word in words]
        return struct.pack(f"={len(items)}{code}", *items)
    except (OverflowError, struct.error):
        raise ValueError(f"a number is too large for the dtype {dtype}") from None


def _elements(file: Attachment, mode: str | None) -> Any:
    """The NumPy array in a .npy file, or the pixels of an image."""
    try:
        import numpy as np

        if not file.is_image:
            return np.lib.format.read_array(io.BytesIO(file.content), allow_pickle=False)

        return pixels(file.content, mode)
    except ImportError:
        needed = "numpy pillow" if file.is_image else "numpy"
        raise ValueError(f"to read `{file.name}`, run `pip install {needed}`") from None
    except Exception as error:  # each decoder has errors of its own
        wanted = "an image or a .npy file" if file.is_image else "a .npy file of numbers"
        raise ValueError(f"`{file.name}` cannot be read as {wanted}: {error}") from None


_PLAIN_MODES = ("L", "LA", "RGB", "RGBA")
_ONE_PICTURE = ("MPO", "PSD")  # their other frames are previews or layers


def pixels(content: bytes, mode: str | None) -> Any:
    """The upright pixels as a NumPy array, in one of Pillow's modes if that is given.

    Pillow would cut deep samples silently, so this reads them exactly, or says why it cannot.
    """
    import numpy as np
    from PIL import Image, ImageOps, UnidentifiedImageError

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
