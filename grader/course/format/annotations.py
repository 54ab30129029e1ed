"""Fits values to the reference's annotations. A result shares no container with its source."""

import functools
import inspect
import operator
import sys
import types
import typing
from collections import Counter, OrderedDict, abc, defaultdict, deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields, is_dataclass, replace
from enum import Enum
from typing import Any

from grader.course.format.written_values import (
    STANDARD_CLASSES,
    WrittenArray,
    member_name,
    scalar_of,
    tagged,
)
from grader.model.values.arrays import DTYPES, SCALAR_KINDS, Array, Scalar, inert, look_at
from grader.model.values.comparing import difference, parts
from grader.model.values.encoding import CONTAINERS, MAPPINGS, Foreign
from grader.model.values.inputs import FACTORIES, rebuilt
from grader.model.values.printing import show
from grader.model.values.records import Member, Named, Record, as_record, by_field
from grader.model.values.standard import Standard, as_standard
from grader.model.values.tables import Table

_SCALARS = frozenset({type(None), bool, int, float, str, bytes})
_SEQUENCES = (abc.Sequence, abc.MutableSequence, abc.Iterable, abc.Collection, abc.Reversible)


class Misfit(Exception):
    """A value is not of the annotated type, or not of a type that exercises can use."""


def shape(value: Any, annotation: Any = Any) -> Any:
    """A copy of the value in the annotated types, as a tuple for a list. Raises `Misfit`."""
    kind = type(value)
    if kind is annotation and kind in _SCALARS:
        return value
    origin, inner = typing.get_origin(annotation) or annotation, typing.get_args(annotation)
    if origin is list and kind in (list, tuple):
        return _items(value, inner)
    if origin is tuple and kind in (list, tuple, Named):
        if annotation == tuple[()] or (inner and inner[-1] is not ...):
            if len(inner) != len(value):
                raise _misfit(value, annotation)
            return tuple(map(shape, value, inner))
        return tuple(_items(value, inner))
    if origin in (set, frozenset, abc.Set, abc.MutableSet) and _is_written_as_set(value):
        members = [_key(member, inner[0] if inner else Any) for member in value]
        return _distinct((frozenset if origin is frozenset else set)(members), value)
    if origin in (dict, abc.Mapping, abc.MutableMapping) and kind in MAPPINGS:
        keys, values = inner or (Any, Any)
        return _distinct({_key(k, keys): shape(v, values) for k, v in value.items()}, value)
    if origin in _SEQUENCES and kind in (list, tuple):
        return kind(_items(value, inner))
    if origin in (typing.Union, types.UnionType):
        return _one_of(value, annotation, inner)
    if origin is float and kind is int and value.bit_length() < 1024 and float(value) == value:
        return float(value)
    if origin is bytes and kind is str:
        return value.encode()
    return _shape_by_other_forms(value, annotation, origin, inner)


def _shape_by_other_forms(value: Any, annotation: Any, origin: Any, inner: tuple[Any, ...]) -> Any:
    kind = type(value)
    if origin is typing.Literal:
        if all(difference(as_record(option) or option, value) for option in inner):
            raise _misfit(value, annotation)
        return value
    if annotation is None:
        return shape(value, type(None))
    try:
        if (shaped := _shape_for_libraries(value, annotation, origin)) is not None:
            return shaped
        if (shaped := _shape_for_classes(value, origin, inner)) is not None:
            return shaped
    except ValueError as error:
        raise Misfit(str(error)) from None
    for attribute in ("__value__", "__supertype__"):  # a `type` statement, or a NewType
        if hasattr(origin, attribute):
            return shape(value, getattr(origin, attribute))
    if typing.is_typeddict(origin) and kind in MAPPINGS:
        hints = typing.get_type_hints(origin)
        if not origin.__required_keys__ <= value.keys() <= hints.keys():
            raise _misfit(value, annotation)
        return {key: shape(item, hints[key]) for key, item in value.items()}
    if origin is not Any and isinstance(origin, type) and not _is_instance(value, origin):
        raise _misfit(value, annotation)
    if kind in (*_SCALARS, Standard, Member):
        return value
    if kind is Table:
        return replace(value)
    if kind in (Record, Named):
        return rebuilt(value, shape)
    if made := as_standard(value):  # a parameter's default
        return made
    if kind not in (*CONTAINERS, *MAPPINGS, deque):
        name = look_at(value) or kind.__name__
        raise Misfit(f"a value of type {name} cannot be used: convert it to a plain type")
    return shape(value, kind)


