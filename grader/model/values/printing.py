"""Writes values as Python source."""

import math
import struct
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from typing import Any

from grader.model.values.arrays import Array, Scalar
from grader.model.values.comparing import rough_order
from grader.model.values.encoding import Drained

_LONGEST_DECIMAL_BITS = 14000  # Python refuses longer ints as decimal text
PASTEABLE_ELEMENTS = 400
_FIRST_ELEMENTS = 12


def show(value: Any, length: int | None = None) -> str:
    """The `repr`, for ints of any size and with sets in a steady order, cut to a length."""
    text = []
    room = math.inf if length is None else length
    for piece in _pieces(value, _scalar_repr if length is None else _brief_repr):
        text.append(piece)
        room -= len(piece)
        if room < 0:
            return "".join(text)[:length] + "…"
    return "".join(text)


def literal(value: Any) -> str:
    """The value as source that can be pasted into Python."""
    return "".join(_pieces(value, _literal))


def call_source(function: str, arguments: Sequence[Any]) -> str:
    """A call that can be pasted into Python."""
    return f"{function}({', '.join(map(literal, arguments))})"


def _is_long(value: Any) -> bool:
    return type(value) is int and value.bit_length() > _LONGEST_DECIMAL_BITS


def _scalar_repr(value: Any) -> str:
    return str(Decimal(value)) if _is_long(value) else repr(value)


def _brief_repr(value: Any) -> str:
    return hex(value) if _is_long(value) else repr(value)


def _literal(value: Any) -> str:
    if type(value) is float and not math.isfinite(value):
        return f"float('{value}')"
    return _brief_repr(value)


def shortest(element: Any, dtype: str) -> Any:
    """A float32 with no more digits than tell it from its neighbours. Others stay as they are."""
    if dtype != "float32" or not abs(element) < 1e38:
        return element
    rounded = (float(f"{element:.{digits}g}") for digits in range(6, 10))
    return next(x for x in rounded if struct.pack("f", x) == struct.pack("f", element))


def _dtype_source(library: str, dtype: str) -> str:
    if library == "torch":
        return f"torch.{dtype}"
    return f"np.{dtype}_" if dtype in ("bool", "str") else f"np.{dtype}"


def _array_source(array: Array) -> str:
    """A large array shows its first elements and its shape, still in Python's syntax."""

    def written(item: Any) -> str:
        if type(item) is list:
            return f"[{', '.join(map(written, item))}]"
        return _literal(shortest(item, array.dtype))

    if 0 < array.size <= PASTEABLE_ELEMENTS:
        data, reshape = written(array.tolist()), ""
    else:
        first = ", ".join([*map(written, array.flat(0, _FIRST_ELEMENTS)), "..."])
        data = f"[{first}]" if array.size else "[]"
        reshape = "" if array.shape == (0,) else f".reshape({', '.join(map(str, array.shape))})"
    maker = "torch.tensor" if array.library == "torch" else "np.array"
    gradient = ", requires_grad=True" if array.requires_grad else ""
    return f"{maker}({data}, dtype={_dtype_source(array.library, array.dtype)}{gradient}){reshape}"


def _pieces(value: Any, scalar: Callable[[Any], str]) -> Iterator[str]:
    kind = type(value)
    if kind is Array:
        yield _array_source(value)
        return
    if kind is Scalar:
        yield f"{_dtype_source('numpy', value.dtype)}({scalar(value.value)})"
        return
    if kind not in _BRACKETS or not (value or kind is Drained):
        yield scalar(value)
        return
    opening, closing = _BRACKETS[kind]
    yield opening
    members = sorted(value, key=rough_order) if kind in (set, frozenset) else value
    for index, member in enumerate(members):
        if index:
            yield ", "
        yield from _pieces(member, scalar)
        if kind is dict:
            yield ": "
            yield from _pieces(value[member], scalar)
    yield ",)" if kind is tuple and len(value) == 1 else closing


_BRACKETS: dict[type, tuple[str, str]] = {
    list: ("[", "]"),
    tuple: ("(", ")"),
    set: ("{", "}"),
    dict: ("{", "}"),
    Drained: ("iter([", "])"),
    frozenset: ("frozenset({", "})"),
}
