"""Arrays, tensors and NumPy's numbers: as inert data, and to and from the real objects.

Holding or reading an inert one needs no library. A library is imported only to make one of its
objects, since whoever holds a real one has imported it already.
"""

import math
import struct
import sys
from dataclasses import dataclass
from importlib import import_module
from typing import Any, NamedTuple

MOST_AXES = 32


class Dtype(NamedTuple):
    """How one element is stored."""

    kind: type  # of the element as a Python value; signed and unsigned integers are one kind
    size: int
    code: str  # for `struct`; of each half, for a complex number


DTYPES = {
    "bool": Dtype(bool, 1, "?"),
    **{f"int{8 << i}": Dtype(int, 1 << i, code) for i, code in enumerate("bhiq")},
    **{f"uint{8 << i}": Dtype(int, 1 << i, code) for i, code in enumerate("BHIQ")},
    **{f"float{16 << i}": Dtype(float, 2 << i, code) for i, code in enumerate("efd")},
    **{f"complex{64 << i}": Dtype(complex, 8 << i, code) for i, code in enumerate("fd")},
    "bfloat16": Dtype(float, 2, "H"),  # only torch has it: the upper half of a float32
}
SCALAR_KINDS = {name: each.kind for name, each in DTYPES.items() if name != "bfloat16"}
SCALAR_KINDS["str"] = str


@dataclass(frozen=True, slots=True)
class Scalar:
    """One of NumPy's own values, such as `np.float64(0.5)`."""

    dtype: str
    value: Any

    @property
    def type_name(self) -> str:
        """Its class, as a student knows it."""
        return f"numpy.{self.dtype}"


@dataclass(frozen=True, slots=True)
class Array:
    """A NumPy array or a tensor: its elements in row order, in this machine's byte order."""

    library: str  # "numpy" or "torch"
    dtype: str
    shape: tuple[int, ...]
    data: bytes
    requires_grad: bool = False  # kept for an input, and never compared

    @property
    def type_name(self) -> str:
        """Its class, as a student knows it."""
        return "torch.Tensor" if self.library == "torch" else "numpy.ndarray"

    @property
    def kind(self) -> type:
        """The Python type of its elements."""
        return DTYPES[self.dtype].kind

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def flat(self, start: int = 0, stop: int | None = None) -> list[Any]:
        """A run of the elements, as Python values."""
        kind, size, code = DTYPES[self.dtype]
        data = self.data[start * size : None if stop is None else stop * size]
        items = struct.unpack(f"={len(data) // struct.calcsize('=' + code)}{code}", data)
        if kind is complex:
            return list(map(complex, items[::2], items[1::2]))
        if self.dtype == "bfloat16":
            return [struct.unpack("f", struct.pack("I", bits << 16))[0] for bits in items]
        return list(items)

    def rows(self) -> list[Any]:
        """The items along the first axis: smaller arrays, or else Python values."""
        count, *rest = self.shape
        if not rest:
            return self.flat()
        step = len(self.data) // max(count, 1)
        pieces = (self.data[index * step : (index + 1) * step] for index in range(count))
        return [Array(self.library, self.dtype, tuple(rest), piece) for piece in pieces]

    def tolist(self) -> Any:
        if len(self.shape) > 1:
            return [row.tolist() for row in self.rows()]
        return self.flat() if self.shape else self.flat()[0]

    def __repr__(self) -> str:
        """Short, yet different for different elements."""
        import hashlib

        digest = hashlib.sha256(self.data).hexdigest()
        return f"<{self.type_name} {self.dtype} {self.shape} {digest}>"

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        """Lets `np.asarray` read the elements without copying them."""
        import numpy as np

        if self.dtype == "bfloat16":
            flat: Any = (np.frombuffer(self.data, np.uint16).astype(np.uint32) << 16).view("f")
        else:
            flat = np.frombuffer(self.data, self.dtype)
        return flat.reshape(self.shape).astype(dtype or flat.dtype, copy=bool(copy))


