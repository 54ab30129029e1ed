"""Writes values as Python source."""

import math
import struct
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterator
from typing import Any

from grader.model.values.arrays import Array, Scalar
from grader.model.values.comparing import rough_order
from grader.model.values.encoding import MAPPINGS, Drained
from grader.model.values.records import Field, Member, Named, Record, by_field
from grader.model.values.standard import Standard
from grader.model.values.tables import Column, Table, TimeText

_LONGEST_DECIMAL_BITS = 14000  # Python refuses longer ints as decimal text
PASTEABLE_ELEMENTS = 400
_FIRST_ELEMENTS = 12
_USUAL_DTYPES = ("bool", "int64", "float64", "complex128", "object", "str")
_SETS = (set, frozenset)
_BRACKETS: dict[type, tuple[str, str]] = {
    list: ("[", "]"),
    tuple: ("(", ")"),
    set: ("{", "}"),
    deque: ("deque([", "])"),
    Drained: ("iter([", "])"),
    frozenset: ("frozenset({", "})"),
}

Writer = Callable[[Any], str]  # of a value that holds no other


def show(value: Any, length: int | None = None) -> str:
    """The `repr`, for ints of any size and with sets in a steady order, cut to a length."""
    text = []
    room = math.inf if length is None else length
    for piece in _pieces(value, _full_repr if length is None else _brief_repr):
        text.append(piece)
        room -= len(piece)
        if room < 0:
            return "".join(text)[:length] + "…"
    return "".join(text)


def literal(value: Any) -> str:
    """The value as source that can be pasted into Python."""
    return "".join(_pieces(value, _literal))


def place(name: str, path: tuple[Any, ...]) -> str:
    """A part of a value, as in `answer[0]['box'].width`."""
    return name + "".join(f".{k}" if type(k) is Field else f"[{show(k, 40)}]" for k in path)


def is_cut(value: Any) -> bool:
    """Whether it is an array or a table that is too large to be written in full."""
    return type(value) in (Array, Table) and value.size > PASTEABLE_ELEMENTS


def _is_long(value: Any) -> bool:
    return type(value) is int and value.bit_length() > _LONGEST_DECIMAL_BITS


def _full_repr(value: Any) -> str:
    if not _is_long(value):
        return repr(value)
    from decimal import Decimal

    return str(Decimal(value))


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


def _table_source(table: Table, scalar: Writer) -> Iterator[str]:
    """A large table shows its first rows and columns, still in Python's syntax."""
    most = _FIRST_ELEMENTS if is_cut(table) else None
    if table.is_series:
        yield "pd.Series("
        yield from _column_source(table.columns[0], most, scalar)
    else:
        yield "pd.DataFrame({"
        for at, column in enumerate(table.columns[:most]):
            yield ", " if at else ""
            yield from _pieces(column.label, scalar)
            yield ": "
            yield from _column_source(column, most, scalar)
        yield ", ...}" if most and table.columns[most:] else "}"
    if not table.is_numbered or (table.height and not table.columns):
        yield ", index=[" if table.index[1:] else ", index="
        for at, level in enumerate(table.index):
            yield ", " * bool(at) + "pd.Index(" * (level.label is not None)
            yield from _column_source(level, most, scalar)
            yield "" if level.label is None else f", name={show(level.label, 200)})"
        yield "]" if table.index[1:] else ""
    if table.is_series and (name := table.columns[0].label) is not None:
        yield f", name={show(name, 200)}"
    yield ")"
    if table.column_names:
        yield f".rename_axis(columns={show(table.column_names, 200)})"


def _column_source(column: Column, most: int | None, scalar: Writer) -> Iterator[str]:
    """A list, in a call that gives its dtype unless pandas would infer that."""
    cells = [str(cell) if type(cell) is TimeText else cell for cell in column.shown(0, most)]
    if column.dtype == "float32":
        cells = [cell and shortest(cell, "float32") for cell in cells]
    kinds = set(map(type, cells)) - {type(None)}
    if column.kind == "object":
        is_inferred = not kinds <= {bool, int, float, Standard}
    else:
        is_inferred = bool(kinds) or column.kind not in ("bool", "int", "float")
    is_usual = column.dtype in _USUAL_DTYPES and is_inferred
    categories = column.categories
    yield "[" if is_usual else "pd.array([" if categories is None else "pd.Categorical(["
    yield from _listed(cells, scalar)
    yield ", ...]" if len(cells) < len(column) else "]"
    if categories is not None:
        yield ", "
        most = _FIRST_ELEMENTS if len(categories) > PASTEABLE_ELEMENTS else most
        yield from _column_source(categories, most, scalar)
        yield ", ordered=True)" if column.ordered else ")"
    elif not is_usual:
        yield f", dtype={column.dtype!r})"


def _member_source(member: Member) -> str:
    kind = member.type_name
    names = (member.name or "0").split("|", _FIRST_ELEMENTS)
    return " | ".join(f"{kind}.{n}" if n.isidentifier() else f"{kind}({n})" for n in names)


def _listed(values: Any, scalar: Writer) -> Iterator[str]:
    for index, value in enumerate(values):
        if index:
            yield ", "
        yield from _pieces(value, scalar)


def _pieces(value: Any, scalar: Writer) -> Iterator[str]:
    kind = type(value)
    if kind is int or kind is float or kind is str:  # most of any large value
        yield scalar(value)
    elif kind is Array:
        yield _array_source(value)
    elif kind is Scalar:
        yield f"{_dtype_source('numpy', value.dtype)}({scalar(value.value)})"
    elif kind is Table:
        yield from _table_source(value, scalar)
    elif kind is Standard and value.kind == "Fraction":
        yield f"Fraction({scalar(value.value.numerator)}, {scalar(value.value.denominator)})"
    elif kind is Standard:
        yield repr(value.value)
    elif kind is Member:
        yield _member_source(value)
    elif kind is Record or kind is Named:
        yield f"{value.type_name}("
        for index, (name, item) in enumerate(by_field(value).items()):
            yield f", {name}=" if index else f"{name}="
            yield from _pieces(item, scalar)
        yield ")"
    elif kind in MAPPINGS:
        yield from _mapping_source(value, scalar)
    elif kind in _BRACKETS and (value or kind is Drained):
        opening, closing = _BRACKETS[kind]
        yield opening
        yield from _listed(sorted(value, key=rough_order) if kind in _SETS else value, scalar)
        if kind is deque and value.maxlen is not None:
            closing = f"], maxlen={value.maxlen})"
        yield ",)" if kind is tuple and len(value) == 1 else closing
    else:
        yield "<column>" if kind is Column else scalar(value)


def _mapping_source(value: Any, scalar: Writer) -> Iterator[str]:
    """In an answer any dict will do, so the class is written only for its order, or for pasting."""
    kind, maker = type(value), ""
    if kind is OrderedDict or (kind is Counter and scalar is _literal):
        maker = f"{kind.__name__}("
    elif kind is defaultdict and scalar is _literal:
        maker = f"defaultdict({getattr(value.default_factory, '__name__', None)}, "
    yield maker + "{"
    for index, (key, item) in enumerate(value.items()):
        yield ", " if index else ""
        yield from _pieces(key, scalar)
        yield ": "
        yield from _pieces(item, scalar)
    yield "})" if maker else "}"