def _shape_for_classes(value: Any, origin: Any, inner: tuple[Any, ...]) -> Any:
    """For an annotation that is a class with no form of its own in YAML. Otherwise None."""
    kind, pd = type(value), sys.modules.get("pandas")
    if origin is deque and kind in (list, tuple, deque):
        return deque(_items(value, inner), getattr(value, "maxlen", None))
    if origin in (Counter, OrderedDict, defaultdict) and kind in MAPPINGS:
        keys, items = (*inner, Any, Any)[:2]
        pairs = shape(value, types.GenericAlias(dict, (keys, items)))
        if origin is not defaultdict:
            return origin(pairs)
        factory = getattr(value, "default_factory", None) or typing.get_origin(items) or items
        return defaultdict(factory if factory in FACTORIES.values() else None, pairs)
    is_table = pd and origin in (pd.DataFrame, pd.Series)
    if is_table or origin in STANDARD_CLASSES:
        is_written = kind in (*_SCALARS, list, dict)
        return tagged(origin.__name__, value) if is_written else None
    if not isinstance(origin, type):
        return None
    if issubclass(origin, Enum) and kind in (str, int):
        return _member(value, origin)
    if kind in (Record, Named):
        origin = _subclass_named(origin, value.type_name) or origin
    return _record(value, origin) if is_dataclass(origin) or _is_named_tuple(origin) else None


def _member(written: str | int, kind: Any) -> Any:
    """By its name, by several names of a flag, or else by its value."""
    with suppress(KeyError, TypeError):
        first, *others = member_name(str(written), kind.__name__).split("|")
        return as_record(functools.reduce(operator.or_, (kind[n] for n in others), kind[first]))
    return as_record(kind(written))


def _record(value: Any, kind: Any) -> Record | Named | None:
    """From a record of that class, a mapping of its fields, or a list of their values."""
    is_tuple = _is_named_tuple(kind)
    names = kind._fields if is_tuple else tuple(each.name for each in fields(kind))
    if type(value) in (Record, Named) and value.type_name == kind.__name__:
        value, names = by_field(value), value.fields
    elif isinstance(value, list | tuple) and len(value) == len(names):
        value = dict(zip(names, value, strict=True))
    if type(value) is not dict or value.keys() != set(names):
        return None
    hints = {}
    with suppress(NameError):  # such as that of a class inside a function
        hints = typing.get_type_hints(kind)
    values = tuple(shape(value[name], _as_received(hints.get(name, Any))) for name in names)
    return (Named.of if is_tuple else Record)(kind.__name__, names, values)


def _is_named_tuple(kind: type) -> bool:
    return issubclass(kind, tuple) and hasattr(kind, "_fields")


def _subclass_named(kind: type, name: str) -> type | None:
    """An inert record knows only the name of its class."""
    if kind.__name__ == name or kind in (object, Any):
        return kind
    subclasses: list[type] = type.__subclasses__(kind)
    found = (_subclass_named(each, name) for each in subclasses)
    return next(filter(None, found), None)


def _shape_for_libraries(value: Any, annotation: Any, origin: Any) -> Any:
    """For an array or a NumPy scalar, or a value that is annotated as one. Otherwise None."""
    value, (library, dtype) = inert(value), _array_type(annotation)
    kind = type(value)
    if library and kind in (list, tuple):
        return WrittenArray(library, value).build(dtype)
    if dtype and not library and kind in (bool, int, float):
        return scalar_of(dtype, value)
    if kind not in (WrittenArray, Array, Scalar) or (not library and hasattr(origin, "__value__")):
        return None
    if kind is Scalar:
        if origin in _SCALARS:
            return shape(value.value, origin)
        fits = not library and (not dtype or DTYPES[dtype].kind is type(value.value))
        return value if fits else None
    if kind is WrittenArray:
        value = replace(value, library=library) if library and value.file else value
        value = value.build(dtype)
    if library:
        fits = library == value.library and (not dtype or DTYPES[dtype].kind is value.kind)
    else:
        fits = origin not in (*_SCALARS, list, tuple, set, frozenset, dict)
    if not fits:
        raise _misfit(value, annotation)
    return replace(value)


def _array_type(annotation: Any) -> tuple[str | None, str | None]:
    """The library of an annotation that means an array, and the one dtype that it names."""
    np, torch = sys.modules.get("numpy"), sys.modules.get("torch")
    origin, inner = typing.get_origin(annotation) or annotation, typing.get_args(annotation)
    if torch and origin is torch.Tensor:
        return "torch", None
    if not np:
        return None, None
    if origin is np.ndarray or typing.get_origin(getattr(origin, "__value__", 0)) is np.ndarray:
        element = inner[-1] if inner else getattr(origin, "__value__", None)
        return "numpy", _array_type(element)[1]
    if origin is np.dtype and inner:
        return _array_type(inner[0])
    names = (name for name in DTYPES if name in SCALAR_KINDS and np.dtype(name).type is origin)
    return None, next(names, None)


def _is_instance(value: Any, kind: type) -> bool:
    if getattr(kind, "_is_protocol", False):
        return True
    if type(value) in (Record, Member):
        is_of_pandas = value.type_name.partition(".")[0] == "pd"
        if kind in _SCALARS or is_of_pandas or kind.__module__ == abc.__name__:
            return kind not in _SCALARS
        return _subclass_named(kind, value.type_name) is not None
    if type(value) is Table:
        return kind is object or kind.__name__ == value.type_name.removeprefix("pandas.")
    value = value.value if type(value) is Standard else value
    return kind not in _SCALARS and not typing.is_typeddict(kind) and isinstance(value, kind)


