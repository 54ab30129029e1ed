"""From inert values back to real objects: a solution's arguments, and what a judge is given."""

import io
import pickle
import sys
import weakref
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from importlib import import_module
from itertools import chain, repeat
from types import SimpleNamespace
from typing import Any

from grader.errors import is_stop
from grader.model.values import standard
from grader.model.values.arrays import Array, RealArray, Scalar, look_at, real_array
from grader.model.values.comparing import parts
from grader.model.values.encoding import MAPPINGS, Drained, Foreign, decode, encode
from grader.model.values.records import Member, Named, Record, by_field
from grader.model.values.standard import Standard, range_length
from grader.model.values.tables import Table, real_table

# What the missing items of a defaultdict among the arguments may be made by.
FACTORIES = {each.__name__: each for each in (int, float, str, list, set, dict, Counter, deque)}
_FLAT = frozenset({int, float, str})
_MOST_UNFOLDED = 10**6  # items of ranges and digits of decimals, beyond the reference's
_arrived: dict[int, bytes] = {}  # the pickle that each real table has come from, by its id


def rebuilt(value: Any, convert: Callable[[Any], Any]) -> Any:
    """A container or a record of the same type, with each part converted. Others stay."""
    kind: Any = type(value)
    if kind in MAPPINGS:
        pairs = {convert(key): convert(item) for key, item in value.items()}
        return defaultdict(value.default_factory, pairs) if kind is defaultdict else kind(pairs)
    if kind in (list, tuple, set, frozenset, Drained):
        is_flat = set(map(type, value)) <= _FLAT
        return kind(value if is_flat else map(convert, value))
    if kind is deque:
        return deque(map(convert, value), value.maxlen)
    if kind is Named or kind is Record:
        make = Named.of if kind is Named else Record
        return make(value.type_name, value.fields, tuple(map(convert, value.values)))
    return value


def unwrapped(value: Any) -> Any:
    """With the plain value in place of each object that has one, at any depth."""
    while type(value) in (Foreign, Member) and value.plain is not None:
        value = value.plain
    try:
        made = rebuilt(value, unwrapped)
    except TypeError:  # a key would be mutable
        return value
    # Only a subclass's own `__hash__` could have kept two such keys apart.
    return value if isinstance(value, dict | set | frozenset) and len(made) < len(value) else made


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


def live(value: Any, with_iterators: bool = False) -> Any:
    """The value with a new real object for each inert one. A record gets attributes."""
    kind = type(value)
    if kind is list:  # most of what a format rule is given for each wrong answer
        return [each if type(each) in _FLAT else live(each, with_iterators) for each in value]
    if kind is Array:
        return real_array(value)
    if kind is Scalar:
        return _scalar(value.dtype.encode(), value.value)
    if kind is Standard:
        return value.value
    if kind is Table:
        return real_table(value, live)
    value = rebuilt(value, partial(live, with_iterators=True) if with_iterators else live)
    if kind is Drained and with_iterators:
        return iter(value)
    if kind is Named:
        return _tuple_class(value.type_name, value.fields)(*value)
    if kind is Record and value.type_name in ("pd.Interval", "pd.Period"):
        return getattr(import_module("pandas"), value.type_name[3:])(*value.values)
    if kind is Record:
        return _record_class(value.type_name)(**by_field(value))
    return replace(value, value=live(value.value)) if kind is Member else value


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

    Raises ValueError for a vast one.
    """
    if answer is None or type(answer) in _FLAT:
        return answer
    if is_vast(answer, expected):
        raise ValueError("the answer is too large")
    keeps_names = Named in map(type, parts(expected))

    def like(value: Any, model: Any) -> Any:
        """`model` is what the reference has at the same place, or else first in that container."""
        if type(value) in MAPPINGS:
            model = model if type(model) in MAPPINGS else {}
            first_key, first = next(iter(model.items()), (None, None))
            pairs = {like(k, first_key): like(v, model.get(k, first)) for k, v in value.items()}
            if type(model) is Counter and type(value) is dict and 0 in pairs.values():
                return pairs  # as a Counter it would lose the zeros that make it unequal
            return type(model)(pairs) if type(model) in (Counter, OrderedDict) else pairs
        if type(value) is Named and (type(model) is tuple or not keeps_names):
            value = tuple(value)
        elif type(value) is tuple and type(model) is Named and len(value) == len(model):
            value = Named.of(model.type_name, model.fields, value)
        held = model.values if type(model) is Record else model
        held = held if isinstance(held, list | tuple | set | frozenset | deque) else ()
        models = chain(held, repeat(next(iter(held), None)))
        return rebuilt(value, lambda item: like(item, next(models)))

    return like(answer, expected)


def author_accepts(accepts: Callable[[Any, Any], object], answer: Any, expected: Any) -> bool:
    """What a function of checks.py says of an answer, given copies of it and of the reference's."""

    def ask(value: Any, model: Any) -> bool:
        try:
            return bool(accepts(for_author(value, model), for_author(expected, model)))
        except BaseException as error:
            if is_stop(error):
                raise
            return False  # an answer so odd that the function trips over it

    classes = {Named, Counter, OrderedDict}.intersection(map(type, parts(expected)))
    if classes and not ask(expected, expected):  # it was written for `type(answer) is dict`
        return ask(answer, _without(classes, expected))
    if OrderedDict in classes and OrderedDict not in map(type, parts(answer)):
        return ask(answer, _without({OrderedDict}, expected))  # a dict's order does not count
    return ask(answer, expected)