class ArrayReader:
    """Builds arrays from a child's word. Each byte that it sent can be used only once."""

    def __init__(self, data: memoryview) -> None:
        self._rest = data

    def take(self, library: object, dtype: str, shape: list[Any]) -> Array:
        """The next array. Raises ValueError or KeyError unless it is a possible one."""
        if library != "torch" and (library != "numpy" or dtype == "bfloat16"):
            raise ValueError("unknown library")
        if len(shape) > MOST_AXES or not all(type(n) is int and 0 <= n < 2**31 for n in shape):
            raise ValueError("impossible shape")
        size = math.prod(shape) * DTYPES[dtype].size
        if size > len(self._rest) or math.prod(filter(None, shape)) >= 2**40:
            raise ValueError("the shape does not fit the data")
        data, self._rest = bytes(self._rest[:size]), self._rest[size:]
        return Array(str(library), dtype, tuple(shape), data)


def read_scalar(dtype: str, written: Any) -> Scalar:
    """A scalar from a child's word. Raises ValueError or TypeError unless it is a possible one."""
    kind = SCALAR_KINDS[dtype]
    if kind is complex:
        written = complex(*map(float, written))
    if type(written) is not kind or (kind is int and written not in integer_range(dtype)):
        raise ValueError("the value does not fit the dtype")
    return Scalar(dtype, written)


def integer_range(dtype: str) -> range:
    count = 256 ** DTYPES[dtype].size
    return range(count) if dtype.startswith("u") else range(-count // 2, count // 2)


class RealArray(NamedTuple):
    """A real array whose elements have not been copied yet, so that its size can be checked."""

    library: str
    dtype: str
    shape: tuple[int, ...]
    source: Any
    requires_grad: bool = False

    def raw(self) -> memoryview:
        """The elements in row order. They are copied only if they lie in another."""
        np, source = sys.modules["numpy"], self.source
        if self.library == "torch":
            dense = source.detach().to_dense().resolve_conj().resolve_neg()
            bits = dense.view(sys.modules["torch"].int16) if self.dtype == "bfloat16" else dense
            source = bits.numpy()
        ordered = np.ascontiguousarray(source, source.dtype.newbyteorder("="))
        return memoryview(ordered.reshape(-1).view(np.uint8)).toreadonly()


def look_at(value: Any) -> RealArray | Scalar | str | None:
    """What a real array or scalar holds, or the name of one that is refused. Otherwise None."""
    kind, np, torch = type(value), sys.modules.get("numpy"), sys.modules.get("torch")
    if np and issubclass(kind, np.generic):
        name = "str" if kind is np.str_ else _dtype_name(value.dtype)
        return Scalar(name, value.item()) if name in SCALAR_KINDS else None
    if np and issubclass(kind, np.ndarray):
        masked = sys.modules.get("numpy.ma")
        if masked and issubclass(kind, masked.MaskedArray) and masked.is_masked(value):
            return "numpy.MaskedArray"  # what lies under the mask is no part of its value
        plain = np.asarray(value)
        real = RealArray("numpy", _dtype_name(plain.dtype), plain.shape, plain)
    elif np and torch and issubclass(kind, torch.Tensor):
        if not value.is_cpu or value.is_nested:
            return "torch.Tensor"
        name = str(value.dtype).removeprefix("torch.")
        real = RealArray("torch", name, tuple(value.shape), value, value.requires_grad)
    else:
        return None
    if real.dtype not in DTYPES or len(real.shape) > MOST_AXES:
        return f"{real.library} array of {real.dtype}"
    return real


_NAMES: dict[Any, str] = {}


def _dtype_name(dtype: Any) -> str:
    """NumPy works a name out in Python each time, which costs more than sending a small array."""
    if not dtype.isbuiltin:
        return str(dtype.name)
    return _NAMES.get(dtype) or _NAMES.setdefault(dtype, dtype.name)


def inert(value: Any) -> Any:
    """A copy of a real array or scalar as data. Anything else comes back as it is."""
    found = look_at(value)
    if isinstance(found, RealArray):
        data = bytes(found.raw())
        return Array(found.library, found.dtype, found.shape, data, found.requires_grad)
    return found if isinstance(found, Scalar) else value


def real_array(array: Array) -> Any:
    """A new array or tensor."""
    elements = array.__array__(copy=True)
    if array.library == "numpy":
        return elements
    torch = import_module("torch")
    tensor = torch.from_numpy(elements).to(getattr(torch, array.dtype), copy=True)
    return tensor.requires_grad_(array.requires_grad)