def _items(values: Any, inner: tuple[Any, ...]) -> list[Any]:
    annotation = inner[0] if inner else Any
    kinds = set(map(type, values))
    if kinds <= _SCALARS and (annotation is Any or kinds == {annotation}):
        return list(values)
    return [shape(value, annotation) for value in values]


def _is_written_as_set(value: Any) -> bool:
    if type(value) is dict:  # YAML reads {1, 2} as keys without values
        return all(item is None for item in value.values())
    return type(value) in (list, tuple, set, frozenset)


def _key(value: Any, annotation: Any) -> Any:
    key = shape(value, annotation)
    try:
        hash(key)
    except TypeError:
        raise Misfit(f"{show(key, 60)} cannot be a key or a member of a set") from None
    return key


def _distinct(result: Any, source: Any) -> Any:
    if len(result) < len(source):
        raise Misfit(f"{show(source, 60)} has a duplicate")
    return result


def _one_of(value: Any, annotation: Any, options: tuple[Any, ...]) -> Any:
    """An option of the value's own type comes first, so that 1 stays an int in `float | int`."""
    kind: Any = type(value)
    for option in sorted(options, key=lambda each: (typing.get_origin(each) or each) is not kind):
        try:
            return shape(value, option)
        except Misfit:
            continue
    raise _misfit(value, annotation)


def _as_received(annotation: Any) -> Any:
    """An answer's annotation, with each subclass of a container replaced by that container."""
    origin: Any = typing.get_origin(annotation) or annotation
    inner = typing.get_args(annotation)
    if origin in (typing.Union, types.UnionType):
        return typing.Union[tuple(map(_as_received, inner))]  # noqa: UP007
    if not isinstance(origin, type) or typing.is_typeddict(origin) or _is_named_tuple(origin):
        return annotation
    base = next((each for each in CONTAINERS if issubclass(origin, each)), origin)
    if origin is Counter and inner:
        inner = (*inner, Any)
    if inner and (base in CONTAINERS or base.__module__ == abc.__name__):
        return types.GenericAlias(base, tuple(map(_as_received, inner)))
    return annotation if base is origin else base


def require_usable(inputs: Any, packages: abc.Collection[str]) -> None:
    """Raises `Misfit` unless a child with these packages can make each of a case's values."""
    for part in parts(inputs):
        kind = type(part)
        if kind in (Array, Scalar, Table):
            if (library := part.type_name.partition(".")[0]) not in packages:
                raise Misfit(f"a {part.type_name} needs its library: add `{library}` to `modules`")
        elif kind in (Record, Named, Member) and not part.type_name.startswith("pd."):
            raise Misfit(f"a {part.type_name} is of the solution's own class: make it in `run`")
        elif kind is Foreign:
            raise Misfit(f"a value of type {part.what} cannot be used: convert it to a plain type")


def _misfit(value: Any, annotation: Any) -> Misfit:
    wanted = inspect.formatannotation(annotation)
    return Misfit(f"{show(value, 60)} does not fit the annotation {wanted}")


class Signature:
    """The reference's parameters, as the positional arguments of a call."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.signature = inspect.signature(function)
        self._hints = typing.get_type_hints(function)
        self.names = tuple(self.signature.parameters)

    def arguments(self, given: list[Any] | tuple[Any, ...] | dict[str, Any]) -> tuple[Any, ...]:
        """The values for a call, from a list or from a mapping by parameter name."""
        if isinstance(given, dict):
            given = self._in_order(given)
        try:
            bound = self.signature.bind(*given)
        except TypeError as error:
            raise Misfit(f"the arguments do not fit ({', '.join(self.names)}): {error}") from None
        shaped: list[Any] = []
        for name, value in bound.arguments.items():
            many = self.signature.parameters[name].kind is inspect.Parameter.VAR_POSITIONAL
            try:
                shaped += [
                    shape(v, self._hints.get(name, Any)) for v in (value if many else [value])
                ]
            except Misfit as error:
                raise Misfit(f"argument `{name}`: {error}") from None
        return tuple(shaped)

    def names_of(self, count: int) -> tuple[str, ...]:
        """A name for each of so many positional arguments."""
        kinds = [each.kind for each in self.signature.parameters.values()]
        if inspect.Parameter.VAR_POSITIONAL not in kinds:
            return self.names[:count]
        at = kinds.index(inspect.Parameter.VAR_POSITIONAL)
        return (*self.names[:at], *(f"{self.names[at]}[{i}]" for i in range(count - at)))[:count]

    def _in_order(self, given: dict[str, Any]) -> list[Any]:
        parameters = [
            each
            for each in self.signature.parameters.values()
            if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)
        ]
        if unknown := given.keys() - {each.name for each in parameters}:
            raise Misfit(f"the reference has no positional parameter `{min(unknown)}`")
        while parameters and parameters[-1].name not in given:
            parameters.pop()
        for each in parameters:
            if each.name not in given and each.default is each.empty:
                raise Misfit(f"the argument `{each.name}` is missing")
        return [given.get(each.name, each.default) for each in parameters]

    def answer(self, value: Any) -> Any:
        """The value in the annotated return type."""
        return shape(value, _as_received(self._hints.get("return", Any)))