def _without(classes: set[Any], value: Any) -> Any:
    """With a plain tuple or dict for each object of these classes."""
    value = rebuilt(value, lambda part: _without(classes, part))
    if type(value) not in classes:
        return value
    return tuple(value) if type(value) is Named else dict(value)


def is_vast(answer: Any, expected: Any) -> bool:
    """Whether a few bytes stand for far more than the reference's, as in `range(10**12)`."""
    return _unfolded(answer) > _MOST_UNFOLDED + 8 * _unfolded(expected)


def _unfolded(value: Any) -> int:
    total = 0
    for part in parts(value):
        if type(part) is Member:
            total += _unfolded(part.value)
        elif type(part) is Standard and part.kind == "range":
            total += range_length(part.value)
        elif type(part) is Standard and part.kind == "Decimal":
            total += abs(part.value.adjusted())
    return total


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


def _inert_table(line: bytes, pickled: bytes) -> Any:
    if type(table := decode(line)) is Table:
        table.pickled = pickled
    return table


def _table(line: bytes, pickled: bytes) -> Any:
    """Just as its generator made it. A written or an exported table has only the inert copy."""
    table = None
    with suppress(EOFError, ImportError, AttributeError):  # it is empty, or of the course's class
        table = pickle.loads(pickled)
    table = _decoded(line) if table is None else table
    _arrived[id(table)] = pickled
    weakref.finalize(table, _arrived.pop, id(table))
    return table


class _Pickler(pickle.Pickler):
    def own_pickle(self, table: Any) -> bytes:
        return pickle.dumps(table, 4)  # the next protocol would keep a view read-only

    def reducer_override(self, value: Any) -> Any:
        found = value if type(value) in (Array, Scalar) else look_at(value)
        if isinstance(found, Scalar):
            return _scalar, (found.dtype.encode(), found.value)
        if isinstance(found, Array | RealArray):
            data = found.data if isinstance(found, Array) else found.raw()
            return _array, (_header(found), pickle.PickleBuffer(data))
        pd = sys.modules.get("pandas")
        if type(value) is Table or (pd and issubclass(type(value), pd.DataFrame | pd.Series)):
            pickled = value.pickled if type(value) is Table else self.own_pickle(value)
            return _table, (encode(value).with_elements(), pickled)
        if type(value) is Standard or standard.written(value):
            return _decoded, (encode(value).with_elements(),)
        return NotImplemented


class _Repickler(_Pickler):
    def own_pickle(self, table: Any) -> bytes:
        """Merely using a table can alter its pickle, so only its inert copy shows a change."""
        return _arrived.get(id(table), b"")


class _InertUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        if found is _scalar:
            return lambda dtype, value: Scalar(dtype.decode(), value)
        inert: dict[Any, Any] = {_decoded: decode, _array: _inert_array, _table: _inert_table}
        return inert.get(found, found)


def pickle_inputs(values: object) -> bytes:
    """A pickle that loads with real objects. An inert one stands for the real one."""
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
    """Whether values that were loaded from these bytes are surely as they were then."""
    if "numpy" not in sys.modules:  # there can be no arrays, and this is quicker
        if pickle.dumps(values, pickle.HIGHEST_PROTOCOL) == pickled:
            return True
        if b"_decoded" not in pickled:
            return False
    matcher = _Matcher(pickled)
    _Repickler(matcher, pickle.HIGHEST_PROTOCOL).dump(values)
    return matcher.matches


def unpickle_inert(pickled: bytes) -> Any:
    """Loads what `pickle_inputs` wrote, but with inert objects."""
    return _InertUnpickler(io.BytesIO(pickled)).load()
