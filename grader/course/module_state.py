"""Notices whether a module holds other data than it did, after calls or in another process."""

import builtins
import gc
import hashlib
import io
import pickle
from collections.abc import Iterator
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, get_origin

_CONTAINERS = (dict, list, tuple, set, frozenset, CellType)
_UNCHANGING = (str, bytes, int, float, ModuleType)
_OPAQUE = "opaque"
_MOST_REFERENCES = 100_000  # following more would take longer than most builds


class ModuleState:
    """All that a module's names lead to, through closures, caches and classes too."""

    def __init__(self, names: dict[str, Any]) -> None:
        self._names = names
        try:
            for _ in range(2):  # the first pickling itself adds to an object and to its class
                self._objects = list(self._reachable())  # held, so that no id is used again
                self._places = {id(each): place for place, each in enumerate(self._objects)}
                self._outlines = list(map(self._outline, self._objects))
        except Exception:  # it is too large, or one of the author's attributes raised
            self._outlines = []

    def has_changed(self) -> bool:
        """Whether anything may differ from when this was made."""
        if not self._outlines:
            return True
        return list(map(self._outline, self._reachable())) != self._outlines

    def digest(self) -> bytes | None:
        """Equal in any process and at any path for equal data. None if an object hides its data."""
        contents = [content for _id, _parts, content in self._outlines]
        if not contents or _OPAQUE in contents:
            return None
        keys = [[*map(self._label, each)] for each in self._objects if isinstance(each, dict)]
        parts = [[*map(self._label, _parts(each))] for each in self._objects]
        return hashlib.sha256(ascii((contents, keys, parts)).encode()).digest()

    def _label(self, part: object) -> int | str:
        if id(part) in self._places:
            return self._places[id(part)]
        return (part if isinstance(part, str) else repr(part)).replace(self._names["__file__"], "")

    def _reachable(self) -> Iterator[object]:
        own = self._names["__name__"]
        waiting: list[object] = [self._names]
        seen = set()
        for _ in range(_MOST_REFERENCES):
            if not waiting:
                return
            each = waiting.pop()
            is_own_class = isinstance(each, type) and each.__module__ == own
            is_foreign_type = _is_type(each) and not is_own_class
            if id(each) in seen or isinstance(each, _UNCHANGING) or is_foreign_type:
                continue
            seen.add(id(each))
            yield each
            waiting += _parts(each)
        raise OverflowError

    def _outline(self, value: object) -> tuple[int, list[int], object]:
        return id(value), [*map(id, gc.get_referents(value))], self._content(value)

    def _content(self, value: object) -> object:
        """What its parts do not tell: an array or a Random changes with no new object."""
        if isinstance(value, CodeType):
            return value.co_firstlineno, value.co_linetable, value.co_code
        if callable(value) and type(value).__module__ != self._names["__name__"]:
            return getattr(value, "__qualname__", None), getattr(value, "__name__", None)
        if type(value) in _CONTAINERS:
            return None
        try:
            _ShallowPickler(content := io.BytesIO(), value, self._places).dump(value)
        except Exception:  # what classes are made of cannot be pickled, but shows all its parts
            return None if type(value).__module__ in ("builtins", "_abc") else _OPAQUE
        return hashlib.sha256(content.getbuffer()).digest()


class _ShallowPickler(pickle.Pickler):
    """Writes one object, and only the places of the others that it holds."""

    def __init__(self, file: io.BytesIO, root: object, places: dict[int, int]) -> None:
        super().__init__(file)
        self._root, self._places = root, places

    def persistent_id(self, value: object) -> int | None:
        return None if value is self._root else self._places.get(id(value))


def _is_type(value: object) -> bool:
    return isinstance(value, type) or type(value).__module__ == "typing" or bool(get_origin(value))


def _parts(value: object) -> list[object]:
    """A function's globals are left out: they are the module's names, or another module's."""
    names = value.__globals__ if isinstance(value, FunctionType) else vars(builtins)
    return [p for p in gc.get_referents(value) if p is not names and p is not vars(builtins)]
