"""Values as a practice course keeps them, in a form that every later version must read."""

from base64 import b64decode, b64encode
from typing import Any

from grader.model.values.arrays import Array, Scalar
from grader.model.values.encoding import Drained, Foreign

_COLLECTIONS: dict[str, type] = {
    kind.__name__: kind for kind in (list, tuple, set, frozenset, Drained)
}


def store(value: Any) -> Any:
    """The value in JSON's types. Raises TypeError for one that is not plain data.

    Unlike the sandbox's encoding, this one starts from inert objects, stays the same in every
    version, and keeps all that an input needs: a gradient flag, and which parts are one object.
    """
    numbers: dict[int, int] = {}

    def pack(part: Any) -> Any:
        kind = type(part)
        if part is None or kind in (bool, float, str) or (kind is int and abs(part) < 2**63):
            return part
        if kind is int:
            return ["int", hex(part)]
        if kind is complex:
            return ["complex", part.real, part.imag]
        if kind is bytes:
            return ["bytes", b64encode(part).decode()]
        if kind is Scalar:
            return ["scalar", part.dtype, pack(part.value)]
        if kind is Foreign:
            return ["foreign", part.what]
        if id(part) in numbers:
            return ["same", numbers[id(part)]]
        if kind is Array:
            data = b64encode(part.data).decode()
            packed = ["array", part.library, part.dtype, part.shape, data, part.requires_grad]
        elif kind is dict:
            packed = ["dict", *(pack(each) for pair in part.items() for each in pair)]
        elif kind in _COLLECTIONS.values():
            packed = [kind.__name__, *map(pack, part)]
        else:
            raise TypeError(f"a {kind.__name__} is not plain data")
        numbers[id(part)] = len(numbers)
        return packed

    return pack(value)


def restore(stored: Any) -> Any:
    """The value that `store` was given. Raises ValueError or LookupError for anything else."""
    made: list[Any] = []

    def unpack(part: Any) -> Any:
        if type(part) is not list:
            return part
        match part:
            case "int", digits:
                return int(digits, 16)
            case "complex", real, imaginary:
                return complex(real, imaginary)
            case "bytes", data:
                return b64decode(data)
            case "scalar", dtype, item:
                return Scalar(dtype, unpack(item))
            case "foreign", what:
                return Foreign(what)
            case "same", number:
                return made[number]
            case "array", library, dtype, shape, data, requires_grad:
                value: Any = Array(library, dtype, tuple(shape), b64decode(data), requires_grad)
            case "dict", *items:
                flat = [*map(unpack, items)]
                value = dict(zip(flat[::2], flat[1::2], strict=True))
            case _:
                value = _COLLECTIONS[part[0]](map(unpack, part[1:]))
        made.append(value)
        return value

    return unpack(stored)
