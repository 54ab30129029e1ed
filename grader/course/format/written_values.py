"""Values that YAML has no form for, as an author writes them: arrays, dates, tables, records."""

import io
import re
import struct
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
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
from grader.model.values import standard
from grader.model.values.arrays import (
    DTYPES,
    MOST_AXES,
    SCALAR_KINDS,
    Array,
    Scalar,
    inert,
    integer_range,
)
from grader.model.values.encoding import MAPPINGS, mapping_of
from grader.model.values.printing import show
from grader.model.values.records import Member, Named, Record, by_field
from grader.model.values.standard import Standard, as_standard
from grader.model.values.tables import Column, Table

ARRAY_TAGS = frozenset({"array", "tensor", "image", *DTYPES})

_DEFAULT_DTYPES = {bool: "bool", int: "int64", float: "float64", complex: "complex128"}
_KEYS = ("data", "file", "dtype", "shape", "mode", "requires_grad")
_PLAIN_MODES = ("L", "LA", "RGB", "RGBA")
_ONE_PICTURE = ("MPO", "PSD")  # their other frames are previews or layers

VALUE_TAGS = frozenset({*standard.KINDS, "DataFrame", "Series"})
STANDARD_CLASSES = (Fraction, Decimal, complex, range, datetime, date, time, timedelta)

_EXAMPLES = {
    "Fraction": "1/3",
    "Decimal": '"0.10"',
    "complex": "1+2j",
    "range": '"range(0, 6, 2)" or [0, 2, 4]',
    "datetime": "2020-01-31T12:30:00",
    "date": "2020-01-31",
    "time": "12:30:00",
    "timedelta": "90, in seconds, or {days: 1, hours: 2}",
}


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


def tagged_array(tag: str, value: Any, folder: Path, files: dict[str, Attachment]) -> Any:
    """What one of `ARRAY_TAGS` makes of a YAML value. A file that it names is added to `files`."""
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
        return _pixels(file.content, mode)
    except ImportError:
        needed = "numpy pillow" if file.is_image else "numpy"
        raise ValueError(f"to read `{file.name}`, run `pip install {needed}`") from None
    except Exception as error:  # each decoder has errors of its own
        wanted = "an image or a .npy file" if file.is_image else "a .npy file of numbers"
        raise ValueError(f"`{file.name}` cannot be read as {wanted}: {error}") from None


def _pixels(content: bytes, mode: str | None) -> Any:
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


def tagged(tag: str, value: Any) -> Standard | Table:
    """What one of `VALUE_TAGS` makes of a YAML value. Raises ValueError if it does not fit."""
    if tag not in standard.KINDS:
        return _table(value, is_series=tag == "Series")
    with suppress(ValueError, TypeError, ArithmeticError):
        if made := as_standard(_standard(tag, value)):
            return made
    raise ValueError(f"{show(value, 60)} is no {tag}: write one as {_EXAMPLES[tag]}")


def _standard(kind: str, value: Any) -> Any:
    if kind == "range":
        return _range(value)
    if kind == "timedelta":
        return timedelta(**value) if type(value) is dict else timedelta(seconds=float(value))
    made: Any = next(each for each in STANDARD_CLASSES if each.__name__ == kind)
    return made(str(value)) if kind in standard.NUMBERS else made.fromisoformat(value)


def _range(value: Any) -> range | None:
    if type(value) is str:
        call = re.fullmatch(r"range\((.*)\)", value)
        return range(*map(int, call[1].split(","))) if call else None
    if type(value) is not list:
        return None
    first, step = value[0] if value else 0, value[1] - value[0] if value[1:] else 1
    made = range(first, first + step * len(value), step)
    return made if [*made] == value else None


def _table(value: Any, is_series: bool) -> Table:
    """From columns or rows. A column is a list, or a mapping from the rows' labels."""
    if is_series:
        value = {None: value}
    elif type(value) is list and all(type(row) is dict for row in value):
        value = {name: [row.get(name) for row in value] for each in value for name in each}
    if type(value) is not dict:
        raise ValueError("a DataFrame is a mapping of columns, or a list of mappings for its rows")
    labelled = [column for column in value.values() if type(column) is dict]
    labels = [*dict.fromkeys(label for column in labelled for label in column)]
    columns = [
        _column(name, [*map(cells.get, labels)] if type(cells) is dict else cells)
        for name, cells in value.items()
    ]
    if not labelled:
        labels = [*range(len(columns[0]) if columns else 0)]
    if any(len(column) != len(labels) for column in columns):
        raise ValueError("the columns of a table differ in length")
    is_nested = set(map(type, labels)) == {tuple} and len(set(map(len, labels))) == 1
    levels = [*map(list, zip(*labels, strict=True))] if is_nested and labels[0] else [labels]
    index = [_column(None, each or WrittenArray("numpy", [], None, "int64")) for each in levels]
    return Table(index, columns, is_series, has_range_index=not labelled)


