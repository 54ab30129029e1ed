"""Values as a practice course keeps them, in a form that every later version must read."""

from base64 import b64decode, b64encode
from collections import defaultdict, deque
from typing import Any

from grader.model.values import standard
from grader.model.values.arrays import Array, Scalar
from grader.model.values.encoding import MAPPINGS, Drained, Foreign, mapping_of
from grader.model.values.inputs import FACTORIES
from grader.model.values.records import Member, Named, Record, read_record
from grader.model.values.standard import Standard
from grader.model.values.tables import Column, Table, read_column, read_table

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
            return ["foreign", part.what, pack(part.plain)]
        if kind is Standard:
            return ["standard", *map(pack, standard.written(part.value) or ())]
        if kind is Member:
            return ["member", part.type_name, part.name, pack(part.value), pack(part.plain)]
        if kind is Record or kind is Named:
            tag = "named" if kind is Named else "record"
            return [tag, part.type_name, part.fields, *map(pack, part.values)]
        if kind is Column:
            return ["column", *map(pack, part.held())]
        if id(part) in numbers:
            return ["same", numbers[id(part)]]
        if kind is Array:
            data = b64encode(part.data).decode()
            packed = ["array", part.library, part.dtype, part.shape, data, part.requires_grad]
        elif kind is Table:
            packed = ["table", *map(pack, part.held())]
        elif kind in MAPPINGS:
            packed = [kind.__name__, *(pack(each) for pair in part.items() for each in pair)]
            if kind is defaultdict:
                packed.insert(1, getattr(part.default_factory, "__name__", None))
        elif kind is deque:
            packed = ["deque", part.maxlen, *map(pack, part)]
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

    def pairs(items: list[Any]) -> dict[Any, Any]:
        flat = [*map(unpack, items)]
        return dict(zip(flat[::2], flat[1::2], strict=True))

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
            case "foreign", what, *plain:
                return Foreign(what, *map(unpack, plain))
            case "standard", *words:
                return standard.read([*map(unpack, words)])
            case "member", kind, name, *held:
                return Member(kind, name, *map(unpack, held))
            case "record" | "named" as tag, name, fields, *values:
                return read_record(tag, name, fields, [*map(unpack, values)])
            case "column", *held:
                return read_column([*map(unpack, held)])
            case "same", number:
                return made[number]
            case "array", library, dtype, shape, data, requires_grad:
                value: Any = Array(library, dtype, tuple(shape), b64decode(data), requires_grad)
            case "table", *held:
                value = read_table([*map(unpack, held)])
            case "dict" | "Counter" | "OrderedDict" as name, *items:
                value = mapping_of(name, pairs(items))
            case "defaultdict", factory, *items:
                value = defaultdict(FACTORIES.get(factory), pairs(items))
            case "deque", most, *items:
                value = deque(map(unpack, items), most)
            case _:
                value = _COLLECTIONS[part[0]](map(unpack, part[1:]))
        made.append(value)
        return value

    return unpack(stored)
