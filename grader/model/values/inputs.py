"""From inert values back to real objects: a solution's arguments, and what a judge is given."""

import io
import pickle
import sys
from collections import Counter, defaultdict, deque, namedtuple
from collections.abc import Callable
from functools import lru_cache
from importlib import import_module
from types import SimpleNamespace
from typing import Any

from grader.model.values import standard
from grader.model.values.arrays import Array, RealArray, Scalar, look_at, real_array
from grader.model.values.comparing import parts
from grader.model.values.encoding import MAPPINGS, Drained, decode, encode
from grader.model.values.records import Member, Named, Record, by_field
from grader.model.values.standard import Standard, range_length
from grader.model.values.tables import Table, real_table

# What the missing items of a defaultdict among the arguments may be made by.
FACTORIES = {each.__name__: each for each in (int, float, str, list, set, dict, Counter, deque)}
_MOST_UNFOLDED = 10**6  # items of ranges and digits of decimals, beyond the reference's


def rebuilt(value: Any, convert: Callable[[Any], Any]) -> Any:
    """A container or a record of the same type, with each part converted. Others stay."""
    kind: Any = type(value)
    if kind in MAPPINGS:
        pairs = {convert(key): convert(item) for key, item in value.items()}
        return defaultdict(value.default_factory, pairs) if kind is defaultdict else kind(pairs)
    if kind in (list, tuple, set, frozenset, Drained):
        is_flat = set(map(type, value)) <= {int, float, str}
        return kind(value if is_flat else map(convert, value))
    if kind is deque:
        return deque(map(convert, value), value.maxlen)
    if kind is Named or kind is Record:
        make = Named.of if kind is Named else Record
        return make(value.type_name, value.fields, tuple(map(convert, value.values)))
    return value


class _OrderedSet:
    """Is unpickled as a real set."""

    def __init__(self, kind: type, members: list[Any]) -> None:
        self._reduced = kind, (members,)

    def __reduce__(self) -> tuple[type, tuple[list[Any]]]:
        return self._reduced

    def __repr__(self) -> str:
        return repr(self._reduced)


def in_one_order(value: Any) -> Any:
    """A stand-in for the value, whose pickle does not depend on this process's string hashes.

    Where two members of a set collide, the one that was added first decides how the set iterates.
    """
    if type(value) in (set, frozenset) and set(map(type, value)) - {int, float, bool}:
        return _OrderedSet(type(value), sorted(map(in_one_order, value), key=repr))
    is_flat = type(value) in (set, frozenset)  # a number has one hash in any process
    return value if is_flat else rebuilt(value, in_one_order)


def live(value: Any) -> Any:
    """The value with a new real object for each inert one. A record gets attributes."""
    kind = type(value)
    if kind is Array:
        return real_array(value)
    if kind is Scalar:
        return _scalar(value.dtype.encode(), value.value)
    if kind is Standard:
        return value.value
    if kind is Table:
        return real_table(value, live)
    value = rebuilt(value, live)
    if kind is Named:
        return _tuple_class(value.type_name, value.fields)(*value)
    if kind is Record and value.type_name in ("pd.Interval", "pd.Period"):
        return getattr(import_module("pandas"), value.type_name[3:])(*value.values)
    if kind is Record:
        return _record_class(value.type_name)(**by_field(value))
    return Member(value.type_name, value.name, live(value.value)) if kind is Member else value


@lru_cache(maxsize=256)
def _tuple_class(name: str, fields: tuple[str, ...]) -> Any:
    made = namedtuple("Record", fields, rename=True)  # type: ignore[misc]
    made.__name__ = name
    return made


@lru_cache(maxsize=256)
def _record_class(name: str) -> Any:
    def hashed(record: object) -> int:
        return hash(frozenset(vars(record).items()))

    return type(name, (SimpleNamespace,), {"__hash__": hashed})


def for_author(answer: Any, expected: Any) -> Any:
    """A copy of an answer for a judge or a format rule, which need know only the reference's types.

    Raises ValueError for a few bytes that stand for a vast value, such as `range(10**12)`.
    """
    if _unfolded(answer) > _MOST_UNFOLDED + 8 * _unfolded(expected):
        raise ValueError("the answer is too large")
    keeps_names = any(type(part) is Named for part in parts(expected))

    def copied(value: Any) -> Any:
        if isinstance(value := rebuilt(value, copied), dict):
            return dict(value)
        return tuple(value) if type(value) is Named and not keeps_names else value

    return copied(answer)


def _unfolded(value: Any) -> int:
    found = [part for part in parts(value) if type(part) is Standard]
    items = sum(range_length(each.value) for each in found if each.kind == "range")
    return items + sum(abs(each.value.adjusted()) for each in found if each.kind == "Decimal")


def _header(array: Array | RealArray) -> bytes:
    """One new object, since a pickle of several would depend on which of them are shared."""
    words = array.library, array.dtype, int(array.requires_grad), *array.shape
    return " ".join(map(str, words)).encode()


def _inert_array(header: bytes, data: bytes) -> Array:
    library, dtype, requires_grad, *shape = header.decode().split()
    return Array(library, dtype, tuple(map(int, shape)), data, requires_grad == "1")


def _array(header: bytes, data: bytes) -> Any:
    return real_array(_inert_array(header, data))


def _scalar(dtype: bytes, value: Any) -> Any:
    return import_module("numpy").dtype(dtype.decode()).type(value)


def _decoded(line: bytes) -> Any:
    return live(decode(line))


def _is_sent_encoded(value: Any) -> bool:
    pd = sys.modules.get("pandas")
    if pd and issubclass(type(value), pd.DataFrame | pd.Series):
        return True
    return type(value) in (Table, Standard) or bool(standard.written(value))


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        found = value if type(value) in (Array, Scalar) else look_at(value)
        if isinstance(found, Scalar):
            return _scalar, (found.dtype.encode(), found.value)
        if isinstance(found, Array | RealArray):
            data = found.data if isinstance(found, Array) else found.raw()
            return _array, (_header(found), pickle.PickleBuffer(data))
        if _is_sent_encoded(value):
            return _decoded, (encode(value).with_elements(),)
        return NotImplemented


class _InertUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        if found is _scalar:
            return lambda dtype, value: Scalar(dtype.decode(), value)
        if found is _decoded:
            return decode
        return _inert_array if found is _array else found


def pickle_inputs(values: object) -> bytes:
    """A pickle that loads with real objects. Each gives the same bytes, real or inert."""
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
        if pickle.dumps(values, pickle.HIGHEST_PROTOCOL) == pickled:
            return True
        if b"_decoded" not in pickled:
            return False
    matcher = _Matcher(pickled)
    _Pickler(matcher, pickle.HIGHEST_PROTOCOL).dump(values)
    return matcher.matches


def unpickle_inert(pickled: bytes) -> Any:
    """Loads what `pickle_inputs` wrote, but with inert objects."""
    return _InertUnpickler(io.BytesIO(pickled)).load()
