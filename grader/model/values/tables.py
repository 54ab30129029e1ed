"""pandas's DataFrame and Series: as inert data, and to and from the real objects.

Numbers and moments are kept as raw arrays. Holding, reading or comparing an inert table needs no
pandas, which is imported only to make a real one.
"""

import re
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from importlib import import_module
from typing import Any

from grader.model.values.arrays import DTYPES, Array, Scalar, inert
from grader.model.values.standard import Standard

NUMBERS = ("int", "float", "complex")
_TIMES = ("datetime", "datetime with a zone", "timedelta")
TICKS = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}  # in a second

_KINDS = {"b": "bool", "i": "int", "u": "int", "f": "float", "c": "complex"}
_KINDS |= {"M": "datetime", "m": "timedelta"}
_ALL_KINDS = {*_KINDS.values(), *_TIMES, "text", "category", "object"}
_NULLABLE = {"boolean", "Float32", "Float64"}
_NULLABLE |= {f"{sign}Int{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64)}
_EPOCH = datetime(1970, 1, 1)


class TimeText(str):
    """A moment or a span as people read it, which is shown with no quotes."""

    __repr__ = str.__str__


@dataclass(eq=False)
class Column:
    """One column, or one level of an index."""

    label: Any
    dtype: str  # as pandas names it
    kind: str  # of the dtype, which is what must match
    cells: Array | list[Any]  # a list has None for a missing value
    missing: Array | None = None  # which cells of an array are missing, besides any NaN
    unit: str = ""  # for times in an array, what its integers count
    categories: "Column | None" = None  # with these, the cells are their numbers, or -1
    ordered: bool = False
    zone: str | int = 0  # its name, or the seconds of a fixed offset
    freq: str = ""  # of an index of times

    def __len__(self) -> int:
        return self.cells.size if isinstance(self.cells, Array) else len(self.cells)

    def values(self, start: int = 0, stop: int | None = None) -> list[Any]:
        """A run of the cells as values, with None for each missing one."""
        if not isinstance(self.cells, Array):
            return self.cells[start:stop]
        cells = self.cells.flat(start, stop)
        if self.categories is not None:
            known = {at: self.categories.values(at, at + 1) for at in set(cells) if at >= 0}
            return [known[at][0] if known.get(at) else None for at in cells]
        if self.missing:
            gaps = self.missing.flat(start, stop)
            cells = [None if gap else cell for cell, gap in zip(cells, gaps, strict=True)]
        if self.unit:
            return [None if cell is None else self._time(cell) for cell in cells]
        return [cell if cell == cell else None for cell in cells]

    def _time(self, ticks: int) -> Any:
        try:
            span = timedelta(microseconds=ticks * 10**6 // TICKS[self.unit])
            if self.kind == "timedelta":
                return Standard("timedelta", span)
            if self.kind == "datetime":
                return Standard("datetime", _EPOCH + span)
            local = (_EPOCH + span).replace(tzinfo=UTC).astimezone(_zone(self.zone))
            # In an hour that a zone repeats, Python takes a moment to equal none of another zone.
            offset = timezone(local.utcoffset() or timedelta())
            return Standard("datetime", local.replace(tzinfo=offset, fold=0))
        except OverflowError:
            return f"{ticks} {self.unit}"  # beyond Python's calendar

    def shown(self, start: int = 0, stop: int | None = None) -> list[Any]:
        """Like `values`, but times are text, with the nanoseconds that Python's own lack."""
        cells = self.values(start, stop)
        if not (self.unit and isinstance(self.cells, Array)):
            return cells
        for at, ticks in enumerate(self.cells.flat(start, stop)):
            if type(cells[at]) is Standard:
                text = str(cells[at].value)
                if self.unit == "ns" and ticks % 1000:
                    text = re.sub(r"(:..:..)(\.\d+)?", rf"\1.{ticks % 10**9:09}", text, count=1)
                cells[at] = TimeText(text)
        return cells

    def held(self) -> list[Any]:
        """All that it is made of, in the order of its fields."""
        return [*vars(self).values()]


@lru_cache(maxsize=64)
def _zone(zone: str | int) -> tzinfo:
    """UTC stands in for one that this machine does not know."""
    with suppress(Exception):
        if isinstance(zone, int):
            return timezone(timedelta(seconds=zone))
        from zoneinfo import ZoneInfo

        return ZoneInfo(zone)
    return UTC


@dataclass(eq=False)
class Table:
    """A DataFrame, or a Series as a table of one column."""

    index: list[Column]  # one for each level
    columns: list[Column]
    is_series: bool = False
    has_range_index: bool = False
    column_names: list[Any] = field(default_factory=list)  # `columns.names`, if it has any
    pickled: bytes = b""  # of the real one, if that is a generated argument

    def held(self) -> list[Any]:
        """All that is sent or stored of it. A child's word never includes a pickle."""
        return [self.index, self.columns, self.is_series, self.has_range_index, self.column_names]

    @property
    def type_name(self) -> str:
        """Its class, as a student knows it."""
        return "pandas.Series" if self.is_series else "pandas.DataFrame"

    @property
    def height(self) -> int:
        return len(self.index[0])

    @property
    def size(self) -> int:
        """The number of cells, or of rows if there is no column."""
        return self.height * max(1, len(self.columns))

    @property
    def is_numbered(self) -> bool:
        """Whether its rows have only the labels that pandas gives by default: 0, 1, 2…"""
        level, *others = self.index
        if others or level.label is not None or (level.kind != "int" and self.height):
            return False
        return level.values() == [*range(self.height)]

    def labels(self) -> list[Any]:
        """Those of its rows. With several levels, each is a tuple."""
        levels = [level.values() for level in self.index]
        return [*zip(*levels, strict=True)] if len(levels) > 1 else levels[0]


def read_column(held: list[Any]) -> Column:
    """From a child's word. Raises ValueError or TypeError unless it is a possible one."""
    column = Column(*held)
    cells, missing, categories = column.cells, column.missing, column.categories
    is_sound = type(column.dtype) is str and column.kind in _ALL_KINDS
    is_sound &= type(column.ordered) is bool and type(column.unit) is str
    is_sound &= type(column.zone) in (str, int) and type(column.freq) is str
    if type(cells) is list:
        is_sound &= missing is None and categories is None and not column.unit
        is_sound &= column.kind != "text" or set(map(type, cells)) <= {str, type(None)}
    elif not (isinstance(cells, Array) and _is_row(cells)):
        is_sound = False
    elif categories is not None:
        is_sound &= type(categories) is Column and categories.categories is None
        is_sound &= column.kind == "category" and cells.kind is int and missing is None
    elif column.unit:
        is_sound &= column.kind in _TIMES and column.unit in TICKS and cells.dtype == "int64"
    else:
        is_sound &= column.kind == cells.kind.__name__
    if missing is not None:
        is_sound &= _is_row(missing) and missing.kind is bool and missing.size == len(column)
    if not is_sound:
        raise ValueError("impossible column")
    column.dtype, column.freq = column.dtype[:100], column.freq[:20]
    column.zone = column.zone[:100] if isinstance(column.zone, str) else column.zone
    return column


def _is_row(value: Any) -> bool:
    return type(value) is Array and value.library == "numpy" and len(value.shape) == 1


def read_table(held: list[Any]) -> Table:
    """The same for a table, whose columns have been read."""
    if [*map(type, held)] != [list, list, bool, bool, list]:
        raise ValueError("impossible table")
    index, columns, is_series = held[:3]
    every = [*index, *columns]
    if not index or set(map(type, every)) != {Column} or len(set(map(len, every))) > 1:
        raise ValueError("the columns do not make a table")
    if is_series and len(columns) != 1:
        raise ValueError("a Series is one column")
    return Table(*held)


def as_table(value: Any, spend: Callable[[int], None]) -> Table | None:
    """For a real table. Objects in it stay real. `spend` is told its least size before any copy."""
    pd = sys.modules.get("pandas")
    if not pd or not issubclass(type(value), pd.DataFrame | pd.Series):
        return None
    is_series, index = issubclass(type(value), pd.Series), value.index
    spend((len(index) + 32) * (index.nlevels + (1 if is_series else len(value.columns))))
    levels = [_column(name, index.get_level_values(at)) for at, name in enumerate(index.names)]
    items = [(value.name, value)] if is_series else value.items()
    columns = [_column(label, each) for label, each in items]
    names = [] if is_series else [*map(_bare, value.columns.names)]
    names = names if any(each is not None for each in names) else []
    return Table(levels, columns, is_series, isinstance(index, pd.RangeIndex), names)


def _column(label: Any, real: Any) -> Column:
    """For a Series or an Index."""
    pd, np = sys.modules["pandas"], sys.modules["numpy"]
    label, dtype, array = _bare(label), real.dtype, real.array
    name, kind = str(dtype), _KINDS.get(dtype.kind, "object")
    if isinstance(dtype, pd.CategoricalDtype):
        names, codes = _column(None, dtype.categories.to_flat_index()), inert(array.codes)
        return Column(label, name, "category", codes, categories=names, ordered=bool(dtype.ordered))
    if isinstance(dtype, np.dtype) and name in DTYPES:
        return Column(label, name, kind, inert(real.to_numpy()))
    gaps = np.asarray(array.isna())
    missing = inert(gaps) if gaps.any() else None
    if isinstance(array, pd.arrays.DatetimeArray | pd.arrays.TimedeltaArray):
        column = Column(
            label, name, kind, inert(np.where(gaps, 0, array.asi8)), missing, array.unit
        )
        column.freq = (real.freqstr or "") if isinstance(real, pd.Index) else ""
        if zone := getattr(dtype, "tz", None):
            offset = zone.utcoffset(None)
            column.kind = "datetime with a zone"
            column.zone = str(zone) if offset is None else int(offset.total_seconds())
        return column
    if kind in ("bool", *NUMBERS) and hasattr(dtype, "numpy_dtype"):
        zero = dtype.numpy_dtype.type(0)
        cells = array.to_numpy(dtype.numpy_dtype, na_value=zero)
        return Column(label, name, kind, inert(cells), missing)
    cells = np.where(gaps, None, np.asarray(array, object)).tolist()
    if kind == "object" and set(map(type, cells)) <= {str, type(None)}:
        return Column(label, name, "text", cells)
    cells = [*map(_bare, cells)]
    is_text = kind == "object" and set(map(type, cells)) <= {str, type(None)}
    return Column(label, name, "text" if is_text else kind, cells)


def _bare(value: Any) -> Any:
    """In a table, it is chance whether a number is NumPy's or Python's."""
    if type(value) is tuple:
        return tuple(map(_bare, value))
    is_numpys = issubclass(type(value), sys.modules["numpy"].generic)
    return found.value if is_numpys and type(found := inert(value)) is Scalar else value


def real_table(table: Table, live: Callable[[Any], Any]) -> Any:
    """A new DataFrame or Series. `live` makes the objects in it."""
    pd = import_module("pandas")
    levels = [pd.Index(_real_column(each, live), name=live(each.label)) for each in table.index]
    index = pd.MultiIndex.from_arrays(levels) if len(levels) > 1 else levels[0]
    index = pd.RangeIndex(table.height) if table.is_numbered else index
    if table.index[0].freq:
        with suppress(ValueError):  # the name of a custom one does not say all
            index.freq = table.index[0].freq
    labels = [live(each.label) for each in table.columns]
    columns = [_real_column(each, live) for each in table.columns]
    if table.is_series:
        return columns[0].set_axis(index).rename(labels[0])
    frame = pd.DataFrame(dict(enumerate(columns)), index=pd.RangeIndex(table.height))
    frame = frame.set_axis(index).set_axis(pd.Index(labels), axis=1)
    if len(table.column_names) == frame.columns.nlevels:
        frame.columns.names = live(table.column_names)
    return frame


def _real_column(column: Column, live: Callable[[Any], Any]) -> Any:
    """A Series. The dtype's name is a child's word, so pandas is given only a known one."""
    pd, np = import_module("pandas"), import_module("numpy")
    if not isinstance(column.cells, Array):
        objects = np.fromiter(map(live, column.cells), object, len(column))
        series = pd.Series(objects, dtype=object)
        if column.dtype == "string":
            return series.astype("string")
        if column.dtype == "str" and not pd.__version__.startswith("2."):
            return series.astype("str")
        return series if column.dtype == "object" else series.infer_objects()
    cells = np.array(column.cells)
    if column.categories is not None:
        names = pd.Index(_real_column(column.categories, live))
        return pd.Series(pd.Categorical.from_codes(cells, names, column.ordered))
    if column.unit:
        cells = cells.view(f"{'m' if column.kind == 'timedelta' else 'M'}8[{column.unit}]")
    series = pd.Series(cells)
    if column.kind == "datetime with a zone":
        series = series.dt.tz_localize("UTC").dt.tz_convert(str(_zone(column.zone)))
    elif column.dtype in _NULLABLE:
        series = series.astype(column.dtype)
    return series.mask(np.asarray(column.missing)) if column.missing else series