def _column(label: Any, cells: Any) -> Column:
    """With the dtype that pandas would infer, or that of a written array."""
    if type(cells) is list:
        kinds = set(map(type, cells))
        if kinds == {bool} or (kinds <= {int, float, type(None)} and kinds - {type(None)}):
            cells = WrittenArray("numpy", [float("nan") if c is None else c for c in cells])
        elif kinds - {type(None)} == {str}:
            return Column(label, "str", "text", list(cells))
        else:
            return _of_objects(label, cells)
    array = cells.build() if type(cells) is WrittenArray else None
    if not (isinstance(array, Array) and len(array.shape) == 1 and array.library == "numpy"):
        raise ValueError(f"{show(cells, 60)} is no column: write a list, or a mapping from labels")
    return Column(label, array.dtype, array.kind.__name__, array)


def _of_objects(label: Any, cells: list[Any]) -> Column:
    present = [cell for cell in cells if cell is not None]
    kinds = {cell.kind if type(cell) is Standard else "" for cell in present}
    if kinds != {"timedelta"} and (kinds != {"datetime"} or any(c.value.tzinfo for c in present)):
        return Column(label, "object", "object" if present else "text", list(cells))
    kind, tick = kinds.pop(), timedelta(microseconds=1)
    start: Any = datetime(1970, 1, 1) if kind == "datetime" else timedelta()
    ticks = [0 if cell is None else (cell.value - start) // tick for cell in cells]
    gaps = WrittenArray("numpy", [cell is None for cell in cells]).build()
    array, missing = WrittenArray("numpy", ticks).build(), gaps if None in cells else None
    return Column(label, f"{kind}64[us]", kind, array, missing, "us")


def member_name(text: str, class_name: str) -> str:
    """For `RED`, `Colour.RED` or `READ | WRITE`."""
    names = (each.strip().removeprefix(f"{class_name}.") for each in text.split("|"))
    return "|".join(sorted(names))


def read_like(written: Any, answer: Any) -> Any:
    """An `expect` in the types of the answer, where YAML has no plain form for them."""
    with suppress(ValueError):
        return _read_like(written, answer)
    return written


def with_floats_of(written: Any, answer: Any) -> Any:
    """An `expect` with a float for each whole number that stands where the answer has a float."""
    form = type(written)
    if form is int and type(answer) is float and abs(written) < 1e300:
        return float(written)
    if form is type(answer) is dict:
        return {key: with_floats_of(each, answer.get(key)) for key, each in written.items()}
    if form in (list, tuple) and form is type(answer) and len(written) == len(answer):
        return form(map(with_floats_of, written, answer))
    return written


def _read_like(written: Any, answer: Any) -> Any:
    kind, form = type(answer), type(written)
    if kind is Standard and form is not Standard:
        return tagged(answer.kind, written)
    if kind is Member:
        if form is str and member_name(written, answer.type_name) == answer.name:
            return answer
        return answer if form is type(answer.value) and written == answer.value else written
    if kind is Table:
        return _table_like(written if form is Table else _table(written, answer.is_series), answer)
    if {kind, form} <= {Record, Named} and written.type_name == answer.type_name:
        written, form = by_field(written), dict
    if kind in (Record, Named) and form in (list, tuple, dict):
        given = written if form is dict else dict(zip(answer.fields, written, strict=True))
        values = map(read_like, given.values(), map(by_field(answer).get, given))
        return Record(answer.type_name, tuple(given), tuple(values))
    if kind in MAPPINGS and form in MAPPINGS and answer:
        keys = {key: _like_one_of(key, answer) for key in written}
        pairs = {keys[key]: read_like(item, answer.get(keys[key])) for key, item in written.items()}
        return mapping_of(form.__name__, pairs)
    if kind in (set, frozenset) and form in (list, set, frozenset) and answer:
        members = [_like_one_of(each, answer) for each in written]
        with suppress(TypeError):
            return form(members)
    elif form in (list, tuple) and hasattr(answer, "__iter__") and kind not in (str, bytes):
        items = [*map(read_like, written, answer), *written[len(answer) :]]
        return kind(items) if kind.__name__ == "deque" else form(items)
    return written


def _like_one_of(written: Any, members: Any) -> Any:
    """For a key or a member, which has no place to say which one it is."""
    first = next(iter(members))
    for each in members if type(first) is Member else [first]:
        if (found := read_like(written, each)) is not written:
            return found
    return written


def _table_like(written: Table, answer: Table) -> Table:
    """Written cells have only their values to agree on."""

    def fitted(column: Column, model: Column | None) -> Column:
        if model is None:
            return column
        known = [cell for cell in model.values() if cell is not None]
        cells = [c if c is None or not known else _like_one_of(c, known) for c in column.values()]
        return replace(model, label=column.label, cells=cells, missing=None, unit="")

    models = {column.label: column for column in answer.columns}
    columns = [
        fitted(each, answer.columns[0] if answer.is_series else models.get(each.label))
        for each in written.columns
    ]
    index = written.index
    if len(index) == len(answer.index):
        index = [*map(fitted, index, answer.index)]
    return replace(written, index=index, columns=columns)
