"""Between the real objects of NumPy and torch, and the inert ones that the grader keeps.

A library is imported only to make one of its objects. Whoever holds one has imported it already.
"""

import io
import pickle
import sys
from importlib import import_module
from typing import Any, NamedTuple

from grader.model.values.arrays import DTYPES, MOST_AXES, SCALAR_KINDS, Array, Scalar


class View(NamedTuple):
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


def look_at(value: Any) -> View | Scalar | str | None:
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
        view = View("numpy", _dtype_name(plain.dtype), plain.shape, plain)
    elif np and torch and issubclass(kind, torch.Tensor):
        if not value.is_cpu or value.is_nested:
            return "torch.Tensor"
        name = str(value.dtype).removeprefix("torch.")
        view = View("torch", name, tuple(value.shape), value, value.requires_grad)
    else:
        return None
    if view.dtype not in DTYPES or len(view.shape) > MOST_AXES:
        return f"{view.library} array of {view.dtype}"
    return view


_NAMES: dict[Any, str] = {}


def _dtype_name(dtype: Any) -> str:
    """NumPy works a name out in Python each time, which costs more than sending a small array."""
    if not dtype.isbuiltin:
        return str(dtype.name)
    return _NAMES.get(dtype) or _NAMES.setdefault(dtype, dtype.name)


def inert(value: Any) -> Any:
    """A copy of a real array or scalar as data. Anything else comes back as it is."""
    found = look_at(value)
    if isinstance(found, View):
        return Array(*found[:3], bytes(found.raw()), found.requires_grad)
    return found if isinstance(found, Scalar) else value


def live(value: Any) -> Any:
    """The value with a new real object for each array and scalar in it."""
    kind = type(value)
    if kind is Array:
        return _array(_header(value), value.data)
    if kind is Scalar:
        return _scalar(value.dtype.encode(), value.value)
    if kind is dict:
        return {live(key): live(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset) and set(map(type, value)) - {int, float}:
        return kind(map(live, value))
    return value


def _header(array: Array | View) -> bytes:
    """One new object, since a pickle of several would depend on which of them are shared."""
    words = array.library, array.dtype, int(array.requires_grad), *array.shape
    return " ".join(map(str, words)).encode()


def _inert_array(header: bytes, data: bytes) -> Array:
    library, dtype, requires_grad, *shape = header.decode().split()
    return Array(library, dtype, tuple(map(int, shape)), data, requires_grad == "1")


def _array(header: bytes, data: bytes) -> Any:
    array = _inert_array(header, data)
    elements = array.__array__(copy=True)
    if array.library == "numpy":
        return elements
    torch = import_module("torch")
    tensor = torch.from_numpy(elements).to(getattr(torch, array.dtype), copy=True)
    return tensor.requires_grad_(array.requires_grad)


def _scalar(dtype: bytes, value: Any) -> Any:
    return import_module("numpy").dtype(dtype.decode()).type(value)


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        found = value if type(value) in (Array, Scalar) else look_at(value)
        if isinstance(found, Scalar):
            return _scalar, (found.dtype.encode(), found.value)
        if isinstance(found, Array | View):
            data = found.data if isinstance(found, Array) else found.raw()
            return _array, (_header(found), pickle.PickleBuffer(data))
        return NotImplemented


class _InertUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        if found is _scalar:
            return lambda dtype, value: Scalar(dtype.decode(), value)
        return _inert_array if found is _array else found


def pickle_inputs(values: object) -> bytes:
    """A pickle that loads with real arrays. An array gives the same bytes, real or inert."""
    file = io.BytesIO()
    _Pickler(file, pickle.HIGHEST_PROTOCOL).dump(values)
    return file.getvalue()


class _Matcher:
    """A file that only checks what is written to it, so that large inputs need no second copy."""

    def __init__(self, wanted: bytes) -> None:
        self.wanted, self.at, self.matches = wanted, 0, True

    def write(self, data: Any) -> None:
        self.matches = self.matches and self.wanted.startswith(data, self.at)
        self.at += memoryview(data).nbytes


def is_pickled_as(values: object, pickled: bytes) -> bool:
    """Whether `pickle_inputs` would give these bytes."""
    if "numpy" not in sys.modules:  # there can be no arrays, and this is quicker
        return pickle.dumps(values, pickle.HIGHEST_PROTOCOL) == pickled
    matcher = _Matcher(pickled)
    _Pickler(matcher, pickle.HIGHEST_PROTOCOL).dump(values)
    return matcher.matches


def unpickle_inert(pickled: bytes) -> Any:
    """Loads what `pickle_inputs` wrote, but with inert arrays."""
    return _InertUnpickler(io.BytesIO(pickled)).load()
